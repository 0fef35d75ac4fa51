"""Kaldi's log mel filter banks, which the speaker networks and the cepstra both start from."""

import kaldi_native_fbank
import numpy as np

from trilatch.traits import SAMPLE_RATE, Array, Sample

BANDS = 80
CENTRES_HZ = np.geomspace(700 + 20, 700 + SAMPLE_RATE / 2, BANDS + 2)[1:-1] - 700  # evenly spaced in mels
NEPERS_PER_DB = float(np.log(10) / 10)  # the banks are natural logarithms of power


def filter_banks(sample: Sample) -> Array:
    """(frames, BANDS)."""
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = BANDS
    extractor = kaldi_native_fbank.OnlineFbank(options)
    extractor.accept_waveform(SAMPLE_RATE, sample.tolist())
    return np.array([extractor.get_frame(n) for n in range(extractor.num_frames_ready)], np.float32)


def cosine_basis(bands: int, count: int) -> Array:
    """(bands, count): the orthonormal cosine transform that turns log banks into cepstra, level first."""
    basis = np.cos(np.pi * np.outer((np.arange(bands) + 0.5) / bands, np.arange(count)))
    return np.asarray(basis / np.linalg.norm(basis, axis=0), np.float32)
