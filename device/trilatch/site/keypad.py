"""Checks typed PINs, and counts the wrong ones across restarts."""

from trilatch.access.pins import NUMBER_DIGITS, Guesses, Pin
from trilatch.site.clock import Clock
from trilatch.site.database import Database, StorageError
from trilatch.site.people import guesses_name
from trilatch.site.person import Person
from trilatch.site.state import State

FREE_FOR_ONE = 5  # wrong guesses at one person's PIN before a delay
FREE_FOR_ANYONE = 20  # the same for all PINs typed with no trait, which stops one PIN being tried on every number
ANYONE = guesses_name("anyone")
NOBODY = Pin(salt=bytes(16), digest=b"", number=0)  # takes as long to check as a real one


class PinThrottledError(Exception):
    pass


def keypad_number(typed: str) -> int | None:
    prefix = typed[:NUMBER_DIGITS]
    return int(prefix) if prefix.isdecimal() else None


class PinChecker:
    def __init__(self, database: Database, state: State, clock: Clock) -> None:
        self._database, self._state, self._clock = database, state, clock

    def with_traits(self, person: Person, typed: str) -> bool:
        """The keypad number is not needed, but habit may type it."""
        pin = person.pin or NOBODY
        limits = {guesses_name(person.id): FREE_FOR_ONE}
        return self._check(pin, limits, typed, *[typed[NUMBER_DIGITS:]] * (keypad_number(typed) == pin.number))

    def alone(self, person: Person | None, typed: str) -> bool:
        limits = {ANYONE: FREE_FOR_ANYONE} | ({guesses_name(person.id): FREE_FOR_ONE} if person else {})
        return self._check((person and person.pin) or NOBODY, limits, typed[NUMBER_DIGITS:])

    def _check(self, pin: Pin, limits: dict[str, int], *candidates: str) -> bool:
        """The guess is counted before it is heard, so cutting the power or filling the disk earns no free one."""
        try:
            before = self._charge(limits)
            if not any(map(pin.matches, candidates)):
                return False
            with self._database.write():
                for name, guesses in before.items():  # one person's right PIN doesn't forgive guesses at others'
                    self._state.put(name, guesses if name == ANYONE else Guesses())
        except StorageError as error:
            raise PinThrottledError from error
        return True

    def _charge(self, limits: dict[str, int]) -> dict[str, Guesses]:
        now = self._clock.now().timestamp()
        with self._database.write():
            before = {name: self._state.get(name, Guesses) or Guesses() for name in limits}
            for name, guesses in before.items():
                if guesses.last > now:  # the clock went back: wait one delay, not until it catches up
                    before[name] = Guesses(guesses.count, now)
                    self._state.put(name, before[name])
            if not any(before[name].wait(now, free) for name, free in limits.items()):
                for name, guesses in before.items():
                    self._state.put(name, guesses.one_more(now))
                return before
        raise PinThrottledError
