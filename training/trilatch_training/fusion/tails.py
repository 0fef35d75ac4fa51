"""How high impostors score: measured as far as the data reach, and extended from there as an exponential."""

from collections.abc import Sequence

import numpy as np

from trilatch.recognition.calibration import ImpostorTail
from trilatch.traits import Array
from trilatch_training.trials import CONDITIONS, Trials

DECADES = np.array([0, 0.1, 0.3, 0.6, 1, 1.5, 2, 2.5, 3, 3.5, 4, 6, 14])
TAIL_SHARE = 0.02  # of the pairs, to which the exponential is fitted
FEWEST_IN_TAIL = 10
FEWEST_PAIRS = 3000  # for a data set and condition to have a slope of its own
FEWEST_BEYOND = 5  # pairs past a quantile, for it to be believed


def fit_tail(trials: Trials, scores: Array) -> ImpostorTail:
    """The strictest of the tails of each data set and condition, since a site is only ever like one of them."""
    kinds = _impostors_by_kind(trials, scores)
    ample = [np.concatenate(kinds), *(each for each in kinds if len(each) >= FEWEST_PAIRS)]
    tail = _tail(np.max([_quantiles(each) for each in ample], axis=0))
    return _shifted(tail, [each for each in kinds if len(each) < FEWEST_PAIRS])


def tighten(tail: ImpostorTail, trials: Trials, scores: Array) -> ImpostorTail:
    """Make room for a small set's impostors. No threshold gets lower."""
    return _shifted(tail, _impostors_by_kind(trials, scores))


def _impostors_by_kind(trials: Trials, scores: Array) -> list[Array]:
    sources = np.unique(trials.source, return_inverse=True)[1]
    kinds, rows = (sources * len(CONDITIONS) + trials.condition)[trials.probe], ~trials.genuine & np.isfinite(scores)
    return [scores[rows & (kinds == kind)] for kind in np.unique(kinds[rows])]


def _shifted(tail: ImpostorTail, small_sets: Sequence[Array]) -> ImpostorTail:
    """A set too small to show a slope of its own moves the tail up as far as its impostors are seen to exceed it."""
    decades, known, shift = np.array(tail.decades), np.array(tail.scores), 0.0
    for impostors in small_sets:
        believed = np.flatnonzero(len(impostors) * 10**-decades >= FEWEST_BEYOND)
        if believed.size and decades[deepest := believed[-1]] >= 1:  # the point nearest the gates speaks for them
            expected = len(impostors) * 10 ** -decades[deepest]
            by_chance = (expected + np.sqrt(expected)) / len(impostors)  # one standard error more
            shift = max(shift, np.quantile(impostors, 1 - by_chance) - known[deepest])
    return _tail(known + shift) if shift else tail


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
