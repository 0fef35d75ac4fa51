"""Slows the guessing of passwords, from one address or from many. Pure: it is told the time, in monotonic seconds."""

import math
from dataclasses import dataclass

FREE_FOR_ONE = 5  # wrong passwords from one address before the first delay
FREE_FOR_STRANGERS = 20  # from all the addresses that have never logged in, together
FIRST_DELAY, LONGEST_DELAY = 5.0, 900.0  # seconds; it doubles in between
MEMORY_SECONDS = 6 * 3600.0  # of quiet, after which failures are forgotten; too long for waiting it out to pay


@dataclass
class Failures:
    free: int
    count: int = 0
    last: float = -math.inf

    def add(self, now: float) -> None:
        self.count, self.last = 1 if self.forgotten(now) else self.count + 1, now

    def forgotten(self, now: float) -> bool:
        return now - self.last > MEMORY_SECONDS

    def wait(self, now: float) -> float:
        if self.count < self.free:
            return 0.0
        delay = min(FIRST_DELAY * 2.0 ** min(self.count - self.free, 20), LONGEST_DELAY)
        return max(0.0, self.last + delay - now)


class Throttle:
    """It counts by address and not by name, so a guesser can't lock an operator out of their usual machine."""

    def __init__(self) -> None:
        self._by_address: dict[str, Failures] = {}
        self._strangers = Failures(FREE_FOR_STRANGERS)
        self._familiar: set[str] = set()

    def wait(self, address: str, now: float) -> float:
        own = self._by_address[address].wait(now) if address in self._by_address else 0.0
        return own if address in self._familiar else max(own, self._strangers.wait(now))

    def fail(self, address: str, now: float) -> None:
        self._by_address = {each: kept for each, kept in self._by_address.items() if not kept.forgotten(now)}
        self._by_address.setdefault(address, Failures(FREE_FOR_ONE)).add(now)
        if address not in self._familiar:
            self._strangers.add(now)

    def succeed(self, address: str) -> None:
        self._by_address.pop(address, None)
        self._familiar.add(address)
