"""What the subcommands share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trilatch.cli.options import passphrase
from trilatch_deploy.keys import KeyFolder
from trilatch_deploy.repository import Repository, opened


def add_repository(parser: ArgumentParser) -> None:
    parser.add_argument("repository", type=Path, metavar="REPO")
    parser.add_argument("--keys", type=Path, required=True, metavar="DIR", help="the folder of private keys")


def add_allow_worse(parser: ArgumentParser) -> None:
    parser.add_argument("--allow-worse", action="store_true", help="even if it measures clearly worse")


@contextmanager
def changing(arguments: Namespace, *, offline: bool, salvage: bool = False) -> Iterator[Repository]:
    """Publishes what the block changed, unless it raises."""
    keys = KeyFolder(arguments.keys, passphrase)
    with opened(arguments.repository, keys, offline=offline, salvage=salvage) as repository:
        yield repository
        repository.commit()
