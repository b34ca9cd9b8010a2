"""Monte Carlo checks of the arena's statistics.

Each simulated run resamples a population of rounds, so the true win rate is the population's.
"""

from collections import Counter
from random import Random

from crazy_eights.arena.statistics import (
    compute_fixed_interval,
    compute_verdict,
    count_wins_and_games,
)
from tests.support.arena import play_rounds


def sample_population(players, game_count, **overrides):
    """Play real games, and return the first player's histogram of rounds."""
    return Counter(
        (sum(0 in winners for winners in result.winners), len(result.winners))
        for result in play_rounds(players, game_count, **overrides)
    )


def measure_coverage(population, game_count, run_count):
    """Return the fraction of runs of `game_count` games whose interval contains the true rate."""
    rng, (wins, games) = Random(1), count_wins_and_games(population)
    round_count, covered_count = game_count // next(iter(population))[1], 0
    for _ in range(run_count):
        sample = rng.choices(list(population), list(population.values()), k=round_count)
        low, high = compute_fixed_interval(Counter(sample))
        covered_count += low <= wins / games <= high
    return covered_count / run_count


def build_distribution(population, lead):
    """Reweight two-player rounds so that the first player's win rate is higher by `lead`.

    Returns each outcome's probability, keyed as `compute_verdict` expects.
    """
    decisive = 1 - population[1, 2] / population.total()
    return {(0, 4): (decisive - lead) / 2, (2, 4): 1 - decisive, (4, 4): (decisive + lead) / 2}


def simulate_sequential_tests(distribution, run_count, error_rate=0.05, margin=0.04):
    """Test after every round. Return the count of each verdict, and the mean number of games."""
    rng, verdict_counts, game_count = Random(1), Counter(), 0
    for _ in range(run_count):
        head_to_head = Counter()
        while not (verdict := compute_verdict(head_to_head, error_rate, margin)):
            head_to_head[rng.choices(list(distribution), list(distribution.values()))[0]] += 1
        verdict_counts[verdict] += 1
        game_count += 2 * head_to_head.total()
    return verdict_counts, game_count / run_count
