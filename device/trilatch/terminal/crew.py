"""The service's threads. If one dies the service stops, and if one hangs the watchdog goes unfed."""

import threading
import time
from collections.abc import Callable

from trilatch.errors import TrilatchError

STOP_SECONDS = 6.0  # a hung sensor is given up after five


class Crew:
    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._due: dict[str, float] = {}

    def start(self, name: str, work: Callable[[threading.Event], None]) -> None:
        """`work` runs until the event that it is given is set."""
        thread = threading.Thread(target=work, args=[self._stopping], name=name, daemon=True)
        thread.start()
        self._threads.append(thread)

    def repeat(self, name: str, step: Callable[[], None], rest: Callable[[], None], stall_seconds: float) -> None:
        def work(stopping: threading.Event) -> None:
            while not stopping.is_set():
                self._due[name] = time.monotonic() + stall_seconds
                step()
                rest()

        self.start(name, work)

    def on_time(self) -> bool:
        """Raises if a thread has died."""
        for thread in self._threads:
            if not thread.is_alive():
                raise TrilatchError(f"the {thread.name} thread has died")
        return all(time.monotonic() < due for due in list(self._due.values()))

    def stop(self) -> None:
        self._stopping.set()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
