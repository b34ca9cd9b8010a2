import subprocess
import sys
from collections import Counter
from random import Random

import pytest

from crazy_eights.ai.heuristics import get_plays
from crazy_eights.ai.registry import PLAYER_FACTORIES, VOLUNTARY_DRAW_LEVELS
from crazy_eights.client.help_text import LEVEL_DESCRIPTIONS
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.moves import parts
from crazy_eights.engine.rules import build_settings
from crazy_eights.protocol import replies
from tests.support.positions import apply_moves, build_position, create_random_game
from tests.support.self_play import iter_moves

HEURISTIC_LEVELS = [level for level in PLAYER_FACTORIES if level not in VOLUNTARY_DRAW_LEVELS]
OPPONENT = " / 2C 3C 4C 6C"


def choose_move(level, hand, rng=None):
    return PLAYER_FACTORIES[level](hand.rules, rng or Random(1))(hand.get_turn())


@pytest.mark.parametrize(
    ("level", "hands", "expected"),
    [
        ("beginner", "8C KS 5D 7H" + OPPONENT, "5D"),
        ("beginner", "8S KS 9D 7D" + OPPONENT, "8S:D"),
        ("beginner", "8S 8D KS 7D" + OPPONENT, "8S:D"),  # Eights have no suit. Tie order: CDHS.
        ("beginner", "8S" + OPPONENT, "8S"),
        ("beginner", "KS 9D" + OPPONENT, "draw"),
        ("eager", "7H KS 8C QS" + OPPONENT, "8C:S"),
        ("eager", "KS 5D 7H" + OPPONENT, "5D"),
        ("steady", "5D 7H 9H 4D" + OPPONENT, "9H"),
        ("steady", "7H 5D 9D 4D" + OPPONENT, "5D"),
        ("steady", "8C 9S 4S 7D" + OPPONENT, "8C:S"),
        ("steady", "KH 5D 9D 4D / 2C 3C 4C", "5D"),
        ("steady", "KH 5D 9D 4D / 2C 3C", "KH"),
        ("steady", "8D 2H 9D 4D / 2C", "2H"),
    ],
)
def test_level_on_five_of_hearts_plays_expected_move(level, hands, expected):
    assert choose_move(level, build_position(hands)) == expected


@pytest.mark.parametrize(
    ("level", "moves", "expected_suit"),
    [
        ("sharp", "4S draw 4D 5D 6D 7D 9D", "S"),
        ("steady", "4S draw 4D 5D 6D 7D 9D", "C"),
        ("sharp", "4S draw 4D", "C"),  # The opponent is not nearly out.
    ],
)
def test_sharp_with_opponent_nearly_out_names_suit_drawn_on(level, moves, expected_suit):
    rules = build_settings({"hand_size": 4}).resolve_rules(2)
    own_cards, opponent_cards = ["4S", "5D", "7D", "8H"], ["6D", "9D", "2H", "3H"]
    deck = [card for pair in zip(own_cards, opponent_cards, strict=True) for card in pair]
    hand = Hand.deal(rules, lambda *_: [*deck, "KS", "4D", "KC", "QC"], 1, [0, 0])
    turn = apply_moves(hand, f"{moves} draw").get_turn()  # Draws a club: the longest suit.
    turn.legal = [move for move in turn.legal if move[0] == "8"]
    turn.view.hand = ["8H", "KC"]
    assert PLAYER_FACTORIES[level](rules, Random(1))(turn) == f"8H:{expected_suit}"


def measure_frequencies(level, hand):
    rng = Random(1)
    counts = Counter(choose_move(level, hand, rng) for _ in range(3000))
    return {move: count / 3000 for move, count in counts.items()}


def test_gentle_with_several_plays_randomizes_with_probability_0_4():
    expected = {"8C:H": 0.6 + 0.1, "7H": 0.1, "9H": 0.1, "5D": 0.1}
    frequencies = measure_frequencies("gentle", build_position("8C 7H 9H 5D" + OPPONENT))
    assert frequencies == pytest.approx(expected, abs=0.03)


def test_random_with_several_plays_is_uniform_and_never_draws():
    expected = dict.fromkeys(["7H", "8C:C", "8C:D", "8C:H", "8C:S"], 0.2)
    frequencies = measure_frequencies("random", build_position("7H 8C KS" + OPPONENT))
    assert frequencies == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("level", HEURISTIC_LEVELS)
def test_level_under_random_rules_plays_legally_and_draws_only_when_forced(level):
    for seed in range(40):
        hand = create_random_game(seed)[0].hand
        for move in iter_moves(hand, [level] * len(hand.hands), seed):
            plays = get_plays(hand.legal)
            assert move in (plays or hand.legal)
            assert level == "random" or f"{move}!" not in hand.legal
            if level in ("steady", "sharp", "beginner") and move[0] == "8":
                assert all(parts(play).cards[0][0] == "8" for play in plays)


def test_factories_of_heuristic_levels_do_not_import_numpy():
    script = (
        "import random, sys\n"
        "from crazy_eights.ai.registry import PLAYER_FACTORIES\n"
        "from crazy_eights.engine.rules import Rules\n"
        "for level in sorted(PLAYER_FACTORIES, key='master'.__eq__):\n"
        "    PLAYER_FACTORIES[level](Rules(), random.Random())\n"
        "    assert ('numpy' in sys.modules) == (level == 'master'), level"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_factories_cover_every_level_of_protocol():
    assert set(PLAYER_FACTORIES) == {*replies.LEVELS, *replies.BASELINE_LEVELS}
    assert tuple(LEVEL_DESCRIPTIONS) == replies.LEVELS
