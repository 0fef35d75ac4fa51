"""What clean filter banks would have been in noise, so that enrollment can prepare for a windy day."""

from functools import cache

import numpy as np

from trilatch.recognition.voice.filter_banks import CENTRES_HZ, NEPERS_PER_DB, filter_banks
from trilatch.traits import SAMPLE_RATE, Array

HISS_S = 3
PRE_EMPHASIS = 0.97  # Kaldi's

_EMPHASIS = np.abs(1 - PRE_EMPHASIS * np.exp(-2j * np.pi * CENTRES_HZ / SAMPLE_RATE)) ** 2


def in_noise(banks: Array, snr_db: float = 5, slope_db: float = -2) -> Array:
    """With steady noise added, whose spectrum changes by `slope_db` an octave above 100 Hz.

    The defaults are a loud street, between white and pink.
    """
    tilt = slope_db * NEPERS_PER_DB * np.log2(np.maximum(CENTRES_HZ / 100, 1))
    noise = np.resize(_hiss(), banks.shape) + tilt
    noise += _level(banks) - _level(noise) - snr_db * NEPERS_PER_DB
    return np.asarray(np.logaddexp(banks, noise), np.float32)


@cache
def _hiss() -> Array:
    # The legacy generator, since only its stream is the same in every release of numpy.
    return filter_banks(np.random.RandomState(0).standard_normal(HISS_S * SAMPLE_RATE))


def _level(banks: Array) -> float:
    """The log power of the sound itself, before pre-emphasis."""
    return float(np.log(np.exp(banks).mean(0) @ (1 / _EMPHASIS)))
