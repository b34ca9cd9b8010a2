"""Confidence intervals and a sequential test for win rates.

Games that share a deal are correlated, so the independent sample is the round.
"""

from collections.abc import Iterable
from math import exp, log, sqrt
from typing import Literal

Histogram = dict[tuple[int, int], int]  # The number of rounds, by (games won, games played).
Verdict = Literal["first", "second", "close"]

Z_95 = 1.96
BET_FRACTIONS = [0.9 / 2**exponent for exponent in range(7)]


def count_wins_and_games(histogram: Histogram) -> tuple[int, int]:
    win_count = sum(wins * count for (wins, _), count in histogram.items())
    return win_count, sum(games * count for (_, games), count in histogram.items())


def compute_fixed_interval(histogram: Histogram) -> tuple[float, float]:
    """Return a 95% confidence interval for the win rate, for a sample size fixed in advance.

    This is the Agresti-Coull interval with the between-round variance. A few rounds may agree by
    chance, so the variance includes z² pseudo-rounds, each with a residual of one game.
    """
    (wins, games), round_count = count_wins_and_games(histogram), sum(histogram.values())
    variance = _sum_squared_residuals(histogram) * round_count / max(round_count - 1, 1)
    center = (wins + Z_95**2 / 2) / (games + Z_95**2)
    half_width = Z_95 * sqrt(variance + Z_95**2) / (games + Z_95**2)
    return max(center - half_width, 0), min(center + half_width, 1)


def compute_anytime_interval(histogram: Histogram, error_rate: float) -> tuple[float, float]:
    """Return the win rates that no e-value rejects: an interval valid at any stopping time."""
    wins, games = count_wins_and_games(histogram)

    def find_bound(direction: int, rejected_rate: float) -> float:
        accepted_rate = wins / games
        for _ in range(20):
            midpoint = (accepted_rate + rejected_rate) / 2
            if _compute_e_value(histogram, midpoint, direction) >= 2 / error_rate:
                rejected_rate = midpoint
            else:
                accepted_rate = midpoint
        return rejected_rate

    return (find_bound(1, 0), find_bound(-1, 1)) if games else (0, 1)


def compute_pairing_gain(histograms: Iterable[Histogram]) -> float | None:
    """Return the effective sample size per game, or None if the variance is too small to tell."""
    binomial_variance = observed_variance = 0.0
    for histogram in histograms:
        wins, games = count_wins_and_games(histogram)
        binomial_variance += wins * (games - wins) / (games or 1)
        observed_variance += _sum_squared_residuals(histogram)
    return binomial_variance / observed_variance if observed_variance > 50 else None


def compute_verdict(head_to_head: Histogram, error_rate: float, margin: float) -> Verdict | None:
    """Return the stronger player, "close" if the win rates are within `margin`, or None so far.

    `head_to_head` scores each game out of 2: 2 if only the first player won, and 1 if both or
    neither did. Its rate is therefore (1 + the difference between the win rates) / 2.
    """
    threshold = 1 / error_rate
    above, below = _compute_e_value(head_to_head, 0.5, 1), _compute_e_value(head_to_head, 0.5, -1)
    if (above + below) / 2 >= threshold:
        return "first" if above > below else "second"
    above_lower_bound = _compute_e_value(head_to_head, (1 - margin) / 2, 1)
    below_upper_bound = _compute_e_value(head_to_head, (1 + margin) / 2, -1)
    return "close" if min(above_lower_bound, below_upper_bound) >= threshold else None


def _sum_squared_residuals(histogram: Histogram) -> float:
    wins, games = count_wins_and_games(histogram)  # A round has y wins in x games.
    return sum(count * (y - x * wins / games) ** 2 for (y, x), count in histogram.items())


def _compute_e_value(histogram: Histogram, null_rate: float, direction: int) -> float:
    """Return the e-value against a win rate of `null_rate`, averaged over BET_FRACTIONS.

    `direction` is 1 to test for a higher rate, and -1 for a lower one. Under the null hypothesis
    the e-value is a martingale, so by Ville's inequality it ever reaches k with probability at
    most 1/k, however often it is computed and whatever the distribution of a round's result.
    """
    residuals = [(wins / games - null_rate, count) for (wins, games), count in histogram.items()]
    total = 0.0
    for fraction in BET_FRACTIONS:
        bet = direction * fraction / max(null_rate, 1 - null_rate)  # Bounds a loss by `fraction`.
        log_wealth = sum(count * log(1 + bet * residual) for residual, count in residuals)
        total += exp(min(log_wealth, 700))
    return total / len(BET_FRACTIONS)
