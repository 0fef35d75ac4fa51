"""All the tables of config.toml, in the order in which a new file lists them."""

from msgspec import field

from trilatch.config.section import Section
from trilatch.config.site import LogSettings, SiteSettings
from trilatch.config.updates import UpdateSettings


class Config(Section):
    """Trilatch settings. A key that is left out has its default. Restart the terminal after a change."""

    site: SiteSettings = field(default_factory=SiteSettings)
    log: LogSettings = field(default_factory=LogSettings)
    updates: UpdateSettings = field(default_factory=UpdateSettings)
