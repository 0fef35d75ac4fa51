"""Speech is analysed in frames 10 ms apart. These are the operations along that axis."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trilatch.traits import SAMPLE_RATE, Array

FRAME_RATE = 100
HOP = SAMPLE_RATE // FRAME_RATE
FRAME = 400  # samples: Kaldi's 25 ms


def around(values: Array, reach: int) -> Array:
    """Each frame with `reach` neighbours either side, along a new last axis. The ends repeat."""
    padded = np.concatenate([values[:1].repeat(reach, 0), values, values[-1:].repeat(reach, 0)])
    return sliding_window_view(padded, 2 * reach + 1, axis=0)


def near(chosen: Array, seconds: float) -> Array:
    """The frames within `seconds` of a chosen one."""
    return np.asarray(around(chosen, round(seconds * FRAME_RATE)).any(-1))
