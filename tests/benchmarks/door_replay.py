"""Compares the running service with `identify` on a trial, and measures the service with nobody at the door.

python -m tests.benchmarks.door_replay BUNDLE TRIAL [TAKES]
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from tests.support.replay import enrolled_site, replay, visits
from trilatch import dataset
from trilatch.simulation.rig import Rig
from trilatch.terminal.service import Terminal

IDLE_SECONDS = 20


def idle(site):
    """The stand-ins' own work is counted too."""
    with Rig(site.config) as rig, Terminal(site, rig.parts()) as terminal:
        rig.wait_for_turn(terminal)
        processes = [psutil.Process(), *psutil.Process().children()]
        before = [sum(process.cpu_times()[:2]) for process in processes]
        time.sleep(IDLE_SECONDS)
        shares = [
            (sum(each.cpu_times()[:2]) - used) / IDLE_SECONDS for each, used in zip(processes, before, strict=True)
        ]
    print(f"idle: {sum(shares):.1%} of a core ({', '.join(f'{share:.1%}' for share in shares)}, by process)")


def main(bundle, trial, takes=5):
    people, tally = dataset.scan(Path(trial, "enroll")), Counter()
    with tempfile.TemporaryDirectory() as folder, enrolled_site(folder, bundle, people) as site:
        idle(site)
        planned = visits(Path(trial), [person.name for person in people], range(int(takes)))
        for kind, files, expected, admitted in replay(site, planned):
            tally[kind, "played"] += 1
            tally[kind, "granted by identify"] += expected is not None
            tally[kind, "granted by the service"] += admitted is not None
            tally[kind, "same decision"] += expected == admitted
            if expected != admitted:
                print(f"identify: {expected}, service: {admitted}:", *files.values(), flush=True)
    for (kind, what), count in sorted(tally.items()):
        print(f"{kind}, {what}: {count}")


if __name__ == "__main__":
    main(*sys.argv[1:])
