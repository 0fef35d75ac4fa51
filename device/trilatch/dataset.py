"""Folders laid out as `<person>/<face|fingerprint|voice>/<files>`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from trilatch.traits import Trait


@dataclass(frozen=True)
class PersonFiles:
    name: str
    folder: Path
    files: Mapping[Trait, tuple[Path, ...]]  # only the traits that the person has, each in name order


def scan(folder: Path) -> list[PersonFiles]:
    """Everyone in a data set who has a sample, in name order."""
    people = []
    for person in sorted(folder.iterdir()):
        files = {trait: tuple(sorted((person / trait).iterdir())) for trait in Trait if (person / trait).is_dir()}
        if files:
            people.append(PersonFiles(person.name, person, files))
    return people
