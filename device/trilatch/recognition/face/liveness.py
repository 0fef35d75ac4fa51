"""Tells a face from a picture of one, by how it changes within a burst. No cue depends on the camera's colours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trilatch.recognition.face.motion import Change

# The log-odds of a live face, per unit of each cue. `trilatch-lab study liveness` fits them.
WEIGHTS = (3.13, 3.60)
OFFSET = 0.81

FEWEST_CHANGES = 2
STILL_SKIN = 0.003  # the least that differs between any two frames
SURELY_FLAT = -2.0  # log-odds
TILTED = 0.015  # slant at which a head could not have hidden its depth


class Cues(NamedTuple):
    gaze: float  # log of how much more the eyes changed than the skin: a blink or a glance
    depth: float  # log of how much more the face turned as a solid than it slanted as a sheet
    slant: float


def measure(changes: Sequence[Change]) -> Cues | None:
    """From the changes between one view and each of the others. None if there are too few."""
    if len(changes) < FEWEST_CHANGES:
        return None
    gaze = max(each.eyes / (each.skin + STILL_SKIN) for each in changes)
    depth = float(np.mean(sorted(each.parallax / (each.slant + 2 * each.doubt + 1e-3) for each in changes)[-3:]))
    # Below a tenth, a cue is plainly absent, and its exact size is noise.
    gaze, depth = np.log(np.maximum([gaze, depth], 0.1)).tolist()
    return Cues(gaze, depth, float(np.median([each.slant for each in changes])))


def judge(cues: Cues | None, weights: Sequence[float] = WEIGHTS, offset: float = OFFSET) -> bool | None:
    """A picture held still and a person holding still look the same, so stillness is undecided: None."""
    if cues is None:
        return None
    odds = weights[0] * cues.gaze + weights[1] * cues.depth + offset
    if odds > 0:
        return True
    return False if odds < SURELY_FLAT and cues.slant > TILTED else None
