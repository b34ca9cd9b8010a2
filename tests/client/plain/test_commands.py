"""The parsing of moves, and the commands of a local game."""

import random
import re

import pytest

from crazy_eights.client.plain.commands import COMMANDS, parse_move
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.rules import PRESETS
from crazy_eights.loaders.replays import load_replay
from crazy_eights.util.errors import UserError
from tests.support.plain_client import LONG_GAME_ARGS, PlainClientProcess, requires_pty, run_command

RULES = PRESETS["party"].resolve_rules(2)


def parse_with_cards(text, cards="TH 8C QS QH 3C"):
    """Parse `text` for a player who holds `cards`, with 7H on the pile."""
    hand = Hand(RULES, None, [cards.split(), ["KD"]], ["4D"], ["7H"], "H", 0)
    return parse_move(text, hand.get_turn(), RULES)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("TH", ["1", "1.", "th", "10h", "10 of hearts", "Play the ten of hearts", "TH!"]),
        ("8C:H", ["8c:h", "8c h", "8CH", "8c hearts", "the eight of clubs, naming hearts"]),
        ("QH+QS", ["qh+qs", "QH QS", "qh, qs", "the queen of hearts and the queen of spades"]),
        ("draw", ["d", "Draw"]),
    ],
)
def test_parse_move_with_number_notation_or_words_returns_move(expected, spellings):
    assert [parse_with_cards(text) for text in spellings] == [expected] * len(spellings)


def test_parse_move_for_second_last_card_calls_only_if_typed():
    dictated = 'ten of hearts, calling "last card"'
    assert parse_with_cards("th", "TH 3C") == "TH"
    assert parse_with_cards(dictated, "TH 3C") == parse_with_cards("th!", "TH 3C") == "TH!"


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("0", "type a number from 1 to"),
        ("9" * 5000, "type a number from 1 to"),
        ("8c", "8C:C, 8C:D, 8C:H or 8C:S"),
        ("8c:x", "8C:C, 8C:D, 8C:H or 8C:S"),
        ("3c", "3C doesn't fit"),
        ("2h", "you don't hold 2H"),
        ("th:s", "only an eight names a suit"),
        ("pass", "you can't pass"),
    ],
    ids=lambda text: text[:12],
)
def test_parse_move_with_illegal_move_raises_with_reason(text, expected_message):
    with pytest.raises(UserError, match=expected_message):
        parse_with_cards(text)


def test_execute_command_with_invalid_input_reports_error_and_makes_no_move():
    stdin = "\ufeffhlep\r\n\r\n99\r\n\x1b[2J\r\nPASS\r\nstart\r\n"
    output = run_command(*LONG_GAME_ARGS, stdin=stdin)
    assert output.count("Your move?") == 6
    for message in ("Did you mean help?", "no number 99", "'[2J' is not a move", "You can't pass"):
        assert message in output
    assert not re.search("You (play|draw|pass)", output)


def test_execute_command_with_random_commands_exits_normally(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = random.Random(8)
    excluded = {"quit", "leave", "settings", "replay", "hint", "review"}
    names = sorted([*COMMANDS.keys() - excluded, "8c", "?"])
    arguments = ["", "", "1", "99", "²", "é"]
    lines = [f"{rng.choice(names)} {rng.choice(arguments)}" if i % 2 else "1" for i in range(600)]
    output = run_command("play", "--rules", "party", stdin="\n".join(lines))
    assert "You play" in output and output.endswith("Goodbye.\n")


def test_hint_and_undo_while_paused_give_listed_move_and_undo_each_play():
    with PlainClientProcess(*LONG_GAME_ARGS, seed=1) as client:
        while client.wait_for_line(r"^1\. (\w+)")[1] == "draw":
            client.send_lines("1")
        client.send_lines("hint", "pause", "1", "undo")
        number = client.wait_for_line(r"^Hint: .+ That is number (\d+)")[1]
        assert any(line.startswith(f"{number}. ") for line in client.lines)
        card = client.wait_for_line(r"You play (the \w+ of \w+)")[1]
        client.wait_for_line(f"You take back {card}")
        client.send_lines("log", "1", "next")
        client.wait_for_line("Type next to let them move, or type undo")
        # The card is played twice, and `log` omits the undone play.
        assert sum(f"You play {card}" in line for line in client.lines) == 2
        while client.wait_for_line(r"^1\. (\w+)|^Type next")[1] in ("draw", "pass", None):
            client.send_lines("next" if client.lines[-1].startswith("Type next") else "1")
        client.send_lines("1", "undo", "quit")
        client.wait_for_line("You take back")


def test_commands_after_game_review_save_replay_and_start_rematch(tmp_path):
    path = tmp_path / "our game.json"
    with PlainClientProcess("play", "--players", 2, "--set", "hands=1") as client:
        client.play_until("What now")
        client.send_lines("review", f"save {path}", "scores", "replay", "quit", "again")
        client.wait_for_line(r"^Move \d+: .* It was better to|^No move in that hand stands out")
        client.wait_for_line("^Saved")
        score = client.wait_for_line(r"After hand 1: You (\d+)")[1]
        assert score == str(load_replay(path).hands[0].scores[0])
        client.wait_for_line("Hand 1, as dealt")
        client.wait_for_line(r"Hand 1\.")
        client.wait_for_line("Your move")


@requires_pty
def test_number_1_after_game_at_terminal_starts_rematch():
    args = ("play", "--plain", "--players", 2, "--set", "hands=1", "--set", "hand_size=2")
    with PlainClientProcess(*args, use_pty=True, seed=1) as client:
        client.play_until("What now")
        client.send_lines("1")
        client.wait_for_line("Hand 1")
