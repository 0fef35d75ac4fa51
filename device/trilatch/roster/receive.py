"""Makes a site's people those of a roster."""

import time
from collections.abc import Collection, Mapping, Sequence
from itertools import islice

from msgspec.structs import replace

from trilatch.access.calendar import Calendar
from trilatch.errors import TrilatchError
from trilatch.roster import ledger as ledgers
from trilatch.roster.ledger import ACTOR, Ledger, Progress, door_key
from trilatch.roster.tree import Entry, Reader, Shard, shard_of
from trilatch.site.person import Person
from trilatch.site.samples import StoredSample
from trilatch.site.site import Site
from trilatch.update.layout import RosterHead
from trilatch.update.source import Source

BATCH = 20  # people whose samples are held in memory, and stored in one transaction


def receive(site: Site, source: Source, head: RosterHead, deadline: float, progress: Progress) -> None:
    known = ledgers.read(site)
    if known.complete and known.envelope == head.envelope.sha256:  # only the date is new
        with ledgers.changing(site) as ledger:
            _advance(ledger, head)
        return

    reader = Reader(source)
    table = reader.table(head, door_key(site))
    if table is None:
        if known.registrar:
            raise TrilatchError("the published roster is not sealed to this registrar, so it can't carry on from it")
        progress.changes.append("The registrar has yet to seal a roster to this door.")
        return
    hashes = {number: link.blob.sha256 if link else "" for number, link in enumerate(table.shards)}
    shards = {
        number: reader.read(link, Shard) if link else Shard()
        for number, link in enumerate(table.shards)
        if known.shards.get(number) != hashes[number]
    }
    calendar = reader.read(table.calendar, Calendar)
    with ledgers.changing(site) as ledger:
        site.calendar.replace(calendar, ACTOR)
        awaited = _apply_records(site, ledger, shards, progress)
        _advance(ledger, head)
        ledger.complete = False
        unfinished = {shard_of(entry.person.id) for entry in awaited}
        ledger.shards = {number: digest for number, digest in hashes.items() if number not in unfinished}

    queue, arrived = iter(awaited), 0
    while batch := list(islice(queue, BATCH)):
        _store(site, [(entry.person, reader.read(entry.samples, list[StoredSample])) for entry in batch])
        site.templates.build()
        arrived += len(batch)
        if arrived < len(awaited) and time.monotonic() > deadline:
            progress.finished = False
            break
    if arrived:
        progress.changes.append(f"Roster: {arrived} enrolled.")
    if progress.finished:
        if not known.complete:
            site.templates.build()  # an earlier poll may have been cut off between samples and templates
        with ledgers.changing(site) as ledger:
            ledger.complete, ledger.shards, ledger.envelope = True, hashes, head.envelope.sha256


def _advance(ledger: Ledger, head: RosterHead) -> None:
    ledger.position, ledger.issued = (head.term, head.sequence), head.issued


def _apply_records(site: Site, ledger: Ledger, shards: Mapping[int, Shard], progress: Progress) -> list[Entry]:
    """All that needs no samples. Returns the entries that do."""
    listed = [who for shard in shards.values() for who in shard.removed]
    removed = [who for who in listed if site.people.get(who)]
    site.people.remove(removed, ACTOR)
    site.people.note_removed(listed)  # should this site become the registrar, it must pass them all on
    gone = site.people.removed_ids()  # nothing brings these back, whoever signs it
    entries = {entry.person.id: entry for shard in shards.values() for entry in shard.entries}
    here = {person.id: person for person in site.people.all()}

    outsiders = []
    if not ledger.registrar:
        outsiders = [person for who, person in here.items() if who not in entries and shard_of(who) in shards]
        ledger.outsiders = {who for who in ledger.outsiders if who in here and who not in entries}
        ledger.outsiders.update(person.id for person in outsiders)
    if admitted := [person for person in outsiders if not person.suspended]:
        site.people.save([replace(person, suspended=True) for person in admitted], ACTOR)
        progress.changes.append(f"Roster: {len(admitted)} suspended, as they were enrolled here and are not in it.")

    updated = [
        replace(_with_bars(ledger, entry.person), samples=here[who].samples, samples_stamp=here[who].samples_stamp)
        for who, entry in entries.items()
        if who in here
    ]
    updated = [person for person in updated if person != here[person.id]]
    _save(site, ledger, updated)
    if removed or updated:
        progress.changes.append(f"Roster: {len(removed)} removed, {len(updated)} changed.")
    return [
        entry
        for who, entry in entries.items()
        if who not in gone and (who not in here or here[who].samples_stamp != entry.person.samples_stamp)
    ]


def _store(site: Site, arrivals: Sequence[tuple[Person, list[StoredSample]]]) -> None:
    with ledgers.changing(site) as ledger:
        people = [_with_bars(ledger, person) for person, _ in arrivals]
        _save(site, ledger, people)  # together, as each save checks everyone's name
        for person, (_, samples) in zip(people, arrivals, strict=True):
            site.samples.put(person, samples, ACTOR)


def _with_bars(ledger: Ledger, person: Person) -> Person:
    ledger.waiting.discard(person.id)
    if person.id in ledger.barred and not person.suspended:
        ledger.held.add(person.id)
        return replace(person, suspended=True)
    ledger.held.discard(person.id)
    return person


def _save(site: Site, ledger: Ledger, people: Collection[Person]) -> None:
    """The roster's people take the place of namesakes from outside it, and the card and keypad numbers of others."""
    ids = {person.id for person in people}
    namesakes = {found.id for person in people if (found := site.people.find(person.name))} - ids
    site.people.remove(namesakes, ACTOR)
    ledger.outsiders -= namesakes
    cards, numbers = {person.card for person in people}, {person.pin.number for person in people if person.pin}
    yielding = [
        replace(other, card=None, pin=None)
        for entry in site.people.snapshot().entries.values()
        if (other := entry.person).id not in ids
        and ((other.card and other.card in cards) or (other.pin and other.pin.number in numbers))
    ]
    site.people.save([*yielding, *people], ACTOR)
