"""The one place where all that talks to a running terminal is started. None of it may stop or delay the door."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from trilatch.terminal import control_server
from trilatch.terminal.service import Terminal


@contextmanager
def running(terminal: Terminal) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(control_server.serving(terminal))
        yield
