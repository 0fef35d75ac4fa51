"""Drivers. Each is handed its maker's library, so that the same code runs against the stand-ins in `simulation`."""

import importlib
from typing import Any

from trilatch.errors import TrilatchError


class HardwareError(TrilatchError):
    """A part is missing, hung or faulty."""


def library(name: str, remedy: str) -> Any:
    """Import a maker's library. They fail in ways of their own: OSError without PortAudio, ValueError on numpy 2."""
    try:
        return importlib.import_module(name)
    except ValueError as error:
        raise HardwareError(
            f"{name} was built for another numpy ({error}); run the installer again, which keeps the system's numpy"
        ) from error
    except (ImportError, OSError) as error:
        raise HardwareError(f"can't load {name} ({error}); {remedy}") from error
