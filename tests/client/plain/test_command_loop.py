"""Whole sessions, driven by a script or from a terminal: `play`, and `join` on loopback."""

import re
import shlex
import signal
import socket
import sys

import pytest

from crazy_eights.client import connect
from crazy_eights.client.embedded_server import start_embedded_server
from crazy_eights.client.storage.statistics import load_statistics
from crazy_eights.engine.rules import PRESETS
from tests.support.paths import PROJECT_ROOT
from tests.support.plain_client import LONG_GAME_ARGS, PlainClientProcess, requires_pty, run_command

FIRST_MOVES = "1\n" * 5000


@pytest.fixture
def address():
    with start_embedded_server(None) as port:
        yield f"127.0.0.1:{port}"


def create_table(client, *form_lines):
    client.wait_for_line("This is the lobby")
    client.send_lines("create", "name", "attic", *form_lines, "open")
    client.wait_for_line("Type start")


@pytest.mark.parametrize("preset", PRESETS)
def test_play_from_script_finishes_verifies_and_records_game(preset):
    output = run_command("play", "--rules", preset, "--set", "hands=2", stdin=FIRST_MOVES)
    assert re.findall(r"^Hand (\d+)", output, re.MULTILINE) == ["1", "2"]
    assert "Fair shuffle, checked: every card was fixed before the deal." in output
    [totals] = load_statistics()
    is_winner = bool(re.search("You win the game|you share the win", output))
    assert totals == (f"{preset}, 2 hands", "steady", 4, 1, is_winner, 0)
    assert connect.describe_unfinished_game() is None


def test_play_continue_after_kill_resumes_game_despite_concurrent_client():
    with (
        PlainClientProcess(*LONG_GAME_ARGS) as first,
        PlainClientProcess(*LONG_GAME_ARGS, "--rules", "strict") as second,
    ):
        hand_line = first.wait_for_line("You hold.*")[0]
        second.wait_for_line("You hold")
        second.send_lines("leave", "yes")
        second.wait_for_exit()
    assert connect.describe_unfinished_game() == "classic, cards each: 13, 2 players"
    assert hand_line in run_command("play", "--continue")
    assert [(row.game_count, row.left_early_count) for row in load_statistics()] == [(1, 1)]


def test_play_continue_without_saved_game_reports_error():
    assert "no unfinished game" in run_command("play", "--continue", exit_code=1)


@requires_pty
def test_play_at_dumb_terminal_uses_line_mode_and_saves_game_on_interrupt():
    with PlainClientProcess(*LONG_GAME_ARGS, use_pty=True, TERM="dumb") as client:
        client.wait_for_line("Your move")
        client.process.send_signal(signal.SIGINT)
        assert "\x1b" not in client.wait_for_exit()
    assert connect.describe_unfinished_game()


def test_play_with_command_bot_seats_it_or_reports_its_output():
    command = shlex.join([sys.executable, str(PROJECT_ROOT / "examples/stdlib_bot.py")])
    args = ("play", "--set", "hands=1", "--with", "sharp", "--with")
    output = run_command(*args, f"cmd:{command}", stdin=FIRST_MOVES)
    assert re.search(r"The players are you, [^,]+ and \w+ \(sharp\)", output)
    assert "Fair shuffle" in output
    assert "no model file" in run_command(*args, "cmd:echo no model file", exit_code=1)


def test_join_table_with_password_admits_player_and_watcher(address):
    with PlainClientProcess("join", address, "--name", "Ada") as owner:
        create_table(owner, "password", "sesame", "rules", "length", "single", "done")
        assert "see --password" in run_command("join", address, "--table", "attic", exit_code=1)
        owner.send_lines("add sharp", "remove otter", "start 2")
        owner.wait_for_line(r"Otter \(sharp\) sits down")
        owner.wait_for_line("The game starts with 2")
        watch_args = ("join", address, "--table", "ATTIC", "--password", "sesame", "--watch")
        with (
            PlainClientProcess(*watch_args) as watcher,
            PlainClientProcess("join", address, "--name", "Ada") as guest,
        ):
            watcher.wait_for_line("You are watching attic")
            guest.wait_for_line(r"1\. attic: Ada\..* It has a password")
            guest.send_lines("1", "wrong", "1", "sesame", "say hello \x1b[2J", *["1"] * 2000)
            owner.wait_for_line(r"Ada \(2\) sits down")
            owner.send_lines(*["1"] * 2000)
            output = owner.wait_for_exit()
            assert "That is not the password" in guest.wait_for_exit()
            watcher.wait_for_line("Fair shuffle")
    assert "Ada (2) says: hello [2J" in output
    assert not [line for line in watcher.lines if line.startswith("You hold")]
    assert [row[:4] for row in load_statistics()] == [("classic, single hand", "people", 2, 2)]


@requires_pty
def test_join_at_terminal_allows_chat_resumes_seat_and_waits_between_hands(address):
    join_args = ("join", address, "--plain", "--name")
    with PlainClientProcess(*join_args, "Ada", use_pty=True) as owner:
        create_table(owner, "rules", "cards each", "2", "length", "10", "done")
        with PlainClientProcess(*join_args, "Bo", use_pty=True) as guest:
            guest.wait_for_line("Waiting for Ada to start")
            guest.send_lines("7h", "say ready!")
            guest.wait_for_line("It is not your turn")
            owner.wait_for_line("Bo says: ready!")
            owner.send_lines("start")
            guest.wait_for_line("Hand 1")
            guest.send_lines("look")
            hand_line = guest.wait_for_line("You hold.*")[0]
        owner.wait_for_line("Bo has lost the connection")
        output = run_command("join", address.replace("127.0.0.1", "localhost"), "--name", "Bo")
        assert f"quit and type: crazy-eights join {address} --name Bo" in output
        with PlainClientProcess(*join_args, "Bo") as guest:
            owner.wait_for_line("Bo is back")
            owner.send_lines("look")
            guest.send_lines(*["1"] * 2000)
            owner.play_until("Press Enter for the next hand")
            assert guest.wait_for_line("You hold.*")[0] == hand_line
            owner.send_lines("")
            guest.wait_for_line("Hand 2")


def test_join_without_listener_reports_address():
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{sock.getsockname()[1]}"
        assert f"cannot reach a game at {address}" in run_command("join", address, exit_code=1)
