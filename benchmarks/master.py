"""The latency of `master` and the coach: `python -m benchmarks.master`."""

import time
from itertools import count, islice
from random import Random
from statistics import fmean

from crazy_eights.ai.coach.analysis import generate_hint, review_hand
from crazy_eights.ai.registry import PLAYER_FACTORIES
from crazy_eights.engine.game import Game
from crazy_eights.engine.rules import build_settings
from tests.support.self_play import iter_moves

CASES = [  # Rule overrides and the seat count.
    ({"preset": "classic"}, 2),
    ({"preset": "classic"}, 4),
    ({"preset": "party"}, 4),
    ({"preset": "penalty"}, 10),
    ({"decks": 2, "sets": True, "hand_size": 13}, 2),  # The highest branching factor.
]
TURN_COUNT, REVIEW_COUNT = 600, 3


def measure_milliseconds(function, *args):
    start_time = time.perf_counter()
    function(*args)
    return (time.perf_counter() - start_time) * 1000


def choose_master_move(rules, turn):
    """As in a server's worker, a new player receives every event of the hand at once."""
    return PLAYER_FACTORIES["master"](rules, Random())(turn)


def iter_unforced_turns(rules, seat_count):
    for seed in count():
        hand = Game(rules, seat_count, b"%d" % seed).hand
        for _ in iter_moves(hand, ["master"] * seat_count):
            if len(hand.legal) > 1:
                yield hand.get_turn()


def measure_review(rules, seat_count, seed):
    played_hand, dealt_hand = (Game(rules, seat_count, b"%d" % seed).hand for _ in range(2))
    moves = list(iter_moves(played_hand, ["gentle", *["sharp"] * (seat_count - 1)]))
    return measure_milliseconds(review_hand, dealt_hand, moves, 0)


def main():
    print(
        f"milliseconds, mean and worst, of {TURN_COUNT} unforced moves and {REVIEW_COUNT} reviews"
    )
    for overrides, seat_count in CASES:
        rules = build_settings(overrides).resolve_rules(seat_count)
        turns = list(islice(iter_unforced_turns(rules, seat_count), TURN_COUNT))
        latencies = {
            "move": [measure_milliseconds(choose_master_move, rules, turn) for turn in turns],
            "hint": [measure_milliseconds(generate_hint, rules, turn) for turn in turns],
            "review": [measure_review(rules, seat_count, seed) for seed in range(REVIEW_COUNT)],
        }
        results = (
            f"{job} {fmean(times):.1f}, {max(times):.1f}" for job, times in latencies.items()
        )
        print(f"{overrides}, {seat_count} seats: {'; '.join(results)}")


if __name__ == "__main__":
    main()
