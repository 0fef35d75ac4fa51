"""Folders laid out as `<person>/<face|fingerprint|voice>/<files>`, in any letter case. Other files are ignored."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from trilatch.errors import InputError
from trilatch.media.files import AUDIO_SUFFIX, IMAGE_SUFFIX, images_in, visible
from trilatch.traits import Trait

LAYOUT = "<person>/<face|fingerprint|voice>/<files>"


@dataclass(frozen=True)
class PersonFiles:
    name: str
    folder: Path
    files: Mapping[Trait, tuple[Path, ...]]  # only the traits that the person has, each in name order


def scan(folder: Path) -> list[PersonFiles]:
    """Everyone in a data set who has a sample, in name order."""
    return [person for person in map(person_files, person_folders(folder)) if person.files]


def person_folders(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder; a data set is laid out as {LAYOUT}")
    return [path for path in visible(folder) if path.is_dir()]


def person_files(folder: Path) -> PersonFiles:
    inside = [path for path in visible(folder) if path.is_dir()]
    files = {
        trait: tuple(
            path
            for each in inside
            if each.name.strip().casefold() == trait
            for path in visible(each)
            if _is_sample(trait, path)
        )
        for trait in Trait
    }
    name = unicodedata.normalize("NFC", folder.name)  # macOS stores accents apart from their letters
    return PersonFiles(name, folder, {trait: found for trait, found in files.items() if found})


def _is_sample(trait: Trait, path: Path) -> bool:
    if (AUDIO_SUFFIX if trait is Trait.VOICE else IMAGE_SUFFIX).fullmatch(path.suffix):
        return True
    return trait is Trait.FACE and path.is_dir() and bool(images_in(path))
