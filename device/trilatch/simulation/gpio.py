"""A stand-in for lgpio. Like a Raspberry Pi's pins, it keeps its levels when the process that set them dies."""

import os
import time
from pathlib import Path
from typing import NamedTuple

HEADER_CHIP = 4  # as on a Pi 5 with an early kernel


class Change(NamedTuple):
    seconds: float  # monotonic
    level: int


class SimulatedPins:
    """Every level that an output takes is appended to a file in `folder`."""

    SET_PULL_UP = 32

    class error(Exception):  # noqa: N801, N818 (lgpio's name)
        pass

    def __init__(self, folder: Path) -> None:
        self.grounded: set[int] = set()  # inputs whose switch is closed
        self._folder = folder
        self._inputs: set[int] = set()
        self._outputs: set[int] = set()

    def history(self, pin: int) -> list[Change]:
        path = self._folder / f"gpio{pin}"
        rows = [line.split() for line in path.read_text().splitlines()] if path.exists() else []
        return [Change(float(seconds), int(level)) for seconds, level in rows]

    def gpiochip_open(self, gpiochip: int) -> int:
        if gpiochip > HEADER_CHIP:
            raise self.error("can not open gpiochip")
        return gpiochip

    def gpiochip_close(self, handle: int) -> None:
        if handle == HEADER_CHIP:
            self._inputs.clear()
            self._outputs.clear()

    def gpio_get_chip_info(self, handle: int) -> list[int | str]:
        return [0, 54, f"gpiochip{handle}", "pinctrl-rp1" if handle == HEADER_CHIP else "gpio-brcmstb"]

    def gpio_claim_output(self, handle: int, gpio: int, level: int = 0, lFlags: int = 0) -> None:  # noqa: N803
        self._claim(handle, gpio, self._outputs)
        self.gpio_write(handle, gpio, level)

    def gpio_claim_input(self, handle: int, gpio: int, lFlags: int = 0) -> None:  # noqa: N803
        self._claim(handle, gpio, self._inputs)

    def gpio_read(self, handle: int, gpio: int) -> int:
        if gpio not in self._inputs:
            raise self.error("GPIO not allocated")
        return int(gpio not in self.grounded)

    def gpio_write(self, handle: int, gpio: int, level: int) -> None:
        if gpio not in self._outputs:
            raise self.error("GPIO not allocated")
        descriptor = os.open(self._folder / f"gpio{gpio}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        os.write(descriptor, f"{time.monotonic()} {level}\n".encode())
        os.close(descriptor)

    def _claim(self, handle: int, gpio: int, claimed: set[int]) -> None:
        if handle != HEADER_CHIP or gpio in self._inputs | self._outputs:
            raise self.error("GPIO busy")
        claimed.add(gpio)
