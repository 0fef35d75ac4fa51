"""Work in progress on files: in place only once whole, and never left behind for good."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from trilatch import durable
from trilatch.errors import InputError

PREFIX = ".scratch-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    with _locked(parent, fcntl.LOCK_SH), tempfile.TemporaryDirectory(dir=parent, prefix=PREFIX) as name:
        yield Path(name)


def sweep(parent: Path) -> None:
    """Remove what a killed backup or restore left, as a copy of the database would outlive an erasure."""
    with suppress(OSError), _locked(parent, fcntl.LOCK_EX | fcntl.LOCK_NB):  # in use or read-only: another time
        for leftover in parent.glob(f"{PREFIX}*"):
            shutil.rmtree(leftover)


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """Readable by its owner alone."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(f"{path}: name a file in a folder that exists")
    with scratch_folder(path.parent) as scratch:
        draft = scratch / path.name
        draft.touch(0o600)
        with draft.open("wb") as file:
            yield file
        durable.sync(draft)
        draft.replace(path)
    durable.sync(path.parent)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
