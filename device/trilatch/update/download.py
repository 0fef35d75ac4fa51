"""Puts a release's bundle together, from the files that the door already has and those that changed."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from trilatch.durable import sync, sync_tree
from trilatch.errors import InputError
from trilatch.recognition.bundle import MANIFEST, Manifest, parse_manifest
from trilatch.update.layout import BUNDLES, Blob, Listing, Release, decode
from trilatch.update.source import Source, SourceError

SPARE_BYTES = 50_000_000  # left free, so that the door can go on writing its log


class Contents(NamedTuple):
    manifest: Manifest
    files: Listing  # the manifest included


class NoRoomError(SourceError):
    pass


def read_release(source: Source, release: Release) -> Contents:
    """Raises InputError if this version of Trilatch can't run it, before any large file has moved."""
    name = f"release {release.number}"
    listing = decode(source.blob(BUNDLES, release.listing), Listing, name)
    if MANIFEST not in listing or not listing[MANIFEST].sha256.startswith(release.bundle):
        raise InputError(f"{name}: its files are another bundle's")
    manifest = parse_manifest(source.blob(BUNDLES, listing[MANIFEST]), "the bundle")  # which vets every file name
    if {path: blob.sha256 for path, blob in listing.items() if path != MANIFEST} != manifest.files:
        raise InputError(f"{name}: its files are not the ones that its manifest lists")
    return Contents(manifest, listing)


def assemble(source: Source, files: Listing, installed: Iterable[Path], draft: Path, destination: Path) -> None:
    """`destination` appears whole or not at all. Files that are complete in `draft` serve the next try."""
    draft.mkdir(parents=True, exist_ok=True)
    for path in draft.rglob("*"):
        if path.is_file() and not ((name := path.relative_to(draft).as_posix()) in files and _read(path, files[name])):
            path.unlink()
    wanted = {name: blob for name, blob in files.items() if not (draft / name).exists()}
    needed, free = sum(blob.length for blob in wanted.values()) + SPARE_BYTES, shutil.disk_usage(draft).free
    if free < needed:
        raise NoRoomError(
            f"the disk is too full: the update needs {needed / 1e6:.0f} MB, and {free / 1e6:.0f} MB is free"
        )
    places = list(installed)
    for name, blob in wanted.items():
        kept = next(filter(None, (_read(place / name, blob) for place in places)), None)
        (draft / name).parent.mkdir(exist_ok=True)
        (draft / name).write_bytes(kept or source.blob(BUNDLES, blob))
    sync_tree(draft)
    draft.rename(destination)
    sync(destination.parent)


def _read(path: Path, blob: Blob) -> bytes | None:
    """The file's content, if it is that blob."""
    if not path.is_file() or path.stat().st_size != blob.length:
        return None
    content = path.read_bytes()
    return content if Blob.of(content) == blob else None
