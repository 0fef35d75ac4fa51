"""Suspensions that the registrar did not order. They shut people out without erasing them, so they can be lifted."""

from collections.abc import Collection

from msgspec.structs import replace

from trilatch.roster.ledger import ACTOR, Ledger, Progress
from trilatch.site.site import Site
from trilatch.update.channel import Channel


def apply_bars(site: Site, ledger: Ledger, channel: Channel, progress: Progress) -> None:
    """The online keys can bar someone. They can't lift a bar, as the door remembers it."""
    if ledger.reinstatements != channel.catalog.reinstatements:
        ledger.reinstatements, ledger.barred = channel.catalog.reinstatements, set()
    ledger.barred |= channel.catalog.removed | channel.bulletin.removed
    shut = _set_suspended(site, ledger.barred, True)
    lifted = ledger.held - ledger.barred - ledger.outsiders
    if ledger.restored:
        ledger.waiting |= lifted
    freed = set() if ledger.restored else _set_suspended(site, lifted, False)
    ledger.held = (ledger.held & ledger.barred) | shut
    if shut or freed:
        progress.changes.append(f"By the fleet's order: {len(shut)} shut out, {len(freed)} reinstated.")


def begin_wait(site: Site, ledger: Ledger) -> None:
    """Any of a backup's people may have been removed since, so nobody enters until the roster says who."""
    ledger.restored = True
    ledger.waiting |= _set_suspended(site, site.people.snapshot().entries, True)


def end_wait(site: Site, ledger: Ledger) -> None:
    _set_suspended(site, ledger.waiting - ledger.barred - ledger.outsiders, False)
    ledger.held |= ledger.waiting & ledger.barred
    ledger.restored, ledger.waiting = False, set()


def _set_suspended(site: Site, ids: Collection[str], suspended: bool) -> set[str]:
    """Returns those for whom that is a change."""
    if not ids:
        return set()  # the usual poll, which need not decrypt everyone
    here = site.people.snapshot().entries
    people = [here[who].person for who in ids if who in here and here[who].person.suspended != suspended]
    site.people.save([replace(person, suspended=suspended) for person in people], ACTOR)
    return {person.id for person in people}
