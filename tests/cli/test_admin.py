"""`crazy-eights admin` against a real server."""

import json
import socket
import sys
import threading
from typing import get_args

import pytest

from crazy_eights.loaders.replays import load_replay
from crazy_eights.server.admin import messages
from crazy_eights.server.admin.handlers import AdminHandlers, get_handler_name
from tests.support.server_process import ServerProcess, invoke_admin


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """One server for these tests, at a path too long for a Unix socket."""
    root = tmp_path_factory.mktemp("admin")
    with ServerProcess(
        root / ("lông path " * 12).strip(), env={"CRAZY_EIGHTS_HOME": str(root)}
    ) as server:
        yield server


@pytest.fixture
def server(shared_server):
    yield shared_server
    for table in shared_server.run_admin("tables", "--json"):
        shared_server.run_admin("close", table["table"])
    while shared_server.clients:
        (player := shared_server.clients.pop()).socket.shutdown(socket.SHUT_WR)
        player.receive_until_closed()
        player.close()


def get_admin_error(server, *args):
    result = invoke_admin(server.data_directory, *args)
    assert result.exit_code == 1
    return result.stderr


def test_admin_handlers_cover_every_request_type():
    handled_by_admin_server = {messages.BackupRequest, messages.StopRequest}
    request_types = set(get_args(messages.AdminRequest)) - handled_by_admin_server
    handler_names = {name for name in dir(AdminHandlers) if name.startswith("handle_")}
    assert handler_names == set(map(get_handler_name, request_types))


def test_status_tables_and_players_show_current_state(server):
    server.connect_player("Zoë").start_solo_game(table="ours")
    server.connect_player("bo")
    status = server.run_admin("status", "--json")
    assert (status["connections"], status["tables"], status["port"]) == (2, 1, server.port)
    assert "connections      2\n" in server.run_admin("status")
    assert server.run_admin("tables").splitlines() == [
        "TABLE  STATE           WATCHERS  SCORES  PLAYERS",
        "ours   game 1, hand 1  0         0, 0    Zoë, Otter [steady]",
    ]
    assert server.run_admin("players", "--json") == [
        {"address": "loopback", "seat": 0, "table": "ours", "name": "Zoë"},
        {"address": "loopback", "seat": None, "table": None, "name": "bo"},
    ]


def test_say_reaches_all_clients_or_one_table(server):
    (ada := server.connect_player()).start_solo_game(table="ours")
    bo = server.connect_player("bo")
    assert server.run_admin("say", "--table", "OURS", "just you") == "notified 1 connection\n"
    server.run_admin("say", "back", "at\x1b", "nine")
    assert [ada.receive_message()["text"], ada.receive_message()["text"]] == [
        "just you",
        "back at nine",
    ]
    assert bo.receive_message() == {"type": "notice", "text": "back at nine"}


def test_kick_with_table_removes_only_that_player(server):
    (ada := server.connect_player()).start_solo_game(table="ours")
    second_ada = server.connect_player()
    assert "2 are called 'ada'" in get_admin_error(server, "kick", "ada")
    server.run_admin("kick", "ADA", "--table", "ours", "--reason", "rude")
    left, bye = ada.receive_until_closed()
    assert (left["reason"], bye["retry"]) == ("the operator has removed you: rude", False)
    (reconnected := server.open_connection()).send_request(
        "hello", protocol=1, name="", resume=ada.token
    )
    assert reconnected.receive_message()["code"] == "bad_token"
    assert second_ada.start_solo_game()


def test_close_sends_reason_and_keeps_connection(server):
    (ada := server.connect_player()).start_solo_game(table="ours")
    server.run_admin("close", "ours", "--reason", "bedtime")
    assert ada.receive_message()["reason"] == "the operator has closed the table: bedtime"
    assert ada.start_solo_game(table="ours")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["close", "nowhere"], "no table 'nowhere'"),
        (["kick", "nobody"], "nobody called 'nobody'"),
        (["ban", "10.0.0.0/8"], "not one IP address"),
        (["unban", "10.0.0.1"], "10.0.0.1 is not banned"),
        (["say", " "], "nothing to say"),
        (["say", "caf\udce9"], "not UTF-8"),
        (["save", "1", "x.json"], "no game 1"),
    ],
)
def test_invalid_command_names_cause(server, args, cause):
    assert cause in get_admin_error(server, *args)


def test_games_lists_finished_game_and_save_writes_its_replay(server, tmp_path):
    ends = {}
    for name in ("cy", "di", "ed"):
        player = server.connect_player(name)
        ends[name] = player.play_until(
            player.start_solo_game(table=f"{name}'s", rules={"hands": 1})
        )
    latest = server.run_admin("games", "--limit", "2", "--json")
    assert [game["table"] for game in latest] == ["ed's", "di's"]
    (game,) = server.run_admin("games", "--player", "DI", "--json")
    assert server.run_admin("games", "--table", "di's", "--json") == [game]
    assert (game["players"], game["scores"]) == (["di", "Otter"], ends["di"]["scores"])
    server.run_admin("save", game["id"], file := tmp_path / "complaint.json")
    assert load_replay(file).secret == ends["di"]["secret"]
    assert "exists already" in get_admin_error(server, "save", game["id"], file)


def test_backup_during_game_is_one_private_resumable_file(
    server, start_server_process, data_directory
):
    (ada := server.connect_player()).send_move(ada.start_solo_game())
    turn = ada.receive_until("turn")
    data_directory.mkdir()
    server.run_admin("backup", copy := data_directory / "crazy-eights.sqlite3")
    assert list(data_directory.iterdir()) == [copy]
    assert sys.platform == "win32" or copy.stat().st_mode & 0o077 == 0
    initial_bytes = copy.read_bytes()
    ada.send_move(turn)
    assert "exists already" in get_admin_error(server, "backup", copy)
    assert copy.read_bytes() == initial_bytes
    resumed_turn = start_server_process().connect_player(resume=ada.token).receive_until("turn")
    assert (resumed_turn["turn"], resumed_turn["view"]) == (turn["turn"], turn["view"])


@pytest.mark.parametrize("name", ["no/such", "x" * 300])
def test_backup_to_unwritable_path_reports_it(server, tmp_path, name):
    assert "cannot write" in get_admin_error(server, "backup", tmp_path / name)


@pytest.mark.parametrize("line", [b'{"secret":"x","order":{"type":"Stop"}}\n', b"[" * 20_000])
def test_request_without_client_secret_gets_no_response(server, line):
    credentials_path = server.data_directory / "admin.json"
    assert sys.platform == "win32" or credentials_path.stat().st_mode & 0o077 == 0
    with socket.create_connection(
        ("127.0.0.1", json.loads(credentials_path.read_text())["port"])
    ) as connection:
        connection.sendall(line)
        assert connection.recv(100) == b""
    assert server.run_admin("status", "--json")["faults"] == 0


def test_response_without_server_secret_is_rejected(tmp_path):
    def impersonate_server():
        with listener.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(b'{"proof":"guess","failure":null,"result":[]}\n')

    with socket.create_server(("127.0.0.1", 0)) as listener:
        credentials = {"port": listener.getsockname()[1], "secret": "s", "proof": "p"}
        (tmp_path / "admin.json").write_text(json.dumps(credentials))
        threading.Thread(target=impersonate_server).start()
        result = invoke_admin(tmp_path, "bans")
    assert result.exit_code == 1 and "no server is running" in result.stderr
