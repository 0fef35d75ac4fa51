"""What the service tells systemd, and the relock that systemd runs after any stop."""

import os
import socket
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec

from trilatch import config
from trilatch.config.door import DoorSettings
from trilatch.hardware.gpio import Gpio


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as channel, suppress(OSError):
            channel.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)


def note_wiring(settings: DoorSettings) -> None:
    """By the time the service dies, config.toml may have been changed, or broken."""
    if note := _note():
        note.write_bytes(msgspec.json.encode(settings))


def relock(config_file: Path, lgpio: Any = None) -> None:
    """A pin keeps its level when its process is killed, so a door that was open would stay open."""
    note = _note()
    noted = note.read_bytes() if note and note.exists() else b""
    settings = msgspec.json.decode(noted, type=DoorSettings) if noted else config.load(config_file).door
    if settings.relay_pin is not None:
        with closing(Gpio(lgpio)) as gpio:
            gpio.output(settings.relay_pin, settings.relay_on == "high")


def _note() -> Path | None:
    folder = os.environ.get("RUNTIME_DIRECTORY")
    return Path(folder, "wiring.json") if folder else None
