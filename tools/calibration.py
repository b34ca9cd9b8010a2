"""Prints the calibration of the arena's statistics: `python -m tools.calibration`."""

from crazy_eights.arena.statistics import compute_pairing_gain
from tests.support.calibration import (
    build_distribution,
    measure_coverage,
    sample_population,
    simulate_sequential_tests,
)

TABLES = ("gentle gentle", "sharp steady", "steady random", "eager beginner beginner beginner")


def main():
    populations = {players: sample_population(players, 4000) for players in TABLES}
    for players, population in populations.items():
        coverage = ", ".join(
            f"{game_count}: {measure_coverage(population, game_count, 10000):.1%}"
            for game_count in (20, 100, 1000)
        )
        pairing_gain = compute_pairing_gain([population])
        print(f"{players}: coverage by game count: {coverage}; pairing gain {pairing_gain:.2f}")
    for lead in (0, 0.04, 0.1):
        distribution = build_distribution(populations["gentle gentle"], lead)
        verdict_counts, mean_game_count = simulate_sequential_tests(distribution, 1000)
        print(f"lead {lead}: {dict(verdict_counts)} after {mean_game_count:.0f} games", flush=True)


if __name__ == "__main__":
    main()
