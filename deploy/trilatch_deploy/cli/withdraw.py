"""Take a release back. At their next poll, the doors that run it return to the latest release that is left."""

from argparse import ArgumentParser, Namespace

from trilatch_deploy import releases
from trilatch_deploy.cli.options import add_repository, changing


def add_arguments(parser: ArgumentParser) -> None:
    add_repository(parser)
    parser.add_argument("release", type=int, metavar="NUMBER")


def run(arguments: Namespace) -> int:
    with changing(arguments, offline=True) as repository:
        releases.withdraw(repository, arguments.release)
    left = repository.catalog.release_for(None)
    fallback = f"release {left.number}" if left else "the bundle that they had before"
    print(f"Withdrew release {arguments.release}. Doors outside pilot groups run {fallback}.")
    return 0
