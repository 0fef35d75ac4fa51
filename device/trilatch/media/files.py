"""Which files are samples, and the checks that come before any decoding."""

import re
import stat
from pathlib import Path

from trilatch.errors import InputError

LARGEST_FILE = 200_000_000  # bytes

IMAGE_SUFFIX = re.compile(
    r"\.(avif|bmp|dib|gif|hei[cf]|hif|j2k|jfif|jp2|jpe|jpe?g|p[bgnp]m|png|tiff?|webp|wsq)",
    re.IGNORECASE,
)
AUDIO_SUFFIX = re.compile(
    r"\.(3gpp?|aac|aif[cf]?|amr|au|caf|flac|m4a|mk[av]|mov|mp[34]|og[ag]|opus|sph|wave?|webm|wma)", re.IGNORECASE
)
SYSTEM_NAMES = frozenset({"__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found"})


def visible(folder: Path) -> list[Path]:
    """What a folder holds, in name order, less what operating systems leave behind."""
    paths = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return sorted(path for path in paths if path.name.casefold() not in SYSTEM_NAMES)


def images_in(folder: Path) -> list[Path]:
    return [path for path in visible(folder) if IMAGE_SUFFIX.fullmatch(path.suffix)]


def check_file(path: Path, largest: int = LARGEST_FILE) -> None:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{str(path)!r} is not a file name") from error
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: not a file")
    if not status.st_size:
        raise InputError(f"{path}: the file is empty")
    if status.st_size > largest:
        raise InputError(f"{path}: larger than the limit of {largest // 1_000_000} MB")
