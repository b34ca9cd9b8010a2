from collections import Counter

import pytest

from crazy_eights.arena.statistics import (
    compute_anytime_interval,
    compute_fixed_interval,
    compute_pairing_gain,
)
from tests.support.calibration import (
    build_distribution,
    measure_coverage,
    sample_population,
    simulate_sequential_tests,
)

INDEPENDENT = Counter({(0, 2): 250, (1, 2): 500, (2, 2): 250})
ANTICORRELATED = Counter({(0, 2): 40, (1, 2): 900, (2, 2): 60})
SKEWED = Counter({(0, 4): 900, (1, 4): 95, (2, 4): 5})
CORRELATED = Counter({(0, 4): 750, (4, 4): 250})  # An interval that ignored rounds would cover 67%.


@pytest.mark.parametrize("population", [INDEPENDENT, ANTICORRELATED, SKEWED, CORRELATED])
@pytest.mark.parametrize("game_count", [100, 1000])
def test_fixed_interval_on_synthetic_rounds_has_nominal_coverage(population, game_count):
    assert measure_coverage(population, game_count, 1000) > 0.93


def test_fixed_interval_on_real_rounds_has_nominal_coverage_and_no_more():
    population = sample_population("steady gentle", 400, hands=1)

    assert 0.93 < measure_coverage(population, 1000, 1000) < 0.97


def test_fixed_interval_with_independent_games_equals_binomial_interval():
    interval = compute_fixed_interval({(1, 1): 500, (0, 1): 500})

    assert interval == pytest.approx((0.469, 0.531), abs=0.0005)


def test_intervals_without_games_span_all_rates():
    assert compute_fixed_interval({}) == compute_anytime_interval({}, 0.05) == (0, 1)


def test_pairing_gain_with_anticorrelated_games_exceeds_one():
    assert compute_pairing_gain([INDEPENDENT]) == 1
    assert compute_pairing_gain([ANTICORRELATED]) == pytest.approx(5, abs=0.05)


def test_anytime_interval_on_same_rounds_is_wider_than_fixed_interval():
    low, high = compute_anytime_interval(INDEPENDENT, 0.05)
    fixed_low, fixed_high = compute_fixed_interval(INDEPENDENT)

    assert 0.45 < low < fixed_low < fixed_high < high < 0.55


def test_verdict_with_equal_players_is_close_within_error_rate():
    distribution = build_distribution(INDEPENDENT, 0)

    verdict_counts, _ = simulate_sequential_tests(distribution, 100, error_rate=0.1, margin=0.2)

    assert verdict_counts["close"] >= 90


def test_verdict_with_players_one_margin_apart_is_correct_within_error_rate():
    distribution = build_distribution(INDEPENDENT, -0.2)

    verdict_counts, _ = simulate_sequential_tests(distribution, 100, error_rate=0.1, margin=0.2)

    assert verdict_counts["second"] >= 90
