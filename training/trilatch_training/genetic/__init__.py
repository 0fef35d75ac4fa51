"""A genetic algorithm whose mutation rate and generation gap are set by two fuzzy controllers."""

from trilatch_training.genetic.algorithm import Evolution, Settings, evolve

__all__ = ["Evolution", "Settings", "evolve"]
