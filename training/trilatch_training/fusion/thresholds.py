"""The confidences that strangers reach, worked out exactly instead of sampled.

Calibration makes an impostor's evidence in each trait at most exponential: it passes e decades one time in 10 ** e.
With the traits independent, the chance of any region of evidence is a sum over a grid.
"""

from itertools import combinations

import numpy as np

from trilatch.recognition.budgets import GATES, Thresholds
from trilatch.recognition.calibration import activation
from trilatch.recognition.fuzzy import Integrator
from trilatch.recognition.rule import spell
from trilatch.traits import Array, Trait

DECADES = np.arange(0, 111) / 10  # 11 covers a million people with ten combinations in their rule
LAST_EDGE = 14.0  # decades; one cell holds all beyond


def cell_edges(step: float) -> Array:
    """The lower edges of the cells of one trait's evidence. The gates are among them."""
    return np.unique(np.round([*np.arange(0, LAST_EDGE, step), LAST_EDGE, *GATES.values()], 9))


def best_confidence(integrator: Integrator, edges: Array) -> Array:
    """In each cell of the three-trait grid. The integrator is monotone, so that is at the far corner."""
    corners = activation(np.append(edges[1:], 1e6))
    plane = np.stack(np.meshgrid(corners, corners, indexing="ij"), axis=-1)
    return np.array([integrator.confidence(np.insert(plane, 0, first, axis=-1)) for first in corners])


def past_gates(edges: Array, traits: tuple[Trait, ...]) -> Array:
    """Which cells of the grid have all these traits at or past their gates."""
    face, finger, voice = (edges >= round(GATES[each], 9) * (each in traits) for each in Trait)
    return np.asarray(face[:, None, None] & finger[:, None] & voice)


def thresholds(integrator: Integrator, step: float = 0.1) -> Thresholds:
    edges = cell_edges(step)
    share = -np.diff(np.append(10.0**-edges, 0))
    confidence = np.nan_to_num(best_confidence(integrator, edges)).ravel()
    order = np.argsort(-confidence, kind="stable")
    chance = np.einsum("i,j,k->ijk", share, share, share).ravel()[order]
    descending = np.append(confidence[order], 0)

    table = {}
    for traits in (each for size in (2, 3) for each in combinations(Trait, size)):
        reached = np.cumsum(chance * past_gates(edges, traits).ravel()[order])
        first_too_many = np.searchsorted(reached, 10.0**-DECADES, side="right")
        table[spell(set(traits))] = tuple((np.ceil(descending[first_too_many] * 1e6) / 1e6).tolist())
    return Thresholds(tuple(DECADES.tolist()), table)
