"""False accepts among each group's own members, at a bundle's face gate.

Usage: python tests/benchmarks/face_groups.py BUNDLE ../shared/data

Each person is enrolled from their first photo or burst, and tried with the others. Everyone is compared alone, as a
stranger to the rest.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from trilatch import media
from trilatch.recognition.budgets import GATES, look_cost
from trilatch.recognition.bundle import Bundle
from trilatch.recognition.recognizer import Recognizer
from trilatch.traits import Trait
from trilatch_training.error_rates import counted, per_cent
from trilatch_training.scoring import read
from trilatch_training.shares import read_groups

SMALLEST_GROUP = 8


def report(recognizer, samples, groups):
    module = recognizer.modules[Trait.FACE]
    readings = {name: [read(module, media.load(Trait.FACE, path)) for path in paths] for name, paths in samples.items()}
    templates = [module.enroll(each[:1]) for each in readings.values()]
    gate = GATES[Trait.FACE] + look_cost(1)
    # accepts[i, j]: how many of person i's probes pass as person j
    accepts = np.array(
        [
            [sum(recognizer.compare(probe, [one]).evidence[0] >= gate for probe in each[1:]) for one in templates]
            for each in readings.values()
        ]
    )
    probes = np.array([len(each) - 1 for each in readings.values()])
    for group, names in groups.items():
        rows = np.flatnonzero(np.isin(list(samples), names))
        if len(rows) < SMALLEST_GROUP:
            continue
        others = 1 - np.eye(len(rows), dtype=int)
        wrong, tried = accepts[np.ix_(rows, rows)] * others, probes[rows, None] * others
        rate = counted(int(wrong.sum()), int(tried.sum()))
        refused = f"{probes[rows].sum() - accepts[rows, rows].sum()} of {probes[rows].sum()}"
        print(f"| {group} | {len(rows)} | {wrong.sum()} of {tried.sum()} | {per_cent(rate)} | {refused} |")


def webcam(recognizer, data):
    people = {each.name: sorted(each.iterdir()) for each in sorted(data.glob("liveness/live/*"))}
    report(recognizer, people, {"NUAA webcam users": list(people)})


def london(recognizer, data):
    people = {each.parent.name: sorted(each.iterdir()) for each in sorted(data.glob("london/*/face"))}
    groups = defaultdict(list, {"London, everyone": list(people)})
    for name, labels in read_groups(data / "london").items():
        for label in labels:
            groups[f"London, {label}"].append(name)
    report(recognizer, people, groups)


if __name__ == "__main__":
    bundle, data = map(Path, sys.argv[1:])
    print("| Group | People | False accepts | Rate (95% interval) | False rejects |\n|---|---|---|---|---|")
    for measure in (webcam, london):
        measure(Recognizer(Bundle.open(bundle)), data)
