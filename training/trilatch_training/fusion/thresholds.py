"""The confidences that strangers reach, worked out exactly instead of sampled.

Calibration makes an impostor's evidence in each trait at most exponential: it passes e decades one time in 10 ** e.
With the traits independent, the chance of any region of evidence is a sum over a grid.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np

from trilatch.recognition.budgets import FOLLOWER_GATE, GATES, Thresholds, points
from trilatch.recognition.calibration import activation
from trilatch.recognition.fuzzy import Integrator
from trilatch.recognition.rule import spell
from trilatch.traits import Array, Trait

DECADES = np.arange(0, 111) / 10  # 11 covers a million people with ten combinations in their rule
LAST_EDGE = 14.0  # decades; one cell holds all beyond


def cell_edges(step: float) -> Array:
    """The lower edges of the cells of one trait's evidence. The gates are among them."""
    return np.unique(np.round([*np.arange(0, LAST_EDGE, step), LAST_EDGE, FOLLOWER_GATE, *GATES.values()], 9))


def _over_cells(edges: Array, measure: Callable[[Array], Array]) -> Array:
    """At the far corner of each cell of the three-trait grid, where anything monotone is at its best."""
    corners = np.append(edges[1:] - 1e-6, 1e6)
    plane = np.stack(np.meshgrid(corners, corners, indexing="ij"), axis=-1)
    return np.array([measure(np.insert(plane, 0, first, axis=-1)) for first in corners])


def best_confidence(integrator: Integrator, edges: Array) -> Array:
    return _over_cells(edges, lambda evidence: integrator.confidence(activation(evidence)))


def past_gates(edges: Array, following: Trait | None = None) -> dict[Trait, Array]:
    """For each trait, the cells in which it may point to someone. With none following, they cover either order."""
    return {trait: _over_cells(edges, partial(points, trait, follows=trait is following)) for trait in Trait}


def thresholds(integrator: Integrator, step: float = 0.1) -> Thresholds:
    edges = cell_edges(step)
    share = -np.diff(np.append(10.0**-edges, 0))
    confidence = np.nan_to_num(best_confidence(integrator, edges)).ravel()
    order = np.argsort(-confidence, kind="stable")
    chance = np.einsum("i,j,k->ijk", share, share, share).ravel()[order]
    descending = np.append(confidence[order], 0)

    gates, table = past_gates(edges), {}
    for traits in (each for size in (2, 3) for each in combinations(Trait, size)):
        reached = np.cumsum(chance * np.all([gates[trait] for trait in traits], axis=0).ravel()[order])
        first_too_many = np.searchsorted(reached, 10.0**-DECADES, side="right")
        table[spell(set(traits))] = tuple((np.ceil(descending[first_too_many] * 1e6) / 1e6).tolist())
    return Thresholds(tuple(DECADES.tolist()), table, GATES[Trait.FACE])
