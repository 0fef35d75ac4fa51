"""The one place where all that talks to a running terminal is started. None of it may stop or delay the door."""

import importlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from trilatch.console import accounts
from trilatch.errors import TrilatchError
from trilatch.terminal import control_server
from trilatch.terminal.crew import Crew
from trilatch.terminal.service import Terminal

# By the name of its extra and its alarm. Each has `run(terminal, stopping)`, and clears the alarm once it works.
MODULES = {
    "console": "trilatch.console.server",
    "mqtt": "trilatch.integrations.mqtt",
    "osdp": "trilatch.integrations.osdp_reader",
}
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.5, 30.0


@contextmanager
def running(terminal: Terminal) -> Iterator[None]:
    site, crew = terminal.site, Crew()
    with control_server.serving(terminal):
        try:
            crew.start("console", partial(keep_up, terminal, "console", wanted=lambda: accounts.exist(site)))
            if site.config.mqtt.host:
                crew.start("mqtt", partial(keep_up, terminal, "mqtt"))
            if site.config.osdp.port and not terminal.simulated:  # files must never open a real panel's door
                crew.start("osdp", partial(keep_up, terminal, "osdp"))
            yield
        finally:
            crew.stop()


def keep_up(
    terminal: Terminal, name: str, stopping: threading.Event, wanted: Callable[[], bool] = lambda: True
) -> None:
    """Runs one integration again whenever it fails, with an alarm in between."""
    pause = FIRST_RETRY_SECONDS
    while not stopping.is_set():
        began = time.monotonic()
        try:
            if wanted():
                importlib.import_module(MODULES[name]).run(terminal, stopping)
            else:
                terminal.alarm(name, None)
            pause = FIRST_RETRY_SECONDS
        except Exception as error:
            terminal.alarm(name, _cause(name, error))
            was_steady = time.monotonic() - began > LAST_RETRY_SECONDS
            pause = FIRST_RETRY_SECONDS if was_steady else min(2 * pause, LAST_RETRY_SECONDS)
        stopping.wait(pause)


def _cause(name: str, error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"needs the package {error.name}; install trilatch[{name}]"
    return str(error) if isinstance(error, TrilatchError) else repr(error)
