import numpy as np
import pytest
from scipy.stats import norm

from trilatch_training.error_rates import equal_error_rate, false_reject_rate, resampled


def test_rates_match_the_theory_for_two_gaussians():
    rng = np.random.default_rng(0)
    genuine, impostor = rng.normal(3, 1, 20_000), rng.normal(0, 1, 400_000)
    assert equal_error_rate(genuine, impostor) == pytest.approx(norm.cdf(-1.5), abs=0.004)
    assert false_reject_rate(genuine, impostor) == pytest.approx(norm.cdf(norm.isf(1e-3) - 3), abs=0.02)


def test_an_unreadable_sample_is_a_reject_and_a_tie_is_an_accept():
    assert false_reject_rate(np.array([np.nan, 5, 5, 5]), np.array([0, np.nan])) == 0.25
    assert false_reject_rate(np.array([1.0, 2.0]), np.array([1.0])) == 0.5


def test_an_interval_is_as_wide_as_the_people_are_few():
    errors = np.arange(100) < 20
    rate = resampled(lambda drawn: errors @ drawn / drawn.sum(), 100)
    assert (rate.value, rate.low, rate.high) == pytest.approx((0.2, 0.12, 0.28), abs=0.02)
