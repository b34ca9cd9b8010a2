"""Runs the arena through its functions, through click, or as a subprocess."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

from click.testing import CliRunner

from crazy_eights.arena.config import BotLimits, RunConfig
from crazy_eights.arena.executor import execute_rounds
from crazy_eights.cli.main import main
from crazy_eights.engine.rules import build_settings
from crazy_eights.util.process import quote_command

SUPPORT_DIRECTORY = Path(__file__).parent
PROGRAM = [sys.executable, "-m", "crazy_eights.cli"]
NO_FORFEITS = {"crash": 0, "hang": 0, "flood": 0, "illegal": 0}
WAIT_TIMEOUT_SECONDS = 60
# For the `blocking_bot` fixture.
BLOCKING_RUN_ARGS = ("py:bot.py", "gentle", "--games", 60, "--start-ms", 90_000)


def build_config(players, game_count, seed=1, paired=True, replay_filter=None, **overrides):
    """Configure one table of the space-separated `players`, without timeouts."""
    names = tuple(players.split())
    return RunConfig(
        players=names,
        tables=(tuple(range(len(names))),),
        rules=build_settings(overrides).resolve_rules(len(names)),
        limits=BotLimits(0, 0),
        seed=seed,
        games=range(game_count),
        paired=paired,
        replay_filter=replay_filter,
    )


def play_rounds(players, game_count, **options):
    return list(execute_rounds(build_config(players, game_count, **options)))


def format_wire_bot(defect="none"):
    """Return the PLAYER argument for wire_bot.py."""
    script = str(SUPPORT_DIRECTORY / "wire_bot.py")
    return "cmd:" + quote_command([sys.executable, "-S", script, defect])


def format_python_bot(name="play"):
    """Return the PLAYER argument for a bot in python_bot.py."""
    return f"py:{SUPPORT_DIRECTORY / 'python_bot.py'}:{name}"


def run_command(*args):
    return CliRunner().invoke(main, [*map(str, args)], catch_exceptions=False)


def run_arena(*args, command="arena"):
    """Return the parsed `--json` output. The defaults are seed 1 and one worker."""
    result = run_command(command, "--seed", 1, "--workers", 1, "--json", *args)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def start_command(*args):
    args = [*PROGRAM, *map(str, args)]
    return subprocess.Popen(args, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def get_seeded_fields(summary):
    """Return the figures that depend only on the seed, without names and timings."""
    players = [(player["wins"], player["points"], player["low"]) for player in summary["players"]]
    return summary["games"], summary["hands"], summary["moves"], summary["blocked"], players


def get_example_text(example):
    return "\n".join([example["reason"], *example["output"]])


def wait_until(predicate):
    deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def get_blocked_parent_pids():
    """Return the parent PID of each arena worker in which blocking_bot.py is blocked."""
    return [int(path.name.removeprefix("blocked-")) for path in Path().glob("blocked-*")]


def interrupt_arena(*args):
    """Send SIGINT to a run of blocking_bot.py after it saves a game in `saved`. Return its JSON."""
    with start_command("arena", *args, "--json", "--workers", 1, "--save", "saved") as process:
        wait_until(lambda: get_blocked_parent_pids() and any(Path().glob("saved/*.json")))
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate()
    assert process.returncode == 130
    assert "--resume" in stderr
    Path("release").touch()
    return json.loads(stdout)
