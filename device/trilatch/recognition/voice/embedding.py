"""The speaker embedding: a pretrained network's vector, rid of what many voices share, compared by cosine."""

from collections.abc import Sequence

import msgspec
import numpy as np

from trilatch.recognition.models import Models, Network
from trilatch.recognition.submodule import Features, Template
from trilatch.recognition.voice.front_end import Utterance
from trilatch.recognition.voice.masking import in_noise
from trilatch.recognition.voice.vectors import VectorSubModule, centroid, unit
from trilatch.traits import Array

NETWORK = "voice/embedding.onnx"
PARAMETERS = "voice/embedding.json"

# A template is made partly of noisy copies. On held-out speakers this cut rejects at 5 dB SNR by a quarter.
NOISY_SHARE = 0.4


class Normalization(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    centre: list[float]
    # Orthogonal directions in which microphones, accents and noise move an embedding; longer ones shrink more.
    nuisances: list[list[float]]


def embed(network: Network, banks: Array) -> Array:
    return unit(network((banks - banks.mean(0))[None])[0][0])


class SpeakerEmbedding(VectorSubModule):
    name = "embedding"
    uniform_site = 0.2

    def __init__(self, models: Models) -> None:
        super().__init__(models)
        self._network = models.network(NETWORK)
        normalization = models.parameters(PARAMETERS, Normalization)
        self._centre = np.array(normalization.centre, np.float32)
        nuisances = np.array(normalization.nuisances, np.float32)
        self._directions = unit(nuisances)
        self._removed = 1 - 1 / np.sqrt(1 + (nuisances**2).sum(1))

    def describe(self, sample: Utterance) -> Features:
        return {"vector": self._vector(sample.banks), "banks": sample.banks.astype(np.float16)}

    def enroll(self, samples: Sequence[Features]) -> Template:
        copies = [in_noise(sample["banks"].astype(np.float32)) for sample in samples]
        noisy = np.mean([self._vector(banks) for banks in copies], axis=0)
        return {"vector": unit((1 - NOISY_SHARE) * centroid(samples) + NOISY_SHARE * noisy)}

    def _vector(self, banks: Array) -> Array:
        centred = embed(self._network, banks) - self._centre
        return unit(centred - (self._directions @ centred * self._removed) @ self._directions)
