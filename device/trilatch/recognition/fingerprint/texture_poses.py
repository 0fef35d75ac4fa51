"""The likeliest ways to lay one print on another: every turn and shift is tried on their ridge flow.

A pose turns the probe about its middle and then shifts it. Its merit adds up, over the cells that overlap, how well
direction and detail agree. That is a correlation, so all shifts come from one product of spectra.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from trilatch.recognition.fingerprint.ridge_waves import CELL, Waves
from trilatch.traits import Array

TURNS = np.radians(np.linspace(-45, 45, 13))
SHIFTS = np.arange(-20, 21)  # cells
POSES = 2  # kept for each enrolled impression
PERIOD = 56  # cells in the Fourier transform; shifts this far apart are confused
HIGHEST_FREQUENCY = 18  # cycles a period; finer detail doesn't survive the skin's stretch

# Chosen on the training fingers. A cell counts for a pose where the ridges lie within 13 degrees (cos 26° = 0.9).
PLANE_GAINS = np.array([-0.9, 1, 1, 0.5, 0.3], np.float32)
SPACING_DETAIL, DIRECTION_DETAIL = 0.075, 0.1  # the size of each at a minutia
PLANE_UNIT = 127


class Poses(NamedTuple):
    turn: Array  # radians
    shift: Array  # pixels, as x + iy
    merit: Array


def flow_planes(waves: Waves) -> Array:
    """Weight, direction (two planes) and detail (two planes), as int8 shaped (5, rows, columns)."""
    detail = np.tanh(waves.detail.real / SPACING_DETAIL), np.tanh(waves.detail.imag / DIRECTION_DETAIL)
    planes = np.stack([np.ones_like(waves.weight), waves.flow.real, waves.flow.imag, *detail])
    return np.asarray(np.rint(planes * waves.weight * PLANE_UNIT), np.int8)


class PoseSearch:
    def __init__(self, probe_planes: Array) -> None:
        turned = _spectra(_turned(probe_planes)).conj() * (PLANE_GAINS / PLANE_UNIT**2)[:, None, None]
        self._probe = np.ascontiguousarray(turned.transpose(2, 3, 1, 0))

    def best(self, enrolled_planes: Array) -> Poses:
        """POSES for each impression in turn, from planes shaped (impressions, 5, rows, columns)."""
        merits = self._merits(enrolled_planes)
        peaks = np.array([_take_peak(volume) for volume in merits for _ in range(POSES)], np.float32)
        turn, y, x, merit = peaks.T
        return Poses(turn, (CELL * (x + 1j * y)).astype(np.complex64), merit)

    def _merits(self, enrolled_planes: Array) -> Array:
        """Shaped (impressions, turns, vertical shifts, horizontal shifts)."""
        down, across = _inverse_transform()
        product = np.ascontiguousarray(_spectra(enrolled_planes).transpose(2, 3, 0, 1)) @ self._probe
        rows = down @ product.transpose(0, 2, 3, 1).reshape(len(product), -1)
        merits = rows.view(np.float32).reshape(-1, len(across)) @ across
        return np.ascontiguousarray(merits.reshape(len(SHIFTS), -1, len(TURNS), len(SHIFTS)).transpose(1, 2, 0, 3))


def _take_peak(merits: Array) -> tuple[float, float, float, float]:
    """The highest point, between cells. Its surroundings are flattened so that the next call finds another."""
    turn, y, x = (int(index) for index in np.unravel_index(merits.argmax(), merits.shape))
    peak = TURNS[turn], _summit(merits[turn, :, x], y), _summit(merits[turn, y], x), float(merits[turn, y, x])
    merits[max(turn - 1, 0) : turn + 2, max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = -PERIOD
    return peak


def _summit(line: Array, index: int) -> float:
    """The shift at the top of a parabola through a peak and its neighbours."""
    if not 0 < index < len(line) - 1:
        return float(SHIFTS[index])
    before, top, after = line[index - 1 : index + 2].tolist()
    return float(SHIFTS[index] + (after - before) / (2 * (2 * top - before - after) + 1e-6))


def _turned(planes: Array) -> Array:
    rows, columns = planes.shape[1:]
    offsets = np.arange(PERIOD) - (PERIOD - 1) / 2
    spin = np.exp(1j * TURNS)[:, None, None].astype(np.complex64)
    source = ((offsets + 1j * offsets[:, None]) / spin + complex(columns - 1, rows - 1) / 2).reshape(-1, PERIOD)
    x, y = source.real.astype(np.float32), source.imag.astype(np.float32)
    turned = np.stack([cv2.remap(plane, x, y, cv2.INTER_LINEAR) for plane in planes.astype(np.float32)])
    turned = turned.reshape(len(planes), len(TURNS), PERIOD, PERIOD)
    flow = (turned[1] + 1j * turned[2]) * spin**2
    turned[1], turned[2] = flow.real, flow.imag
    return turned.swapaxes(0, 1)


# The transforms are matrix products: at this size, with part of the band and of the shifts, they beat an FFT.
_DOWN = np.arange(-HIGHEST_FREQUENCY, HIGHEST_FREQUENCY + 1)
_ACROSS = np.arange(HIGHEST_FREQUENCY + 1)


def _spectra(planes: Array) -> Array:
    down, across = _transform(*planes.shape[-2:])
    return np.asarray(down @ (planes.astype(np.float32) @ across).view(np.complex64))


@cache
def _transform(rows: int, columns: int) -> tuple[Array, Array]:
    down = _phasors(-_DOWN, np.arange(rows) - (rows - 1) / 2)
    return down, _phasors(np.arange(columns) - (columns - 1) / 2, -_ACROSS).view(np.float32)


@cache
def _inverse_transform() -> tuple[Array, Array]:
    # The planes are real, so each positive frequency across also stands for its negative.
    across = _phasors(SHIFTS, -_ACROSS) * (np.where(_ACROSS, 2, 1) / PERIOD**2).astype(np.float32)
    return _phasors(SHIFTS, _DOWN), np.ascontiguousarray(across.view(np.float32).T)


def _phasors(first: Array, second: Array) -> Array:
    return np.asarray(np.exp(2j * np.pi * np.outer(first, second) / PERIOD), np.complex64)
