"""`admin --json` output, the credentials file, and the RPC between `admin` and the server.

After an upgrade, the new `admin` command talks to the old server until that is restarted.
"""

import json
from contextlib import closing

import pytest

from tests.compatibility.support import (
    Client,
    assert_matches_golden,
    read_json,
    replace_with_type_names,
    resume_sample_table,
)

VARIABLE_STATUS_KEYS = [
    "version", "pid", "port", "uptime_seconds", "max_connections", "database_bytes",
    "disk_free_bytes",
]  # fmt: skip


@pytest.fixture
def server(sandbox):
    with sandbox.start_sample_server() as server:
        yield server


def read_credentials(sandbox):
    return read_json(sandbox.server_directory / "admin.json")


def send_admin_request(sandbox, **order):
    """Send one RPC, check the response's `proof`, and return the response."""
    credentials = read_credentials(sandbox)
    with closing(Client(credentials["port"])) as client:
        client.send_message(secret=credentials["secret"], order=order)
        response = client.receive_message()
    assert response["proof"] == credentials["proof"]
    return response


def get_admin_result(sandbox, **order):
    response = send_admin_request(sandbox, **order)
    assert response["failure"] is None
    return response["result"]


def test_admin_queries_as_json_and_as_rpc_match_golden(sandbox, server):
    resume_sample_table(server, "waiting")
    server.connect_player("Kit")
    orders = {
        "status": {"type": "AskStatus"},
        "tables": {"type": "ListTables"},
        "players": {"type": "ListPlayers"},
        "bans": {"type": "ListBans"},
        "games": {"type": "ListGames", "table": None, "player": None, "limit": 20},
    }

    outputs = sandbox.run_batch([["admin", command, "--json"] for command in orders])
    command_results = dict(zip(orders, map(json.loads, outputs), strict=True))
    rpc_results = {name: get_admin_result(sandbox, **order) for name, order in orders.items()}

    for results in (command_results, rpc_results):
        results["status"] = replace_with_type_names(results["status"], *VARIABLE_STATUS_KEYS)
        assert_matches_golden("admin_queries", results)


def test_admin_history_when_filtered_and_saved_matches_golden(sandbox, server):
    [game] = get_admin_result(sandbox, type="ListGames", table="options", player="Bo", limit=5)

    replay = get_admin_result(sandbox, type="AskGame", id=game["id"])
    sandbox.run_command("admin", "save", game["id"], "game.json")

    assert_matches_golden("admin_replay", replay)
    assert_matches_golden("admin_replay", read_json(sandbox.directory / "game.json"))


def test_admin_rpc_with_each_mutating_tag_takes_effect(sandbox, server):
    [eve] = resume_sample_table(server, "waiting")
    [ada] = resume_sample_table(server, "house")

    get_admin_result(sandbox, type="Say", text="text-1", table="waiting")
    assert eve.receive_until("notice")["text"] == "text-1"

    get_admin_result(sandbox, type="Close", table="waiting", reason="reason-1")
    assert "reason-1" in eve.receive_until("left")["reason"]

    get_admin_result(
        sandbox, type="Kick", name="Ada", table="house", address="loopback", reason="reason-2"
    )
    assert "reason-2" in ada.receive_until("bye")["reason"]

    get_admin_result(sandbox, type="Ban", address="192.0.2.8", reason="reason-3")
    get_admin_result(sandbox, type="Unban", address="192.0.2.7")
    bans = {ban["address"]: ban["reason"] for ban in get_admin_result(sandbox, type="ListBans")}
    assert bans == {"2001:db8::/64": "", "192.0.2.8": "reason-3"}

    assert get_admin_result(sandbox, type="Stop") is None
    assert server.process.wait() == 0


def test_admin_rpc_for_backup_responds_before_and_after_the_copy(sandbox, server):
    credentials = read_credentials(sandbox)
    expected = {"proof": credentials["proof"], "failure": None, "result": None}

    with closing(Client(credentials["port"])) as client:
        client.send_message(secret=credentials["secret"], order={"type": "HoldStill"})
        assert client.receive_message() == expected
        client.send_line(b"")
        assert client.receive_message() == expected


def test_admin_rpc_with_unknown_table_reports_failure(sandbox, server):
    response = send_admin_request(sandbox, type="Close", table="missing", reason="")

    assert (type(response["failure"]), response["result"]) == (str, None)
