"""How high impostors score: measured as far as the data reach, and extended from there as an exponential."""

import numpy as np

from trilatch.recognition.calibration import ImpostorTail
from trilatch.traits import Array
from trilatch_training.trials import Trials

DECADES = np.array([0, 0.1, 0.3, 0.6, 1, 1.5, 2, 2.5, 3, 3.5, 4, 6, 14])
TAIL_SHARE = 0.02  # of the pairs, to which the exponential is fitted
FEWEST_IN_TAIL = 10
FEWEST_PAIRS = 1500  # for a data set and condition to be judged apart
FEWEST_BEYOND = 5  # pairs past a quantile, for it to be believed


def fit_tail(trials: Trials, scores: Array) -> ImpostorTail:
    """The strictest of the tails of each data set and condition, since a site is only ever like one of them."""
    rows = ~trials.genuine & np.isfinite(scores)
    sources = np.unique(trials.source, return_inverse=True)[1]
    kinds = np.unique(np.column_stack([sources, trials.condition]), axis=0, return_inverse=True)[1].ravel()[
        trials.probe
    ]
    apart = [scores[rows & (kinds == kind)] for kind in np.unique(kinds)]
    return _tail(
        np.max([_quantiles(each) for each in (scores[rows], *(a for a in apart if len(a) >= FEWEST_PAIRS))], 0)
    )


def tighten(tail: ImpostorTail, trials: Trials, scores: Array) -> ImpostorTail:
    """For a set too small to have a tail of its own: shift this one up as far as the set's impostors exceed it."""
    impostors = scores[~trials.genuine & np.isfinite(scores)]
    decades, known = np.array(tail.decades), np.array(tail.scores)
    seen = (decades >= 1) & (len(impostors) * 10**-decades >= FEWEST_BEYOND)
    if not seen.any():
        return tail
    excess = np.quantile(impostors, 1 - 10 ** -decades[seen]) - known[seen]
    return _tail(known + max(excess.max(), 0))


def _quantiles(impostors: Array) -> Array:
    count = min(max(round(TAIL_SHARE * len(impostors)), FEWEST_IN_TAIL), len(impostors) - 1)
    start, *top = np.sort(impostors)[-count - 1 :]
    scale = (np.mean(top) - start) * (1 + count**-0.5)  # one standard error to the safe side
    reach = DECADES - np.log10(len(impostors) / count)
    extended, measured = start + scale * np.log(10) * reach, np.quantile(impostors, 1 - 10**-DECADES)
    # Where the data show a heavier tail than the fit, they win, there and beyond.
    excess = np.where((reach > 0) & (len(impostors) * 10**-DECADES >= FEWEST_BEYOND), measured - extended, 0)
    extended += np.maximum.accumulate(np.maximum(excess, 0))
    return np.asarray(np.where(reach > 0, extended, measured))


def _tail(scores: Array) -> ImpostorTail:
    rising = np.ceil(scores * 1e4) / 1e4
    for point in range(1, len(rising)):
        rising[point] = max(rising[point], rising[point - 1] + 1e-3)  # tied scores make flat stretches
    return ImpostorTail(tuple(rising.round(4).tolist()), tuple(DECADES.tolist()))
