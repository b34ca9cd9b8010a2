"""Start-to-exit time of the client's commands, compared with an empty Python program."""

import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from crazy_eights.client.storage.statistics import record_game
from crazy_eights.engine.rules import PRESETS
from crazy_eights.loaders.replays import save_replay
from tests.support.games import build_replay, build_table_reply

RUN_COUNT = 7
GAME_COUNT = 100_000
HAND_COUNT = 1_000


def measure_ms(*args):
    """Return the median run time of Python with `args` and empty input."""
    times = []
    for _ in range(RUN_COUNT):
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, *args], stdin=subprocess.DEVNULL, capture_output=True, check=True
        )
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def write_large_record(home):
    record_game(build_table_reply(None, "steady"), "first", [0])
    presets, levels = [*PRESETS], ("gentle", "steady", "sharp", "people")
    rows = [
        (str(i), presets[i % 5], levels[i % 4], 2 + i % 3, i % 7 < 2) for i in range(1, GAME_COUNT)
    ]
    with closing(sqlite3.connect(home / "data" / "record.sqlite3")) as database, database:
        database.executemany(
            "INSERT INTO games (commitment, seat, rules, opponents, players, won, left_early) "
            "VALUES (?, 0, ?, ?, ?, ?, 0)",
            rows,
        )


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["CRAZY_EIGHTS_HOME"] = home
        write_large_record(Path(home))
        short_replay, long_replay = (
            save_replay(build_replay(4, seed=count, hands=count)) for count in (10, HAND_COUNT)
        )
        commands = {
            "--help": ["--help"],
            "rules": ["rules"],
            f"stats, {GAME_COUNT:,} games": ["stats"],
            "replay, 10 hands": ["replay", short_replay],
            f"replay, {HAND_COUNT:,} hands": ["replay", long_replay],
            "play --plain, deal and leave": ["play", "--plain"],
        }
        print(f"Start to exit, median of {RUN_COUNT}")
        print(f"{'python -c pass':32}{measure_ms('-c', 'pass'):6.0f} ms")
        for label, args in commands.items():
            print(f"{label:32}{measure_ms('-m', 'crazy_eights.cli', *args):6.0f} ms")


if __name__ == "__main__":
    main()
