"""Dynamic time warping (Sakoe and Chiba's symmetric form) of one sequence against many."""

import numpy as np

from trilatch.traits import Array

DETOUR = 0.6  # the cost of a step that advances only one sequence, against frame distances of 0 to 2


def alignment_costs(distances: Array, lengths: Array) -> Array:
    """The mean cost along each cheapest path, given distances shaped (frames, sequences, their padded frames)."""
    ended = np.full(distances.shape[1:], np.inf, np.float32)  # the cheapest path to each cell of the row before
    diagonal = ended.copy()
    diagonal[:, 0] = 0
    for row in distances:
        detours = row + DETOUR
        entering = np.minimum(diagonal + 2 * row, ended + detours)
        # Steps along a row only add up, so the best of them is a running minimum, with no loop over the row.
        along = np.cumsum(detours, axis=1)
        ended = np.minimum.accumulate(entering - along, axis=1) + along
        diagonal[:, 0], diagonal[:, 1:] = np.inf, ended[:, :-1]
    return np.asarray(ended[np.arange(len(lengths)), lengths - 1] / (len(distances) + lengths))
