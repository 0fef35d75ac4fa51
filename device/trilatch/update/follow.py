"""Keeps a door on the release that the catalog offers it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from trilatch.errors import TrilatchError
from trilatch.site.database import StorageError
from trilatch.site.site import Site
from trilatch.update import history
from trilatch.update.channel import Channel
from trilatch.update.download import NoRoomError
from trilatch.update.install import UnfitError, fetch, install, tidy
from trilatch.update.layout import Catalog, Release

CLOCK_SLACK = timedelta(days=1)


def follow(site: Site, latest: Callable[[], Channel], group: str | None) -> str | None:
    """Returns what changed, if anything. `latest` is asked again before the switch, as a rebuild can take hours."""
    channel, live, record = latest(), site.bundles.live(), history.read(site)
    release = channel.catalog.release_for(group)
    retreat = live in _withdrawn(channel.catalog) and not (release and release.bundle == live)
    if release is None and retreat:
        return _return_to_previous(site, channel.catalog, record.previous)
    if release is None or release.bundle == live:
        tidy(site)
        return None
    if channel.bulletin.issued - site.clock.now() > CLOCK_SLACK:
        raise TrilatchError("this door's clock is behind, so it can't tell a fresh release from an expired one")
    if reason := record.refused.get(release.number):
        raise TrilatchError(f"release {release.number} failed here before, as {reason}; --retry tries it again")

    def last_word() -> None:
        if latest().catalog.release_for(group) != release:
            raise TrilatchError("it is no longer the one on offer")

    try:
        bundle = fetch(site, channel.source, release)
        install(site, bundle, release.number, last_word, proven=retreat and release.bundle == record.previous)
    except (TrilatchError, OSError) as error:
        _clean_up_after(site, release, error)
        cause = error.strerror if isinstance(error, OSError) else error
        raise TrilatchError(f"release {release.number} was not installed: {cause}") from error
    tidy(site)
    return f"Now running release {release.number}."


def _return_to_previous(site: Site, catalog: Catalog, previous: str | None) -> str:
    if previous is None or previous in _withdrawn(catalog):
        raise TrilatchError("the live release was withdrawn, and there is none to return to; publish another")
    install(site, site.bundles.open(previous), None, lambda: None, proven=True)
    return "The live release was withdrawn. Now running the bundle from before it."


def _withdrawn(catalog: Catalog) -> set[str]:
    return {release.bundle for release in catalog.releases if release.withdrawn}


def _clean_up_after(site: Site, release: Release, error: Exception) -> None:
    """What a lost connection interrupted stays for the next try. What filled the disk must go, for the door's sake."""
    with suppress(StorageError):
        if isinstance(error, UnfitError | StorageError | OSError | NoRoomError):
            tidy(site)
        if isinstance(error, UnfitError):
            with history.changing(site) as record:
                record.refused[release.number] = str(error)
