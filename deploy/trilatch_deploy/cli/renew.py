"""Sign the root and the catalog for another year, with the same keys."""

from argparse import ArgumentParser, Namespace

from trilatch_deploy.cli.options import add_repository, changing


def add_arguments(parser: ArgumentParser) -> None:
    add_repository(parser)


def run(arguments: Namespace) -> int:
    with changing(arguments, offline=True) as repository:
        repository.roles.replace_keys(())
    print(f"Good until {repository.roles.offline_expiry:%Y-%m-%d}.")
    return 0
