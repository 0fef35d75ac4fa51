"""The header's pins, through lgpio directly: gpiozero makes a pin an output before it sets the level."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from trilatch.hardware import HardwareError, library

CHIPS = 32  # the header's number differs between models and kernels
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")  # Pi 5, Pi 4, earlier


class Gpio:
    """Pins are switched and read as "active" or not, whichever level that is."""

    def __init__(self, lgpio: Any = None) -> None:
        self._lgpio = lgpio or library("lgpio", "run `sudo apt install python3-lgpio`, in a writable working folder")
        self._chip = self._open_header()

    def close(self) -> None:
        self._lgpio.gpiochip_close(self._chip)

    def output(self, pin: int, active_high: bool = True) -> Callable[[bool], None]:
        """The pin is claimed and set inactive in one step, so a relay never clicks at start-up."""
        self._call(self._lgpio.gpio_claim_output, pin, int(not active_high))

        def switch(active: bool) -> None:
            self._call(self._lgpio.gpio_write, pin, int(active == active_high))

        return switch

    def input(self, pin: int, active_high: bool) -> Callable[[], bool]:
        """Inputs are pulled up, so an open or cut loop reads high."""
        self._call(self._lgpio.gpio_claim_input, pin, self._lgpio.SET_PULL_UP)
        return lambda: bool(self._call(self._lgpio.gpio_read, pin)) == active_high

    def _call(self, function: Callable[..., int], pin: int, *arguments: int) -> int:
        try:
            return function(self._chip, pin, *arguments)
        except self._lgpio.error as error:
            raise HardwareError(f"GPIO {pin}: {error}; is another program or an overlay using it?") from error

    def _open_header(self) -> int:
        for number in range(CHIPS):
            with suppress(self._lgpio.error):
                chip = self._lgpio.gpiochip_open(number)
                if self._lgpio.gpio_get_chip_info(chip)[3] in HEADER_LABELS:
                    return int(chip)
                self._lgpio.gpiochip_close(chip)
        raise HardwareError("found no Raspberry Pi header; is this a Pi, and is this user in the group gpio?")
