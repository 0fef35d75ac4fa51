"""Searches of the event log, as SQL that stays quick at a million events."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from trilatch import names
from trilatch.site.chain import COLUMNS, Row
from trilatch.site.database import Transaction
from trilatch.site.directory import Snapshot

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
DAY = 86_400_000  # milliseconds
ENDLESS = 2**62

# Time need not rise with the sequence, as clocks jump. Hop from day to day through the index to find the stretch of
# the sequence that holds a range of days.
STRETCH = """
WITH RECURSIVE days (day) AS (
    SELECT min(day) FROM events WHERE day >= :first_day
    UNION ALL
    SELECT (SELECT min(day) FROM events WHERE day > days.day) FROM days WHERE day < :last_day
)
SELECT min((SELECT min(sequence) FROM events WHERE day = days.day)),
       max((SELECT max(sequence) FROM events WHERE day = days.day))
FROM days WHERE day <= :last_day
"""


@dataclass(frozen=True, kw_only=True)
class EventFilter:
    """An event must pass every part that is given."""

    kinds: tuple[str, ...] = ()
    name: str = ""  # any part of a person's name
    person: str | None = None  # an id
    by: str = ""
    since: datetime | None = None
    until: datetime | None = None  # not included


def milliseconds(time: datetime) -> int:
    return (time - EPOCH) // MILLISECOND


def find(transaction: Transaction, people: Snapshot, wanted: EventFilter, before: int | None, limit: int) -> list[Row]:
    """Newest first."""
    since = milliseconds(wanted.since) if wanted.since else -ENDLESS
    until = milliseconds(wanted.until) if wanted.until else ENDLESS
    first, last = 0, ENDLESS
    if wanted.since or wanted.until:
        [(first, last)] = transaction.execute(STRETCH, {"first_day": since // DAY, "last_day": until // DAY})
        if first is None:
            return []
    values: dict[str, object] = {"since": since, "until": until, "first": first, "limit": limit}
    values["last"] = last if before is None else min(last, max(before, 0) - 1)

    tests = {}  # by the index that serves each, the most selective first
    if wanted.by:
        tests["events_by_actor"], values["actor"] = "actor = :actor AND actor != ''", wanted.by
    if wanted.name or wanted.person:
        by_person = "events_by_person_and_kind" if wanted.kinds else "events_by_person"
        tests[by_person] = "person IN (SELECT value FROM json_each(:people))"
        values["people"] = json.dumps(_rows_of(people, wanted))
    if wanted.kinds:
        tests["events_by_kind"], values["kinds"] = (
            "kind IN (SELECT value FROM json_each(:kinds))",
            json.dumps(wanted.kinds),
        )
    index = f"INDEXED BY {next(iter(tests))}" if tests else "NOT INDEXED"
    where = " AND ".join(["sequence BETWEEN :first AND :last AND time >= :since AND time < :until", *tests.values()])
    rows = transaction.execute(
        f"SELECT {COLUMNS} FROM events {index} WHERE {where} ORDER BY sequence DESC LIMIT :limit", values
    )
    return list(map(Row._make, rows))


def _rows_of(people: Snapshot, wanted: EventFilter) -> list[int]:
    part = names.fold(wanted.name)
    return [
        entry.row for who, entry in people.entries.items() if part in entry.folded_name and wanted.person in (None, who)
    ]
