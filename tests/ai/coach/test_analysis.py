import pytest

from crazy_eights.ai.coach.analysis import ROLLOUT_REASON, generate_hint, review_hand
from crazy_eights.engine.rules import PRESETS, build_settings
from tests.support.coach_claims import verify_claims
from tests.support.self_play import (
    create_shuffled_deck,
    deal_hand,
    iter_moves,
    permute_hidden_cards,
    stack_deck,
)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("seat_count", [2, 4])
def test_generate_hint_under_each_preset_returns_master_move_and_true_reason(preset, seat_count):
    rules = PRESETS[preset].resolve_rules(seat_count)
    hand = deal_hand(rules, seat_count, create_shuffled_deck(rules, 1))
    for move in iter_moves(hand, ["master"] * seat_count):
        hint_move, reason = generate_hint(rules, hand.get_turn())
        assert hint_move == move
        verify_claims(reason, hand, move)


def review_first_seat(rules, seat_count, deck, moves):
    return review_hand(deal_hand(rules, seat_count, deck), moves, 0)


def test_review_hand_with_wasted_eight_reports_it():
    rules = PRESETS["strict"].resolve_rules(2)
    deck = stack_deck("8C KH QH JH 4S / 2C 3C 4C 5D 6D", "5H")
    [item] = review_first_seat(rules, 2, deck, ["8C:D"])
    assert (item.number, item.played, item.better[1]) == (1, "8C:D", "H")
    assert 3 < item.cost < 30
    assert "saves an eight" in item.reason


def test_review_hand_with_missed_call_reports_it():
    rules = build_settings({"preset": "family", "hand_size": 2}).resolve_rules(2)
    [item] = review_first_seat(rules, 2, stack_deck("KH 4H / 2C 3C", "5H"), ["KH"])
    assert (item.better, "the call" in item.reason) == ("KH!", True)


def test_review_hand_with_nearly_equal_moves_is_empty():
    rules = PRESETS["strict"].resolve_rules(2)
    deck = stack_deck("KH QH 2S 3S 4S / 2C 3C 4C 5D 6D", "5H")
    assert review_first_seat(rules, 2, deck, ["KH"]) == []
    assert review_first_seat(rules, 2, deck, ["QH"]) == []


def test_review_hand_of_master_moves_is_empty():
    rules = PRESETS["classic"].resolve_rules(2)
    deck = create_shuffled_deck(rules, 2)
    moves = list(iter_moves(deal_hand(rules, 2, deck), ["master", "sharp"]))
    assert review_first_seat(rules, 2, deck, moves) == []


def test_review_hand_with_permuted_hidden_cards_returns_same_items_costliest_first():
    rules = PRESETS["classic"].resolve_rules(3)
    deck = create_shuffled_deck(rules, 3)
    hand = deal_hand(rules, 3, deck)
    moves = list(iter_moves(hand, ["eager", "sharp", "sharp"]))
    permuted_deck = permute_hidden_cards(hand, deck, 1)
    assert deal_hand(rules, 3, permuted_deck, moves).hands != hand.hands
    items = review_first_seat(rules, 3, deck, moves)
    assert items == review_first_seat(rules, 3, permuted_deck, moves)
    assert 1 <= len(items) <= 3
    assert items == sorted(items, key=lambda item: -item.cost)
    for item in items:
        position = deal_hand(rules, 3, deck, moves[: item.number - 1])
        assert (position.to_move, moves[item.number - 1]) == (0, item.played)
        assert item.reason == ROLLOUT_REASON or verify_claims(item.reason, position, item.better)
