"""A database that release 1.0.0 wrote opens whole. `create_samples.py` describes its tables."""

import zlib

import msgspec
import pytest

from tests.compatibility.support import (
    DATABASE_NAME,
    Sandbox,
    assert_matches_golden,
    describe_database,
    play_until,
    query_database,
    replace_with_type_names,
    resume_sample_table,
)


def normalize_messages(messages):
    """Replace the remaining time, which depends on the clock, with its type name."""
    return [
        replace_with_type_names(message, "time_ms")
        if message["type"] != "table" and "time_ms" in message
        else message
        for message in messages
    ]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server on the sample. Each test that uses it touches a different table."""
    with Sandbox(tmp_path_factory.mktemp("database")).start_sample_server() as server:
        yield server


@pytest.mark.parametrize("table", ["options", "house"])
def test_restored_game_when_resumed_and_finished_matches_golden(server, table):
    clients = resume_sample_table(server, table)
    resume_messages = [normalize_messages(client.messages) for client in clients]

    play_until(clients, lambda: clients[0].get_messages("game_end"))

    actual = {
        "resume_messages": resume_messages,
        "game_end": clients[0].get_messages("game_end"),
        "replay": clients[0].send_request("replay", type="replay"),
    }
    assert_matches_golden(f"restored_{table}", actual)


@pytest.mark.parametrize("table", ["waiting", "finished"])
def test_restored_table_after_its_game_resends_results_on_resume(server, table):
    [client] = resume_sample_table(server, table)

    assert client.get_messages("replay")
    assert_matches_golden(f"restored_{table}", normalize_messages(client.messages))


@pytest.mark.parametrize("table", ["away", "timeout"])
def test_restored_table_after_timeouts_shows_position_to_watcher(server, table):
    # A watcher does not start these tables' short clocks, as a resumed player would.
    watcher = server.connect_player("Watcher")

    watcher.send_request("update", type="watch", table=table)

    assert_matches_golden(f"restored_{table}", normalize_messages(watcher.messages[1:]))


def test_restored_table_with_password_admits_only_that_password(sandbox):
    with sandbox.start_sample_server() as server:
        client = server.connect_player("Watcher")

        error = client.send_request("error", type="watch", table="options", password="wrong")
        table = client.send_request("table", type="watch", table="options", password="sesame")

    assert (error["code"], table["table"]) == ("bad_password", "options")


def decode_snapshots(path):
    """Return each snapshot by table name, as builtin types with bytes in base64."""
    snapshots = {}
    for (blob,) in query_database(path, "SELECT saved FROM tables"):
        assert blob[-4:] == zlib.crc32(blob[:-4]).to_bytes(4)
        snapshot = msgspec.to_builtins(msgspec.msgpack.decode(blob[:-4]))
        snapshots[snapshot["name"]] = snapshot
    return snapshots


def test_snapshots_when_loaded_and_saved_again_keep_every_field(sandbox):
    """Covers the fields that no message shows, such as `size`, `address` and `away_after`."""
    with sandbox.start_sample_server() as server:
        for table in ("options", "house", "waiting"):
            resume_sample_table(server, table)  # A resume saves the table.
        server.stop()

    snapshots = decode_snapshots(sandbox.server_directory / DATABASE_NAME)

    del snapshots["timeout"]  # Not resumed, so its journal entries need not be merged yet.
    assert_matches_golden("snapshots", snapshots)


def test_journal_after_a_move_stores_table_id_turn_and_move(sandbox):
    with sandbox.start_sample_server() as server:
        clients = resume_sample_table(server, "options")
        mover = next(client for client in clients if client.open_turn)
        turn = mover.open_turn
        mover.send_move()
        server.stop()

    rows = query_database(
        sandbox.server_directory / DATABASE_NAME, "SELECT moves FROM journal ORDER BY id"
    )

    assert msgspec.msgpack.decode(rows[-1][0]) == [1, turn["turn"], turn["legal"][0]]


def test_new_database_when_created_has_the_released_schema(sandbox):
    with sandbox.start_server() as server:
        server.stop()

    schema = describe_database(sandbox.server_directory / DATABASE_NAME)

    assert_matches_golden("server_database_schema", schema)
