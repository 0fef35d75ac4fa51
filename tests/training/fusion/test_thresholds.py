import numpy as np
import pytest

from tests.support.scores import gaussian_trials
from trilatch.recognition.budgets import BORROWED_BUDGET, STRANGER_BUDGET, TOGETHER, Thresholds, points
from trilatch.recognition.calibration import activation
from trilatch.recognition.decision import Judge
from trilatch.recognition.fuzzy import Shape
from trilatch.recognition.rule import DEFAULT_RULE
from trilatch.traits import Trait
from trilatch_training.composites import Weighed
from trilatch_training.evaluation import Evaluation
from trilatch_training.fusion import rule_base
from trilatch_training.fusion.thresholds import thresholds
from trilatch_training.fusion.tuning import Problem
from trilatch_training.genetic import Settings
from trilatch_training.learning import Learned


@pytest.mark.parametrize("shape", Shape)
def test_simulated_strangers_spend_much_of_the_budget_and_no_more(shape):
    """Strangers are drawn from those near the gates or past them; an exponential looks the same from any point on."""
    rng = np.random.default_rng(0)
    integrator = rule_base.integrator(shape, rng.random(rule_base.GENES))
    table = thresholds(integrator, step=0.2)
    for enrolled in (1_000, 10_000):
        rate = 0
        for combination in DEFAULT_RULE.combinations:
            floors = np.array([TOGETHER / 2 * (trait in combination) for trait in Trait])
            evidence = floors + rng.exponential(1 / np.log(10), (1_000_000, 3))
            evidence = evidence[np.all([points(Trait(trait), evidence) for trait in combination], axis=0)]
            admitted = integrator.confidence(activation(evidence)) > table.confidence(combination, 2, enrolled)
            rate += enrolled * 10 ** -floors.sum() * admitted.sum() / 1_000_000
        assert STRANGER_BUDGET / 10 < rate <= STRANGER_BUDGET


NAMES = dict(zip(Trait, ["embedding", "minutiae", "embedding"], strict=True))


def test_a_table_that_counted_on_higher_gates_asks_for_more():
    table = thresholds(rule_base.integrator(Shape.TRAPEZOIDAL), step=0.2)
    older = Thresholds(table.decades, table.confidences)
    for combination in DEFAULT_RULE.combinations:
        assert older.confidence(combination, 2, 1_000) >= table.confidence(combination, 2, 1_500)
        assert older.confidence(combination, 2, 1_000) > table.confidence(combination, 2, 1_000)


def calibrated(separation):

    trials = {trait: gaussian_trials({NAMES[trait]: separation}, people=40, seed=n) for n, trait in enumerate(Trait)}
    return trials, {trait: Learned({}, each, None).calibration(trait) for trait, each in trials.items()}


def test_tuning_refuses_fewer_members_than_the_untuned_integrator():
    trials, calibration = calibrated(4.5)
    problem = Problem.of({trait: Weighed.of(trait, trials[trait], calibration[trait]) for trait in Trait}, seed=0)
    tuned, _ = problem.solve(Shape.TRAPEZOIDAL, Settings(20, 300), seed=0)
    systems = (rule_base.integrator(Shape.TRAPEZOIDAL), tuned)
    before, after = problem.errors(np.array([each.confidence(activation(problem.evidence)) for each in systems]))
    assert after < 0.95 * before


@pytest.mark.parametrize(("shift", "breach"), [(0, False), (2, True)])
def test_evaluation_sees_whether_the_budgets_hold(shift, breach):
    _, calibration = calibrated(7)
    tests = {
        trait: gaussian_trials({NAMES[trait]: 7}, people=40, seed=5 + n, shift=shift) for n, trait in enumerate(Trait)
    }
    integrator = rule_base.integrator(Shape.TRIANGULAR)
    evaluation = Evaluation(tests, calibration, Judge(integrator, thresholds(integrator, step=0.5)))
    assert (evaluation.strangers[100, "clean"].low > STRANGER_BUDGET) is breach
    assert (evaluation.borrowed["face and voice", "clean"].low > BORROWED_BUDGET) is breach
    assert evaluation.refused[100, "clean"].value < 0.02
