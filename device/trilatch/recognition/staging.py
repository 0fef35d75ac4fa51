"""The order in which an attempt's samples are read, so that the work can stop as soon as the rule is met.

Only a match stops it early. A refusal reads everything, or its speed would tell an intruder which trait failed.
"""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future

from trilatch.errors import InputError, PoorSampleError, TrilatchError
from trilatch.recognition.module import Reading
from trilatch.recognition.recognizer import Recognizer
from trilatch.traits import Sample, Trait


class Look:
    """One sample, read once and only as far as is asked. An unusable one gives None, and `fault` says why."""

    def __init__(self, recognizer: Recognizer, trait: Trait, sample: Sample | Callable[[], Sample]) -> None:
        """In place of the sample it takes a function that loads it, which is called only if need be."""
        self.fault: TrilatchError | None = None
        self._recognizer, self._trait = recognizer, trait
        self._sample: Sample | Callable[[], Sample] | None = sample
        self._readings: dict[bool, Reading | None] = {}
        self._ahead: Future[Reading] | None = None

    def read_ahead(self, helper: Executor) -> None:
        """Start the full reading in another thread, so that it is well under way if a glance settles nothing."""
        if (sample := self._load()) is not None:
            self._ahead = helper.submit(self._recognizer.probe, self._trait, sample)

    def glance(self) -> Reading | None:
        """Also None if the module has no quick way, or the sample was read in full first."""
        return self._read(glance=True)

    def quick(self) -> Reading | None:
        return self.glance() or self.full()

    def full(self) -> Reading | None:
        reading, self._sample = self._read(glance=False), None  # a burst of frames is 7 MB
        return reading

    def _read(self, glance: bool) -> Reading | None:
        if glance not in self._readings and not self.fault and (sample := self._load()) is not None:
            try:
                self._readings[glance] = self._recognizer.glance(self._trait, sample) if glance else self._whole(sample)
            except PoorSampleError as error:
                self.fault = error.with_traceback(None)
        return self._readings.get(glance)

    def _whole(self, sample: Sample) -> Reading:
        return self._ahead.result() if self._ahead else self._recognizer.read(self._trait, sample)

    def _load(self) -> Sample | None:
        try:
            if callable(self._sample):
                self._sample = self._sample()
        except InputError as error:
            self.fault = error
            return None
        return self._sample


# Cheapest first: the voice costs about as much as the first stage, and the minutiae three times that.
STAGES = (
    {Trait.FACE: Look.full, Trait.FINGERPRINT: Look.quick},
    {Trait.VOICE: Look.full},
    {Trait.FINGERPRINT: Look.full},
)


def stages(looks: Mapping[Trait, Look]) -> Iterator[dict[Trait, Reading]]:
    """Ever fuller readings to put to a decision: at least one set, and last of all every sample in full."""
    readings: dict[Trait, Reading] = {}
    for stage in STAGES:
        found = {trait: read(looks[trait]) for trait, read in stage.items() if trait in looks}
        news = {trait: reading for trait, reading in found.items() if reading and reading is not readings.get(trait)}
        if news or stage is STAGES[0]:
            readings = readings | news
            yield readings


def in_full(looks: Mapping[Trait, Look]) -> dict[Trait, Reading]:
    return {trait: reading for trait, look in looks.items() if (reading := look.full())}
