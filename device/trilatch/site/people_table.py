"""People from a spreadsheet: first a plan of what would change, then all of it or none."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from trilatch import names, tables
from trilatch.access import dates
from trilatch.errors import InputError, TrilatchError
from trilatch.site import fields
from trilatch.site.administration import editing
from trilatch.site.people import check_unique
from trilatch.site.person import Person
from trilatch.site.site import Site

COLUMNS = {
    "name": ("full name", "person", "employee", "employee name", "display name"),
    "first_name": ("given name", "forename"),
    "last_name": ("surname", "family name"),
    "groups": ("group", "access group", "access groups"),
    "suspended": ("blocked", "disabled"),
    "active": ("enabled", "status"),
    "valid_from": ("from", "start", "starts", "start date"),
    "valid_until": (
        "until",
        "valid to",
        "end",
        "ends",
        "end date",
        "expires",
        "expiry",
        "expiry date",
        "expiration date",
    ),
    "rule": ("access rule",),
    "card": ("card number", "card no", "badge", "badge number"),
    "facility": ("facility code",),
}
STATUSES = {"active": "yes", "enabled": "yes", "suspended": "no", "inactive": "no", "disabled": "no", "blocked": "no"}
DATES = ("valid_from", "valid_until")
MIDNIGHT = re.compile(r"[ T](0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM)$", re.IGNORECASE)  # spreadsheets add it to dates
# Phones and word processors curl apostrophes and lengthen hyphens. A row must still reach its person.
TYPOGRAPHY = str.maketrans("\u2018\u2019\u02bc\u2010\u2013\u2014", "'''---")
# What a spreadsheet's number format adds to a card's number: 34,567 or 12.0. But 34.000 could be either.
NUMBER_FORMAT = re.compile(r"(?<=\d)(?:[,'\s](?=\d{3}\b)|\.(?!000)(?=\d{3}\b)|[.,]00?$)")
MOST_PROBLEMS = 3  # in one message


@dataclass(frozen=True)
class Change:
    line: int
    before: Person | None
    after: Person
    fields: dict[str, tuple[str, str]]  # the old and the new text of each that differs


@dataclass(frozen=True)
class Plan:
    changes: list[Change]
    unchanged: int
    absent: int  # people here who are not in the table; they stay as they are
    ignored_columns: tuple[str, ...]
    guessed_code_page: bool


def plan(
    site: Site, content: bytes, origin: str, order: dates.Order | None = None, encoding: str | None = None
) -> Plan:
    """Changes nothing. People are matched by name, and only the table's own columns are set."""
    table = tables.parse(content, origin, COLUMNS, encoding)
    _check_columns(set(table.columns), origin)
    order = order or dates.evident_order(row.cells.get(column, "") for row in table.rows for column in DATES)
    with site.database.read():
        people, calendar, now = site.people.snapshot().by_name, site.calendar.get(), site.clock.now()
    plainly = {key.translate(TYPOGRAPHY): key for key in people}
    listed: dict[str, Change] = {}
    problems = []
    for row in table.rows:
        try:
            typed = _typed(row.cells)
            name = names.clean(typed.pop("name"))
            if (key := names.fold(name)) not in people:
                key = plainly.setdefault(key.translate(TYPOGRAPHY), key)
            before = people.get(key)
            if key in listed:
                raise InputError(f"{name} is also on line {listed[key].line}")
            start = before or Person(name=name, added=now)
            after = fields.amend(start, typed, calendar, site.zone, order)
        except InputError as error:
            problems.append(f"line {row.line}: {error}")
            continue
        old, new = fields.spell(start, site.zone), fields.spell(after, site.zone)
        listed[key] = Change(row.line, before, after, {f: (old[f], new[f]) for f in old if old[f] != new[f]})
    if problems:
        more = f"; and {len(problems) - MOST_PROBLEMS} more" if len(problems) > MOST_PROBLEMS else ""
        raise InputError(f"{origin}: {'; '.join(problems[:MOST_PROBLEMS])}{more}")
    check_unique((people | {key: change.after for key, change in listed.items()}).values())
    changes = [change for change in listed.values() if change.fields or not change.before]
    return Plan(
        changes, len(listed) - len(changes), len(people.keys() - listed.keys()), table.ignored, table.guessed_code_page
    )


def apply(site: Site, planned: Plan, by: str) -> None:
    with editing(site) as calendar:
        people, groups = site.people.snapshot().by_name, {group.name for group in calendar.groups}
        for change in planned.changes:
            if people.get(names.fold(change.after.name)) != change.before or not groups >= set(change.after.groups):
                raise TrilatchError(f"{change.after.name} was changed since the preview; nothing was imported")
        site.people.save([change.after for change in planned.changes], by)


def export(site: Site, people: Iterable[Person]) -> Iterator[str]:
    """Lines of a table that `plan` reads back."""
    return tables.csv_lines(fields.FIELDS, (list(fields.spell(each, site.zone).values()) for each in people))


def _check_columns(columns: set[str], origin: str) -> None:
    if "name" not in columns and not columns >= {"first_name", "last_name"}:
        raise InputError(f"{origin}: needs a column 'name', or both 'first name' and 'last name'")
    if "name" in columns and len(columns & {"first_name", "last_name"}) == 1:
        raise InputError(
            f"{origin}: 'name' may be only half a name here; head the columns 'first name' and 'last name'"
        )
    if columns >= {"active", "suspended"}:
        raise InputError(f"{origin}: has columns for both 'active' and 'suspended'; remove one")


def _typed(cells: dict[str, str]) -> dict[str, str]:
    """A row in terms of `fields.FIELDS`."""
    typed = {field: cells[field] for field in fields.FIELDS if field in cells}
    if "name" not in cells:
        typed["name"] = f"{cells['first_name']} {cells['last_name']}"
    if "active" in cells:
        if not (active := cells["active"]):
            raise InputError("active: is empty; write yes or no")
        typed["suspended"] = "no" if fields.truth(STATUSES.get(names.fold(active), active)) else "yes"
    if cells.get("facility") and cells.get("card"):
        typed["card"] = "-".join(NUMBER_FORMAT.sub("", cells[part]) for part in ("facility", "card"))
    return typed | {field: MIDNIGHT.sub("", typed[field]) for field in DATES if field in typed}
