"""Sign the short-lived metadata again, and pass on the registrar's latest roster. It needs only the online keys."""

from argparse import ArgumentParser, Namespace
from datetime import timedelta

from trilatch.cli.options import passphrase
from trilatch.commands import notice
from trilatch.errors import InputError, TrilatchError
from trilatch.update.source import Source
from trilatch_deploy import roster
from trilatch_deploy.cli.options import add_repository
from trilatch_deploy.keys import KeyFolder
from trilatch_deploy.repository import ONLINE_LIFE, opened

WARNING = timedelta(days=30)  # before the offline metadata expires
MOST_DAYS = 90


def add_arguments(parser: ArgumentParser) -> None:
    add_repository(parser)
    parser.add_argument("--roster", metavar="URL|FOLDER", help="the registrar's outbox, or a copy of it")
    parser.add_argument("--days", type=int, default=ONLINE_LIFE.days, help="how long it stays valid (%(default)s)")


def run(arguments: Namespace) -> int:
    if not 1 <= arguments.days <= MOST_DAYS:
        raise InputError(f"--days must be from 1 to {MOST_DAYS}")
    outbox = Source(arguments.roster) if arguments.roster else None
    problems = []
    with opened(arguments.repository, KeyFolder(arguments.keys, passphrase), offline=False) as repository:
        try:
            if outbox and roster.take_in(repository, outbox):
                print(f"Published a roster of {len(repository.inventory().people)} people.")
        except TrilatchError as error:  # bundles and earlier removals must still flow
            problems.append(f"the roster was not taken in: {error}")
        repository.commit(timedelta(days=arguments.days))
    print(f"Valid until {repository.roles.timestamp.expires:%Y-%m-%d %H:%M} UTC.")
    if (expires := repository.roles.offline_expiry) - repository.now < WARNING:
        problems.append(f"the offline signatures are good until {expires:%Y-%m-%d}; run `trilatch-fleet renew`")
    for problem in problems:
        notice(f"trilatch-fleet refresh: {problem}")
    return 1 if problems else 0
