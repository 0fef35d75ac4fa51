"""Nineteen anthropometric points, and the distances between them."""

from itertools import combinations

import numpy as np

from trilatch.traits import Array

# FaceMesh landmarks; left and right are the picture's. Eyelids and the lower lip move too much to be of use.
_PAIRS = {
    "outer eye": (33, 263),
    "inner eye": (133, 362),
    "inner brow": (55, 285),
    "brow peak": (105, 334),
    "nose wing": (129, 358),
    "mouth corner": (61, 291),
    "cheekbone": (234, 454),
}
_MIDLINE = {"nose root": 168, "nose tip": 4, "nose base": 2, "upper lip": 0, "chin": 152}


def _spans() -> dict[str, list[tuple[int, int]]]:
    """Each distance with its mirror image. Their mean is one feature, which turning the head changes less."""
    spans = {f"{name} to {name}": [pair, pair] for name, pair in _PAIRS.items()}
    points = _PAIRS | {name: (landmark, landmark) for name, landmark in _MIDLINE.items()}
    for (first, (left, right)), (second, (near, far)) in combinations(points.items(), 2):
        spans[f"{first} to {second}"] = [(left, near), (right, far)]
        if second in _PAIRS:
            spans[f"{first} to far {second}"] = [(left, far), (right, near)]
    return spans


NAMES = tuple(_spans())
_ENDS = np.array(list(_spans().values()))


def distances(landmarks: Array) -> Array:
    """In three dimensions and in the order of NAMES, as logarithms of shares of their geometric mean."""
    lengths = np.linalg.norm(landmarks[_ENDS[..., 0]] - landmarks[_ENDS[..., 1]], axis=-1).mean(axis=-1)
    logarithms = np.log(lengths)
    return np.asarray(logarithms - logarithms.mean())
