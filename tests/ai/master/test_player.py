from random import Random

import pytest

from crazy_eights.ai.master.endgame import find_winning_moves
from crazy_eights.ai.registry import PLAYER_FACTORIES
from crazy_eights.engine.game import Game
from crazy_eights.engine.hand import MAX_MOVES
from crazy_eights.engine.inference import Inference
from crazy_eights.engine.rules import PRESETS, build_settings
from tests.support.positions import apply_moves, create_random_game
from tests.support.self_play import (
    create_endgame,
    create_shuffled_deck,
    deal_hand,
    has_forced_win,
    iter_moves,
    observe_hand,
    permute_hidden_cards,
    stack_deck,
)


def choose_master_move(hand):
    """Return the move of a new player, which receives every event of `hand` at once."""
    return PLAYER_FACTORIES["master"](hand.rules, Random())(hand.get_turn())


@pytest.mark.parametrize("seed", range(25))
def test_master_under_random_rules_plays_same_legal_move_as_new_instance(seed):
    hand = create_random_game(seed)[0].hand
    levels = ["master", "random", "master", *["sharp"] * 7][: len(hand.hands)]
    for move in iter_moves(hand, levels):
        assert move in hand.legal
        if levels[hand.to_move] == "master":
            assert move + "!" not in hand.legal
            assert move == choose_master_move(hand)
    assert len(hand.moves) < MAX_MOVES


@pytest.mark.parametrize(("preset", "seat_count"), [("classic", 2), ("classic", 4), ("party", 3)])
def test_master_with_permuted_hidden_cards_plays_same_move(preset, seat_count):
    rules, changed_count = PRESETS[preset].resolve_rules(seat_count), 0
    for seed in range(4):
        deck = create_shuffled_deck(rules, seed)
        hand = deal_hand(rules, seat_count, deck)
        for move in iter_moves(hand, ["master", *["sharp"] * (seat_count - 1)]):
            if hand.to_move == 0 and len(hand.legal) > 1 and len(hand.moves) < 30:
                permuted_deck = permute_hidden_cards(hand, deck, seed)
                permuted = deal_hand(rules, seat_count, permuted_deck, hand.moves)
                changed_count += sorted(permuted.hands[1]) != sorted(hand.hands[1])
                assert choose_master_move(permuted) == move
    assert changed_count >= 5


def test_master_against_sharp_wins_most_games():
    rules, win_count = PRESETS["classic"].resolve_rules(2), 0
    for seed in range(20):
        game = Game(rules, 2, bytes([seed]))
        while list(iter_moves(game.hand, ["master", "sharp"])) and game.winners is None:
            game.deal_next_hand()
        win_count += game.winners == [0]
    assert win_count >= 16


@pytest.mark.parametrize("empty_stock", ["reshuffle", "reshuffle_all"])
def test_master_self_play_with_reshuffles_terminates(empty_stock):
    rules = build_settings({"empty_stock": empty_stock}).resolve_rules(2)
    for seed in range(2):
        hand = deal_hand(rules, 2, create_shuffled_deck(rules, seed))
        assert len(list(iter_moves(hand, ["master", "master"]))) < 1000


def test_master_with_game_winning_play_goes_out():
    rules = build_settings({"hand_size": 2, "hands": 1, "sets": True}).resolve_rules(2)
    hand = deal_hand(rules, 2, stack_deck("AH AC / 3S 4S", "5H"))
    hand.play(choose_master_move(hand))
    assert hand.result.winners == [0]


def test_master_in_endgame_finds_same_winning_moves_as_exhaustive_search():
    decisive_count = 0
    for seed in range(40):
        hand = create_endgame(seed)
        expected = [
            move for move in hand.legal if has_forced_win(apply_moves(hand.copy(), move), 0)
        ]
        assert list(find_winning_moves(hand.legal, observe_hand(Inference, hand))) == expected
        assert not expected or choose_master_move(hand) in expected
        decisive_count += 0 < len(expected) < len(hand.legal)
    assert decisive_count >= 5
