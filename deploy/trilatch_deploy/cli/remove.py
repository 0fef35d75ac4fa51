"""Remove people from every door while the registrar is out of reach. It needs only the online keys."""

from argparse import ArgumentParser, Namespace

from trilatch_deploy import roster
from trilatch_deploy.cli.options import add_repository, changing


def add_arguments(parser: ArgumentParser) -> None:
    add_repository(parser)
    parser.add_argument("ids", nargs="+", metavar="ID", help="as `trilatch roster list` shows it at any door")


def run(arguments: Namespace) -> int:
    with changing(arguments, offline=False) as repository:
        roster.remove(repository, arguments.ids)
    print("Every door shuts them out at its next poll. To erase their data too, remove them at the registrar.")
    return 0
