"""The error budgets, and the thresholds that follow from them."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from trilatch.recognition.rule import PIN, Combination, spell
from trilatch.traits import Array, Trait

STRANGER_BUDGET = 1e-4  # per attempt, however many are enrolled
BORROWED_BUDGET = 1e-3  # per attempt

# The evidence, in decades, at which a trait points to someone. With a borrowed face and voice, only the finger stands
# in the way. With a borrowed finger, the face would do, or the voice, or the two together, so they share a budget. The
# one that is compared first leads, and gets most of it; the one that follows keeps enough to serve behind a scarf.
LEAD_SHARE, FOLLOWER_SHARE = 0.7, 0.25
GATES = {
    Trait.FACE: -math.log10(BORROWED_BUDGET * LEAD_SHARE),
    Trait.FINGERPRINT: -math.log10(BORROWED_BUDGET),
    Trait.VOICE: -math.log10(BORROWED_BUDGET * LEAD_SHARE),
}
FOLLOWER_GATE = -math.log10(BORROWED_BUDGET * FOLLOWER_SHARE)
TOGETHER = 4.85  # decades of face and voice; an impostor who passes neither gate reaches it within the remaining 5%

PIN_DECADES = 4.0  # six digits or more, less a hundredfold for people's taste in PINs
FIRST_LOOK_SHARE = 0.9  # of a trait's budget; each further look gets half of what is left
MOST_GLANCES = 4  # at one sample, or at the part of it that has arrived

# Prints are calibrated whole. Less skin speaks less against an impostor, so the tail is thicker: a fifth of the glass
# gives two to four times the false matches. Evidence pays for AMPLE_AREA / area times as many.
AMPLE_AREA = 0.7  # of an R307's glass


def points(trait: Trait, evidence: Array, follows: bool = False) -> Array:
    """Whether a trait's evidence is enough. `evidence` is shaped (..., 3), in the order of Trait.

    A face or a voice that falls a little short is enough if the other bears it out.
    """
    face, _, voice = np.moveaxis(evidence, -1, 0)
    own = evidence[..., list(Trait).index(trait)]
    borne_out = (trait is not Trait.FINGERPRINT) & (own >= TOGETHER / 2) & (face + voice >= TOGETHER)
    return np.asarray((own >= (FOLLOWER_GATE if follows else GATES[trait])) | borne_out)


def look_cost(look: int, glance: bool, glances_share: float) -> float:
    """The decades taken off the evidence of a trait's nth sample, so that any number of them fit one budget."""
    within_look = glances_share / MOST_GLANCES if glance else 1 - glances_share
    if look == 1:
        return -math.log10(FIRST_LOOK_SHARE * within_look)
    return (look - 1) * math.log10(2) - math.log10((1 - FIRST_LOOK_SHARE) * within_look)


def area_cost(measures: Sequence[str], quality: Array) -> Array:
    """The decades taken off the evidence of a small print. `quality` is shaped (..., measures)."""
    area = quality[..., measures.index("area")] if "area" in measures else np.ones(quality.shape[:-1])
    shortfall = AMPLE_AREA / np.clip(area, 1e-3, AMPLE_AREA)  # an unreadable print has none
    return np.asarray(np.log10(shortfall))


def rarity_needed(combination: Combination, combinations: int, enrolled: int) -> float:
    """In decades, among strangers. Every person, and every combination in their rule, is a chance to get in."""
    return math.log10(combinations * enrolled / STRANGER_BUDGET) - PIN_DECADES * (PIN in combination)


class Thresholds(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """For two traits or more: the confidence that one stranger in 10 ** decades[i] exceeds, having passed the gates."""

    decades: tuple[float, ...]
    confidences: dict[str, tuple[float, ...]]
    lead_gate: float = 3.33  # that the table counts on; one from 0.1.0 doesn't say

    def confidence(self, combination: Combination, combinations: int, enrolled: int) -> float:
        """What a candidate must exceed."""
        more_past_the_gate = max(self.lead_gate - GATES[Trait.FACE], 0)
        rarity = rarity_needed(combination, combinations, enrolled) + more_past_the_gate
        step = int(np.searchsorted(self.decades, rarity))
        return self.confidences[spell(combination - {PIN})][step] if step < len(self.decades) else math.inf
