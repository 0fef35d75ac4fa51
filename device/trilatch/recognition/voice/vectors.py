"""What the sub-modules that describe a voice by a direction have in common."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from trilatch.recognition.submodule import Features, SubModule, Template
from trilatch.recognition.voice.front_end import Utterance
from trilatch.traits import Array

ASSUMED_PEOPLE = 3  # the weight of the assumption against the people enrolled


def unit(vectors: Array) -> Array:
    """Along the last axis. A zero vector stays zero, and so resembles nobody."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, np.finfo(np.float32).tiny), np.float32)


def centroid(samples: Sequence[Features]) -> Array:
    return np.asarray(np.mean([sample["vector"] for sample in samples], axis=0))


class VectorSubModule(SubModule[Utterance]):
    shortlists = True
    # The mean cosine between different people of the most uniform corpus: one microphone, one accent, few words.
    uniform_site: ClassVar[float]

    def score(self, probe: Features, templates: Sequence[Template]) -> Array:
        return np.asarray(np.array([template["vector"] for template in templates]) @ probe["vector"])

    def normalize(self, scores: Array, probe: Features, templates: Sequence[Template], enrolled: Array) -> Array:
        """Rescales so that the site's other people score 0 on average, since they share its microphone and accent.

        The two best are left out, as they may be the speaker and the person in question. Where few others remain, the
        site is taken to be a uniform one, so that a small site is no easier to enter than a large one.
        """
        others = np.sort(enrolled @ probe["vector"])[:-2]
        shared = (others.sum() + ASSUMED_PEOPLE * self.uniform_site) / (len(others) + ASSUMED_PEOPLE)
        return np.asarray((scores - shared) / (1 - shared))
