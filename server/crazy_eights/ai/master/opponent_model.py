"""Estimates the opponents' cards: constraints from their plays, then marginal probabilities."""

from functools import cache
from typing import NamedTuple

import numpy as np

from crazy_eights.ai.heuristics import LOW_CARD_COUNT
from crazy_eights.ai.master.arrays import (
    CARD_SUIT,
    EPSILON,
    IS_EIGHT,
    MATCHES,
    ONES,
    PLAYABLE,
    PRINTED_SUIT,
    SUIT_ONE_HOT,
    Bytes,
    Floats,
)
from crazy_eights.engine.cards import CARD_INDEX, DECK, EIGHT, SUITS, VALUES, Card, Suit
from crazy_eights.engine.inference import BYTE_ONES, Inference, build_exclusion_mask, remove_card
from crazy_eights.engine.moves import parts
from crazy_eights.engine.view import Draw, Play

SUIT_INDEX = {suit: index for index, suit in enumerate((*SUITS, None))}
HISTORY_LENGTH = 6  # Plays recorded for each opponent.
VOID_FEATURE_COUNT = 11 + 11 * HISTORY_LENGTH
NO_PLAY, FOLLOWED_SUIT, CHANGED_SUIT, PLAYED_EIGHT = range(4)
_KIND_ONE_HOT = np.eye(4, dtype=np.float32)
_MIN_PROBABILITY = 1e-4


class PlayRecord[Field](NamedTuple):
    """One play. Each field is a byte, or an array of bytes for a batch."""

    kind: Field
    drawn_count: Field  # Before the play; at most 2.
    suit_before: Field
    suit_after: Field
    is_anyone_nearly_out: Field
    blocking_suit: Field  # The last suit drawn on by another player who was nearly out.
    remaining_count: Field


_NO_SUIT = SUIT_INDEX[None]
_EMPTY_HISTORY = bytes(PlayRecord(NO_PLAY, 0, _NO_SUIT, _NO_SUIT, 0, _NO_SUIT, 0)) * HISTORY_LENGTH
HISTORY_BYTES = len(_EMPTY_HISTORY)


class OpponentModel(Inference):
    """Extends Inference with play histories and *likely* evidence.

    Most players play the highest card of a suit first, so a play suggests that they hold nothing
    higher in it. This is assumed of each opponent until they deviate, by playing such a card.
    """

    def get_likely_counts(self, seat: int) -> bytes:
        """Return the candidate counts of `seat` under likely evidence, unless it has deviated."""
        if self.has_deviated[seat]:
            return self.get_candidate_counts(seat)
        return self._likely[seat].to_bytes(len(DECK), "little")

    def _reset_state(self, seat_count: int) -> None:
        super()._reset_state(seat_count)
        self.has_deviated = [False] * seat_count
        self.play_histories = [_EMPTY_HISTORY] * seat_count  # Packed PlayRecords, newest first.
        self._likely = self._presumed[:]

    def _apply_play(self, play: Play) -> None:
        seat = play.seat
        cards, named_suit, _ = parts(play.move)
        if seat != self.view.seat:
            likely, top = self._likely[seat], cards[-1]
            for card in cards:
                if age := likely >> 8 * CARD_INDEX[card] & 255:
                    likely = remove_card(likely, age)
                else:
                    self.has_deviated[seat] = True
            self._likely[seat] = likely & _build_play_mask(top, self._playable, self.rules.values)
            self._record_play(seat, cards, named_suit or top[1])
        super()._apply_play(play)

    def _record_play(self, seat: int, cards: tuple[Card, ...], suit: Suit) -> None:
        sizes, blocking_suit = self._hand_sizes, _NO_SUIT
        if is_anyone_nearly_out := min(sizes) <= LOW_CARD_COUNT:
            for other_seat in range(seat - 1, seat - len(sizes), -1):
                if sizes[other_seat] <= LOW_CARD_COUNT and self.drew_on[other_seat]:
                    blocking_suit = SUIT_INDEX[self.drew_on[other_seat][-1]]
        plain_kind = FOLLOWED_SUIT if suit == self._suit else CHANGED_SUIT
        record = PlayRecord(
            PLAYED_EIGHT if cards[0][0] == EIGHT else plain_kind,
            min(self._drawn, 2),
            SUIT_INDEX[self._suit],
            SUIT_INDEX[suit],
            is_anyone_nearly_out,
            blocking_suit,
            sizes[seat] - len(cards),
        )
        self.play_histories[seat] = (bytes(record) + self.play_histories[seat])[:HISTORY_BYTES]

    def _apply_draw(self, draw: Draw) -> None:
        super()._apply_draw(draw)
        if draw.cards is None:
            self._likely[draw.seat] += draw.count * BYTE_ONES

    def _exclude_cards(
        self, seat: int, playable: frozenset[Card], suit: Suit | None, certain: bool
    ) -> None:
        super()._exclude_cards(seat, playable, suit, certain)
        self._likely[seat] &= build_exclusion_mask(playable)

    def _apply_reshuffle(self, starter: Card | None) -> None:
        super()._apply_reshuffle(starter)
        self._likely = self._presumed[:]


@cache
def _build_play_mask(played: Card, playable: frozenset[Card], values: str) -> int:
    """Return the exclusion mask of the cards that most players would prefer to `played`."""
    points = VALUES[values]
    cards = [card for card in playable if card[0] != EIGHT]
    if played[0] != EIGHT:
        cards = [card for card in cards if card[1] == played[1] and points[card] > points[played]]
    return build_exclusion_mask(frozenset(cards))


class Beliefs(NamedTuple):
    """Marginals of the opponents' hands: (positions, opponents, 52), or 4 suits for `p_void`."""

    hands: Floats  # The expected copies of each card.
    p_no_play: Floats  # By top card: the probability of holding no playable card.
    p_no_match: Floats  # The same, ignoring eights.
    p_void: Floats  # The probability of holding no plain card of the suit.


def compute_beliefs(unseen: Floats, candidate_counts: Bytes, hand_sizes: Bytes) -> Beliefs:
    """Approximate a uniform distribution over the hands that satisfy `candidate_counts`.

    The shapes are (positions, 52), (positions, opponents, 52) and (positions, opponents).
    """
    shape = hand_sizes.shape
    age_count = int(max(hand_sizes.max(), candidate_counts.max())) + 1
    bin_count = hand_sizes.size * age_count
    bins = candidate_counts + np.arange(0, bin_count, age_count).reshape(*shape, 1)
    copies = unseen[:, None].repeat(shape[1], 1)
    histogram = np.bincount(bins.ravel(), copies.ravel(), bin_count).reshape(*shape, age_count)
    candidates_by_age = histogram[..., ::-1].cumsum(2)[..., ::-1]
    # Older cards are more constrained, so each of them has used up one of these candidates.
    available_by_age = candidates_by_age - (hand_sizes[..., None] - np.arange(age_count))
    p_not_chosen = 1 - 1 / np.maximum(available_by_age, 1)
    p_not_chosen[..., 0] = 1
    p_absent = p_not_chosen.cumprod(2).astype(np.float32).take(bins)
    p_absent[hand_sizes == unseen.sum(1)[:, None]] = 0  # This opponent holds every unseen card.
    hands = (copies * (1 - p_absent)).reshape(-1, len(DECK))
    log_p_absent = (copies * np.log(p_absent + EPSILON)).reshape(-1, len(DECK))
    sizes = np.maximum(hand_sizes, 1).reshape(-1, 1).astype(np.float32)

    def estimate_p_none(card_sets: Floats) -> Floats:
        # Both estimates assume independence and so err high: one for few cards, one for many.
        binomial = sizes * np.log(np.maximum(1 - hands @ card_sets / sizes, EPSILON))
        p_none: Floats = np.exp(np.minimum(log_p_absent @ card_sets, binomial).clip(-12, 0))
        return p_none.reshape(*shape, -1)

    probabilities = map(estimate_p_none, (PLAYABLE, MATCHES, CARD_SUIT))
    return Beliefs(hands.reshape(copies.shape), *probabilities)


def build_void_features(prior: Beliefs, unseen: Floats, extras: Floats, histories: Bytes) -> Floats:
    """Return the void predictor's input, (positions * opponents * 4 suits, VOID_FEATURE_COUNT).

    `extras` (further features) and `histories` (packed PlayRecords) are (positions, opponents, *).
    """
    shape = extras.shape[:2]
    plays = PlayRecord(*histories.reshape(*shape, HISTORY_LENGTH, -1).transpose(3, 0, 1, 2))
    suit_counts = prior.hands @ CARD_SUIT
    unassigned = np.maximum((unseen @ CARD_SUIT)[:, None] - suit_counts.sum(1, keepdims=True), 0)
    suit_columns = [
        _compute_logit(prior.p_void) / 4,
        prior.p_void,
        np.sqrt(suit_counts),
        np.sqrt(np.broadcast_to(unassigned, suit_counts.shape)) / 2,
    ]
    suits = np.concatenate([plays.suit_after, plays.suit_before, plays.blocking_suit], 2)
    by_suit = [np.stack(suit_columns, 3), SUIT_ONE_HOT.take(suits, 0).swapaxes(2, 3)]
    opponent_blocks = [
        extras,
        prior.hands @ IS_EIGHT[:, None],
        _KIND_ONE_HOT.take(plays.kind, 0)[..., 1:].reshape(*shape, -1),
        plays.drawn_count > 0,
        plays.drawn_count > 1,
        plays.is_anyone_nearly_out,
        plays.blocking_suit < _NO_SUIT,
        1 / (1 + plays.remaining_count.astype(np.float32)),
    ]
    by_opponent = np.concatenate(opponent_blocks, 2, dtype=np.float32)
    features = np.concatenate([*by_suit, by_opponent[:, :, None].repeat(len(SUITS), 2)], 3)
    return features.reshape(prior.p_void.size, -1)


def adjust_beliefs(prior: Beliefs, logit_offsets: Floats) -> Beliefs:
    """Add the void predictor's output to the logits of `p_void`, and rescale the other fields."""
    prior_void = prior.p_void.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    logit_offsets = logit_offsets.reshape(prior_void.shape).clip(-9, 9)
    p_void = 1 / (1 + np.exp(-_compute_logit(prior_void) - logit_offsets))
    hands = prior.hands * (((1 - p_void) / (1 - prior_void)) @ CARD_SUIT.T + IS_EIGHT)
    hands *= ((prior.hands @ ONES) / (hands @ ONES + EPSILON))[..., None]
    ratio = (p_void / prior_void) @ PRINTED_SUIT.T
    p_no_play = np.minimum(prior.p_no_play * ratio, 1)
    return Beliefs(hands, p_no_play, np.minimum(prior.p_no_match * ratio, 1), p_void)


def _compute_logit(probability: Floats) -> Floats:
    probability = probability.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    logit: Floats = np.log(probability / (1 - probability))
    return logit
