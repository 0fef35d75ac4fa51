"""Wavelets, eigenfaces, normalization and a backpropagation network. The last three are one ONNX file."""

from collections.abc import Sequence

import numpy as np

from trilatch.recognition.face.front_end import PreparedFace
from trilatch.recognition.face.frontal import frontal_chip
from trilatch.recognition.face.view import View
from trilatch.recognition.face.wavelets import coefficients
from trilatch.recognition.models import Models
from trilatch.recognition.submodule import Features, SubModule, Template
from trilatch.traits import Array

NETWORK = "face/eigenfaces.onnx"


def wavelet_face(view: View) -> Array:
    return coefficients(frontal_chip(view))


class Eigenfaces(SubModule[PreparedFace]):
    name = "eigenfaces"
    shortlists = True

    def __init__(self, models: Models) -> None:
        super().__init__(models)
        self.network = models.network(NETWORK)

    def describe(self, sample: PreparedFace) -> Features:
        return _merged(self.network(np.stack([wavelet_face(view) for view in sample.views]))[0])

    def enroll(self, samples: Sequence[Features]) -> Template:
        return _merged(np.stack([each["vector"] for each in samples]))

    def score(self, probe: Features, templates: Sequence[Template]) -> Array:
        """The cosine. Strangers' lie around zero."""
        return np.asarray(np.array([each["vector"] for each in templates]) @ probe["vector"])


def _merged(vectors: Array) -> dict[str, Array]:
    total = vectors.sum(axis=0)
    return {"vector": total / np.linalg.norm(total)}
