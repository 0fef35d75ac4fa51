"""Undo `trilatch-fleet remove`. This lets people in, so it takes the offline keys."""

from argparse import ArgumentParser, Namespace

from trilatch.errors import InputError
from trilatch_deploy import roster
from trilatch_deploy.cli.options import add_repository, changing


def add_arguments(parser: ArgumentParser) -> None:
    add_repository(parser)
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--all", action="store_true", help="everyone, as after a theft of the online keys")


def run(arguments: Namespace) -> int:
    if arguments.all == bool(arguments.ids):
        raise InputError("give either ids or --all")
    with changing(arguments, offline=True) as repository:
        roster.reinstate(repository, None if arguments.all else arguments.ids)
    print("They return with the registrar's next roster, unless they were removed there too.")
    return 0
