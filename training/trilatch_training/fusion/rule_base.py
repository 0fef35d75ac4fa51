"""The integrator's rules, and how a chromosome spells its membership functions."""

from itertools import permutations

import numpy as np

from trilatch.recognition.fuzzy import Integrator, Outcome, Rule, Shape
from trilatch.traits import Array, Trait

TERMS = ("weak", "fair", "strong")  # "fair" means at least fair, so it rises like "strong"
GENES = len(Trait) * len(TERMS) * 2

RULES = [
    Rule(dict.fromkeys(Trait, "weak"), "refuse"),
    Rule(dict.fromkeys(Trait, "fair"), "grant"),
    *(Rule({one: "strong", other: "fair"}, "grant") for one, other in permutations(Trait, 2)),
]

OUTPUT: dict[Shape, dict[Outcome, tuple[float, ...]]] = {
    Shape.TRIANGULAR: {"refuse": (-0.2, 0.0, 0.2), "grant": (0.8, 1.0, 1.2)},
    Shape.TRAPEZOIDAL: {"refuse": (-0.2, -0.05, 0.05, 0.2), "grant": (0.8, 0.95, 1.05, 1.2)},
    Shape.GAUSSIAN: {"refuse": (0.0, 0.06), "grant": (1.0, 0.06)},
}


def decode(shape: Shape, genes: Array) -> dict[Trait, dict[str, tuple[Array, ...]]]:
    """Genes in [0, 1], shaped (..., GENES). Every chromosome gives a valid, monotone system."""
    pairs = iter(np.moveaxis(genes, -1, 0).reshape(-1, 2, *genes.shape[:-1]))
    return {trait: {term: _parameters(shape, term, *next(pairs)) for term in TERMS} for trait in Trait}


def integrator(shape: Shape, genes: Array | None = None) -> Integrator:
    """Without genes, the untuned system: every parameter in the middle of its range."""
    terms = decode(shape, np.full(GENES, 0.5) if genes is None else genes)
    inputs = {
        trait: {term: tuple(round(float(value), 5) for value in values) for term, values in named.items()}
        for trait, named in terms.items()
    }
    return Integrator(shape, inputs, OUTPUT[shape], RULES)


def _parameters(shape: Shape, term: str, position: Array, width: Array) -> tuple[Array, ...]:
    """A term keeps its top at or beyond its own end of [0, 1], or holds it from there on."""
    if shape is Shape.GAUSSIAN:
        return (-0.5 * position, 0.3 + 0.7 * width) if term == "weak" else (1 + 0.5 * position, 0.3 + 0.7 * width)
    if term == "weak":  # its foot lies past 1, so the confidence keeps rising however strong a trait is
        foot = 1.01 + width
        top = (-position,) if shape is Shape.TRIANGULAR else (np.full_like(position, -1), 0.4 * position)
        return (top[0] - 1, *top, foot)
    foot = 0.6 * position - (0.3 if term == "fair" else 0.1)
    top = (1 + width,) if shape is Shape.TRIANGULAR else (foot + 0.1 + width, np.full_like(position, 2))
    return (foot, *top, top[-1] + 1)
