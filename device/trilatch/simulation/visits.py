"""Plays the rows of an attempts table at a simulated terminal."""

import time

import msgspec

from trilatch import media
from trilatch.attempts import Listed
from trilatch.commands import notice
from trilatch.errors import InputError
from trilatch.simulation.rig import Rig, Visitor
from trilatch.terminal.service import Terminal
from trilatch.traits import Sample

NO_ATTEMPT = "no usable print"


class Outcome(msgspec.Struct, frozen=True):
    id: str
    granted: bool
    person: str | None
    reason: str
    locked: bool  # the door, just after the answer
    seconds: float  # from the visitor's arrival

    def __str__(self) -> str:
        answer = f"granted: {self.person}" if self.granted else f"refused: {self.reason}"
        return f"{self.id}: {answer}; the door {'stays locked' if self.locked else 'unlocks'} ({self.seconds:.1f} s)"


def play(rig: Rig, terminal: Terminal, visit: Listed) -> Outcome:
    """The visitor waits for the door to lock behind the last one. As in `identify`, a bad file is a trait not shown."""
    samples: dict[str, Sample] = {}
    for trait, path in visit.files.items():
        try:
            samples[trait.value] = media.load(trait, path)
        except InputError as error:
            notice(f"attempt {visit.id}: {error}")
    rig.wait_for_turn(terminal, locked=True)
    start = time.monotonic()
    answer = rig.play(terminal, Visitor(samples.get("face"), samples.get("fingerprint"), samples.get("voice")))
    person = answer.person.name if answer and answer.person and answer.kind == "granted" else None
    reason = answer.detail if answer else NO_ATTEMPT
    return Outcome(visit.id, person is not None, person, reason, terminal.status().locked, time.monotonic() - start)
