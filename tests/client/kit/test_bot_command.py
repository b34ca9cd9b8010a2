import json
import re
import socket
import ssl
import subprocess
import sys
from functools import partial
from hashlib import sha256
from pathlib import Path
from random import Random

import pytest
import trustme

from crazy_eights.ai.registry import PLAYER_FACTORIES
from crazy_eights.client.embedded_server import start_embedded_server
from crazy_eights.engine.game import Game
from crazy_eights.engine.hand import EventCursor
from crazy_eights.engine.rules import build_settings
from crazy_eights.loaders.bots import load_bot
from crazy_eights.server import embedded
from tests.support.relay import start_relay

ONE_HAND = ("--set", "hands=1")

# Each move depends on all of the bot's input in this game, and is logged with its turn.
LOGGING_BOT = """
from zlib import crc32

class Bot:
    def __init__(self, rules):
        self.digest = crc32(repr(rules).encode())

    def play(self, turn):
        self.digest = crc32(repr(turn).encode(), self.digest)
        plays = [move for move in turn.legal if move != "draw"] or turn.legal
        move = plays[self.digest % len(plays)]
        with open("turns.log", "a") as log_file:
            print(turn, move, file=log_file)
        return move
"""


@pytest.fixture(autouse=True)
def bot_files(working_directory, run_cli):
    run_cli("bot", "--new", "first.py")
    Path("logging_bot.py").write_text(LOGGING_BOT)


def pop_logged_turns():
    lines = Path("turns.log").read_text().splitlines()
    Path("turns.log").unlink()
    return lines


def find_messages(message_type, lines):
    return [message for message in map(json.loads, lines) if message["type"] == message_type]


def start_bot_process(*args):
    command = [sys.executable, "-m", "crazy_eights.cli", "bot", *args]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_bot_without_address_plays_house_players(run_cli):
    output = run_cli("bot", "first.py", "--players", 3, "--house", "Sharp", "--games", 2, *ONE_HAND)
    games = re.findall(r"(?m)^Game \d: (won|lost) \(first \d+, .+, .+\)$", output)
    assert len(games) == 2
    assert output.endswith(f"Won {games.count('won')} of 2 games.\n")


def test_bot_new_with_existing_file_keeps_it(run_cli):
    assert "exists already" in run_cli("bot", "--new", "logging_bot.py", exit_code=1)
    assert Path("logging_bot.py").read_text() == LOGGING_BOT


def test_bot_as_py_and_cmd_player_gets_same_turns(run_cli):
    args = ("sharp", "--games", 4, "--rules", "party", "--seed", 5, "--workers", 1)
    run_cli("arena", "py:logging_bot.py", *args)
    in_process_turns = pop_logged_turns()
    run_cli("arena", f'cmd:"{sys.executable}" -m crazy_eights.cli bot logging_bot.py', *args)
    assert pop_logged_turns() == in_process_turns
    assert len(in_process_turns) > 100


TURN, MOVE = b'"type":"turn"', b'"type":"move"'
DISCONNECTS = [(3, TURN), (2, MOVE), (1, TURN), (1, b'"welcome"'), (1, b'"hand_end"'), (1, MOVE)]
DISCONNECTS += [(1, b'"game_end"'), (4, MOVE)]


@pytest.mark.parametrize("disconnects", [[], DISCONNECTS], ids=["stable", "dropped"])
def test_bot_across_disconnects_gets_same_turns_as_from_engine(run_cli, port, disconnects):
    args = ("--house", "beginner", "--rules", "party", "--set", "hands=3", "--games", 2)
    with start_relay(port, disconnects=disconnects) as relay:
        output = run_cli("bot", "logging_bot.py", relay.address, *args)
    assert not relay.disconnects
    assert ("Reconnecting" in output, output.count("Game ")) == (bool(disconnects), 2)
    network_turns = pop_logged_turns()
    rules = build_settings({"preset": "party", "hands": 3}).resolve_rules(2)
    for secret in dict.fromkeys(end["secret"] for end in find_messages("game_end", relay.replies)):
        game = Game(rules, 2, bytes.fromhex(secret))
        players = [load_bot("logging_bot.py")(rules), PLAYER_FACTORIES["beginner"](rules, Random())]
        for _ in range(3):
            hand, cursors = game.hand, [EventCursor(), EventCursor()]
            while hand.legal:
                hand.play(players[hand.to_move](cursors[hand.to_move].read_turn(hand)))
            game.deal_next_hand()
    assert network_turns == pop_logged_turns()


@pytest.mark.parametrize("args", [(), ("--table", "duel", *ONE_HAND)], ids=["any table", "named"])
def test_two_bots_started_together_share_table(port, args):
    bots = [
        start_bot_process("first.py", f"127.0.0.1:{port}", "--name", name, *args) for name in "ab"
    ]
    for bot in bots:
        output = bot.communicate()[0]
        assert re.search(r"Game 1: (won|lost) \([ab] \d+, [ab] \d+\)", output), output
        assert bot.returncode == 0


@pytest.mark.parametrize(
    ("expression", "expected_pattern"),
    [
        ("{}[turn.view.top]", r'last\):\n  File ".*bad.py", line 2, in play\n(?s:.*)KeyError'),
        ("'7X'", "illegal: '7X' is not a move"),
        ("None", "illegal: it returned None"),
    ],
)
def test_bot_that_fails_reports_error_and_leaves_table(run_cli, port, expression, expected_pattern):
    Path("bad.py").write_text(f"def play(turn):\n    return {expression}")
    with start_relay(port) as relay:
        output = run_cli("bot", "bad.py", relay.address, "--house", "steady", exit_code=1)
    assert re.search(expected_pattern, output)
    assert find_messages("left", relay.replies)


def test_bot_with_cmd_argument_reports_python_only(run_cli):
    assert "Python bots only" in run_cli("bot", "cmd:perl bot.pl", exit_code=1)


def test_bot_with_trace_prints_every_line_without_secrets(run_cli, port):
    args = ("--house", "steady", *ONE_HAND, "--time-ms", 0, "--password", 'open"sesame')
    with start_relay(port) as relay:
        output = run_cli("bot", "first.py", relay.address, "--trace", *args)
    prefixes = [line[:2] for line in output.splitlines()]
    assert (prefixes.count("> "), prefixes.count("< ")) == (len(relay.requests), len(relay.replies))
    assert find_messages("welcome", relay.replies)[0]["token"] not in output
    assert "sesame" not in output
    assert find_messages("create", relay.requests)[0]["time_ms"] == 0


def test_bot_with_rejected_table_prints_server_message(run_cli, port):
    output = run_cli(
        "bot", "first.py", f"127.0.0.1:{port}", "--players", 9, "--set", "hand_size=13", exit_code=1
    )
    assert "must leave at least ten" in output


def test_bot_with_server_password_reads_environment_variable(run_cli, monkeypatch):
    monkeypatch.setattr(embedded, "ServerConfig", partial(embedded.ServerConfig, password="sesame"))
    with start_embedded_server(None) as port:
        args = ("bot", "first.py", f"127.0.0.1:{port}", "--house", "steady", *ONE_HAND)
        assert "see --server-password" in run_cli(*args, exit_code=1)
        monkeypatch.setenv("CRAZY_EIGHTS_PASSWORD", "sesame")
        assert "Game 1: " in run_cli(*args)


def test_bot_without_listener_reports_address(run_cli):
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{sock.getsockname()[1]}"
        output = run_cli("bot", "first.py", address, exit_code=1)
    assert f"cannot reach a game at {address}" in output


@pytest.mark.parametrize(
    ("hostname", "is_trusted", "option", "expected_error"),
    [
        ("127.0.0.1", True, "--tls", None),
        ("127.0.0.1", False, "--tls", "cannot be trusted"),
        ("elsewhere.test", True, "--tls", "cannot be trusted"),
        ("elsewhere.test", False, "--fingerprint={digest}", None),
        ("127.0.0.1", True, "--fingerprint=" + "0" * 64, "not the one that you pinned"),
    ],
)
def test_bot_with_tls_sends_requests_only_to_verified_server(
    run_cli, port, monkeypatch, hostname, is_trusted, option, expected_error
):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate = authority.issue_cert(hostname)
    certificate.configure_cert(context)
    if is_trusted:
        authority.cert_pem.write_to_path("authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", "authority.pem")
    digest = sha256(ssl.PEM_cert_to_DER_cert(certificate.cert_chain_pems[0].bytes().decode()))
    args = (option.format(digest=digest.hexdigest()), "--house", "steady", *ONE_HAND)
    with start_relay(port, tls=context) as relay:
        output = run_cli("bot", "first.py", relay.address, *args, exit_code=bool(expected_error))
    assert (expected_error or "Game 1: ") in output
    assert bool(relay.requests) != bool(expected_error)
