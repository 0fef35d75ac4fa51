"""The least that could open the door, asked of the judge itself.

More evidence never closes the door, and other candidates can only close it. So an attempt that falls short of this
frontier for every member, with its evidence rounded up, is certain to be refused.
"""

import numpy as np

from trilatch.recognition.decision import Case
from trilatch.recognition.rule import DEFAULT_RULE
from trilatch.traits import Trait

TOP = 8.0  # decades; anything more counts as perfect
PERFECT = 1e6
ABSENT = 0  # the level of a trait that was not shown, or could not be compared


class Frontier:
    def __init__(self, judge, enrolled, step=0.1):
        self._judge, self._enrolled = judge, enrolled
        self.ceilings = np.append(np.arange(0, TOP + step / 2, step), PERFECT)  # the most evidence at each level
        self.never = len(self.ceilings)
        self._lowest = self._descend(-1, -1, self.never, 0)
        # By the levels of the face and the voice: the lowest level of the finger that would do, or `never`.
        self.finger_needed = np.array([list(self._row(face)) for face in range(self.never)])

    def level(self, scores, evidence):
        return np.where(np.isfinite(scores), np.maximum(np.searchsorted(self.ceilings, evidence), ABSENT + 1), ABSENT)

    def _row(self, face):
        finger = self.never
        for voice in range(self.never):
            yield (finger := self._descend(face, voice, finger, self._lowest))

    def _descend(self, face, voice, finger, lowest):
        while finger > lowest and self._opens(face, finger - 1, voice):
            finger -= 1
        return finger

    def _opens(self, *levels):
        lead = Trait.VOICE if levels[0] == ABSENT else Trait.FACE
        case = Case({"": DEFAULT_RULE}, self.ceilings[[levels]], self._enrolled, leads={"": lead})
        return self._judge.decide(case).granted
