"""Builds the policy network's input: one row of features for each move of a batch of positions.

Suits are ordered by their role in the position, so what is learned for one applies to all. The
trained weights depend on the order and scale of the columns. A `p_` prefix marks a probability.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crazy_eights.ai.heuristics import LOW_CARD_COUNT
from crazy_eights.ai.master.arrays import (
    CARD_RANK,
    CARD_SUIT,
    COUNT_ENCODING,
    EPSILON,
    IS_EIGHT,
    IS_PLAIN,
    MATCHES,
    MATCHES_BY_TOP,
    ONES,
    PLAYABLE,
    PRINTED_SUIT,
    SAME_RANK,
    SUIT_ONE_HOT,
    Floats,
    Indexes,
    stack_bytes,
    to_floats,
)
from crazy_eights.ai.master.network import Network
from crazy_eights.ai.master.opponent_model import (
    HISTORY_BYTES,
    adjust_beliefs,
    build_void_features,
    compute_beliefs,
)
from crazy_eights.ai.master.position import OPPONENT_FIELDS, SCALAR_FIELDS, Position, encode_move
from crazy_eights.engine.cards import DECK, RANKS, SUITS, VALUES

_TWO, _QUEEN_OF_SPADES = RANKS.index("2"), DECK.index("QS")
_CARD_VALUES = to_floats([[VALUES[name][card] for card in DECK] for name in ("standard", "simple")])
_CARD_ONE_HOT = np.eye(len(DECK), dtype=np.float32)
_EIGHT_BY_SUIT = PRINTED_SUIT.T * IS_EIGHT
# Indexed by draw recency: a feature's value, and a suit's weight for blocking the seat that drew.
_RECENCY_ENCODING = to_floats([0, 1, 0.6, 0.4, 0.3])
_BLOCKING_WEIGHTS = to_floats([1, 80, 27, 9, 3])
# Offsets in `Position.data`, and then in one opponent's part of it.
_SCALARS_END = 2 * len(DECK) + len(SCALAR_FIELDS)
_OPPONENTS_START = _SCALARS_END + len(SUITS)
_FIELDS_END = len(DECK) + len(OPPONENT_FIELDS)
_HISTORY_START = _FIELDS_END + len(SUITS)
_OPPONENT_BYTES = _HISTORY_START + HISTORY_BYTES


class FeatureBatch(NamedTuple):
    """A ragged batch, in which the moves of each position form one segment of rows."""

    features: Floats  # (moves, features)
    segment_starts: Indexes  # (positions,): the first row of each position.
    segment_ids: Indexes  # (moves,): the position of each row.


def extract_features(positions: Sequence[Position], void_predictor: Network | None) -> FeatureBatch:
    """Return the input for `positions`. `void_predictor` is None if they have two seats."""
    move_counts = np.array([len(position.moves) for position in positions], np.intp)
    segment_ids = np.arange(len(positions)).repeat(move_counts)
    state = PositionFeatures(positions, void_predictor)
    afterstate = AfterstateFeatures(state, positions, segment_ids)
    state_columns = state.build_columns().take(segment_ids, 0)
    blocks = [state_columns, afterstate.build_columns(), afterstate.build_suit_columns()]
    if void_predictor:
        blocks.append(compute_lookahead_features(afterstate))
    return FeatureBatch(np.concatenate(blocks, 1), move_counts.cumsum() - move_counts, segment_ids)


class PositionFeatures:
    """The features that do not depend on the move. Every array's first axis is the position."""

    def __init__(self, positions: Sequence[Position], void_predictor: Network | None) -> None:
        data = stack_bytes([position.data for position in positions])
        self.hand = data[:, : len(DECK)].astype(np.float32)
        self.unseen = data[:, len(DECK) : 2 * len(DECK)].astype(np.float32)
        self.scalars = data[:, 2 * len(DECK) : _SCALARS_END]
        opponents = data[:, _OPPONENTS_START:].reshape(len(data), -1, _OPPONENT_BYTES)
        fields = opponents[..., len(DECK) : _FIELDS_END].transpose(2, 0, 1)
        self.opponent_counts, self.opponent_gaps, named_suits, self.has_deviated = fields
        # (positions, 1 + opponents, 4), with the seat to move first.
        own_recency = data[:, None, _SCALARS_END:_OPPONENTS_START]
        self.recency = np.concatenate([own_recency, opponents[..., _FIELDS_END:_HISTORY_START]], 1)
        beliefs = compute_beliefs(self.unseen, opponents[..., : len(DECK)], self.opponent_counts)
        if void_predictor:
            counts = COUNT_ENCODING.take(self.opponent_counts, 0)
            extras = np.dstack([counts, self.has_deviated.astype(np.float32)])
            histories = opponents[..., _HISTORY_START:]
            self.void_features = build_void_features(beliefs, self.unseen, extras, histories)
            beliefs = adjust_beliefs(beliefs, void_predictor(self.void_features))
            evidence = [SUIT_ONE_HOT.take(named_suits, 0), _RECENCY_ENCODING.take(self.recency)]
            self.suit_evidence = np.concatenate(evidence, 1)
            # The opponents are estimated independently, so their sum may exceed `unseen`.
            stock = np.maximum(self.unseen - beliefs.hands.sum(1), self.unseen / 20)
        else:
            named_suit = SUIT_ONE_HOT.take(named_suits[:, 0], 0)
            self.suit_evidence = to_floats([named_suit, self.recency[:, 1] == 1]).swapaxes(0, 1)
            stock = np.maximum(self.unseen - beliefs.hands[:, 0], 0)
        self.beliefs = beliefs
        self.p_stock = stock / (stock @ ONES + EPSILON)[:, None]  # Of drawing each card.
        has_simple_values = self.scalars[:, SCALAR_FIELDS.index("simple_values")]
        self.card_values = _CARD_VALUES.take(has_simple_values, 0)
        self.opponent_points = (beliefs.hands * self.card_values[:, None]).sum(2)

    def build_columns(self) -> Floats:
        """Return (positions, features)."""
        scalars = dict(zip(SCALAR_FIELDS, self.scalars.T.astype(np.float32), strict=True))
        gaps = to_floats([scalars["target_gap"], scalars["min_opponent_gap"], scalars["next_gap"]])
        columns = [
            scalars["stock_size"] / 20,
            np.minimum(scalars["drawn"], 1),
            scalars["drawn"] / 8,
            np.minimum(scalars["draw_limit"] - scalars["drawn"], 4) / 4,
            scalars["debt"] / 4,
            scalars["pile_size"] / 30,
            4 / scalars["seat_count"],
            self.unseen @ IS_EIGHT / 2,
            self.p_stock @ IS_EIGHT * 5,
            (self.unseen * self.card_values) @ ONES / 250,
            np.minimum(self.opponent_points[:, 0] / (scalars["target_gap"] + 5), 2),
        ]
        opponent_counts = COUNT_ENCODING.take(self.opponent_counts, 0).take([0, 2, 3, 4], 2)
        blocks: list[NDArray[np.generic]] = [
            to_floats(columns).T,
            gaps.T / 70,
            np.exp(gaps.T / -25),
            self.scalars[:, SCALAR_FIELDS.index("unlimited_draws") :],
            COUNT_ENCODING.take(scalars["stock_size"].astype(np.intp), 0),
            COUNT_ENCODING.take(scalars["min_opponent_count"].astype(np.intp), 0)[:, 2:],
            opponent_counts.reshape(len(self.hand), -1),
            self.has_deviated,
            self.beliefs.hands @ IS_EIGHT,
            self.opponent_points / 80,
        ]
        return np.concatenate(blocks, 1, dtype=np.float32)


class AfterstateFeatures:
    """The seat's hand and the top card after a move. Every array's first axis is the move."""

    def __init__(
        self, state: PositionFeatures, positions: Sequence[Position], segment_ids: Indexes
    ) -> None:
        self.state, self.segment_ids = state, segment_ids
        self.scalars = dict(zip(SCALAR_FIELDS, state.scalars.take(segment_ids, 0).T, strict=True))
        encoded_moves = [encode_move(move) for position in positions for move in position.moves]
        moves = stack_bytes(encoded_moves)
        self.played = moves[:, : len(DECK)].astype(np.float32)
        played_top, self.play_size, self.is_draw = moves[:, len(DECK) :].T
        # A draw or a pass changes neither the top card nor the hand.
        self.top = np.where(self.play_size, played_top, self.scalars["top"]).astype(np.intp)
        self.hand = state.hand.take(segment_ids, 0) - self.played
        self.card_count, self.eight_count = self.hand @ ONES, self.hand @ IS_EIGHT
        self.card_values = state.card_values.take(segment_ids, 0)
        self.points = _dot_rows(self.hand, self.card_values)
        self.suit_counts = self.hand @ CARD_SUIT
        self.match_counts = self.hand @ MATCHES  # By top card.
        self.next_hand = state.beliefs.hands[:, 0].take(segment_ids, 0)  # The next player's.
        self.p_stock = state.p_stock.take(segment_ids, 0)
        # The hand, weighted by the probability that the next player cannot match each card.
        self.blockers = self.hand * state.beliefs.p_no_match[:, 0].take(segment_ids, 0)

    def build_columns(self) -> Floats:
        """Return (moves, features)."""
        state, segment_ids, scalars, top = self.state, self.segment_ids, self.scalars, self.top
        card_count, eight_count, play_size = self.card_count, self.eight_count, self.play_size
        p_no_play = state.beliefs.p_no_play[segment_ids, :, top]
        # The distribution of the next player's plain reply, from their hand or from the stock.
        matches = MATCHES_BY_TOP.take(top, 0)
        hand_reply, stock_reply = matches * self.next_hand, matches * self.p_stock
        reply_count, p_draw_match = hand_reply @ ONES, stock_reply @ ONES
        hand_reply *= (1 / (reply_count + EPSILON))[:, None]
        stock_reply *= (1 / (p_draw_match + EPSILON))[:, None]
        can_match = np.minimum(self.match_counts, 1)
        can_block = np.minimum(self.blockers @ MATCHES, 2)
        p_draw_playable = p_draw_match + (state.p_stock @ IS_EIGHT)[segment_ids]
        expected_draws = np.minimum(1 / (p_draw_playable + 0.02), scalars["stock_size"])
        rank_counts, rows = self.hand @ CARD_RANK, np.arange(len(segment_ids))
        top_rank, is_play = top % len(RANKS), play_size > 0
        matchable_count = np.maximum(card_count - eight_count - self.blockers @ IS_PLAIN, 0)
        distinct_suits = np.minimum(self.suit_counts, 1) @ ONES[: len(SUITS)]
        columns = [
            self.is_draw,
            is_play,
            np.maximum(play_size, 1) - 1,
            IS_EIGHT[top] * is_play,
            _dot_rows(self.played, self.card_values) / 20 * IS_PLAIN[top],
            card_count / 10,
            eight_count / 2,
            np.minimum(eight_count, 1),
            np.minimum(card_count - eight_count, 4) / 4,
            self.points / 100,
            np.minimum(self.points / (scalars["min_opponent_gap"] + 5), 2),
            distinct_suits / 2,
            np.tanh(eight_count + 1.5 - distinct_suits),
            np.log1p(matchable_count) / 1.5,
            np.minimum(matchable_count, 2) / 2,
            np.minimum(rank_counts, 1) @ ONES[: len(RANKS) + 1] / 6,
            rank_counts[rows, top_rank] * IS_PLAIN[top],
            (state.unseen @ CARD_RANK)[segment_ids, top_rank] / 2,
            (state.beliefs.hands[:, 0] @ SAME_RANK)[segment_ids, top],
            np.minimum(self.match_counts[rows, top], 4) / 2,
            can_block[rows, top],
            np.minimum(reply_count, 4) / 2,
            p_draw_playable * 3,
            expected_draws / 6,
            expected_draws * p_no_play[:, 0] / 4,
            np.exp(-np.minimum(p_draw_playable * scalars["stock_size"], 12)) * p_no_play[:, 0],
            _dot_rows(hand_reply, can_match),
            _dot_rows(hand_reply, can_block),
            _dot_rows(stock_reply, can_match),
            _dot_rows(stock_reply, can_block),
            _dot_rows(self.p_stock, can_match),
            (top_rank == scalars["skip_rank"]) * play_size,
            (top_rank == scalars["reverse_rank"]) * (play_size & 1),
            (top_rank == _TWO) * scalars["draw_two"] * play_size,
            self.played[:, _QUEEN_OF_SPADES] * scalars["queen_of_spades"],
            rank_counts[rows, scalars["skip_rank"]],
            rank_counts[rows, scalars["reverse_rank"]],
            rank_counts[:, _TWO] * scalars["draw_two"],
            self.hand[:, _QUEEN_OF_SPADES] * scalars["queen_of_spades"],
        ]
        p_no_match = state.beliefs.p_no_match[segment_ids, :, top]
        encoded_count = COUNT_ENCODING.take(card_count.astype(np.intp), 0)
        return np.concatenate([to_floats(columns).T, p_no_play, p_no_match, encoded_count], 1)

    def build_suit_columns(self) -> Floats:
        """Return (moves, features), by suit: the suit to follow, then by descending length."""
        state, segment_ids, hand = self.state, self.segment_ids, self.hand
        can_change_suit = np.minimum(hand @ SAME_RANK, 1)
        unseen_counts = state.unseen @ CARD_SUIT
        # Near 1 if few unseen cards match a card, so that the next player would draw many.
        scarcity = np.exp(state.unseen @ MATCHES / -3) * IS_PLAIN
        position_blocks = [
            np.sqrt(unseen_counts[:, None]) / 2,
            (state.p_stock @ CARD_SUIT)[:, None] * 3,
            np.sqrt(state.beliefs.hands @ CARD_SUIT) / 1.5,
            state.beliefs.p_void,
            state.suit_evidence,
        ]
        move_columns = [
            np.sqrt(self.suit_counts) / 1.5,
            np.minimum(self.suit_counts, 1),
            (hand * self.card_values) @ CARD_SUIT / 25,
            np.sqrt((hand * can_change_suit) @ CARD_SUIT) / 1.5,
            np.sqrt(self.blockers @ CARD_SUIT),
            np.sqrt((hand * scarcity.take(segment_ids, 0)) @ CARD_SUIT),
            (self.next_hand * can_change_suit) @ CARD_SUIT,
        ]
        top_suit = SUIT_ONE_HOT.take(self.top // len(RANKS), 0)
        sort_keys = unseen_counts.take(segment_ids, 0) / 32 - self.suit_counts - 64 * top_suit
        order = sort_keys.argsort(1, "stable")
        by_move = to_floats(move_columns).reshape(len(move_columns), -1).T
        by_position = np.concatenate(position_blocks, 1).mT.reshape(unseen_counts.size, -1)
        blocks = [
            by_move.take(order + len(SUITS) * np.arange(len(segment_ids))[:, None], 0),
            by_position.take(order + len(SUITS) * segment_ids[:, None], 0),
        ]
        return np.concatenate([block.reshape(len(segment_ids), -1) for block in blocks], 1)


def compute_lookahead_features(afterstate: AfterstateFeatures) -> Floats:
    """Propagate the top card's distribution through one round of play, as a Markov chain.

    Returns (moves, features): nine for each tracked opponent, then ten for the seat's next turn.
    Special cards and draw limits are ignored, and left for the network to account for.
    """
    state, segment_ids = afterstate.state, afterstate.segment_ids
    # Axis 1 of these three arrays is the seat to move, then the tracked opponents.
    counts = np.column_stack([afterstate.card_count, state.opponent_counts.take(segment_ids, 0)])
    blocking_weights = _BLOCKING_WEIGHTS.take(state.recency).take(segment_ids, 0)
    is_threat = (counts <= LOW_CARD_COUNT) & (blocking_weights.max(2) > 1)
    seat_count = afterstate.scalars["seat_count"].astype(np.float32)
    points = state.opponent_points.take(segment_ids, 0)
    target_gaps = state.opponent_gaps.take(segment_ids, 0).astype(np.float32)
    total_points = points.sum(1)

    # By top card: the outcome of drawing until a card is playable.
    stock_size = afterstate.scalars["stock_size"][:, None].astype(np.float32)
    p_draw_playable = (state.p_stock @ PLAYABLE + EPSILON).take(segment_ids, 0)
    p_exhausted = np.exp(-np.minimum(p_draw_playable * stock_size, 12))
    expected_draws = np.minimum(1 / p_draw_playable, stock_size)
    draw_normalizer = (1 - p_exhausted) / p_draw_playable
    p_stock_eight = afterstate.p_stock @ IS_EIGHT

    p_top, columns = _CARD_ONE_HOT.take(afterstate.top, 0), []
    for opponent in range(points.shape[1]):
        suit_weights = np.ones_like(blocking_weights[:, 0])
        # The threat that moves soonest after this opponent is applied last, and so takes priority.
        for i in range(opponent, opponent + 1 - counts.shape[1], -1):
            suit_weights = np.where(is_threat[:, i, None], blocking_weights[:, i], suit_weights)
        hand, p_no_play, p_no_match = (field[segment_ids, opponent] for field in state.beliefs[:3])
        p_draw, p_match = p_top * p_no_play, p_top * (1 - p_no_match)
        p_eight = _dot_rows(p_top, np.maximum(p_no_match - p_no_play, 0))
        p_play = p_match @ ONES + p_eight

        card_weights = hand * (suit_weights @ CARD_SUIT.T)
        hand_reply = (p_match / (card_weights @ MATCHES + EPSILON)) @ MATCHES_BY_TOP * card_weights
        draw_weights = p_draw * draw_normalizer
        stock_reply = draw_weights @ MATCHES_BY_TOP * afterstate.p_stock + p_draw * p_exhausted
        has_one_card = counts[:, opponent + 1] == 1  # Then the hand continues only if they draw.
        p_names_suit = (draw_weights @ ONES) * p_stock_eight + p_eight * ~has_one_card
        p_named = np.square(hand @ CARD_SUIT + 0.01) * np.square(suit_weights)
        p_named *= (p_names_suit / p_named.sum(1))[:, None]
        p_next_top = hand_reply * ~has_one_card[:, None] + stock_reply + p_named @ _EIGHT_BY_SUIT
        # At three seats, the third tracked opponent is the second again.
        p_top = p_next_top if opponent < 2 else np.where(seat_count[:, None] > 3, p_next_top, p_top)

        target_gap = target_gaps[:, opponent]
        points_if_out = total_points - points[:, opponent] + afterstate.points
        progress_if_out = np.minimum(points_if_out / (target_gap * seat_count / 2 + 5), 2)
        columns += [
            p_draw @ ONES * 2,
            p_eight,
            np.sqrt(_dot_rows(p_draw, expected_draws)),
            p_play * has_one_card * 2,
            p_play * (counts[:, opponent + 1] == 2),
            p_play * has_one_card * progress_if_out * 2,
            progress_if_out,
            target_gap / 70,
            np.exp(target_gap / -25),
        ]

    p_next_turn = p_top @ ONES
    p_top = p_top / (p_next_turn + EPSILON)[:, None]
    p_can_match = _dot_rows(p_top, np.minimum(afterstate.match_counts, 1))
    p_can_play = np.maximum(p_can_match, np.minimum(afterstate.eight_count, 1))
    columns += [
        p_next_turn,
        p_can_match * 2,
        p_can_play * 2,
        _dot_rows(p_top, np.minimum(afterstate.match_counts, 3)),
        np.sqrt(_dot_rows(p_top * (afterstate.match_counts == 0), expected_draws)),
        p_next_turn * p_can_play * (afterstate.card_count == 1) * 3,
        p_next_turn * p_can_match * (afterstate.card_count == 2) * 2,
        np.minimum(total_points / (afterstate.scalars["target_gap"] * seat_count / 2 + 5), 2),
        total_points / 100,
        is_threat[:, 0],
    ]
    return to_floats(columns).T


def _dot_rows(left: Floats, right: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", left, right)
    return products
