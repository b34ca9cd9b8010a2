"""An exact solver for two seats and an exhausted stock, when both hands are known."""

from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from random import Random

from crazy_eights.engine.hand import Hand
from crazy_eights.engine.inference import Inference
from crazy_eights.engine.moves import Move
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import View

MAX_CARDS = 16  # In both hands together. With more, the search seldom finishes.
NODE_BUDGET = 2500  # Moves applied for one decision.


def has_perfect_information(rules: Rules, view: View) -> bool:
    """Return whether the unseen cards are exactly the opponent's hand, until the hand ends."""
    return len(view.counts) == 2 and not view.stock and rules.empty_stock == "play_on"


def is_solvable(rules: Rules, view: View) -> bool:
    return has_perfect_information(rules, view) and sum(view.counts) <= MAX_CARDS


def find_winning_moves(moves: Iterable[Move], inference: Inference) -> Iterator[Move]:
    """Yield those of `moves` that are proven to win the hand against every reply."""
    if is_solvable(inference.rules, inference.view):
        hand = inference.deal(Random(0))
        solver = _Solver(hand.to_move)
        yield from (move for move in moves if solver.is_proven_win(hand, move))


def deduplicate_moves(moves: list[Move]) -> list[Move]:
    """Keep one of each group of moves that differ only in which eights name the suit."""
    return [*{_get_equivalence_key(move): move for move in moves}.values()]


@lru_cache(maxsize=8192)
def _get_equivalence_key(move: Move) -> str:
    cards, separator, suffix = move.partition(":")
    return f"{len(cards)}:{suffix}" if separator else move


class _Solver:
    """Depth-first AND/OR search with a transposition table."""

    def __init__(self, seat: int) -> None:
        self._seat, self._budget = seat, NODE_BUDGET
        self._transpositions: dict[Hashable, bool] = {}

    def is_proven_win(self, parent: Hand, move: Move) -> bool:
        """Return False also if the budget is exhausted, so that True is always a proof."""
        if self._budget <= 0:
            return False
        hand = parent.copy()
        hand.play(move)
        while len(hand.legal) == 1:
            hand.play(hand.legal[0])
        self._budget -= len(hand.moves) - len(parent.moves)
        if hand.result:
            return hand.result.winners == [self._seat]
        public_state = hand.pile[-1][0], hand.suit, hand.to_move, hand.pending_draws
        key = (*map(tuple, hand.hands), public_state, *hand.missed_call_seats)
        if key not in self._transpositions:
            wins = (self.is_proven_win(hand, reply) for reply in deduplicate_moves(hand.legal))
            self._transpositions[key] = any(wins) if hand.to_move == self._seat else all(wins)
        return self._transpositions[key]
