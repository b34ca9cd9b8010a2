"""Measures the recovery of 1,000 live tables after a kill, and the latency during a backup."""

import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from crazy_eights.server.config import ServerConfig
from crazy_eights.server.storage.database import DATABASE_NAME
from tests.support.server_process import COMMAND, ServerProcess

TABLE_COUNT = 1000
MOVE_COUNT = 98_000  # The worst case: the journal is just short of compaction.


def play_and_kill(data_directory):
    """Fill the journal, kill the server, and return a resume token."""
    with ServerProcess(data_directory, stderr=subprocess.DEVNULL) as server:
        players = [server.connect_player() for _ in range(TABLE_COUNT)]
        turns = [
            player.start_solo_game(seats=4, house=["steady"] * 3, games=0) for player in players
        ]
        while server.run_admin("status", "--json")["moves"] < MOVE_COUNT - 3 * TABLE_COUNT:
            for player, turn in zip(players, turns, strict=True):
                player.send_move(turn)
            turns = [player.receive_until("turn") for player in players]
        return players[-1].token


def fill_history(data_directory):
    game_bytes = 4000
    game_ids = range(10**9, 10**9 + ServerConfig().history_megabytes * 10**6, game_bytes)
    with closing(sqlite3.connect(data_directory / DATABASE_NAME)) as database, database:
        games = ((game_id, time.time(), game_bytes) for game_id in game_ids)
        database.executemany("INSERT INTO games VALUES (?, ?, 'old', zeroblob(?))", games)
    return len(game_ids)


def measure_restart(label, data_directory, token):
    durations = []
    for _ in range(3):
        copy = shutil.copytree(data_directory, data_directory.with_name("copy"))
        start = time.perf_counter()
        with ServerProcess(copy) as server:
            server.connect_player(resume=token).receive_until("turn")
            durations.append(time.perf_counter() - start)
            assert server.run_admin("status", "--json")["tables"] == TABLE_COUNT
        shutil.rmtree(copy)
    seconds = median(durations)
    print(f"{TABLE_COUNT:,} tables, {label}: a resumed player has their turn in {seconds:.2f} s")


def measure_backup(data_directory):
    with ServerProcess(data_directory, stderr=subprocess.DEVNULL) as server:
        player, latencies = server.connect_player(), []
        turn, start = player.start_solo_game(games=0), time.perf_counter()
        command = [*COMMAND, "admin", "--data-dir", data_directory, "backup", data_directory.parent]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as backup:
            while backup.poll() is None:
                time.sleep(0.005)
                sent_at = time.perf_counter()
                player.send_move(turn)
                turn = player.receive_until("turn")
                latencies.append((time.perf_counter() - sent_at) * 1000)
        assert backup.returncode == 0
        p99 = sorted(latencies)[len(latencies) * 99 // 100]
        print(
            f"a backup of that: {time.perf_counter() - start:.1f} s, with a table's moves",
            f"at p99 {p99:.1f} ms, worst {max(latencies):.1f}",
        )


def main():
    with tempfile.TemporaryDirectory() as name:
        token = play_and_kill(data_directory := Path(name, "data"))
        measure_restart("no history", data_directory, token)
        measure_restart(f"{fill_history(data_directory):,} games of history", data_directory, token)
        measure_backup(data_directory)


if __name__ == "__main__":
    main()
