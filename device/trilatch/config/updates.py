"""Where signed updates come from, and how fresh the roster must be."""

from typing import Annotated

from msgspec import Meta

from trilatch.config.section import Section


class UpdateSettings(Section, frozen=True):
    """Signed bundles and the shared roster."""

    source: Annotated[
        str,
        Meta(description="The repository's URL or folder. Empty: the one that `trilatch update` last used."),
    ] = ""
    roster_stale_hours: Annotated[
        float,
        Meta(gt=0, le=24 * 365, description="Raise an alarm when this door's roster is older than this."),
    ] = 24.0
    roster_outbox: Annotated[
        str,
        Meta(
            min_length=1,
            description="Where the registrar writes the encrypted roster: a folder, absolute or inside the site.",
        ),
    ] = "outbox"
