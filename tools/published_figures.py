"""Prints the arena's values for the published figures: `python -m tools.published_figures`."""

from tests.support.published_figures import (
    DRAW_ONE_OPTIONS,
    SPECIAL_CARD_OPTIONS,
    compute_exact_figures,
    measure_blocked_percentage,
    measure_going_out_points,
    measure_wins_per_thousand,
)

HAND_COUNT, GAME_COUNT = 20000, 4000


def measure_figures():
    yield from compute_exact_figures()
    combined_options = f"{DRAW_ONE_OPTIONS} {SPECIAL_CARD_OPTIONS}"
    for options in ("", SPECIAL_CARD_OPTIONS, DRAW_ONE_OPTIONS, combined_options):
        for player in ("random", "steady"):
            yield measure_blocked_percentage(player, options, HAND_COUNT)
    yield measure_wins_per_thousand("eager beginner beginner beginner", GAME_COUNT)
    yield measure_wins_per_thousand("beginner eager eager eager", GAME_COUNT)
    for target in (100, 200):
        for level in ("gentle", "steady", "sharp"):
            yield measure_wins_per_thousand(f"beginner {level} --set target={target}", GAME_COUNT)
    for seat_count in (4, 2):
        for player in ("beginner", "steady"):
            yield measure_going_out_points(" ".join([player] * seat_count), HAND_COUNT)


def main():
    for title, estimate, half_width in measure_figures():
        suffix = f" ±{half_width:.1f}" if half_width else ""
        print(f"{title}: {estimate:.1f}{suffix}", flush=True)


if __name__ == "__main__":
    main()
