"""Builders of positions, and of seeded games under random settings."""

import random
from collections import Counter

from crazy_eights.engine.cards import DECK
from crazy_eights.engine.game import Game
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.rules import PRESETS, build_settings
from crazy_eights.util.errors import RulesError


def keep_order(_, cards):
    return list(cards)


def build_position(hands, pile="5H", stock="KC KD KS 9C 9D 9S", suit=None, **settings):
    """Return a Hand with seat 0 to move.

    `hands` is like "7H 3C / 4D". `stock` is top first, and `pile` top last.
    """
    cards_by_seat = [cards.split() for cards in hands.split("/")]
    rules = build_settings(settings).resolve_rules(len(cards_by_seat))
    return Hand(rules, keep_order, cards_by_seat, stock.split(), pile.split(), suit or pile[-1], 0)


def deal_stacked_hand(top_cards, seats=3, dealer=0, **settings):
    """Deal a hand in which `top_cards` are the starter and the top of the stock."""
    rules = build_settings(settings).resolve_rules(seats)
    remaining = list(DECK * rules.decks)
    for card in top_cards.split():
        remaining.remove(card)
    dealt_count = seats * rules.hand_size
    deck = remaining[:dealt_count] + top_cards.split() + remaining[dealt_count:]
    return Hand.deal(rules, lambda _, cards: deck[:], dealer, [0] * seats)


def apply_moves(hand, moves):
    for move in moves.split():
        hand.play(move)
    return hand


def count_all_cards(hand):
    return Counter(card for cards in (*hand.hands, hand.stock, hand.pile) for card in cards)


def serialize_state(hand):
    """Return the full state of `hand` as a comparable string."""
    seats = range(len(hand.hands))
    observations = [(hand.view(seat), hand.events(seat)) for seat in seats]
    return repr(
        (
            observations,
            hand.stock,
            hand.pile,
            hand.legal,
            hand.moves,
            hand.missed_call_seats,
            hand.result,
        )
    )


SETTING_VALUES = {
    "hand_size": [None, 2, 3, 5, 8, 13],
    "decks": [None, 1, 2],
    "starter_eight": ["bury", "own_suit", "any_card"],
    "eight_suit": ["named", "own"],
    "draw_limit": [0, 1, 2, 3],
    "must_play": [False, True],
    "empty_stock": ["play_on", "reshuffle", "reshuffle_all"],
    "sets": [False, True],
    "skip": [None, "Q", "J", "2"],
    "reverse": [None, "A", "Q"],
    "draw_two": ["off", "on", "stack"],
    "queen_of_spades": [False, True],
    "last_card_call": [False, True],
    "values": ["standard", "simple"],
    "scoring": ["winner", "penalty"],
    "blocked_tie": ["each", "nobody"],
    "target": [1, 30, 100],
    "hands": [None, 1, 2],
    "dealer": ["rotate", "fixed"],
}


def create_random_game(seed):
    """Return a Game under random settings, and the generator to play it with."""
    rng = random.Random(seed)
    while True:
        overrides = {key: rng.choice(values) for key, values in SETTING_VALUES.items()}
        if seed < len(PRESETS):
            overrides = {"preset": list(PRESETS)[seed], "hands": 2}
        seats = rng.choice([2, 2, 3, 4, rng.randint(5, 10)])
        try:
            rules = build_settings(overrides).resolve_rules(seats)
            return Game(rules, seats, rng.randbytes(32)), rng
        except RulesError:
            continue


def choose_random_move(hand, rng):
    """Return a legal move, biased toward plays so that the hand ends."""
    plays = [move for move in hand.legal if move not in ("draw", "pass")]
    return rng.choice(plays if plays and rng.random() < 0.85 else hand.legal)
