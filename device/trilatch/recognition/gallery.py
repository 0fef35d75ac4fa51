"""The enrolled people's templates, ready to search."""

from collections.abc import Mapping

import numpy as np

from trilatch.recognition.module import Templates
from trilatch.traits import Array, Trait


class Gallery:
    """Never changed once made, so threads can share it. A new one costs little more than a copy of the mapping."""

    def __init__(self, people: Mapping[str, Mapping[Trait, Templates]]) -> None:
        self.people = dict(people)
        self._matrices: dict[tuple[Trait, str], tuple[list[str], Array]] = {}

    def __len__(self) -> int:
        return len(self.people)

    def nearest(self, trait: Trait, submodule: str, vector: Array, count: int) -> list[str]:
        """The people whose fixed-length templates lie closest, by one matrix product."""
        people, matrix = self._matrix(trait, submodule)
        if len(people) <= count:
            return people
        return [people[row] for row in np.argpartition(matrix @ vector.astype(np.float32), -count)[-count:]]

    def vectors(self, trait: Trait, submodule: str) -> Array:
        return self._matrix(trait, submodule)[1]

    def _matrix(self, trait: Trait, submodule: str) -> tuple[list[str], Array]:
        if (trait, submodule) not in self._matrices:
            vectors = {
                person: traits[trait][submodule]["vector"]
                for person, traits in self.people.items()
                if submodule in traits.get(trait, ())
            }
            self._matrices[trait, submodule] = list(vectors), np.array(list(vectors.values()), np.float32)
        return self._matrices[trait, submodule]
