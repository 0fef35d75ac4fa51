"""Runs a sensor's stream in a process of its own, which can be killed when a maker's library hangs or crashes."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from multiprocessing.connection import Connection, Pipe
from typing import TypeVar

from trilatch.hardware import HardwareError

T = TypeVar("T")

START_SECONDS = 30.0  # a busy Pi needs several to import picamera2 and start the camera
HANG_SECONDS = 5.0


def isolated(source: Callable[[], Iterable[T]], patience: float = HANG_SECONDS) -> Generator[T, None, None]:
    """What `source()` yields. It must be picklable: a module's function, or a partial of one."""
    ours, theirs = Pipe()
    with ours:
        with theirs:
            # -P keeps the working folder, which is the site, off the module path.
            words = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
            child = subprocess.Popen(words, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()], start_new_session=True)
        try:
            ours.send(source)
            wait = START_SECONDS
            while ours.poll(wait):
                reading = ours.recv()
                if isinstance(reading, HardwareError):
                    raise reading
                yield reading
                wait = patience
            raise HardwareError(f"it hung for {wait:g} s")
        except (EOFError, OSError) as error:
            raise HardwareError("its driver crashed") from error
        finally:
            child.kill()
            child.communicate()


def _serve(parent: Connection) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        for reading in parent.recv()():
            parent.send(reading)
    except (EOFError, ConnectionError):
        pass
    except Exception as error:  # makers' libraries raise what they like
        parent.send(error if isinstance(error, HardwareError) else HardwareError(f"{type(error).__name__}: {error}"))


def _exit_with_parent() -> None:
    """A hung orphan would keep the device from the next service."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
