"""Turns users' files into samples."""

from pathlib import Path

import av
import numpy as np
import soxr
from PIL import Image

from trilatch.traits import SAMPLE_RATE, Sample, Trait


def load(trait: Trait, path: Path) -> Sample:
    """Read one sample. A face may be a folder of consecutive frames."""
    if trait is Trait.VOICE:
        with av.open(path) as container:
            planar = av.AudioResampler(format="fltp")
            frames = [out for frame in container.decode(audio=0) for out in planar.resample(frame)]
        mono = np.concatenate([frame.to_ndarray() for frame in frames], axis=1).mean(axis=0)
        return np.asarray(soxr.resample(mono, frames[0].sample_rate, SAMPLE_RATE))
    if trait is Trait.FINGERPRINT:
        return np.asarray(Image.open(path).convert("L"))
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return np.stack([np.asarray(Image.open(file).convert("RGB")) for file in files])
