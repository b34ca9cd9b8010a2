"""The arena's speed: `python -m benchmarks.arena`. Durations are those of whole commands."""

import json
import shutil
import subprocess
import sys
import time

from crazy_eights.util.process import quote_command
from tests.support.arena import PROGRAM, format_python_bot, play_rounds
from tests.support.paths import PROJECT_ROOT

EXAMPLES_DIRECTORY = PROJECT_ROOT / "examples"


def measure_moves_per_cpu_second(level):
    players = " ".join([level] * 4)
    play_rounds(players, 100)  # Warms the caches.
    start_time = time.process_time()
    move_count = sum(result.move_count for result in play_rounds(players, 2000))
    return move_count / (time.process_time() - start_time)


def time_command(*players, game_count, worker_count):
    """Return the seconds from start to exit, and the number of moves."""
    options = f"--games {game_count} --workers {worker_count} --seed 1 --json".split()
    start_time = time.perf_counter()
    output = subprocess.check_output([*PROGRAM, "arena", *players, *options])
    return time.perf_counter() - start_time, json.loads(output)["moves"]


def format_example_bot(interpreter, file_name):
    return "cmd:" + quote_command([interpreter, str(EXAMPLES_DIRECTORY / file_name)])


def main():
    for level in ("random", "steady"):  # `random` gets only `legal`, and other levels a Turn.
        print(f"four {level}: {measure_moves_per_cpu_second(level):,.0f} moves per CPU-second")
    seconds, _ = time_command("random", "random", game_count=1, worker_count=1)
    print(f"start-up, one game: {seconds:.2f} s")
    players = {
        "a level (steady)": "steady",
        "py: (first legal move)": format_python_bot(),
        "cmd: (Python example)": format_example_bot(sys.executable, "stdlib_bot.py"),
    }
    if shutil.which("node"):
        players["cmd: (Node example)"] = format_example_bot("node", "node_bot.js")
    for label, player in players.items():
        seconds, move_count = time_command(player, "steady", game_count=1000, worker_count=2)
        rate = f"{move_count / seconds:,.0f} moves a second"
        print(f"1,000 games against steady on two cores, {label}: {seconds:.2f} s, {rate}")
    serial, _ = time_command(*["random"] * 4, game_count=5000, worker_count=1)
    parallel, _ = time_command(*["random"] * 4, game_count=5000, worker_count=2)
    print(f"5,000 games of four random: {serial:.2f} s on one core, {parallel:.2f} s on two")


if __name__ == "__main__":
    main()
