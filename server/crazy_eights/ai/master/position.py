"""Encodes positions and moves as bytes, so that numpy can load a whole batch at once."""

from functools import cache, lru_cache
from typing import NamedTuple

from crazy_eights.ai.master.opponent_model import SUIT_INDEX, OpponentModel
from crazy_eights.engine.cards import CARD_INDEX, DECK, EIGHT, RANKS, SUITS, Suit
from crazy_eights.engine.moves import DRAW, PASS, Move, parts
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import View

# One byte each. The trained weights depend on this order. A gap is the points left to `target`.
SCALAR_FIELDS = [
    "top", "stock_size", "drawn", "debt", "pile_size", "seat_count", "min_opponent_count",
    "target_gap", "min_opponent_gap", "next_gap", "skip_rank", "reverse_rank", "draw_limit",
    "unlimited_draws", "must_play", "reshuffles", "sets", "draw_two", "stacks_twos",
    "queen_of_spades", "eight_keeps_suit", "simple_values", "penalty_scoring", "one_hand",
    "fixed_hands", "two_decks",
]  # fmt: skip
OPPONENT_FIELDS = ["card_count", "target_gap", "named_suit", "has_deviated"]


class Position(NamedTuple):
    moves: list[Move]  # The candidates to score.
    # The hand (52), unseen cards (52), SCALAR_FIELDS and draw recency (4). Then for each tracked
    # opponent: candidate counts (52), OPPONENT_FIELDS, draw recency (4) and play history.
    data: bytes


def encode_position(moves: list[Move], model: OpponentModel) -> Position:
    view, rules = model.view, model.rules
    seat, counts, seat_count = view.to_move, view.counts, len(view.counts)
    hand = bytearray(len(DECK))
    for card in view.hand:
        hand[CARD_INDEX[card]] += 1
    # Normalized to a two-seat game, because the points for a hand grow with the seat count.
    gaps = [min(max(rules.target - score, 0) * 2 // seat_count, 150) for score in view.scores]
    scalars = (
        CARD_INDEX[view.top[0] + (view.suit or view.top[1])],
        view.stock,
        min(view.drawn, 20),
        min(view.debt, 20),
        len(model.pile),
        seat_count,
        min(counts[:seat] + counts[seat + 1 :]),
        gaps[seat],
        min(gaps[:seat] + gaps[seat + 1 :]),
        gaps[(seat + view.direction) % seat_count],
    )
    chunks: list[bytes | bytearray] = [hand, model.unseen_counts, bytes(scalars)]
    chunks += _encode_rules(rules), _encode_draw_recency(*model.drew_on[seat])
    for opponent, candidate_counts, has_deviated in _get_opponent_constraints(model):
        named_suit = SUIT_INDEX[model.named_suits[opponent]]
        fields = bytes((counts[opponent], gaps[opponent], named_suit, has_deviated))
        draw_recency = _encode_draw_recency(*model.drew_on[opponent])
        chunks += candidate_counts, fields, draw_recency, model.play_histories[opponent]
    return Position(moves, b"".join(chunks))


@lru_cache(maxsize=8192)
def encode_move(move: Move) -> bytes:
    """Return the copies played of each card (52), the new top, the play's size and a draw flag."""
    played = bytearray(len(DECK))
    if move in (DRAW, PASS):
        return bytes(played) + bytes((0, 0, move == DRAW))
    cards, named_suit, _ = parts(move)
    for card in cards:
        played[CARD_INDEX[card]] += 1
    top = EIGHT + named_suit if named_suit else cards[-1]
    return bytes(played) + bytes((CARD_INDEX[top], len(cards), 0))


def get_tracked_opponents(view: View) -> list[int]:
    """Return the opponents that are modeled at three or more seats: the next two and the last."""
    return [(view.to_move + offset * view.direction) % len(view.counts) for offset in (1, 2, -1)]


def _get_opponent_constraints(model: OpponentModel) -> list[tuple[int, bytes, bool]]:
    """Return (seat, candidate counts, whether it has deviated) for each tracked opponent."""
    if len(model.view.counts) > 2:
        seats = get_tracked_opponents(model.view)
        return [(seat, model.get_likely_counts(seat), model.has_deviated[seat]) for seat in seats]
    # A single opponent is encoded twice, by presumed and by certain evidence, more reliable first.
    seat = 1 - model.view.to_move
    has_deviated = model.voluntary_draw_counts[seat] > 0
    return [
        (seat, model.get_candidate_counts(seat, certain), has_deviated)
        for certain in (has_deviated, not has_deviated)
    ]


@cache
def _encode_draw_recency(*drew_on: Suit) -> bytes:
    """Return, for each suit, 1 if it was drawn on last, 2 if second to last, or 0 if never."""
    return bytes(len(drew_on) - drew_on.index(suit) if suit in drew_on else 0 for suit in SUITS)


@lru_cache(maxsize=256)
def _encode_rules(rules: Rules) -> bytes:
    """Return the SCALAR_FIELDS from `skip_rank` on."""
    scalars = (
        RANKS.index(rules.skip) if rules.skip else len(RANKS),
        RANKS.index(rules.reverse) if rules.reverse else len(RANKS),
        min(rules.draw_limit or 20, 20),
        not 0 < rules.draw_limit < 10,
        rules.must_play,
        rules.empty_stock != "play_on",
        rules.sets,
        rules.draw_two != "off",
        rules.draw_two == "stack",
        rules.queen_of_spades,
        rules.eight_suit == "own",
        rules.values == "simple",
        rules.scoring == "penalty",
        rules.hands == 1,
        rules.hands is not None,
        rules.decks == 2,
    )
    return bytes(scalars)
