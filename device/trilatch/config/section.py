"""The base of every table in config.toml."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The docstring heads the table in a new file, and each field's `Meta(description=...)` comments its key.

    Every field has a default. Checks across fields raise ValueError from `__post_init__`.
    """
