"""Differential test of legal moves and turn order against OpenSpiel's `crazy_eights`.

Three differences are excluded. OpenSpiel scores differently, allows any player to pass once the
stock is empty, and leaves a copy of the starter in the dealer's hand.
"""

import random
from collections import Counter

import pytest

from crazy_eights.engine.game import Game
from crazy_eights.engine.moves import parts
from crazy_eights.engine.rules import build_settings
from crazy_eights.engine.view import Draw
from tests.support.positions import choose_random_move

pyspiel = pytest.importorskip("pyspiel")

ACTIONS = [rank + suit for rank in "23456789TJQKA" for suit in "CDHS"] + ["draw", "pass", *"CDHS"]
FIRST_DEALER = 52
SPECIAL_CARD_OVERRIDES = {"skip": "Q", "reverse": "A", "draw_two": "stack"}


def deal_openspiel_state(hand, has_special_cards):
    seat_count = len(hand.hands)
    settings = {"max_draw_cards": 999, "max_turns": 999, "use_special_cards": has_special_cards}
    game = pyspiel.load_game("crazy_eights", {"players": seat_count, **settings})
    state = game.new_initial_state()
    state.apply_action(FIRST_DEALER + hand.dealer)
    hands_in_deal_order = hand.hands[hand.dealer + 1 :] + hand.hands[: hand.dealer + 1]
    for cards in zip(*hands_in_deal_order, strict=True):
        apply_actions(state, *cards)
    apply_actions(state, hand.pile[0])
    return state


def apply_actions(state, *actions):
    for action in filter(None, actions):
        state.apply_action(ACTIONS.index(action))


def list_openspiel_moves(state):
    """Return the legal moves in wire notation. OpenSpiel names a suit in a second action."""
    moves = set()
    for action in state.legal_actions():
        child = state.child(action)
        names_suit = ACTIONS[action][0] == "8" and not child.is_terminal()
        suits = [f":{ACTIONS[suit]}" for suit in child.legal_actions()] if names_suit else [""]
        moves.update(ACTIONS[action] + suit for suit in suits)
    return moves


@pytest.mark.parametrize("has_special_cards", [False, True], ids=["plain", "special cards"])
@pytest.mark.parametrize("seat_count", [2, 3, 4, 5, 6, 8])
def test_legal_moves_and_turn_order_match_openspiel(seat_count, has_special_cards):
    rng, coverage = random.Random(seat_count), Counter()
    overrides = SPECIAL_CARD_OVERRIDES if has_special_cards else {}
    rules = build_settings(overrides).resolve_rules(seat_count)
    for _ in range(40):
        hand = Game(rules, seat_count, rng.randbytes(32)).hand
        state, starter = deal_openspiel_state(hand, has_special_cards), hand.pile[0]
        while hand.legal and hand.stock:
            seat, cards = hand.to_move, hand.hands[hand.to_move]
            assert state.current_player() == seat
            expected = list_openspiel_moves(state)
            if seat == hand.dealer and starter not in cards:
                expected = {move for move in expected if move[:2] != starter}
            if seat == hand.dealer and len(cards) == 1:
                expected = {move.partition(":")[0] for move in expected}
            assert set(hand.legal) == expected
            coverage.update(moves=1, debts=hand.pending_draws > 0, reversed=hand.direction < 0)
            move = hand.play(choose_random_move(hand, rng))
            if isinstance(last_event := hand.events(seat, hand.event_count - 1)[0], Draw):
                apply_actions(state, "draw", *last_event.cards)
            else:
                apply_actions(state, *parts(move).cards, parts(move).named)
            if not cards and seat != hand.dealer:
                assert state.is_terminal()
                coverage["endings"] += 1
    assert coverage["moves"] > 1000
    assert coverage["endings"] > 2
    assert (coverage["debts"] > 0) == has_special_cards
    assert (coverage["reversed"] > 0) == has_special_cards
