"""One person's try at the door. All its evidence dates from about their touch or first key, and ends with it."""

import math
from itertools import product

from trilatch.hardware.keypad import CLEAR, ENTER
from trilatch.recognition.budgets import MOST_GLANCES
from trilatch.recognition.recognizer import Recognizer
from trilatch.recognition.staging import Look, in_full, stages
from trilatch.site.gate import Gate
from trilatch.site.verdict import Verdict
from trilatch.terminal.hearing import Hearing
from trilatch.terminal.sight import Sight
from trilatch.traits import Sample, Trait

PATIENCE_SECONDS = 4.0  # after the print or a key, for the person to add something
LONGEST_SECONDS = 30.0
RETAKE_SECONDS = 1.0  # for the person to heed the lights before their face is taken again
FACE_WAIT_SECONDS = 2.0  # that a PIN waits for a face; a slow camera's burst takes 1.6
MOST_LOOKS = 2  # of a face or a voice; a third would have too little of the error budget left to be of use
LONGEST_PIN = 32


class Attempt:
    def __init__(self, recognizer: Recognizer, now: float, seen_since: float, heard_since: float) -> None:
        self.recognizer = recognizer
        self.verdict: Verdict | None = None  # the latest; None until a print or a PIN has been judged
        self.awaiting_print = False
        self.next_touch: float | None = None  # when a further finger touched, whose print is still on the wire
        self.digits = ""
        self._began, self._active_at = now, now
        self._seen_since = seen_since
        self._heard_since = self._heard_until = heard_since
        self._looks: dict[Trait, list[Look]] = {}
        self._strip: Look | None = None  # the latest, until it is judged
        self._strips_left = MOST_GLANCES - 1  # one is kept for the whole print
        self._judged: set[frozenset[tuple[Trait, int, bool]]] = set()
        self._spent: dict[Trait, int] = {}  # looks that have been put to a decision
        self._entered_at = math.inf
        self._listened_out = self._voice_first = self._final = False

    @property
    def has_print(self) -> bool:
        return Trait.FINGERPRINT in self._looks

    def add_strip(self, image: Sample) -> None:
        if self.awaiting_print and self._strips_left:
            self._strip = Look(self.recognizer, Trait.FINGERPRINT, image)

    def add_print(self, look: Look | None, now: float) -> None:
        self.awaiting_print, self._active_at, self._strip = False, now, None
        if look:
            self._add(Trait.FINGERPRINT, look)

    def type(self, keys: str, now: float) -> None:
        for key in keys:
            if self._entered_at > now:
                self._active_at = now
                if key != ENTER:
                    self.digits = "" if key == CLEAR else (self.digits + key)[:LONGEST_PIN]
                elif self.digits:
                    self._entered_at = now

    def gather(self, sight: Sight, hearing: Hearing, now: float) -> None:
        """Read the face and the voice as they come, which is mostly while the print is still on the wire."""
        looks = len(self._looks.get(Trait.FACE, ()))
        if (
            self._spent.get(Trait.FACE, 0) == looks < MOST_LOOKS
            and (burst := sight.burst(self._seen_since)) is not None
        ):
            self._seen_since = now + RETAKE_SECONDS * self._read(Trait.FACE, burst)
        if hearing.speaking() and not self._listened_out and now - self._active_at < 2 * PATIENCE_SECONDS:
            return
        # In loud noise speech may never stand out, so at the end the voice module hears it all anyway.
        last_chance = self._out_of_time(now) and not self._listened_out
        self._listened_out |= last_chance
        unheard = last_chance and self.verdict is not None and Trait.VOICE not in self._looks
        if (unheard or hearing.finished(self._heard_until)) and self._spent.get(Trait.VOICE, 0) < MOST_LOOKS:
            self._heard_until = now
            if (recording := hearing.recording(self._heard_since)) is not None:
                self._read(Trait.VOICE, recording)

    def judge(self, gate: Gate, fingerprint_down: bool, speaking: bool, now: float) -> None:
        """Put new evidence to the gate. Every rule asks for a print or a PIN, so nobody is identified before one."""
        if self._final:
            return
        self.awaiting_print &= not fingerprint_down
        waited = now - self._entered_at
        ready = waited > FACE_WAIT_SECONDS or (waited >= 0 and Trait.FACE in self._looks and not speaking)
        if ready and not self.awaiting_print:
            # A PIN is checked once, so it goes with the first looks, which have most of the budget.
            firsts = in_full({trait: looks[0] for trait, looks in self._looks.items()})
            self.verdict = gate.decide(self.recognizer, firsts, self.digits, fingerprint_down, None, self._voice_first)
            self._final = True
        elif self.has_print:
            self._judge_traits(gate, fingerprint_down)
        else:
            self._judge_strip(gate, fingerprint_down)

    def over(self, now: float) -> bool:
        waiting = self.awaiting_print or self._entered_at <= now or not self._listened_out
        return self._final or now - self._began > LONGEST_SECONDS or (self._out_of_time(now) and not waiting)

    def _judge_strip(self, gate: Gate, fingerprint_down: bool) -> None:
        """Only a match ends the attempt this early. It leaves out the voice, which may be in mid-phrase."""
        if self._strip and Trait.FACE in self._looks:
            readings = in_full({Trait.FACE: self._looks[Trait.FACE][0]})
            strip, self._strip = self._strip.glance(), None
            if strip:
                self._strips_left -= 1
                readings[Trait.FINGERPRINT] = strip
                self.verdict = gate.decide(self.recognizer, readings, None, fingerprint_down)
                self._final = self.verdict.settled

    def _judge_traits(self, gate: Gate, fingerprint_down: bool) -> None:
        """Each look has its own share of the budget, so a retake adds a chance and spoils none."""
        numbered = [[(trait, n + 1) for n in range(len(looks))] for trait, looks in self._looks.items()]
        for numbers in map(dict, product(*numbered)):
            for readings in stages({trait: self._looks[trait][number - 1] for trait, number in numbers.items()}):
                used = {trait: numbers[trait] for trait in readings}
                case = frozenset((trait, used[trait], reading.glance) for trait, reading in readings.items())
                if case not in self._judged:
                    self._judged.add(case)
                    self._voice_first |= Trait.VOICE in readings and Trait.FACE not in readings
                    self.verdict = gate.decide(
                        self.recognizer, readings, None, fingerprint_down, used, self._voice_first
                    )
                    if self.verdict.settled:
                        self._final = True
                        return
        if len(self._looks.get(Trait.VOICE, ())) > self._spent.get(Trait.VOICE, 0):
            self._heard_since = self._heard_until  # what is said next is a new phrase
        self._spent = {trait: len(looks) for trait, looks in self._looks.items()}

    def _out_of_time(self, now: float) -> bool:
        return not self.awaiting_print and now - self._active_at > PATIENCE_SECONDS

    def _read(self, trait: Trait, sample: Sample) -> bool:
        look = Look(self.recognizer, trait, sample)
        if usable := look.full() is not None:
            self._add(trait, look)
        return usable

    def _add(self, trait: Trait, look: Look) -> None:
        """A look that no decision has seen has cost no budget, so a fuller one just replaces it."""
        spent = self._looks.get(trait, [])[: self._spent.get(trait, 0)]
        self._looks[trait] = [*spent, look]
