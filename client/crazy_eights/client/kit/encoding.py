"""Converts turns to observation arrays, and action numbers to moves.

Most actions are complete moves. One that ends in `+` puts a card under a set, and the same player
acts again. The last card is always called.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from crazy_eights.engine.cards import CARD_INDEX, DECK, EIGHT, SUITS
from crazy_eights.engine.inference import Inference
from crazy_eights.engine.moves import DRAW, PASS, Move
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import Turn

_EIGHT_PLAYS = [f"{EIGHT}{suit}:{named_suit}" for suit in SUITS for named_suit in SUITS]
ACTIONS: tuple[str, ...] = (*DECK, *_EIGHT_PLAYS, DRAW, PASS, *(f"{card}+" for card in DECK))
_FIRST_UNDER_ACTION = len(ACTIONS) - len(DECK)

# The layout of an observation. The first four slices are in DECK order, and SUIT in SUITS order.
HAND, TOP, UNDER, UNSEEN = (slice(i * len(DECK), (i + 1) * len(DECK)) for i in range(4))
SUIT = slice(UNSEEN.stop, UNSEEN.stop + len(SUITS))
CLOCKWISE, DEBT, DRAWN, STOCK, SEATS = range(SUIT.stop, SUIT.stop + 5)
FEATURES_PER_SEAT = 2 + len(SUITS)  # Card count, score / target, and the suits drawn or passed on.
MAX_FEATURE_VALUE = 2 * len(DECK)


class Observation(TypedDict):
    observation: NDArray[np.float32]
    action_mask: NDArray[np.int8]


class Encoder:
    """Tracks one seat through a game. Give every turn to `choose`, or else to `start_turn`."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._inference = rules, Inference(rules)
        self._under_indexes: list[int] = []  # The cards of an incomplete set, as indexes of DECK.

    def choose(self, turn: Turn, policy: Callable[[Observation], int]) -> Move:
        """Call `policy` until its actions complete a move, and return that move."""
        self.start_turn(turn)
        while not (move := self.apply_action(policy(self.build_observation()))):
            pass
        return move

    def start_turn(self, turn: Turn) -> None:
        self._inference.see(turn)
        self._view, self._under_indexes = turn.view, []
        self._set_candidates(turn.legal)

    def apply_action(self, action: int) -> Move | None:
        """Return the move, if complete. A masked action raises ValueError and changes nothing."""
        if action not in self._next_actions:
            allowed = {number: ACTIONS[number] for number in self._next_actions}
            raise ValueError(f"action {action} is masked: choose one of {allowed}")
        if action < _FIRST_UNDER_ACTION:
            return self._candidates[self._next_actions.index(action)]  # `legal` lists a call first.
        self._under_indexes.append(action - _FIRST_UNDER_ACTION)
        pairs = zip(self._candidates, self._next_actions, strict=True)
        self._set_candidates([move for move, next_action in pairs if next_action == action])
        return None

    def build_observation(self) -> Observation:
        view, inference, seat_count = self._view, self._inference, len(self._view.counts)
        assert view.seat is not None
        # Filling a bytearray is several times faster than setting an array's items one by one.
        counts = bytearray(SEATS + FEATURES_PER_SEAT * seat_count)
        for card in view.hand:
            counts[HAND.start + CARD_INDEX[card]] += 1
        counts[TOP.start + CARD_INDEX[view.top]] = 1
        for index in self._under_indexes:
            counts[UNDER.start + index] += 1
        counts[UNSEEN] = inference.unseen_counts
        for suit in view.suit or SUITS:
            counts[SUIT.start + SUITS.index(suit)] = 1
        counts[CLOCKWISE:SEATS] = view.direction == 1, view.debt, view.drawn, view.stock
        scores = []
        for index in range(seat_count):
            seat, offset = (view.seat + index) % seat_count, SEATS + FEATURES_PER_SEAT * index
            scores.append(min(view.scores[seat] / self._rules.target, MAX_FEATURE_VALUE))
            counts[offset] = view.counts[seat]
            for suit in inference.drew_on[seat]:
                counts[offset + 2 + SUITS.index(suit)] = 1
        features = np.frombuffer(counts, np.uint8).astype(np.float32)
        features[SEATS + 1 :: FEATURES_PER_SEAT] = scores
        mask = bytearray(len(ACTIONS))
        for action in self._next_actions:
            mask[action] = 1
        return {"observation": features, "action_mask": np.frombuffer(mask, np.int8)}

    def _set_candidates(self, moves: list[Move]) -> None:
        """Store the moves that match the actions so far, and the next action of each."""
        depth = len(self._under_indexes)
        self._candidates, self._next_actions = moves, [_encode_move(move)[depth] for move in moves]


@lru_cache(maxsize=8192)
def _encode_move(move: Move) -> tuple[int, ...]:
    return tuple(map(ACTIONS.index, move.removesuffix("!").replace("+", "+ ").split()))
