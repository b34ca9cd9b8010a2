import pytest

from crazy_eights.engine.cards import DECK, value
from crazy_eights.engine.rules import build_settings
from crazy_eights.engine.scoring import HandResult, find_game_winners
from tests.support.positions import apply_moves, build_position

EMPTY_STOCK = {"stock": ""}
PENALTY, NOBODY = {"scoring": "penalty"}, {"blocked_tie": "nobody"}


def test_value_matches_published_points():
    assert [value([card], "standard") for card in DECK[:13]] == [*range(1, 8), 50, 9, *[10] * 4]
    assert [value([card], "simple") for card in DECK[:13]] == [10, *[5] * 6, 50, 5, 5, 10, 10, 10]
    assert value(DECK, "standard") == 508


@pytest.mark.parametrize(
    ("hands", "options", "move", "winners", "blocked", "points"),
    [
        ("7H / 8S 3C / KH AD / 6D", {}, "7H", [0], False, [70, 0, 0, 0]),
        ("7H / 8S 3C / KH AD / 6D", PENALTY, "7H", [0], False, [0, 53, 11, 6]),
        ("7H / 8S 3C / KH AD / 6D", {"values": "simple"}, "7H", [0], False, [80, 0, 0, 0]),
        ("8C / 4D", {}, "8C", [0], False, [4, 0]),
        ("2H / 4D", {"draw_two": "stack"}, "2H", [0], False, [4, 0]),  # No penalty is drawn.
        ("7H 9C / 4D / KS", EMPTY_STOCK, "7H", [1], True, [0, 11, 0]),
        ("7H 4C / 4D / KS", EMPTY_STOCK, "7H", [0, 1], True, [6, 6, 0]),
        ("7H 4C / 4D / KS", EMPTY_STOCK | NOBODY, "7H", [], True, [0, 0, 0]),
        ("7H 4C / 4D / KS", EMPTY_STOCK | NOBODY | PENALTY, "7H", [], True, [4, 4, 10]),
        ("7H 9C / 4D / KS", EMPTY_STOCK | NOBODY, "7H", [1], True, [0, 11, 0]),
        ("3C / 4D", {"stock": "2S"}, "draw", [1], True, [0, 1]),  # No passes are needed.
    ],
)
def test_hand_result_has_expected_winners_and_points(
    hands, options, move, winners, blocked, points
):
    hand = apply_moves(build_position(hands, **options), move)
    result = hand.result
    assert (result.winners, result.blocked, result.points) == (winners, blocked, points)
    assert hand.legal == []


@pytest.mark.parametrize(
    ("hands", "options"), [("7H 9C / 4D / KH", {}), ("7H 9C / 4D", {"empty_stock": "reshuffle"})]
)
def test_hand_with_possible_play_or_draw_continues(hands, options):
    assert apply_moves(build_position(hands, **EMPTY_STOCK, **options), "7H").result is None


def test_hand_at_move_limit_is_blocked():
    hand = build_position("2H 3H / 6H 7H", "TH JH", "", empty_stock="reshuffle")
    while not hand.result:
        hand.play(hand.legal[0] if hand.drawn else "draw")
    assert (len(hand.moves), hand.result.blocked) == (5000, True)


@pytest.mark.parametrize(
    ("overrides", "hand_count", "scores", "winners"),
    [
        ({"target": 100}, 9, [99, 0, 0], None),
        ({"target": 100}, 1, [100, 0, 0], [0]),
        ({"target": 100}, 4, [110, 110, 0], None),
        ({"target": 100}, 5, [110, 110, 111], [2]),
        ({"preset": "penalty"}, 3, [5, 5, 99], None),
        ({"preset": "penalty"}, 3, [5, 5, 120], [0, 1]),
        ({"hands": 3, "target": 10}, 2, [500, 0, 0], None),
        ({"hands": 3}, 3, [7, 0, 7], [0, 2]),
        ({"preset": "family"}, 5, [7, 3, 7], [1]),
        ({"hands": 1}, 1, [0, 0, 0], []),  # The hand's winners, of which there are none.
    ],
)
def test_find_game_winners_applies_end_condition(overrides, hand_count, scores, winners):
    result = HandResult([], True, [], [], scores)
    assert (
        find_game_winners(build_settings(overrides).resolve_rules(3), hand_count, result) == winners
    )
