"""Plays attempts at one site. Whatever could open the door goes through the terminal's own stages and decision."""

from collections import defaultdict

import numpy as np

from tests.benchmarks.growth.frontier import ABSENT
from trilatch.recognition.recognizer import Attempt
from trilatch.recognition.staging import stages
from trilatch.traits import Trait

NOBODY = -1


class Door:
    def __init__(self, recognizer, site, frontier):
        self.recognizer, self.site, self.frontier = recognizer, site, frontier
        self._everyone, self._levels = range(len(site.members)), {}

    def admit(self, looks, recognizer=None):
        """The place of the member for whom the door opens, or NOBODY. A look of None is a trait not shown."""
        for readings in stages({trait: look for trait, look in zip(Trait, looks, strict=True) if look}):
            decision = (recognizer or self.recognizer).identify(Attempt(readings), self.site.gallery)
            if decision.granted:
                return int(decision.person)
        return NOBODY

    def play(self, attempts):
        """Whom each attempt is admitted as. They are rows of three looks."""
        admitted = np.full(len(attempts), NOBODY)
        for row in self._hopeful(attempts):
            admitted[row] = self.admit(attempts[row])
        return admitted

    def levels(self, look, places):
        """On the frontier's scale, the most that a sample says for each of these members at any stage."""
        best = np.full(len(places), ABSENT)
        for reading in filter(None, (look.glance(), look.full()) if look else ()):
            templates = [self.site.members[place][reading.trait].templates for place in places]
            scores, evidence = self.recognizer.compare(reading, templates, self.site.gallery)
            cost = self.recognizer.calibration[reading.trait].look_cost(glance=reading.glance)
            best = np.maximum(best, self.frontier.level(scores, evidence - cost))
        return best

    def _hopeful(self, attempts):
        """The attempts that reach the frontier. Prints are slow to compare, so they are asked last."""
        (faces, face), (fingers, finger), (voices, voice) = map(_distinct, attempts.T)
        face_levels, voice_levels = (np.array([*map(self._levels_of_all, each)]).T for each in (faces, voices))
        rows, places, needed = [], [], []
        for place, by_face, by_voice in zip(self._everyone, face_levels, voice_levels, strict=True):
            table = self.frontier.finger_needed[np.ix_(by_face, by_voice)]
            if (table < self.frontier.never).any():
                wanted = table[face, voice]
                rows.append(within_reach := np.flatnonzero(wanted < self.frontier.never))
                places.append(np.full(len(within_reach), place))
                needed.append(wanted[within_reach])
        if not rows:
            return []
        rows, places, needed = map(np.concatenate, (rows, places, needed))
        reached = np.zeros(len(rows), bool)
        for number, look in enumerate(fingers):
            if (own := finger[rows] == number).any():
                asked, order = np.unique(places[own], return_inverse=True)
                reached[own] = self.levels(look, asked)[order] >= needed[own]
        return np.unique(rows[reached])

    def _levels_of_all(self, look):
        if look not in self._levels:
            self._levels[look] = self.levels(look, self._everyone)
        return self._levels[look]


def _distinct(looks):
    """The different looks, and which of them each one is."""
    numbers = defaultdict(lambda: len(numbers))
    which = np.array([numbers[look] for look in looks])
    return list(numbers), which
