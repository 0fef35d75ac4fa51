"""Compares the running service with `identify` on a trial, at the wire's real speed and so with early looks.

python -m tests.benchmarks.door_replay BUNDLE TRIAL [TAKES]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.replay import enrolled_site, replay, visits
from trilatch import dataset


def main(bundle, trial, takes=5):
    people, tally = dataset.scan(Path(trial, "enroll")), Counter()
    with tempfile.TemporaryDirectory() as folder, enrolled_site(folder, bundle, people) as site:
        planned = visits(Path(trial), [person.name for person in people], range(int(takes)))
        for kind, files, expected, admitted in replay(site, planned, paced=True):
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
