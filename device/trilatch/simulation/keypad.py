"""A stand-in for a USB keypad: a named pipe that carries the kernel's input events."""

import os
from pathlib import Path

from trilatch.hardware.keypad import EV_KEY, EVENT, KEYS, PRESSED

CODES = {key: code for code, key in KEYS.items()}
EV_SYN, EV_MSC, MSC_SCAN = 0, 4, 4
RELEASED, REPEATED = 0, 2


class SimulatedKeypad:
    def __init__(self, path: Path) -> None:
        self.path = path
        os.mkfifo(path, 0o600)
        self._descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def close(self) -> None:
        os.close(self._descriptor)
        self.path.unlink()

    def type(self, keys: str) -> None:
        """Each key is held long enough to repeat once, among the other events that a real keypad sends."""
        for key in keys:
            for action in (PRESSED, REPEATED, RELEASED):
                events = [(EV_MSC, MSC_SCAN, PRESSED), (EV_KEY, CODES[key], action), (EV_SYN, 0, 0)]
                os.write(self._descriptor, b"".join(EVENT.pack(0, 0, *event) for event in events))
