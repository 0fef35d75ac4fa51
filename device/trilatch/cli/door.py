"""Show the running door's state, unlock it, lock it down or release it."""

import argparse
from collections.abc import Iterator

from trilatch.cli import options
from trilatch.terminal import control
from trilatch.terminal.status import Status

ACTIONS = {
    "status": "show the lock, the sensors and the alarms; exits 1 if an alarm stands",
    "unlock": "unlock for unlock_seconds, as a grant does",
    "lockdown": "let nobody in until it is released; the exit button and the fire input still work",
    "release": "end a lockdown, or a fire release once the panel is back to normal",
    "relock": "switch the relay off while no terminal is running; systemd does this after every stop",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, dest="action", metavar="ACTION")
    for name, about in ACTIONS.items():
        action = actions.add_parser(name, help=about, description=about)
        options.add_site(action)
        options.add_json(action)


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "relock":
        from trilatch.terminal.systemd import relock

        relock(arguments.site / "config.toml")
        options.report(arguments, {"locked": True}, ["locked"])
        return 0
    status = control.command(arguments.site, control.Command(arguments.action, options.operator()))
    options.report(arguments, status, _lines(status))
    return 1 if arguments.action == "status" and status.alarms else 0


def _lines(status: Status) -> Iterator[str]:
    facts = {
        "locked" if status.locked else f"unlocked ({status.release})": True,
        "open" if status.open else "shut": status.open is not None,
        "locked down": status.lockdown,
        f"taking no attempt for {status.delay_seconds:.0f} s": status.delay_seconds > 0,
        "enrolling": status.enrolling,
        "simulated": status.simulated,
    }
    yield f"{status.name}: {', '.join(fact for fact, holds in facts.items() if holds)}"
    yield f"sensors: {', '.join(f'{sensor} {health}' for sensor, health in status.sensors.items())}"
    yield f"bundle: {status.bundle or 'none'}"
    for name, cause in status.alarms.items():
        yield f"alarm: {name}: {cause}"
