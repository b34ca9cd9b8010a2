from collections import Counter

import pytest

from crazy_eights.engine.view import Draw, Pass, Play, Reshuffle
from tests.support.positions import apply_moves, build_position, count_all_cards

SETS, STACK, CALL = {"sets": True}, {"draw_two": "stack"}, {"last_card_call": True}
MUST_PLAY, DRAW_ONE, QUEEN = {"must_play": True}, {"draw_limit": 1}, {"queen_of_spades": True}
EMPTY = {"stock": ""}

# Hands, options for `build_position`, the moves to apply, and the expected `legal`.
LEGAL = {
    "suit, rank or eight": ("7H 3C 5S 8C / 4D", {}, "", "7H 5S 8C:C 8C:D 8C:H 8C:S draw"),
    "the named suit, not the eight's": ("8C 3C / 4C 4H", {}, "8C:H", "4H draw"),
    "an eight keeps its own suit": ("8C 3C / 4C 4H", {"eight_suit": "own"}, "8C", "4C draw"),
    "an eight on an eight": ("8C 3C / 8D", {}, "8C:H", "8D draw"),
    "a last eight names nothing": ("8C / 4D", {}, "", "8C draw"),
    "must play": ("7H 3C / 4D", MUST_PLAY, "", "7H"),
    "no playable card": ("3C / 4H", {}, "", "draw"),
    "unlimited draws": ("3C / 4H", {}, "draw draw draw", "draw"),
    "any card after a voluntary draw": ("7H 3C / 4H", {"stock": "2H 2C"}, "draw", "7H 2H draw"),
    "no playable card and no stock": ("3C / 4H", EMPTY, "", "pass"),
    "no pass with a playable card": ("7H 3C / 4H", EMPTY, "", "7H"),
    "the drawn card alone": ("7H 3C / 4H", DRAW_ONE | {"stock": "2H 2C"}, "draw", "2H pass"),
    "the drawn card must be played": (
        "3C / 4H", DRAW_ONE | MUST_PLAY | {"stock": "2H 2C"}, "draw", "2H"),
    "the drawn card is not playable": ("7H 3C / 4H", DRAW_ONE, "draw", "pass"),
    "the stock's last card is not playable": (
        "3C / 4H", DRAW_ONE | {"stock": "KC"}, "draw", "pass"),
    "below the limit": ("3C / 4H", {"draw_limit": 3}, "draw draw", "draw"),
    "at the limit": ("3C / 4H", {"draw_limit": 3}, "draw draw draw", "pass"),
    "out of cards below the limit": ("3C / 4H", {"draw_limit": 3, "stock": "KC"}, "draw", "pass"),
    "sets with the drawn card": (
        "7C 9H 9C / 4H", DRAW_ONE | SETS | {"stock": "7H 2C"}, "draw", "7H 7H+7C 7C+7H pass"),
    "a set needs one playable card": (
        "7S 7H 7C 3C 3D / 4D", SETS | MUST_PLAY, "",
        "7H 7H+7C 7C+7H 7S+7H 7H+7S 7H+7S+7C 7C+7S+7H 7C+7H+7S"),
    "a set of eights names one suit": (
        "8D 8C 3C / 4D 4H 6S", SETS | MUST_PLAY, "8C+8D:S", "6S"),
    "eights that empty the hand": ("8D 8C / 4D", SETS | MUST_PLAY | {"eight_suit": "own"}, "",
        "8D 8C 8D+8C 8C+8D"),
    "duplicates are listed once": (
        "7H 7H 3C / 4D", SETS | MUST_PLAY | {"decks": 2}, "", "7H 7H+7H"),
    "the call comes first": ("7H 3C / 4D", CALL, "", "7H! 7H draw"),
    "the call on an eight": (
        "8C 3C / 4D", CALL | MUST_PLAY, "", "8C:C! 8C:C 8C:D! 8C:D 8C:H! 8C:H 8C:S! 8C:S"),
    "the call on a set": (
        "7H 7C 3C / 4D", CALL | SETS | MUST_PLAY, "", "7H 7H+7C! 7H+7C 7C+7H! 7C+7H"),
    "a debt is only drawn": ("2H 3C / 2C 8D 4H", {"draw_two": "on"}, "2H", "draw"),
    "a two stacks, an eight does not": ("2H 3C / 2C 8D 4H", STACK, "2H", "2C draw"),
    "a two must be stacked": ("2H 3C / 2C 8D", STACK | MUST_PLAY, "2H", "2C"),
    "twos stack as a set": (
        "2H 3C / 2C 2D 4H", STACK | SETS | MUST_PLAY, "2H", "2C 2D 2D+2C 2C+2D"),
    "no two stacks on the queen": ("QS 3C / 2S QD", STACK | QUEEN | {"pile": "5S"}, "QS", "draw"),
    "no stacking after a missed call": ("7H 2C / 2H 4D 4C", STACK | CALL, "7H 2H", "draw"),
    "a pile of two cards can be drawn": (
        "3C / 4H", EMPTY | {"pile": "2C 5H", "empty_stock": "reshuffle"}, "", "draw"),
    "a pile of one card cannot be drawn": (
        "3C / 4H", EMPTY | {"empty_stock": "reshuffle_all"}, "", "pass"),
}  # fmt: skip


@pytest.mark.parametrize(("hands", "options", "moves", "legal"), LEGAL.values(), ids=LEGAL)
def test_legal_lists_expected_moves(hands, options, moves, legal):
    assert apply_moves(build_position(hands, **options), moves).legal == legal.split()


SKIP, REVERSE = SETS | {"skip": "Q"}, SETS | {"reverse": "Q"}
QUEENS = "QH QC QD QS 3C"
TWO_SEATS, THREE_SEATS, FOUR_SEATS = (QUEENS + " / 4D" * count for count in (1, 2, 3))

# Hands, options, the moves to apply, and the expected (to_move, direction, debt).
EFFECTS = {
    "a plain card": (FOUR_SEATS, {}, "QH", (1, 1, 0)),
    "a skip": (FOUR_SEATS, SKIP, "QH", (2, 1, 0)),
    "two skips": (FOUR_SEATS, SKIP, "QC+QH", (3, 1, 0)),
    "skips wrap around": (THREE_SEATS, SKIP, "QC+QD+QH", (1, 1, 0)),
    "a skip at two seats": (TWO_SEATS, SKIP, "QH", (0, 1, 0)),
    "two skips at two seats": (TWO_SEATS, SKIP, "QC+QH", (0, 1, 0)),
    "a reverse": (FOUR_SEATS, REVERSE, "QH", (3, -1, 0)),
    "two reverses": (FOUR_SEATS, REVERSE, "QC+QH", (1, 1, 0)),
    "a reverse at two seats": (TWO_SEATS, REVERSE, "QH", (1, -1, 0)),
    "a skip after a reverse": ("AH 3C / 4D / 4C / QH 3D", SKIP | {"reverse": "A"}, "AH QH",
        (1, -1, 0)),
    "twos do nothing by default": ("2H 3C / 4D", {}, "2H", (1, 1, 0)),
    "a set of twos": ("2H 2C 3C / 4D", SETS | {"draw_two": "on"}, "2C+2H", (1, 1, 4)),
    "a debt accumulates": ("2H 3C / 2D 4D / 4C", STACK, "2H 2D", (2, 1, 4)),
    "drawing a debt ends the turn": ("2H 3C / 2D 4D / 4C", STACK, "2H draw", (2, 1, 0)),
    "a drawn debt resets": ("2H 3C / 4D / 2C 4C", STACK, "2H draw 2C", (0, 1, 2)),
    "the queen, under the top card": (FOUR_SEATS, SKIP | QUEEN, "QS+QH", (1, 1, 5)),
    "the queen reverses nothing": (FOUR_SEATS, REVERSE | QUEEN, "QH+QS", (1, 1, 5)),
    "other queens still skip": (FOUR_SEATS, SKIP | QUEEN, "QH", (2, 1, 0)),
    "both queens": ("QS QS 3C / 4D", SETS | QUEEN | {"pile": "5S", "decks": 2}, "QS+QS",
        (1, 1, 10)),
    "a call made": ("7H 3C / 4H 4D 4C", CALL, "7H! 4H", (0, 1, 0)),
    "a call missed is not the next player's": ("7H 3C / 4H 4D 4C", CALL, "7H", (1, 1, 0)),
    "a call missed": ("7H 3C / 4H 4D 4C", CALL, "7H 4H", (0, 1, 1)),
    "a call missed, on top of a debt": ("7H 3C / 2H 4D 4C", CALL | STACK, "7H 2H", (0, 1, 3)),
    "a call missed is paid once": ("7H 3C / 4H 4D 4C", CALL, "7H 4H draw 4D!", (0, 1, 0)),
    "a call missed persists through a skip": ("7H 3C / 4H 4D 4C / QH 6D 6C", CALL | SKIP,
        "7H 4H QH draw", (1, 1, 0)),
}  # fmt: skip


@pytest.mark.parametrize(("hands", "options", "moves", "expected"), EFFECTS.values(), ids=EFFECTS)
def test_play_of_special_card_applies_effect(hands, options, moves, expected):
    hand = apply_moves(build_position(hands, **options), moves)
    view = hand.get_turn().view
    assert (view.to_move, view.direction, view.debt) == expected
    assert view.seat == view.to_move


def test_named_suit_persists_through_draws_and_passes():
    hand = apply_moves(build_position("8C 3C / 4C / 4H 6C", **DRAW_ONE), "8C:H draw pass")
    assert [hand.view(seat).suit for seat in (0, 1, 2, None)] == ["H"] * 4
    assert hand.legal == ["4H", "draw"]
    assert hand.events(1) == [Play(0, "8C:H"), Draw(1, 1, ("KC",)), Pass(1)]
    assert hand.events(2, start=1) == [Draw(1, 1), Pass(1)]


def test_play_of_duplicate_card_removes_oldest_copy():
    hand = apply_moves(build_position("7H 3C / 4D", stock="7H 2C", decks=2, **DRAW_ONE), "draw 7H")
    assert hand.hands[0] == ["3C", "7H"]


def test_play_of_set_puts_last_card_on_top():
    view = apply_moves(build_position("7H 7C 3C / 4D", **SETS), "7H+7C").view(0)
    assert (view.top, view.suit, view.hand) == ("7C", "C", ["3C"])


@pytest.mark.parametrize("empty_stock", ["play_on", "reshuffle", "reshuffle_all"])
@pytest.mark.parametrize("stock", ["KC KD KS", ""])
def test_penalty_larger_than_stock_is_truncated(empty_stock, stock):
    hand = build_position("3C / 4H", "2H", stock, empty_stock=empty_stock, **STACK)
    hand.pending_draws = 8
    hand = apply_moves(hand.copy(), "draw")
    assert hand.events(0) == [Draw(0, len(stock.split()), tuple(stock.split()))]
    assert (hand.legal, hand.view(1).debt) == (["4H"], 0)


def test_reshuffle_keeps_top_card_and_suit_and_appends_to_stock():
    hand = build_position("8C 3C / 4C", "6D 7D 5H", "", empty_stock="reshuffle")
    apply_moves(hand, "8C:S draw")
    assert (hand.pile, hand.suit, hand.stock) == (["8C"], "S", ["7D", "5H"])
    assert hand.events(0, start=1) == [Reshuffle(), Draw(1, 1)]
    hand = apply_moves(
        build_position("2H 3C / 4C", "6D 5H", "KC", empty_stock="reshuffle", **STACK), "2H draw"
    )
    assert (hand.hands[1], hand.stock) == (["4C", "KC", "6D"], ["5H"])


def test_draw_with_sufficient_stock_does_not_reshuffle():
    hand = apply_moves(build_position("3C / 4C", "6D 5H", "KC", empty_stock="reshuffle"), "draw")
    assert (hand.pile, hand.stock) == (["6D", "5H"], [])
    hand = build_position("2H 3C / 4C", "5H", "KC KD", empty_stock="reshuffle", **STACK)
    assert (apply_moves(hand, "2H draw").pile, hand.stock) == (["5H", "2H"], [])


@pytest.mark.parametrize(
    ("empty_stock", "shuffled_cards"),
    [("reshuffle", ["6D", "7D"]), ("reshuffle_all", ["6D", "7D", "5H"])],
)
def test_reshuffle_passes_next_number_to_shuffle(empty_stock, shuffled_cards):
    hand, calls = build_position("3C / 4C", "6D 7D 5H", "", empty_stock=empty_stock), []
    hand.shuffle = lambda number, cards: calls.append((number, cards[:])) or cards[::-1]
    hand.reshuffle_count = 4
    assert apply_moves(hand.copy(), "draw").hands[0] == ["3C", "7D"]
    assert calls == [(5, shuffled_cards)]


@pytest.mark.parametrize(
    ("pile", "starter_eight", "top", "suit"),
    [
        ("2D 6D 5H", "bury", "2D", "D"),
        ("QD 6D 5H", "bury", "QD", "D"),
        ("AD 6D 5H", "bury", "AD", "D"),
        ("8S 6D 5H", "bury", "6D", "D"),
        ("8S 6D 5H", "own_suit", "8S", "S"),
        ("8S 6D 5H", "any_card", "8S", None),
        ("8S 8D 8H", "bury", "8S", "S"),
        ("8S 8D 8H", "any_card", "8S", "S"),
    ],
)
def test_reshuffle_all_turns_starter_without_effect(pile, starter_eight, top, suit):
    options = {"preset": "party", "empty_stock": "reshuffle_all", "starter_eight": starter_eight}
    hand = apply_moves(build_position("3C / 4C / 4S", pile, "", **options), "draw")
    view = hand.view(0)
    assert (view.top, view.suit, view.stock) == (top, suit, 1)
    assert (view.to_move, view.direction, view.debt) == (0, 1, 0)
    assert hand.events(None) == [Reshuffle(top), Draw(0, 1)]


def test_reshuffle_repeated_conserves_cards():
    hand = build_position("2H 3H 4H / 6H 7H 9H", "TH JH", "", empty_stock="reshuffle")
    cards, top_counts = count_all_cards(hand), Counter()
    while hand.reshuffle_count < 20:
        apply_moves(hand, "draw")
        top_counts[apply_moves(hand, hand.legal[0]).pile[-1]] += 1
        assert count_all_cards(hand) == cards
    assert set(top_counts) == set(cards)


def test_copy_is_independent():
    hand = apply_moves(build_position("7H 3C / 2H 4D 4C", **CALL, **STACK), "7H 2H")
    clone = hand.copy()
    assert (clone.view(0), clone.legal) == (hand.view(0), hand.legal)
    apply_moves(clone, "draw")
    assert (hand.view(0).debt, hand.hands[0], len(hand.stock)) == (3, ["3C"], 6)


def test_play_of_last_card_has_no_effect():
    assert apply_moves(build_position("2H / 4C", **STACK), "2H").view(1).debt == 0
    assert apply_moves(build_position("QH / 4C / 4D", **REVERSE), "QH").view(1).direction == 1


@pytest.mark.parametrize("drawing_seat", [0, 9])
@pytest.mark.parametrize("debt", [0, 1, 6])
def test_draw_event_reveals_cards_only_to_drawer(drawing_seat, debt):
    hand = build_position(" / ".join(["3C 4H"] * 10))
    hand.to_move, hand.pending_draws = drawing_seat, debt
    hand = apply_moves(hand.copy(), "draw")
    assert [seat for seat in (*range(10), None) if hand.events(seat)[0].cards] == [drawing_seat]
