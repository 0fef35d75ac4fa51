"""Whether to open, and for whom: a pure function of the evidence and the rules."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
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
    leads: Mapping[str, Trait] = field(default_factory=dict)  # whichever was compared first: the face, unless given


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
            [each for each in rule.combinations if self._traits_meet(each, person, row, case)]
            for row, (person, rule) in enumerate(case.rules.items())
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

    def _traits_meet(self, combination: Combination, person: str, row: int, case: Case) -> bool:
        if combination == {PIN}:
            return False  # with no trait there is nothing to judge
        # Without a fingerprint nothing else would stop a photograph, so the face must be seen to be live.
        evidence = case.evidence if Trait.FINGERPRINT in combination or case.live else _without_face(case.evidence)
        rule, lead = case.rules[person], case.leads.get(person, Trait.FACE)
        for trait, column in zip(Trait, evidence.T, strict=True):
            if trait in combination and not (
                points(trait, evidence[row], _follows(trait, lead, combination, rule))
                and column[row] >= column.max() - TRAIT_SLACK
            ):
                return False
        combinations = len(rule.combinations)
        if len(combination - {PIN}) == 1:  # nothing to integrate: a lone trait's evidence is its rarity
            alone = evidence[row] @ [trait in combination for trait in Trait]
            return bool(alone >= rarity_needed(combination, combinations, case.enrolled))
        threshold = self.thresholds.confidence(combination, combinations, case.enrolled)
        return bool(self.confidence(evidence[row]) > threshold)


def _follows(trait: Trait, lead: Trait, combination: Combination, rule: AccessRule) -> bool:
    """Whether the lead could stand in this trait's place, and so has had the chance that their budget allows."""
    return trait not in (lead, Trait.FINGERPRINT) and (combination - {trait} | {lead}) in rule.combinations


def _without_face(evidence: Array) -> Array:
    return np.asarray(evidence * [trait is not Trait.FACE for trait in Trait])
