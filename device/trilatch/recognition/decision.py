"""Whether to open, and for whom: a pure function of the evidence and the rules."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from trilatch.recognition.budgets import Thresholds, points, rarity_needed
from trilatch.recognition.calibration import activation
from trilatch.recognition.fuzzy import Integrator
from trilatch.recognition.rule import PIN, AccessRule, Combination
from trilatch.traits import Array, Trait

TRAIT_SLACK = 1.0  # decades: a trait that fits someone else ten times better doesn't point to this person
RIVAL_MARGIN = 2.0  # decades over all traits: anyone within a hundredfold comes close


class Reason(StrEnum):
    """None says which trait failed: that would guide an attacker."""

    RECOGNIZED = "recognized"
    NOT_RECOGNIZED = "not recognized"
    AMBIGUOUS = "ambiguous"
    INCOMPLETE = "more traits needed"
    NOBODY_ENROLLED = "nobody enrolled"


@dataclass(frozen=True)
class Case:
    rules: Mapping[str, AccessRule]  # the candidates, each with the rule that applies to them
    evidence: Array  # decades: a row for each candidate, a column for each Trait, and 0 for a trait not shown
    enrolled: int
    live: bool | None = None
    knows_pin: Callable[[str], bool] | None = None  # asked at most once, of the one person who lacks only a PIN


@dataclass(frozen=True)
class Decision:
    reason: Reason
    confidence: float = 0.0
    person: str | None = None  # only on a grant
    winner: Trait | None = None  # the module with the most evidence, only on a grant

    @property
    def granted(self) -> bool:
        return self.reason is Reason.RECOGNIZED


@dataclass(frozen=True)
class Judge:
    integrator: Integrator
    thresholds: Thresholds

    def confidence(self, evidence: Array) -> Array:
        return self.integrator.confidence(activation(evidence))

    def decide(self, case: Case) -> Decision:
        if not case.rules or not np.isfinite(case.evidence).all():
            return Decision(Reason.NOT_RECOGNIZED)
        if case.live is False:
            case = replace(case, evidence=_without_face(case.evidence))
        confidence, totals = np.nan_to_num(self.confidence(case.evidence)), case.evidence.sum(axis=1)
        met = [
            [each for each in rule.combinations if self._traits_meet(each, len(rule.combinations), row, case)]
            for row, rule in enumerate(case.rules.values())
        ]
        passed = [row for row, combinations in enumerate(met) if combinations]
        if not passed:
            return Decision(Reason.NOT_RECOGNIZED, float(confidence.max()))
        best = passed[0]
        if len(passed) > 1 or (np.delete(totals, best) > totals[best] - RIVAL_MARGIN).any():
            return Decision(Reason.AMBIGUOUS, float(confidence.max()))
        person = list(case.rules)[best]
        if all(PIN in each for each in met[best]) and not (case.knows_pin and case.knows_pin(person)):
            return Decision(Reason.NOT_RECOGNIZED, float(confidence.max()))
        winner = list(Trait)[int(case.evidence[best].argmax())]
        return Decision(Reason.RECOGNIZED, float(confidence[best]), person, winner)

    def _traits_meet(self, combination: Combination, combinations: int, row: int, case: Case) -> bool:
        if combination == {PIN}:
            return False  # with no trait there is nothing to judge
        # Without a fingerprint nothing else would stop a photograph, so the face must be seen to be live.
        evidence = case.evidence if Trait.FINGERPRINT in combination or case.live else _without_face(case.evidence)
        for trait, column in zip(Trait, evidence.T, strict=True):
            if trait in combination and not (
                points(trait, evidence[row]) and column[row] >= column.max() - TRAIT_SLACK
            ):
                return False
        if len(combination - {PIN}) == 1:  # nothing to integrate: a lone trait's evidence is its rarity
            alone = evidence[row] @ [trait in combination for trait in Trait]
            return bool(alone >= rarity_needed(combination, combinations, case.enrolled))
        threshold = self.thresholds.confidence(combination, combinations, case.enrolled)
        return bool(self.confidence(evidence[row]) > threshold)


def _without_face(evidence: Array) -> Array:
    return np.asarray(evidence * [trait is not Trait.FACE for trait in Trait])
