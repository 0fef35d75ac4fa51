"""Encrypted backups, and restoring them. Both are safe while the door runs."""

import re
import shutil
import sqlite3
import tarfile
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import IO

import msgspec

from trilatch import config as settings
from trilatch.errors import InputError, TrilatchError
from trilatch.site.clock import SystemClock
from trilatch.site.database import DATA_KEY
from trilatch.site.scratch import private_file, scratch_folder
from trilatch.site.sealed_file import SealingWriter, UnsealingReader
from trilatch.site.site import BUNDLES, CONFIG, DATABASE, KEY, Site, drafting

_PART = r"[\w-][\w.-]*"
MEMBER = re.compile(rf"{re.escape(CONFIG)}|{re.escape(KEY)}|{re.escape(DATABASE)}|{BUNDLES}(/{_PART})+")
# State that guards the door itself. A backup must not lift its lockdown, or bring back an operator or a password.
DOORS_OWN = ("terminal.lockdown", "console.accounts")


def write_backup(site: Site, file: IO[bytes], passphrase: str, by: str) -> None:
    """The settings, the key, the database at one instant, and the bundles."""
    settings.load(site.folder / CONFIG)  # it may have been spoiled since a running terminal read it
    writable = site.log.try_append("backup_made", by)
    with scratch_folder(site.folder if writable else Path(tempfile.gettempdir())) as scratch:  # /tmp may be memory
        copy = scratch / DATABASE
        with site.database.connection() as live, closing(sqlite3.connect(copy)) as target:
            live.backup(target)
        writer = SealingWriter(file, passphrase)
        with tarfile.open(fileobj=writer, mode="w|", dereference=True) as archive:
            archive.add(copy, DATABASE)
            for path in [site.folder / CONFIG, site.folder / KEY, *sorted(site.bundles.folder.rglob("*"))]:
                if path.is_file() and MEMBER.fullmatch(name := path.relative_to(site.folder).as_posix()):
                    archive.add(path, name)
        writer.finish()


def back_up(site: Site, path: Path, passphrase: str, by: str) -> None:
    """An earlier backup of that name is replaced only by a whole new one."""
    with private_file(path) as file:
        write_backup(site, file, passphrase, by)


def restore(
    folder: Path,
    path: Path,
    passphrase: str,
    by: str,
    replace: bool = False,
    clock: SystemClock | None = None,
    prepare: Callable[[Site, Site | None], None] = lambda _restored, _replaced: None,
) -> list[str]:
    """Rebuild a site, and return notices. A site in use stays without the people whom it has erased.

    `prepare` may change the unpacked site before it goes live. It is also given the site that this replaces, if any.
    """
    if not (folder / DATABASE).exists():
        with drafting(folder) as draft:
            with _unpack(path, passphrase, draft, by, clock) as restored:
                prepare(restored, None)
            return _spare_config(draft, folder)
    try:
        site = Site.open(folder, clock)
    except TrilatchError as error:
        raise TrilatchError(f"{error}; to restore over it, stop the terminal and move {DATABASE} away") from error
    with site, scratch_folder(folder) as scratch:
        if not replace and site.people.all():
            raise TrilatchError(
                f"{folder}: has people already; use --replace to swap them and the log for the backup's"
            )
        with _unpack(path, passphrase, scratch, by, clock) as restored:
            for bundle in restored.bundles.folder.iterdir():
                try:
                    site.bundles.install(bundle)
                except InputError:
                    if bundle.name == restored.bundles.live():
                        raise
            restored.people.remove(erased := site.people.removed_ids(), by)
            restored.people.note_removed(erased)
            for name in DOORS_OWN:
                if (value := site.state.get(name, msgspec.Raw)) is not None:
                    restored.state.put(name, value)
            prepare(restored, site)
            _swap_in(site, restored)
        return _spare_config(scratch, folder)


def _spare_config(unpacked: Path, folder: Path) -> list[str]:
    """A config.toml that is in place describes this door's wiring, so the backup's goes beside it."""
    if not (folder / CONFIG).exists() or settings.load(folder / CONFIG) == settings.load(unpacked / CONFIG):
        return []
    (unpacked / CONFIG).replace(spare := folder / f"{CONFIG}.restored")
    return [
        f"Kept this site's {CONFIG}, which differs from the backup's in {spare}: compare the time zone and the rule."
    ]


def _unpack(path: Path, passphrase: str, folder: Path, by: str, clock: SystemClock | None) -> Site:
    with path.open("rb") as file:
        reader = UnsealingReader(file, passphrase, path)
        try:
            with tarfile.open(fileobj=reader, mode="r|") as archive:
                for member in archive:
                    if not (
                        member.isfile() and MEMBER.fullmatch(member.name) and (source := archive.extractfile(member))
                    ):
                        raise InputError(f"{path}: holds {member.name!r}, which is no part of a site")
                    target = folder / member.name
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.touch(0o600)
                    with target.open("wb") as content:
                        shutil.copyfileobj(source, content)
        except tarfile.TarError as error:
            raise InputError(f"{path}: damaged ({error})") from error
        reader.readall()  # checks the rest
    site = Site.open(folder, clock)
    try:
        site.database.check()
        site.bundles.open(site.bundles.live())
        site.log.append("site_restored", by=by)
    except BaseException:
        site.close()
        raise
    return site


def _swap_in(site: Site, restored: Site) -> None:
    """One SQLite transaction replaces every page. The data key is sealed anew, with the site.key that is in use,
    and a running terminal that sees it change drops all that it had cached."""
    with restored.database.write() as transaction:
        sealed = site.database.site_key.seal(transaction.key.secret, DATA_KEY)
        transaction.execute(
            "UPDATE site SET data_key = :key, revision = :revision, last_erasure = :revision",
            {"key": sealed, "revision": max(transaction.revision, site.revision()) + 1},
        )
    with restored.database.connection() as source, site.database.connection() as target:
        source.backup(target)
    site.database.scrub()
