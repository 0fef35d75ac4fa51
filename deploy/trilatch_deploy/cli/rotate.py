"""Replace keys that are old, lost or stolen. Doors follow by themselves. It takes the root key."""

from argparse import ArgumentParser, Namespace

from trilatch.commands import notice
from trilatch_deploy.cli.options import add_repository, changing
from trilatch_deploy.keys import ONLINE_ROLES, ROOT, TARGETS

CHOICES = {"online": ONLINE_ROLES, TARGETS: (TARGETS,), ROOT: (ROOT,)}


def add_arguments(parser: ArgumentParser) -> None:
    add_repository(parser)
    parser.add_argument("which", nargs="+", choices=CHOICES)


def run(arguments: Namespace) -> int:
    online = "online" in arguments.which
    with changing(arguments, offline=True, salvage=online) as repository:
        repository.roles.replace_keys({role for choice in arguments.which for role in CHOICES[choice]})
    print(f"Replaced the keys. The root is now version {repository.roles.root.version}.")
    if online:
        notice(f"Copy {arguments.keys / 'online'} to wherever `trilatch-fleet refresh` runs.")
    if set(arguments.which) != {"online"}:
        notice(f"Back up {arguments.keys / 'offline'} again.")
    return 0
