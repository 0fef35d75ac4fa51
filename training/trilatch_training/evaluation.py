"""Measures a calibrated network on people who had no part in making it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trilatch.recognition.budgets import GATES
from trilatch.recognition.bundle import Rate
from trilatch.recognition.calibration import ModuleCalibration
from trilatch.recognition.decision import Case, Judge
from trilatch.recognition.rule import DEFAULT_RULE
from trilatch.traits import Array, Trait
from trilatch_training.composites import RIVALS, Attempts, Weighed, genuine_attempts
from trilatch_training.error_rates import Tradeoff, equal_error, rejects_at, resampled
from trilatch_training.fusion.thresholds import best_confidence, cell_edges, past_gates
from trilatch_training.trials import CONDITIONS, Trials

SITE_SIZES = (10, 100, 1_000, 10_000)
USUAL_SITE = 100
COMPOSITE_STRANGERS = 100_000  # for the curve of the whole


@dataclass(frozen=True)
class Accuracy:
    equal_error: Rate
    rejects: Rate  # at 0.1% false accepts
    curve: tuple[Array, Array]
    genuine_pairs: int
    impostor_pairs: int


def accuracy(scores: Array, genuine: Array, owners: Array) -> Accuracy:
    people, owner = np.unique(owners, return_inverse=True)
    tradeoff, own, other = Tradeoff(scores[genuine], scores[~genuine]), owner[genuine], owner[~genuine]

    def rate(statistic: Callable[[Array, Array], float]) -> Rate:
        found = resampled(lambda drawn: statistic(*tradeoff.curve(drawn[own], drawn[other])), len(people))
        return _allowing_for_none_seen(found, len(own))

    return Accuracy(rate(equal_error), rate(rejects_at), tradeoff.curve(), len(own), len(other))


def _allowing_for_none_seen(rate: Rate, trials: int) -> Rate:
    """Resampling can't show errors that were never seen, so no interval ends below the rule of three."""
    return Rate(rate.value, rate.low, max(rate.high, min(3 / trials, 1)))


class Evaluation:
    def __init__(
        self, tests: Mapping[Trait, Trials], calibration: Mapping[Trait, ModuleCalibration], judge: Judge
    ) -> None:
        self.calibration, self.judge = calibration, judge
        self.traits = {trait: Weighed.of(trait, trials, calibration[trait]) for trait, trials in tests.items()}
        self.whole = any(each <= set(tests) for each in DEFAULT_RULE.combinations)  # enough traits to open a door
        self._edges = cell_edges(0.1)
        self._gates = past_gates(self._edges, following=Trait.VOICE if Trait.FACE in tests else None)

    @cached_property
    def parts(self) -> dict[tuple[str, str], Accuracy]:
        """By name and condition: each module, each sub-module where it doesn't abstain, and the whole."""
        found = {}
        for condition, label in enumerate(CONDITIONS):
            for trait, weighed in self.traits.items():
                trials = weighed.trials
                owners, rows = trials.owner[trials.probe], trials.condition[trials.probe] == condition
                found[trait.value, label] = accuracy(weighed.scores[rows], trials.genuine[rows], owners[rows])
                for name, each in self.calibration[trait].submodules.items():
                    raw = trials.raw[name]
                    scores = each.log_ratio(raw, trials.quality[trials.probe]) if any(each.slope) else raw
                    heard = rows & np.isfinite(raw)
                    if 0 < trials.genuine[heard].sum() < heard.sum():
                        found[f"{trait}/{name}", label] = accuracy(scores[heard], trials.genuine[heard], owners[heard])
            if self.whole:
                found["whole", label] = self._fused(condition)
        return found

    def by_source(self, trait: Trait) -> dict[tuple[str, str], Accuracy]:
        """A module's accuracy, by data set and condition."""
        trials, scores, found = self.traits[trait].trials, self.traits[trait].scores, {}
        for source in np.unique(trials.source):
            for condition, label in enumerate(CONDITIONS):
                rows = ((trials.source == source) & (trials.condition == condition))[trials.probe]
                found[str(source), label] = accuracy(
                    scores[rows], trials.genuine[rows], trials.owner[trials.probe[rows]]
                )
        return found

    @cached_property
    def refused(self) -> dict[tuple[int, str], Rate]:
        """Genuine attempts that the door's own decision refuses, by the number enrolled and condition."""
        rules = {str(row): DEFAULT_RULE for row in range(1 + RIVALS)}

        def rate(attempts: Attempts, enrolled: int) -> Rate:
            wrong = [self.judge.decide(Case(rules, each, enrolled)).person != "0" for each in attempts.evidence]
            # Composite people share parts, so each trait's owners are resampled on their own.
            people, owner = np.unique(attempts.owners * len(Trait) + np.arange(len(Trait)), return_inverse=True)
            owner = owner.reshape(attempts.owners.shape)[:, [trait in self.traits for trait in Trait]]
            found = resampled(lambda drawn: _share(np.array(wrong), drawn[owner].prod(axis=1)), len(people))
            return _allowing_for_none_seen(found, len(wrong))

        return {(size, label): rate(each, size) for size in SITE_SIZES for label, each in self.attempts.items()}

    @cached_property
    def strangers(self) -> dict[tuple[int, str], Rate]:
        """The chance that a stranger gets in, over every way of combining one impostor pair from each trait."""
        confidence = best_confidence(self.judge.integrator, self._edges)
        found = {}
        for size in SITE_SIZES:
            opens = np.zeros(confidence.shape, bool)
            for combination in DEFAULT_RULE.combinations:
                threshold = self.judge.thresholds.confidence(combination, len(DEFAULT_RULE.combinations), size)
                opens |= np.all([self._gates[Trait(each)] for each in combination], axis=0) & (confidence > threshold)
            for condition, label in enumerate(CONDITIONS):
                found[size, label] = self._chance(opens, condition, size)
        return found

    @cached_property
    def borrowed(self) -> dict[tuple[str, str], Rate]:
        """Upper bounds: the borrowed traits are taken to be perfect, and only the intruder's own must pass."""
        face, finger, voice = self._gates.values()
        ways = {"face and voice": finger, "finger": face | voice}
        return {
            (way, label): self._chance(opens, n, 1) for way, opens in ways.items() for n, label in enumerate(CONDITIONS)
        }

    @cached_property
    def attempts(self) -> dict[str, Attempts]:
        return {label: genuine_attempts(self.traits, condition) for condition, label in enumerate(CONDITIONS)}

    def rates(self) -> dict[str, Rate]:
        """The figures for the manifest."""
        rates = {f"{name}/{label}/equal_error": each.equal_error for (name, label), each in self.parts.items()}
        rates |= {f"{name}/{label}/rejects": each.rejects for (name, label), each in self.parts.items()}
        for label in CONDITIONS if self.whole else ():
            rates[f"refused/{label}"] = self.refused[USUAL_SITE, label]
            rates[f"strangers/{label}"] = self.strangers[USUAL_SITE, label]
        return {name: Rate(*(float(f"{x:.4g}") for x in (r.value, r.low, r.high))) for name, r in sorted(rates.items())}

    def _fused(self, condition: int) -> Accuracy:
        rng, attempts = np.random.default_rng(0), self.attempts[CONDITIONS[condition]]
        drawn = {t: rng.choice(each.pairs(condition, False), COMPOSITE_STRANGERS) for t, each in self.traits.items()}
        blank = np.zeros(COMPOSITE_STRANGERS)
        strangers = np.column_stack([self.traits[t].evidence[drawn[t]] if t in drawn else blank for t in Trait])
        prints = self.traits[Trait.FINGERPRINT].trials  # the scarcest trait stands for the person
        owners = attempts.owners[:, list(Trait).index(Trait.FINGERPRINT)]
        return accuracy(
            self.judge.confidence(np.vstack([attempts.evidence[:, 0], strangers])),
            np.arange(len(owners) + COMPOSITE_STRANGERS) < len(owners),
            np.append(owners, prints.owner[prints.probe[drawn[Trait.FINGERPRINT]]]),
        )

    def _chance(self, opens: Array, condition: int, enrolled: int) -> Rate:
        counts = [self._impostor_counts(trait, condition) for trait in Trait]
        reached = opens[tuple(slice(each.shape[1]) for each in counts)].astype(float)
        cuts = np.cumsum([len(each) for each in counts])

        def chance(drawn: Array) -> float:
            face, finger, voice = (
                (w + 1e-9) @ each for w, each in zip(np.split(drawn, cuts[:-1]), counts, strict=True)
            )
            return min(enrolled * float(reached @ voice @ finger @ face / (face.sum() * finger.sum() * voice.sum())), 1)

        return resampled(chance, int(cuts[-1]))

    def _impostor_counts(self, trait: Trait, condition: int) -> Array:
        """For each owner of probes, how many impostor pairs fall in each cell of evidence."""
        if trait not in self.traits:
            return np.ones((1, 1))
        weighed = self.traits[trait]
        pairs = weighed.pairs(condition, genuine=False)
        owner = np.unique(weighed.trials.owner[weighed.trials.probe[pairs]], return_inverse=True)[1]
        cell = np.searchsorted(self._edges, weighed.evidence[pairs], side="right") - 1
        counts = np.zeros((owner.max() + 1, cell.max() + 1))
        np.add.at(counts, (owner, cell), 1)
        return counts


def _share(wrong: Array, weights: Array) -> float:
    return float(wrong @ weights / max(weights.sum(), 1))


@dataclass(frozen=True)
class GroupErrors:
    people: int
    false_accepts: tuple[int, int]  # of how many pairs within the group
    false_rejects: tuple[int, int]


def group_errors(trait: Trait, weighed: Weighed, members: list[int]) -> GroupErrors:
    """At the trait's gate, on clean probes, among the group's own members."""
    trials, passes = weighed.trials, weighed.evidence >= GATES[trait]
    within = (np.isin(trials.owner, members) & (trials.condition == 0))[trials.probe] & np.isin(trials.target, members)
    impostors, genuine = passes[within & ~trials.genuine], passes[within & trials.genuine]
    people = len(np.intersect1d(trials.owner, members))
    return GroupErrors(people, (int(impostors.sum()), len(impostors)), (int((~genuine).sum()), len(genuine)))
