"""A site's groups, their weekly hours, and its holidays."""

from datetime import date, datetime, timedelta

import msgspec

from trilatch import names
from trilatch.access.hours import ALWAYS, DAY, Window
from trilatch.errors import InputError


class Group(msgspec.Struct, frozen=True):
    name: str
    hours: tuple[Window, ...]
    on_holidays: bool = False

    def shift_days(self, local: datetime) -> list[date]:
        """The day on which each window that is open now began: today, or yesterday for a night shift."""
        minute = local.hour * 60 + local.minute
        return [
            local.date() - timedelta(days=ago)
            for window in self.hours
            for ago in (0, 1)
            if window.day == (local.weekday() - ago) % 7 and window.start <= minute + ago * DAY < window.end
        ]


class Holiday(msgspec.Struct, frozen=True, order=True):
    day: date
    name: str = ""
    yearly: bool = False

    def falls_on(self, day: date) -> bool:
        return self.day == day or (self.yearly and (self.day.month, self.day.day) == (day.month, day.day))


class Calendar(msgspec.Struct, frozen=True):
    groups: tuple[Group, ...] = ()
    holidays: tuple[Holiday, ...] = ()

    def group(self, name: str) -> Group | None:
        wanted = names.fold(name)
        return next((group for group in self.groups if names.fold(group.name) == wanted), None)

    def named(self, name: str) -> Group:
        if group := self.group(name):
            return group
        raise InputError(f"there is no group {name!r}; make it with `trilatch groups set`")

    def is_holiday(self, day: date) -> bool:
        return any(holiday.falls_on(day) for holiday in self.holidays)

    def never_closes(self, group: Group) -> bool:
        return set(ALWAYS) <= set(group.hours) and (group.on_holidays or not self.holidays)
