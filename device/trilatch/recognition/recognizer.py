"""A bundle at work: it reads samples, makes templates and answers attempts. Threads may share one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trilatch.errors import InputError, PoorSampleError
from trilatch.recognition.budgets import Thresholds, area_cost
from trilatch.recognition.bundle import CALIBRATION, INTEGRATOR, THRESHOLDS, Bundle
from trilatch.recognition.calibration import ModuleCalibration, merge
from trilatch.recognition.decision import Case, Decision, Judge, Reason
from trilatch.recognition.fuzzy import Integrator
from trilatch.recognition.gallery import Gallery
from trilatch.recognition.models import Models
from trilatch.recognition.module import Module, Reading, Templates
from trilatch.recognition.rule import DEFAULT_RULE, PIN, AccessRule
from trilatch.recognition.submodule import SubModule
from trilatch.traits import Array, Sample, Trait

SHORTLIST = 8  # people per trait; a trait that passes its gate ranks about fifth at worst among 10,000
# Before a refusal a large site looks further down, as chance puts more people ahead of a weak match.
ENROLLED_PER_EXTRA, LONGEST_SHORTLIST = 1_000, 32
BATCH = 128  # people whose templates, about 100 kB each, are in memory at once


class Comparison(NamedTuple):
    scores: Array  # natural log-likelihood ratios: below 0 speaks for someone else; NaN where nothing compares
    evidence: Array  # decades: an impostor reaches 3 at most one time in 1,000


@dataclass(frozen=True)
class Attempt:
    readings: Mapping[Trait, Reading]  # the latest of each trait that was shown and readable
    looks: Mapping[Trait, int] = field(default_factory=dict)  # for a retake: which of the trait's readings it is
    knows_pin: Callable[[str], bool] | None = None  # if a PIN was typed: whether it is this person's
    voice_first: bool = False  # the voice has already been judged without a face

    @property
    def live(self) -> bool | None:
        return self.readings[Trait.FACE].live if Trait.FACE in self.readings else None

    def lead(self, scores: Array) -> Trait:
        """For someone with these scores: the first of the face and the voice that could be compared with them."""
        face, _, voice = np.isfinite(scores)
        voice_was_compared = self.voice_first and (voice or Trait.VOICE not in self.readings)
        return Trait.VOICE if voice_was_compared or not face else Trait.FACE


class Recognizer:
    def __init__(self, bundle: Bundle) -> None:
        models = Models(bundle.folder)
        self.bundle = bundle
        self.modules = {
            trait: Module(trait, names, models) for trait, names in bundle.manifest.modules.items() if names
        }
        self.calibration = models.parameters(CALIBRATION, dict[Trait, ModuleCalibration])
        self.judge = Judge(models.parameters(INTEGRATOR, Integrator), models.parameters(THRESHOLDS, Thresholds))
        for trait, names in bundle.manifest.modules.items():
            if names and (trait not in self.calibration or set(self.calibration[trait].submodules) != set(names)):
                raise InputError(f"{bundle.folder / CALIBRATION}: does not fit the bundle's {trait} module")

    def read(self, trait: Trait, sample: Sample) -> Reading:
        """Raises PoorSampleError with what is wrong, in a person's words."""
        if trait not in self.modules:
            raise PoorSampleError(f"this bundle has no {trait} module")
        return self.modules[trait].read(sample)

    def glance(self, trait: Trait, sample: Sample) -> Reading | None:
        """A quick reading, or None if the module has no quick way. An attempt may take MOST_GLANCES at one sample."""
        calibration = self.calibration[trait].glance if trait in self.modules else None
        return self.modules[trait].read(sample, calibration.submodules) if calibration else None

    def probe(self, trait: Trait, sample: Sample) -> Reading:
        """A full reading that is only to be compared, and so can skip the sub-modules that have no say."""
        if trait not in self.modules:
            return self.read(trait, sample)
        module = self.modules[trait]
        heeded = [each.name for each in module.submodules if _has_a_say(each, self.calibration[trait])]
        return replace(module.read(sample, heeded), glance=False)

    def enroll(self, readings: Sequence[Reading]) -> Templates:
        """Merge readings of one trait of one person."""
        return self.modules[readings[0].trait].enroll(readings)

    def compare(self, reading: Reading, people: Sequence[Templates], among: Gallery | None = None) -> Comparison:
        """One reading against each person's templates of that trait. `among` is the gallery that they come from."""
        whole = self.calibration[reading.trait]
        calibration = whole.glance if reading.glance and whole.glance else whole
        module = self.modules[reading.trait]
        heeded = {each.name for each in module.submodules if _has_a_say(each, calibration)}
        reading = replace(reading, features={name: found for name, found in reading.features.items() if name in heeded})
        raw = module.score(reading, people, None if among is None else partial(among.vectors, reading.trait))
        scores = merge(calibration.submodules, raw.by_submodule, reading.quality, raw.vetoed)
        power = whole.glance_area_power if reading.glance else 1
        cost = power * area_cost(module.front_end.measures, reading.quality)
        return Comparison(scores, np.maximum(calibration.evidence(scores, reading.quality) - cost, 0))

    def compare_enrolled(self, readings: Sequence[Reading], people: Sequence[str], gallery: Gallery) -> Comparison:
        """A row for each person, and a column for each reading."""
        scores, evidence = np.empty((2, len(people), len(readings)))
        for start in range(0, len(people), BATCH):
            rows = slice(start, start + BATCH)
            batch = [gallery.people[person] for person in people[rows]]
            for column, reading in enumerate(readings):
                templates = [each.get(reading.trait, {}) for each in batch]
                scores[rows, column], evidence[rows, column] = self.compare(reading, templates, gallery)
        return Comparison(scores, evidence)

    def shortlist(self, reading: Reading, gallery: Gallery, quick: bool = False) -> list[str] | None:
        """The few people whom this reading could point to, or None if its module can't tell without comparing all."""
        count = SHORTLIST if quick else min(SHORTLIST + len(gallery) // ENROLLED_PER_EXTRA, LONGEST_SHORTLIST)
        for each in self.modules[reading.trait].submodules:
            if each.shortlists and each.name in reading.features:
                return gallery.nearest(reading.trait, each.name, reading.features[each.name]["vector"], count)
        return None

    def identify(
        self,
        attempt: Attempt,
        gallery: Gallery,
        rule: AccessRule = DEFAULT_RULE,
        own_rules: Mapping[str, AccessRule] | None = None,
    ) -> Decision:
        """Asking again as further traits arrive costs no budget, if `voice_first` is kept true to what was asked.

        Another reading of the same trait is a new look.
        """
        if not gallery:
            return Decision(Reason.NOBODY_ENROLLED)
        own_rules = own_rules or {}
        shown = {*attempt.readings, *([PIN] if attempt.knows_pin else [])}
        in_force = {rule, *own_rules.values()}
        if not any(each.within(shown) for each in in_force):
            return Decision(Reason.INCOMPLETE)

        quick = any(reading.glance for reading in attempt.readings.values())
        lists = {trait: self.shortlist(reading, gallery, quick) for trait, reading in attempt.readings.items()}
        narrowing = {trait for trait, found in lists.items() if found is not None}

        def could_be_missed(by: AccessRule) -> bool:
            return any(narrowing.isdisjoint(each) for each in by.within(shown) if each != {PIN})

        unlisted = set(filter(could_be_missed, in_force))
        chosen = set(gallery.people) if rule in unlisted else set()
        if unlisted:
            chosen.update(person for person, own in own_rules.items() if own in unlisted)
        chosen.update(person for found in lists.values() for person in found or ())
        people = sorted(person for person in chosen if person in gallery.people)

        rules = {person: own_rules.get(person, rule) for person in people}
        scores, evidence = self._weigh(attempt, gallery, people)
        leads = {person: attempt.lead(row) for person, row in zip(people, scores, strict=True)}
        return self.judge.decide(Case(rules, evidence, len(gallery), attempt.live, attempt.knows_pin, leads))

    def measure(self, attempt: Attempt, gallery: Gallery) -> dict[str, dict[str, float | None]]:
        """Each module's score and the fused confidence, for everyone enrolled. None: missing or unreadable."""
        people = list(gallery.people)
        scores, evidence = self._weigh(attempt, gallery, people)
        table = np.column_stack([scores, self.judge.confidence(evidence)])
        names = [*(trait.value for trait in Trait), "fused"]
        return {
            person: {name: None if np.isnan(value) else float(value) for name, value in zip(names, row, strict=True)}
            for person, row in zip(people, table, strict=True)
        }

    def _weigh(self, attempt: Attempt, gallery: Gallery, people: Sequence[str]) -> Comparison:
        scores, evidence = np.full((len(people), len(Trait)), np.nan), np.zeros((len(people), len(Trait)))
        found = self.compare_enrolled(list(attempt.readings.values()), people, gallery)
        columns = [list(Trait).index(trait) for trait in attempt.readings]
        costs = [
            self.calibration[trait].look_cost(attempt.looks.get(trait, 1), each.glance)
            for trait, each in attempt.readings.items()
        ]
        scores[:, columns], evidence[:, columns] = found.scores, np.maximum(found.evidence - costs, 0)
        return Comparison(scores, evidence)


def _has_a_say(submodule: SubModule[Any], calibration: ModuleCalibration) -> bool:
    """One with no weight and no veto can't change a score, so comparing by it would only cost time."""
    weighted = submodule.name in calibration.submodules and calibration.submodules[submodule.name].weight > 0
    return weighted or type(submodule).vetoes is not SubModule.vetoes
