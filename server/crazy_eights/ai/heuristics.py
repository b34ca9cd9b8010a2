"""The rule-based policies: every level except `master`. This module must not import numpy.

No policy consumes a random number on a forced move, so skipping one does not change a seeded game.
"""

from collections.abc import Iterable, Sequence
from random import Random

from crazy_eights.engine.cards import EIGHT, SUITS, VALUES, Card, Suit
from crazy_eights.engine.inference import Inference
from crazy_eights.engine.moves import DRAW, PASS, Move, parts
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import Player, Turn

LOW_CARD_COUNT = 2  # A player with at most this many cards is "nearly out".
RANDOM_MOVE_PROBABILITY = 0.4  # The epsilon of `gentle`.


def get_plays(legal: list[Move]) -> list[Move]:
    """Return `legal` without `draw` or `pass`. It contains at most one of them, as last item."""
    return legal[:-1] if legal[-1] in (DRAW, PASS) else legal


def count_suits(cards: Iterable[Card]) -> dict[Suit, int]:
    """Return the number of cards of each suit, excluding eights, which are wild."""
    suit_counts = dict.fromkeys(SUITS, 0)
    for card in cards:
        if card[0] != EIGHT:
            suit_counts[card[1]] += 1
    return suit_counts


def choose_random_play(legal: list[Move], rng: Random) -> Move:
    """Return a uniformly random play, or the forced move if there is no play."""
    plays = get_plays(legal)
    return plays[int(rng.random() * len(plays))] if len(plays) > 1 else legal[0]


def choose_beginner_move(turn: Turn) -> Move:
    """Play the first playable card, and an eight only if nothing else is playable."""
    if not (cards := _get_playable_cards(turn)):
        return turn.legal[0]
    return _find_single_play(next((card for card in cards if card[0] != EIGHT), cards[0]), turn)


def choose_eager_move(turn: Turn) -> Move:
    """Play an eight if possible, and otherwise the first playable card."""
    if not (cards := _get_playable_cards(turn)):
        return turn.legal[0]
    return _find_single_play(next((card for card in cards if card[0] == EIGHT), cards[0]), turn)


def choose_gentle_move(turn: Turn, rng: Random) -> Move:
    """Play the first playable card, or a random one with RANDOM_MOVE_PROBABILITY."""
    if not (cards := _get_playable_cards(turn)):
        return turn.legal[0]
    is_random = len(cards) > 1 and rng.random() < RANDOM_MOVE_PROBABILITY
    return _find_single_play(rng.choice(cards) if is_random else cards[0], turn)


def choose_steady_move(turn: Turn, rules: Rules, blocking_suits: Sequence[Suit] = ()) -> Move:
    """Play greedily by a lexicographic score. Later `blocking_suits` have higher priority."""
    plays, view = get_plays(turn.legal), turn.view
    if len(plays) < 2:
        return turn.legal[0]
    suit_counts, card_values = count_suits(view.hand), VALUES[rules.values]
    is_anyone_nearly_out = min(view.counts) <= LOW_CARD_COUNT

    def score_move(move: Move) -> tuple[int, ...]:
        cards, named_suit, _ = parts(move)
        top = cards[-1]
        suit, is_wild = named_suit or top[1], top[0] == EIGHT
        if len(cards) == len(view.hand):
            return (2,)
        return (
            not is_wild,
            blocking_suits.index(suit) if suit in blocking_suits else -1,
            len(cards) * card_values[top] if is_anyone_nearly_out else 0,
            -len(cards) if is_wild else len(cards),  # One eight has the same effect as two.
            suit_counts[suit],
            suit == view.suit and not is_wild,
            card_values[top],
        )

    # `max` returns the first of equal scores, and a call precedes the same play without it.
    return max(plays, key=score_move)


def create_sharp_player(rules: Rules) -> Player:
    """Extend `steady` to prefer the suits on which an opponent who is nearly out has drawn."""
    inference = Inference(rules)

    def choose_move(turn: Turn) -> Move:
        inference.see(turn)
        view, seat_count = turn.view, len(turn.view.counts)
        for offset in range(1, seat_count):  # In turn order: the earliest is the greatest threat.
            opponent = (view.to_move + offset * view.direction) % seat_count
            if view.counts[opponent] <= LOW_CARD_COUNT and inference.drew_on[opponent]:
                # The latest draw, which is the most reliable evidence, is last.
                return choose_steady_move(turn, rules, inference.drew_on[opponent])
        return choose_steady_move(turn, rules)

    return choose_move


def _get_playable_cards(turn: Turn) -> list[Card]:
    """Return the cards that may be played singly, in the order received."""
    return list(dict.fromkeys(move[:2] for move in get_plays(turn.legal) if "+" not in move))


def _find_single_play(card: Card, turn: Turn) -> Move:
    """Return the play of `card` alone, with any last-card call. An eight names the longest suit."""
    suits: list[Suit | None] = [None]
    if card[0] == EIGHT:
        suit_counts = count_suits(turn.view.hand)
        suits.append(max(suit_counts, key=suit_counts.__getitem__))
    # In `legal`, single cards precede sets, and a call precedes the same play without it.
    return next(move for move in turn.legal if move[:2] == card and parts(move).named in suits)
