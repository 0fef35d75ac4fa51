"""Names of people, groups and holidays: any script, on one line."""

import unicodedata

from trilatch.errors import InputError

LONGEST_NAME = 200  # characters
DIRECTION_OVERRIDES = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")  # they disguise text
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))  # picked up by copying and pasting


def clean(typed: str) -> str:
    """The name as it is stored: composed, with single spaces."""
    name = " ".join(unicodedata.normalize("NFC", typed.translate(INVISIBLE)).split())
    if not name:
        raise InputError("a name can't be empty")
    if len(name) > LONGEST_NAME:
        raise InputError(f"{name[:30]!r}... is longer than {LONGEST_NAME} characters")
    if not name.isprintable() and any(map(_unfit, name)):
        raise InputError(f"{name!r} holds a control character, or bytes that are not text")
    return name


def note(typed: str) -> str:
    """A short remark, held to the same form as a name."""
    return clean(typed) if typed.strip() else ""


def fold(name: str) -> str:
    """Equal for names that differ only in letter case, spacing or Unicode form."""
    plain = name if name.isascii() else unicodedata.normalize("NFKC", name.translate(INVISIBLE))
    return " ".join(plain.casefold().split())


def _unfit(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cs") or character in DIRECTION_OVERRIDES
