import numpy as np
import pytest

from trilatch_training.genetic import Settings, controllers, evolve


def bowl(population):
    return ((population - 0.3) ** 2).mean(axis=1)


@pytest.mark.parametrize("adaptive", [False, True])
def test_it_finds_a_minimum_on_exactly_its_budget(adaptive):
    sizes = []
    settings = Settings(population=30, evaluations=1000, adaptive=adaptive)
    found = evolve(lambda population: sizes.append(len(population)) or bowl(population), 8, settings, seed=0)
    assert found.best == pytest.approx(np.full(8, 0.3), abs=0.08)
    assert sum(sizes) == 1000
    assert found.errors == sorted(found.errors, reverse=True)


def test_a_binary_chromosome_stays_binary_and_finds_its_target():
    target = np.arange(24) % 3 == 0
    found = evolve(lambda bits: (bits != target).mean(axis=1), 24, Settings(40, 1600, binary=True), seed=0)
    assert found.best.tolist() == target.tolist()


def test_the_seed_decides_the_run():
    first, again, other = (evolve(bowl, 4, Settings(10, 60), seed).best.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_the_controllers_explore_when_stuck_or_far_and_settle_when_near():
    assert controllers.mutation_rate(0.5, diversity=0) > controllers.mutation_rate(0.5, diversity=1)
    assert controllers.mutation_rate(0, diversity=0.5) > controllers.mutation_rate(1, diversity=0.5)
    assert controllers.generation_gap(0) < controllers.generation_gap(0.5) < controllers.generation_gap(1)
