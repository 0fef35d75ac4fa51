"""Compares the proportions of faces, each weighted by its importance."""

from collections.abc import Sequence

import msgspec
import numpy as np

from trilatch.recognition.face import anthropometry
from trilatch.recognition.face.front_end import PreparedFace
from trilatch.recognition.models import Models
from trilatch.recognition.submodule import Features, SubModule, Template
from trilatch.traits import Array

PARAMETERS = "face/geometry.json"


class Distance(msgspec.Struct, frozen=True):
    name: str
    low: float  # the trust interval, in the units of `anthropometry.distances`
    high: float
    importance: float


class Proportions(msgspec.Struct, frozen=True):
    people: int  # who were measured
    distances: list[Distance]  # only those that matter
    # A row for each distance. Pose and expression move many distances at once, and this cancels what they share.
    decorrelation: list[list[float]]

    def __post_init__(self) -> None:
        if not all(each.name in anthropometry.NAMES and each.low < each.high for each in self.distances):
            raise ValueError("a distance is unknown, or its trust interval is empty")
        if len(self.decorrelation) != len(self.distances) or len({len(row) for row in self.decorrelation}) != 1:
            raise ValueError("the decorrelation needs one full row for each distance")


class Weighting:
    def __init__(self, distances: Sequence[Distance]) -> None:
        self.columns = [anthropometry.NAMES.index(each.name) for each in distances]
        self.low, self.high, self.importance = np.array([(d.low, d.high, d.importance) for d in distances]).T

    def __call__(self, measured: Array) -> Array:
        """Points whose plain distance is the weighted one. Before weighting, a trust interval runs from -1 to 1."""
        places = (2 * measured[..., self.columns] - self.low - self.high) / (self.high - self.low)
        return np.asarray(places * np.sqrt(self.importance))


def likeness(probes: Array, templates: Array) -> Array:
    """One minus the squared distance over what strangers so far from the average face would have; from -1 to 1.

    Sharing an unusual proportion thus counts for more than sharing a common one.
    """
    return np.asarray(2 * probes @ templates.T / np.add.outer((probes**2).sum(-1), (templates**2).sum(-1)))


class Geometry(SubModule[PreparedFace]):
    name = "geometry"

    def __init__(self, models: Models) -> None:
        super().__init__(models)
        proportions = models.parameters(PARAMETERS, Proportions)
        self.weighted, self.decorrelation = Weighting(proportions.distances), np.array(proportions.decorrelation)

    def describe(self, sample: PreparedFace) -> Features:
        measured = np.mean([anthropometry.distances(view.landmarks) for view in sample.views], axis=0)
        return {"shape": (self.weighted(measured) @ self.decorrelation).astype(np.float32)}

    def enroll(self, samples: Sequence[Features]) -> Template:
        return {"shape": np.mean([each["shape"] for each in samples], axis=0)}

    def score(self, probe: Features, templates: Sequence[Template]) -> Array:
        return likeness(probe["shape"], np.array([each["shape"] for each in templates]))
