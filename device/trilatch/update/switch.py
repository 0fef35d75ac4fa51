"""Makes a bundle live together with its templates."""

from collections.abc import Callable

from trilatch.recognition.bundle import Bundle
from trilatch.site.bundles import bundle_id
from trilatch.site.site import Site
from trilatch.update import history
from trilatch.update.history import ACTOR, History


def switch(site: Site, bundle: Bundle, catch_up: Callable[[], object], note: Callable[[History], None]) -> None:
    """`catch_up` builds the templates that are missing. The switch and the `note` of it are one transaction."""
    while True:
        catch_up()
        with history.changing(site) as record:
            former = site.bundles.live()
            if site.templates.switch(bundle_id(bundle), ACTOR):  # unless someone enrolled meanwhile
                record.previous = former
                note(record)
                return
