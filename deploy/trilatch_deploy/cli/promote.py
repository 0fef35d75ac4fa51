"""Offer a pilot group's release to every door."""

from argparse import ArgumentParser, Namespace

from trilatch_deploy import releases
from trilatch_deploy.cli.options import add_allow_worse, add_repository, changing


def add_arguments(parser: ArgumentParser) -> None:
    add_repository(parser)
    parser.add_argument("release", type=int, metavar="NUMBER")
    add_allow_worse(parser)


def run(arguments: Namespace) -> int:
    with changing(arguments, offline=True) as repository:
        releases.promote(repository, arguments.release, arguments.allow_worse)
    print(f"Release {arguments.release} now goes to every door.")
    return 0
