"""List doors in the repository, so that they get the roster or a pilot release. Their names are public."""

from argparse import ArgumentParser, Namespace

from trilatch_deploy import doors
from trilatch_deploy.cli.options import add_repository, changing

ACTIONS = {
    "add": "add a door by its key",
    "group": "move a door into a pilot group, or out of it",
    "remove": "stop sealing the roster to a door",
    "designate": "make a door the registrar: the site where people are enrolled for all",
}


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    parsers = {name: actions.add_parser(name, help=summary, description=summary) for name, summary in ACTIONS.items()}
    for each in parsers.values():
        add_repository(each)
        each.add_argument("name", metavar="DOOR")
    parsers["add"].add_argument("key", metavar="KEY", help="what `trilatch roster key` prints at that door")
    parsers["add"].add_argument("--group", help="its pilot group")
    parsers["group"].add_argument("group", nargs="?", metavar="GROUP", help="leave out for none")


def run(arguments: Namespace) -> int:
    name = arguments.name
    with changing(arguments, offline=True) as repository:
        match arguments.action:
            case "add":
                doors.add(repository.catalog, name, arguments.key, arguments.group)
                outcome = f"Added {name}."
            case "group":
                doors.set_group(repository.catalog, name, arguments.group)
                outcome = f"{name} is in {f'the group {arguments.group}' if arguments.group else 'no group'}."
            case "remove":
                doors.remove(repository.catalog, name)
                outcome = f"Removed {name}. It keeps the people that it has, and can't open later rosters."
            case _:
                doors.designate(repository, name)
                outcome = f"{name} is the registrar."
    print(outcome)
    return 0
