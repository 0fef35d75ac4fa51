"""The toy bundle, with a glance at the print as real bundles have."""

import msgspec

from tests.support import toy
from trilatch.recognition.bundle import CALIBRATION
from trilatch.recognition.calibration import ImpostorTail, ModuleCalibration
from trilatch.traits import Trait


def calibration(folder, blind=False):
    """Files for `toy.bundle(replace=...)`. A `blind` glance never gives enough evidence."""
    modules = msgspec.json.decode(
        (toy.bundle(folder).folder / CALIBRATION).read_bytes(), type=dict[Trait, ModuleCalibration]
    )
    whole = modules[Trait.FINGERPRINT]
    glance = ModuleCalibration(whole.submodules, ImpostorTail((0.0, 100.0), (0.0, 1.0)) if blind else whole.impostors)
    modules[Trait.FINGERPRINT] = msgspec.structs.replace(whole, glance=glance)
    return {CALIBRATION: msgspec.json.encode(modules)}
