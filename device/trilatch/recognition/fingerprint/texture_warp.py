"""Bends the probe onto an enrolled print until ridge lies on ridge, and measures how far that succeeds.

Two prints of one finger differ in ridge phase by a smooth field, which a stretch of the skin removes. Between two
fingers each unshared minutia adds a whole turn of phase around itself, which no smooth stretch can remove.

The stretch is a cubic polynomial, fitted by Gauss-Newton steps. The first steps match the change of phase between
neighbouring cells, which can't lock onto the wrong ridge; the last match the phase itself.
"""

from collections.abc import Callable, Sequence

import numpy as np

from trilatch.recognition.fingerprint.ridge_waves import cell_centres, eighth_period, read_phase
from trilatch.recognition.fingerprint.texture_poses import Poses
from trilatch.traits import Array

RIDGE_SCALE = 0.625  # enrolled ridges are stored at this share of 500 dpi

# All chosen on the training fingers.
FAINTEST_CELL = 0.1  # weight; fainter cells are left out
REACH = 128  # pixels from the probe's centre, at which the stretch's terms have these sizes:
TERM_PIXELS = (6, 10, 5, 3)  # constant, linear, quadratic, cubic
SLOPE_STEPS, SLOPE_STIFFNESS = 3, 0.25
PHASE_STEPS, PHASE_STIFFNESS = 3, 2.25
STEP_GAIN = 1.5  # the sine understates a large error, so plain steps fall short
NUDGES = np.array([x + 1j * y for x in range(-4, 5, 2) for y in range(-4, 5, 2) if x * x + y * y <= 16], np.complex64)
PARALLEL = 0.7  # cosine; neighbouring cells that differ more lie at a core or a delta
FEW_CELLS = 10  # added to an overlap, so that a sliver proves little
AFFINE_TERMS = 6

GLANCE_MEASURES = ("overlap", "slope agreement", "flow agreement", "log overlap", "turn", "shift")
FIT_MEASURES = (
    *("overlap", "phase agreement", "clear overlap", "clear phase agreement", "detail in overlap"),
    *("slope overlap", "slope agreement", "bending", "turn", "shift"),
)


class RidgeWarp:
    """One probe. Its methods take poses, and the enrolled ridge image that each pose belongs to."""

    def __init__(self, phase: Array, vector: Array, detail: Array) -> None:
        used = np.abs(phase) > FAINTEST_CELL
        self._places, self._unwind = cell_centres(used.shape)[used], phase[used].conj()
        self._detail = detail[used]
        vector = vector[used]
        self._eighth = eighth_period(vector)

        spot = (self._places - self._places.mean()) / REACH
        terms = np.stack(
            [size * spot.real**x * spot.imag ** (n - x) for n, size in enumerate(TERM_PIXELS) for x in range(n + 1)]
        )
        self._terms = terms.astype(np.complex64)
        # How each cell's phase answers the x and the y coefficient of each term.
        self._phase_gains = np.stack([terms * vector.real, terms * vector.imag], 1).reshape(-1, len(vector))
        self._nudge_phasors = np.exp(1j * (vector.conj()[:, None] * NUDGES).real).astype(np.complex64)

        self._first, second = _neighbours(used)
        direction = vector / np.abs(vector)
        cosine = (direction[self._first] * direction[second].conj()).real
        alike = np.abs(cosine) > PARALLEL
        self._first, second, cosine = self._first[alike], second[alike], cosine[alike]
        self._second = second + len(vector) * (cosine > 0)  # indexes the cells, and then their conjugates
        self._slope_gains = self._phase_gains[:, self._first] - np.sign(cosine) * self._phase_gains[:, second]

    def glance(self, ridges: Sequence[Array], poses: Poses) -> Array:
        """GLANCE_MEASURES for each pose, before any stretch."""
        slopes = self._slopes(self._differences(ridges, poses, self._no_stretch(len(ridges))))
        overlap = np.abs(slopes).sum(1)
        sums = np.stack([overlap, slopes.real.sum(1), poses.merit], 1)
        return np.column_stack([_per_spread(sums, overlap), np.log(overlap + FEW_CELLS), *_oddness(poses)])

    def fit(self, ridges: Sequence[Array], poses: Poses) -> Array:
        """FIT_MEASURES for each pose, after the best stretch."""
        stretch = self._no_stretch(len(ridges))

        def differences() -> Array:
            return self._differences(ridges, poses, stretch)

        _descend(stretch, lambda: self._slopes(differences()), self._slope_gains, SLOPE_STEPS, SLOPE_STIFFNESS)
        nudge = NUDGES[(differences() @ self._nudge_phasors).real.argmax(1)]
        stretch.view(np.complex64)[:, 0] += nudge / TERM_PIXELS[0]
        _descend(stretch, differences, self._phase_gains, PHASE_STEPS, PHASE_STIFFNESS)

        cells = differences()
        slopes, clarity = self._slopes(cells), np.abs(cells)
        maps = (
            clarity,
            cells.real,
            clarity**2,
            clarity * cells.real,
            clarity * self._detail,
            np.abs(slopes),
            slopes.real,
        )
        sums = np.stack([each.sum(1) for each in maps], 1)
        bending = np.log1p(np.square(stretch[:, AFFINE_TERMS:]).sum(1))
        return np.column_stack([_per_spread(sums, sums[:, 0]), bending, *_oddness(poses)])

    def _no_stretch(self, count: int) -> Array:
        return np.zeros((count, len(self._phase_gains)), np.float32)

    def _differences(self, ridges: Sequence[Array], poses: Poses, stretch: Array) -> Array:
        """Enrolled phase less the probe's at each cell, as phasors as long as both are clear."""
        spin = (RIDGE_SCALE * np.exp(1j * poses.turn[:, None])).astype(np.complex64)
        places = (self._places + stretch.view(np.complex64) @ self._terms) * spin + RIDGE_SCALE * poses.shift[:, None]
        phases = [read_phase(*each) for each in zip(ridges, places, self._eighth * spin, strict=True)]
        return np.asarray(np.stack(phases) * self._unwind)

    def _slopes(self, differences: Array) -> Array:
        # A neighbour whose wave vector points the other way counts its phase backwards.
        either_way = np.hstack([differences, differences.conj()])
        return np.asarray(differences.take(self._first, 1) * either_way.take(self._second, 1))


def _descend(stretch: Array, errors: Callable[[], Array], gains: Array, steps: int, stiffness: float) -> None:
    """Move `stretch`, in place, to bring the angles of `errors()` to zero."""
    for step in range(steps):
        error = errors()
        if step == 0:  # the overlap hardly changes from step to step
            curvature = (gains * np.abs(error)[:, None]) @ gains.T / STEP_GAIN
            compliance = np.linalg.inv(curvature + stiffness * np.eye(len(gains), dtype=np.float32))
        stretch -= (compliance @ (np.ascontiguousarray(error.imag) @ gains.T + stiffness * stretch)[..., None])[..., 0]


def _per_spread(sums: Array, overlap: Array) -> Array:
    """A sum over the overlap varies by chance with the overlap's root, so this keeps impostors alike at any size."""
    return np.asarray(sums / np.sqrt(overlap + FEW_CELLS)[:, None])


def _oddness(poses: Poses) -> tuple[Array, Array]:
    """People present a finger much the same way each time, while an impostor's best pose may lie anywhere."""
    return np.abs(poses.turn), np.abs(poses.shift) / REACH


def _neighbours(used: Array) -> tuple[Array, Array]:
    """Each pair of used cells that share a side, by their numbers among the used."""
    number = np.where(used, used.cumsum().reshape(used.shape) - 1, -1)
    first = np.concatenate([number[:-1].ravel(), number[:, :-1].ravel()])
    second = np.concatenate([number[1:].ravel(), number[:, 1:].ravel()])
    both = (first >= 0) & (second >= 0)
    return first[both], second[both]
