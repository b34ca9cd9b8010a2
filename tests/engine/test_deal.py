import hashlib
import itertools
from collections import Counter

import pytest

from crazy_eights.engine.cards import DECK
from crazy_eights.engine.game import Game
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.rules import PRESETS
from crazy_eights.engine.shuffle import choose_first_dealer, compute_commitment, shuffle_cards
from crazy_eights.engine.view import Deal
from tests.support.positions import (
    apply_moves,
    build_position,
    count_all_cards,
    deal_stacked_hand,
    keep_order,
)

SECRET = bytes(range(32))


def test_deal_distributes_one_card_at_a_time_from_dealers_left():
    hand = Hand.deal(PRESETS["classic"].resolve_rules(3), keep_order, 1, [0, 0, 0])
    assert [" ".join(cards) for cards in hand.hands] == [
        "2C 5C 8C JC AD",
        "3C 6C 9C QC 2D",
        "AC 4C 7C TC KC",
    ]
    assert hand.events(0) == [Deal(1, "3D", ("2C", "5C", "8C", "JC", "AD"))]
    assert (hand.events(None), hand.view(None).hand) == ([Deal(1, "3D")], [])
    assert (hand.to_move, hand.direction, hand.suit) == (2, 1, "D")


@pytest.mark.parametrize(("seat_count", "stock"), [(2, 37), (3, 36), (4, 31), (6, 73)])
def test_deal_leaves_expected_stock_size(seat_count, stock):
    assert deal_stacked_hand("4C", seat_count).view(None).stock == stock


def test_deal_with_eights_on_top_buries_them_mid_stock():
    hand = deal_stacked_hand("8C 8D 8H 8S 4C")
    assert hand.pile == ["4C"]
    assert hand.stock[16:20] == ["8C", "8D", "8H", "8S"]
    assert count_all_cards(hand) == Counter(DECK)
    assert deal_stacked_hand("8C 4C").stock.index("8C") == 17  # 35 other cards // 2


@pytest.mark.parametrize(("starter_eight", "suit"), [("own_suit", "S"), ("any_card", None)])
def test_starter_eight_when_not_buried_stays_on_top(starter_eight, suit):
    view = deal_stacked_hand("8S", starter_eight=starter_eight).view(None)
    assert (view.top, view.suit) == ("8S", suit)


def test_starter_eight_under_any_card_allows_all_until_first_play():
    hand = apply_moves(
        deal_stacked_hand("8S 9S", starter_eight="any_card", draw_limit=1), "draw pass"
    )
    assert hand.legal[:2] == ["2C", "5C"]
    assert apply_moves(hand, "2C").suit == "C"


@pytest.mark.parametrize(
    ("starter", "seat_count", "to_move", "direction", "debt"),
    [
        ("4S", 4, 1, 1, 0),
        ("QH", 4, 2, 1, 0),
        ("QH", 2, 0, 1, 0),
        ("AS", 4, 3, -1, 0),
        ("AS", 2, 1, -1, 0),
        ("2S", 4, 1, 1, 2),
        ("QS", 4, 1, 1, 5),
    ],
)
def test_starter_special_card_takes_effect_as_dealers_play(
    starter, seat_count, to_move, direction, debt
):
    view = deal_stacked_hand(starter, seat_count, preset="party", queen_of_spades=True).view(None)
    assert (view.to_move, view.direction, view.debt) == (to_move, direction, debt)


def test_starter_two_penalty_is_drawn_once():
    hand = apply_moves(deal_stacked_hand("2S", preset="party"), "draw")
    assert (hand.view(None).counts, hand.view(None).debt, hand.to_move) == ([5, 7, 5], 0, 2)


@pytest.mark.parametrize(("preset", "dealers"), [("classic", [2, 3, 0]), ("penalty", [0, 0, 0])])
def test_dealer_follows_dealer_setting(preset, dealers):
    secrets = (bytes([number]) * 32 for number in range(99))
    secret = next(secret for secret in secrets if choose_first_dealer(secret, 4) == 2)
    rules = PRESETS[preset].resolve_rules(4)
    assert [Game(rules, 4, secret, number).hand.dealer for number in (1, 2, 3)] == dealers


def test_game_shuffles_each_hand_separately():
    rules = PRESETS["classic"].resolve_rules(2)
    for number in (1, 2):
        assert (
            Game(rules, 2, SECRET, number).hand.stock == shuffle_cards(SECRET, number, 0, DECK)[15:]
        )


def test_deal_next_hand_keeps_only_scores():
    rules = PRESETS["party"].resolve_rules(3)
    game = Game(rules, 3, SECRET)
    while not game.hand.result:
        game.hand.play(game.hand.legal[0])
    scores = game.hand.result.scores
    game.hand.suit, game.hand.direction = "H", -1
    game.hand.pending_draws, game.hand.missed_call_seats = 4, [0, 1, 2]
    game.deal_next_hand()
    view = game.hand.view(0)
    assert view == Game(rules, 3, SECRET, 2, scores).hand.view(0)
    assert (view.suit, view.scores) == (view.top[1], scores)


def test_deal_next_hand_clears_named_suit():
    rules = PRESETS["classic"].resolve_rules(2)
    secrets = (hashlib.sha256(b"%d" % number).digest() for number in itertools.count())
    secret = next(secret for secret in secrets if Game(rules, 2, secret, 2).hand.pile == ["4C"])
    game = Game(rules, 2, secret)
    game.hand = apply_moves(build_position("8C 3C / 4D", stock=""), "8C:H")
    assert (game.hand.suit, game.hand.result.blocked) == ("H", True)
    game.deal_next_hand()
    assert (game.hand.view(0).top, game.hand.view(0).suit) == ("4C", "C")


def test_shuffle_matches_golden_values():
    """Stored games depend on these values."""
    assert (
        compute_commitment(SECRET)
        == "630dcd2966c4336691125448bbb25b4ff412a49c732db2c8abc1b8581bd710dd"
    )
    assert (
        " ".join(shuffle_cards(SECRET, 1, 0, DECK)[:13]) == "QS JC KS 6C 9D 7S 2S 8C 9C 8D 4H AH KH"
    )
    assert " ".join(shuffle_cards(SECRET, 2, 3, DECK[:8])) == "3C 8C 6C 7C AC 2C 4C 5C"
    dealers = [choose_first_dealer(SECRET, seat_count) for seat_count in range(2, 11)]
    assert dealers == [0, 2, 2, 2, 2, 4, 2, 5, 2]


def test_shuffle_distribution_is_uniform():
    sample_count, counts = 2600, Counter()
    for number in range(sample_count):
        secret = hashlib.sha256(b"%d" % number).digest()
        counts.update(enumerate(shuffle_cards(secret, 1, 0, DECK)))
    expected = sample_count / 52
    chi_square = sum(
        (counts[index, card] - expected) ** 2 / expected for index in range(52) for card in DECK
    )
    assert 2350 < chi_square < 2950  # Mean about 2,650; standard deviation 73.
