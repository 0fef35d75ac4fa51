"""The wait that repeated failures earn. Pure: it is told the time, in monotonic seconds."""

DELAYS = (0, 0, 0, 2, 4, 8, 16, 30)  # seconds, by the number of failures
DECAY_SECONDS = 60.0  # of quiet, for one failure to be forgotten; above the longest delay, so waiting gains nothing


class FailureDelay:
    def __init__(self, failures: int, now: float) -> None:
        """No clock can be trusted across a restart, so the wait that was earned starts again."""
        self._failures, self._latest = failures, now

    def failures(self, now: float) -> int:
        return max(0, self._failures - int((now - self._latest) / DECAY_SECONDS))

    def remaining(self, now: float) -> float:
        return max(0.0, self._latest + DELAYS[self._failures] - now)

    def fail(self, now: float) -> None:
        self._failures, self._latest = min(self.failures(now) + 1, len(DELAYS) - 1), now

    def clear(self) -> None:
        self._failures = 0
