"""Scores a hand, and decides the end of a game."""

from operator import add

from msgspec import Struct

from crazy_eights.engine.cards import Card, value
from crazy_eights.engine.rules import Rules


class HandResult(Struct, gc=False):
    """The outcome of a hand. `hands`, `points` and `scores` are indexed by seat."""

    winners: list[int]
    blocked: bool
    hands: list[list[Card]]
    points: list[int]
    scores: list[int]


def score_hand(rules: Rules, hands: list[list[Card]], scores: list[int]) -> HandResult:
    """Score the final `hands`, and add the points to the previous totals `scores`."""
    values = [value(cards, rules.values) for cards in hands]
    minimum = min(values)  # A player who went out has the value 0.
    winners = _find_seats(values, minimum)
    if len(winners) > 1 and rules.blocked_tie == "nobody":
        winners = []
    points = values
    if rules.scoring == "winner":
        points = [0] * len(hands)
        for seat in winners:
            points[seat] = sum(values) - minimum * len(hands)
    totals = list(map(add, scores, points, strict=True))
    return HandResult(winners, all(hands), hands, points, totals)


def find_game_winners(rules: Rules, hand_count: int, result: HandResult) -> list[int] | None:
    """Return the winning seats if `result`, after `hand_count` hands, ends the game, else None."""
    if rules.hands == 1:
        return result.winners
    leaders = _find_seats(result.scores, get_best_score(rules, result.scores))
    if rules.hands:
        return leaders if hand_count >= rules.hands else None
    if max(result.scores) < rules.target or (rules.scoring == "winner" and len(leaders) > 1):
        return None
    return leaders


def get_best_score(rules: Rules, scores: list[int]) -> int:
    return max(scores) if rules.scoring == "winner" else min(scores)


def _find_seats(numbers_by_seat: list[int], expected: int) -> list[int]:
    return [seat for seat, number in enumerate(numbers_by_seat) if number == expected]
