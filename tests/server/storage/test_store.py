"""Journal compaction, the stored format, history, syncing and backups."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec
import trio

from crazy_eights.engine.replay import Replay
from crazy_eights.server.storage.database import DATABASE_NAME
from tests.support.server_harness import get_position
from tests.support.sockets import run_server

SAMPLES = Path(__file__).with_name("samples")


def count_rows(harness, sql_table):
    return harness.query_column(f"SELECT count(*) FROM {sql_table}")[0]


def test_compaction_bounds_journal_and_survives_restart_at_any_step(
    create_harness, data_directory, tmp_path
):
    limits = {
        "max_journal_entries": 30,
        "compaction_tables_per_batch": 1,
        "compaction_rows_per_batch": 10,
    }
    harness = create_harness(data_directory, limits=limits)
    players = [harness.connect_player() for _ in range(4)]
    for number, player in enumerate(players):
        harness.create_table(player, table=f"t{number}", house=["steady"], games=0)
    for move in range(120):
        players[move % 3].send_move()  # The fourth table is idle.
        assert count_rows(harness, "journal") < 50
        copy = create_harness(shutil.copytree(data_directory, tmp_path / f"copy {move}"))
        for table_id, table in harness.registry.tables_by_id.items():
            restored = copy.registry.tables_by_id[table_id]
            assert (restored.turn, restored.runner.game.log) == (table.turn, table.runner.game.log)
        copy.close()


def test_format_1_sample_resumes_as_stored(create_harness, data_directory):
    """The sample is from a killed server. Never regenerate it: add another for a new format."""
    data_directory.mkdir()
    shutil.copy(SAMPLES / "format-1.sqlite3", data_directory / DATABASE_NAME)
    expected = json.loads((SAMPLES / "format-1.json").read_text())
    harness = create_harness(data_directory)
    players = [harness.connect_player("", resume=token) for token in expected["tokens"]]
    (prompted,) = [player for player in players if player.has_open_turn]
    assert list(get_position(prompted.get_last("turn"))) == expected["position"]
    assert harness.play_until(*players) == expected["game_end"]
    joiner = harness.connect_player()
    assert joiner.send_request("join", table="waiting", password="word")[0]["seat"] == 1
    assert [address for address, *_ in harness.store.list_bans()] == ["192.0.2.1"]
    *_, (_, _, table, replay) = harness.store.list_games(None, 9)
    assert table == "finished"
    msgspec.json.decode(replay, type=Replay).verify()


def test_prune_history_enforces_age_and_size_limits(create_harness, data_directory):
    create_harness(data_directory).close()
    with closing(sqlite3.connect(data_directory / DATABASE_NAME)) as database, database:
        for number in range(1, 251):  # One game a day, of 0.1 MB each.
            ended = time.time() - (250.5 - number) * 86400
            database.execute("INSERT INTO games VALUES (?, ?, 't', '')", (number * 10**5, ended))
    for settings, expected_count in ({"history_days": 40}, 40), ({"history_megabytes": 1}, 10):
        harness = create_harness(data_directory, **settings)
        config = harness.context.config
        while harness.store.prune_history(config.history_days, config.history_megabytes):
            pass
        assert count_rows(harness, "games") == expected_count
        harness.close()


async def test_store_after_change_is_synced_again(data_directory, monkeypatch):
    send_channel, descriptors = trio.open_memory_channel(9)
    record_sync = partial(trio.from_thread.run_sync, send_channel.send_nowait)
    monkeypatch.setattr("crazy_eights.server.storage.database.sync_file", record_sync)
    async with run_server(data_directory, limits={"sync_interval_seconds": 0.01}) as server:
        await descriptors.receive()
        await (ada := await server.connect_player()).send_request("create", seats=2)
        wal_stat = (data_directory / f"{DATABASE_NAME}-wal").stat()
        assert os.path.samestat(os.fstat(await descriptors.receive()), wal_stat)
        await ada.close()


def test_suspend_checkpoints_allows_consistent_copy_during_play(
    create_harness, data_directory, tmp_path
):
    harness = create_harness(data_directory)
    harness.create_table(ada := harness.connect_player(), house=["steady"], games=0)
    harness.store.database.execute("PRAGMA wal_autocheckpoint = 1")
    ada.send_move()
    (copy := tmp_path / "copy").mkdir()
    with harness.store.suspend_checkpoints():
        shutil.copy(data_directory / DATABASE_NAME, copy)
        initial_wal = (data_directory / f"{DATABASE_NAME}-wal").read_bytes()
        for _ in range(20):
            ada.send_move()
        assert (data_directory / DATABASE_NAME).read_bytes() == (copy / DATABASE_NAME).read_bytes()
        wal = (data_directory / f"{DATABASE_NAME}-wal").read_bytes()
        assert wal[:32] == initial_wal[:32], "the write-ahead log restarted"
        (copy / f"{DATABASE_NAME}-wal").write_bytes(wal)
    resumed = create_harness(copy).resume_session(ada)
    assert get_position(resumed.get_last("turn")) == get_position(ada.get_last("turn"))
    assert harness.store.database.execute("PRAGMA wal_autocheckpoint").fetchone() != (0,)
