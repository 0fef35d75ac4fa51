"""The two scikit-fuzzy controllers that adapt the algorithm each generation. The rule bases are our own."""

import functools
from typing import Any

import numpy as np
from skfuzzy import control

# By generation, then diversity: explore early and whenever the population has collapsed, and settle late.
MUTATION_RULES = {
    "low": {"low": "high", "medium": "medium", "high": "medium"},
    "medium": {"low": "high", "medium": "medium", "high": "low"},
    "high": {"low": "medium", "medium": "low", "high": "low"},
}
MUTATION_RANGE = (0.0, 0.3)  # chance for each gene

# Far from the targets, little is worth keeping; near them, keep more of what works.
GAP_RULES = {"very near": "small", "near": "medium", "far": "large", "very far": "very large"}
GAP_RANGE = (0.3, 1.0)  # share of the population replaced


def _variable(kind: Any, name: str, terms: list[str], span: tuple[float, float] = (0, 1)) -> Any:
    variable = kind(np.linspace(*span, 61), name)
    variable.automf(names=terms)
    return variable


def mutation_rate(generation: float, diversity: float) -> float:
    """Both inputs are in [0, 1]."""
    return _answer(_mutation_controller(), generation=_coarse(generation), diversity=_coarse(diversity))


def generation_gap(distance: float) -> float:
    return _answer(_gap_controller(), distance=_coarse(distance))


@functools.cache
def _mutation_controller() -> Any:
    levels = list(MUTATION_RULES)
    generation = _variable(control.Antecedent, "generation", levels)
    diversity = _variable(control.Antecedent, "diversity", levels)
    mutation = _variable(control.Consequent, "mutation", levels, MUTATION_RANGE)
    rules = [
        control.Rule(generation[age] & diversity[spread], mutation[rate])
        for age, row in MUTATION_RULES.items()
        for spread, rate in row.items()
    ]
    return control.ControlSystemSimulation(control.ControlSystem(rules), cache=False)


@functools.cache
def _gap_controller() -> Any:
    distance = _variable(control.Antecedent, "distance", list(GAP_RULES))
    gap = _variable(control.Consequent, "gap", list(GAP_RULES.values()), GAP_RANGE)
    rules = [control.Rule(distance[how_far], gap[size]) for how_far, size in GAP_RULES.items()]
    return control.ControlSystemSimulation(control.ControlSystem(rules), cache=False)


def _coarse(value: float) -> float:
    """scikit-fuzzy takes longer to answer than a generation takes to evaluate, so similar questions share answers."""
    return round(value * 20) / 20


@functools.cache
def _answer(controller: Any, **inputs: float) -> float:
    controller.inputs(inputs)
    controller.compute()
    (answer,) = controller.output.values()
    return float(answer)
