"""The arithmetic of sub-modules that describe a voice by a direction."""

from collections.abc import Sequence

import numpy as np

from trilatch.recognition.submodule import Features, Template
from trilatch.traits import Array


def unit(vectors: Array) -> Array:
    """Along the last axis. A zero vector stays zero, and so resembles nobody."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, np.finfo(np.float32).tiny), np.float32)


def centroid(samples: Sequence[Features]) -> Array:
    return np.asarray(np.mean([sample["vector"] for sample in samples], axis=0))


def cosines(probe: Features, templates: Sequence[Template]) -> Array:
    return np.asarray(np.array([template["vector"] for template in templates]) @ probe["vector"])
