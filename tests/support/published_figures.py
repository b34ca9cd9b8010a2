"""Measures the figures that docs/arena-statistics.md compares with published ones."""

from math import comb, sqrt
from statistics import fmean, stdev
from typing import NamedTuple

from crazy_eights.arena.statistics import Z_95
from crazy_eights.engine.cards import DECK, EIGHT, value
from crazy_eights.engine.game import Game
from crazy_eights.engine.rules import PRESETS
from crazy_eights.engine.scoring import score_hand
from tests.support.arena import play_rounds, run_arena

SPECIAL_CARD_OPTIONS = "--set draw_two=stack --set reverse=Q"
DRAW_ONE_OPTIONS = "--set draw_limit=1"


class Figure(NamedTuple):
    title: str
    estimate: float
    half_width: float = 0  # Of the 95% interval.


def compute_exact_figures():
    """Yield the figures that need no simulation."""
    rules = PRESETS["classic"].resolve_rules(4)
    yield Figure("value of one deck", value(DECK, "standard"))
    for seat_count in (3, 4):
        yield Figure(f"stock, {seat_count} players", len(Game(rules, seat_count, b"").hand.stock))
    non_eight_count = sum(card[0] != EIGHT for card in DECK)
    no_eight_probability = comb(non_eight_count, 5) / comb(len(DECK), 5)
    yield Figure("hands with an eight, %", 100 - 100 * no_eight_probability)
    final_hands = [[], ["8S", "3C"], ["KH", "AD"], ["6D"]]
    yield Figure("going out", score_hand(rules, final_hands, [0] * 4).points[0])


def measure_blocked_percentage(player, options, hand_count):
    args = f"--rules strict --set hands=1 --unpaired --games {hand_count} {options}".split()
    rate = run_arena(*[player] * 3, *args)["blocked"] / hand_count
    half_width = Z_95 * sqrt(rate * (1 - rate) / hand_count)
    return Figure(f"blocked, %: {player} {options}", 100 * rate, 100 * half_width)


def measure_wins_per_thousand(arguments, game_count):
    player = run_arena(*arguments.split(), "--games", game_count)["players"][0]
    half_width = (player["high"] - player["low"]) / 2
    return Figure(f"wins in 1,000: {arguments}", 1000 * player["win_rate"], 1000 * half_width)


def measure_going_out_points(players, hand_count):
    results = play_rounds(players, hand_count, paired=False, hands=1)
    # Unpaired hands are independent, so dropping each round with a blocked hand adds no bias.
    results = [result for result in results if not result.blocked_count]
    means = [sum(result.points) / result.hand_count for result in results]
    half_width = Z_95 * stdev(means) / sqrt(len(means))
    return Figure(f"points for going out: {players}", fmean(means), half_width)
