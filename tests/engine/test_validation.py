import pytest

from crazy_eights.util.errors import IllegalMoveError
from tests.support.positions import apply_moves, build_position, serialize_state

SETS, CALL, OWN_SUIT = {"sets": True}, {"last_card_call": True}, {"eight_suit": "own"}
DRAW_ONE, MUST_PLAY, STACK = {"draw_limit": 1}, {"must_play": True}, {"draw_two": "stack"}


@pytest.mark.parametrize(
    ("hand", "options", "text", "expected"),
    [
        ("7H 3C", {}, "7h", "7H"),
        ("TH 3C", {}, "10h", "TH"),
        ("7H 3C", {}, " DRAW ", "draw"),
        ("3C", {"stock": ""}, "Pass", "pass"),
        ("8C 3C", {}, "8c:s", "8C:S"),
        ("TS TH TC 3C", SETS, "10s+tc+10H", "TC+TS+TH"),
        ("8C 8D 8S 3C", SETS, "8S+8D+8C:H", "8D+8S+8C:H"),
        ("8C", {}, "8C:H", "8C"),
        ("8C 8D", SETS, "8C+8D:H!", "8C+8D"),
        ("8C 3C", OWN_SUIT, "8C:H", "8C"),
        ("8C 3C", OWN_SUIT | CALL, "8C:H!", "8C!"),
        ("7H 3C", {}, "7H!", "7H"),
        ("7H 3C 4C", CALL, "7H!", "7H"),
        ("8C 3C 4C", CALL, "8C:H!", "8C:H"),
        ("7H 3C", CALL, "7h!", "7H!"),
        ("7H 3C", CALL, "7h", "7H"),  # A missing call is never added.
        ("7H 3C", CALL, "draw!", "draw"),
    ],
)
def test_play_with_alternative_notation_returns_canonical_move(hand, options, text, expected):
    hand = build_position(f"{hand} / 4H", **options)
    assert hand.play(text) == expected
    assert hand.moves == [expected]


SUIT_REQUIRED = "name a suit for your eight: 8C:C, 8C:D, 8C:H or 8C:S"
ILLEGAL_MOVES = [
    ("7H 3C / 4H", {}, "", "9H", "you don't hold 9H"),
    ("7H 3C / 4H", {}, "", "4H", "you don't hold 4H"),
    ("7H 3C / 4H", SETS, "", "7H+7H", "you don't hold 7H that many times"),
    ("7H 3C / 4H", {}, "", "3C", "3C doesn't fit: play a heart, a five or an eight"),
    ("7H 3C / 4H", {"pile": "AD"}, "", "3C", "3C doesn't fit: play a diamond, an ace or an eight"),
    ("8C 4D / 3C", {}, "8C:H", "3C", "3C doesn't fit: hearts was named"),
    ("8S 4D / 3C", OWN_SUIT, "8S", "3C", "3C doesn't fit: play a spade or an eight"),
    ("8C 3C / 4H", {}, "", "8C", SUIT_REQUIRED),
    ("8C 3C / 4H", {}, "", "8C:", SUIT_REQUIRED),
    ("8C 3C / 4H", {}, "", "8C:X", SUIT_REQUIRED),
    ("8C 3C / 4H", CALL, "", "8C!", SUIT_REQUIRED),
    ("8C 3C / 4H", OWN_SUIT, "", "8C:X", "no suit is to be named here: write 8C by itself"),
    ("8C / 4H", {}, "", "8C:X", "no suit is to be named here: write 8C by itself"),
    ("7H 3C / 4H", {}, "", "7H:S", "only an eight names a suit: write 7H by itself"),
    ("7H 7C / 4H", {}, "", "7C+7H", "these rules take one card at a time"),
    ("7H 3H / 4H", SETS, "", "7H+3H", "the cards of a set must have one rank"),
    ("7H 3C / 4H", {}, "", "pass", "you can't pass: play a card or draw"),
    ("3C / 4H", {}, "", "pass", "you can't pass: draw a card"),
    ("7H 3C / 4H", MUST_PLAY, "", "draw", "you can't draw while you hold a card that fits"),
    ("7H 3C / 4H", {"stock": ""}, "", "pass", "you can't pass while you hold a card that fits"),
    ("7H / 4H", {"stock": ""}, "", "draw", "there is no card left to draw: play a card that fits"),
    ("3C / 4H", {"stock": ""}, "", "draw", "there is no card left to draw: pass"),
    ("3C / 4H", DRAW_ONE, "draw", "draw", "you have drawn 1 card, the most in one turn: pass"),
    ("3C / 4H", DRAW_ONE | {"stock": "2H 2C"}, "draw", "draw",
        "you have drawn 1 card, the most in one turn: play 2H or pass"),
    ("7H / 4H", DRAW_ONE, "draw", "7H", "you have drawn 1 card and the last doesn't fit: pass"),
    ("7H / 4H", DRAW_ONE | {"stock": "2H 2C"}, "draw", "7H",
        "after drawing 1 card you may only play the last one, 2H"),
    ("2H 3C / 8C 4H", STACK, "2H", "8C:S", "you owe 2 cards: draw"),
    ("2H 3C / 2C 4H", STACK, "2H", "4H", "you owe 2 cards: answer with a two or draw"),
    ("2H 3C / 2C 4H", STACK | MUST_PLAY, "2H", "draw", "you owe 2 cards: answer with a two"),
    ("7H / 4H", {}, "7H", "4H", "the hand is over"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("hands", "options", "moves", "text", "reason"),
    ILLEGAL_MOVES,
    ids=[f"{text}: {reason}" for *_, text, reason in ILLEGAL_MOVES],
)
def test_play_with_illegal_move_gives_reason_and_keeps_state(hands, options, moves, text, reason):
    hand = apply_moves(build_position(hands, **options), moves)
    before = serialize_state(hand)
    with pytest.raises(IllegalMoveError) as error:
        hand.play(text)
    assert (str(error.value), serialize_state(hand)) == (reason, before)


@pytest.mark.parametrize("text", ["", "!", "7", "H7", "1H", "7H+", "7H 7C", "7H!!", "x" * 4000])
def test_play_with_malformed_move_gives_examples(text):
    with pytest.raises(IllegalMoveError, match=r"^.{2,42} is not a move: write a card such as 7H"):
        build_position("7H 7C / 4H", **SETS).play(text)
