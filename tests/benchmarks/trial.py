"""A trial's people and their attempts."""

import csv

from trilatch import dataset
from trilatch.traits import Trait


class Trial:
    def __init__(self, folder):
        self.members = dataset.scan(folder / "enroll")
        self.probes = {person.name: person.files for person in dataset.scan(folder / "probe")}
        self.strangers = sorted(self.probes.keys() - {person.name for person in self.members})

    def files(self, name, take=0, traits=tuple(Trait)):
        return {trait: self.probes[name][trait][take] for trait in traits}

    def genuine(self, takes):
        return [self.files(person.name, take) for take in range(takes) for person in self.members]

    def foreign(self):
        return [self.files(name) for name in self.strangers]


def write_attempts(path, attempts):
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, ["id", *Trait])
        table.writeheader()
        for number, files in enumerate(attempts):
            table.writerow({"id": number} | {trait: each.absolute() for trait, each in files.items()})
    return path
