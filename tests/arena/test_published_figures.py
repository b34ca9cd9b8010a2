"""The comparison in docs/arena-statistics.md, with fewer games and wider tolerances."""

from math import hypot

import pytest

from tests.support.published_figures import (
    DRAW_ONE_OPTIONS,
    SPECIAL_CARD_OPTIONS,
    compute_exact_figures,
    measure_blocked_percentage,
    measure_going_out_points,
    measure_wins_per_thousand,
)

PUBLISHED_HALF_WIDTH = 30  # The published wins are from 1,000 games.


def test_exact_figures_when_computed_equal_published_values():
    estimates = [round(figure.estimate, 1) for figure in compute_exact_figures()]

    assert estimates == [508, 36, 31, 34.1, 70]


@pytest.mark.parametrize(
    ("options", "minimum", "maximum"),
    [("", 7, 11), (SPECIAL_CARD_OPTIONS, 12.5, 14.3), (DRAW_ONE_OPTIONS, 0, 2)],
)
def test_blocked_percentage_with_random_players_is_in_published_range(options, minimum, maximum):
    _, estimate, half_width = measure_blocked_percentage("random", options, 1500)

    assert minimum - half_width <= estimate <= maximum + half_width


@pytest.mark.parametrize(
    ("players", "expected"),
    [
        ("eager beginner beginner beginner", 169),
        ("beginner eager eager eager", 345),
        ("beginner gentle", 609),
        ("beginner steady", 379),
        ("beginner sharp", 310),
    ],
)
def test_wins_of_baseline_players_match_published_values(players, expected):
    _, estimate, half_width = measure_wins_per_thousand(players, 300)

    assert estimate == pytest.approx(expected, abs=hypot(half_width, PUBLISHED_HALF_WIDTH))


def test_going_out_points_with_beginners_are_in_published_range():
    assert 66 <= measure_going_out_points(" ".join(["beginner"] * 4), 1000).estimate <= 81
    assert 24 <= measure_going_out_points("beginner beginner", 3000).estimate <= 29
