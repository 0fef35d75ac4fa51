"""What a probe has in common with everyone at a site, as they share its camera or microphone."""

import numpy as np

from trilatch.traits import Array

ASSUMED_PEOPLE = 3  # the weight of the assumption against the people enrolled


def shared_likeness(likenesses: Array, uniform_site: float) -> float:
    """The mean of a probe's likeness to each person enrolled.

    The two best are left out, as they may be its owner and the person in question. Where few others remain, the site is
    taken to be a uniform one, so that a small site is no easier to enter than a large one.
    """
    others = np.sort(likenesses)[:-2]
    return float(others.sum() + ASSUMED_PEOPLE * uniform_site) / (len(others) + ASSUMED_PEOPLE)
