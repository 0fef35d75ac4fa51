"""The `trilatch` command. Each subcommand is the module of the same name."""

import os
from collections.abc import Sequence

from trilatch.commands import dispatch

COMMANDS = {
    "init": "create a site from a bundle",
    "enroll": "enroll people from files or at the terminal",
    "identify": "answer attempts from files, without moving the lock",
    "people": "list, change, import, export or remove people",
    "groups": "manage groups and their weekly hours",
    "holidays": "manage the days on which weekly hours don't apply",
    "clock": "show whether the clock is trusted, or vouch for it",
    "run": "run the door terminal",
    "door": "show the door's state, unlock it or lock it down",
    "doctor": "check each part and say how to mend it",
    "simulate-sensor": "serve a simulated fingerprint sensor on a pseudo-terminal",
    "log": "search, export or verify the event log",
    "console": "manage who may log in to the web console",
    "backup": "write an encrypted backup",
    "restore": "rebuild a site from a backup",
    "update": "take a signed bundle and roster from a repository",
    "roster": "share one site's people with other doors",
}


def main(words: Sequence[str] | None = None) -> int:
    # Before numpy loads. The matrices here are small, so further threads would only spin, and take memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return dispatch("trilatch", __name__, COMMANDS, words)
