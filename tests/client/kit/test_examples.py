import json
import os
import re
import runpy
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.paths import PROJECT_ROOT

EXAMPLES = PROJECT_ROOT / "examples"
requires_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
STANDALONE_BOTS = [
    pytest.param(sys.executable, EXAMPLES / "stdlib_bot.py", id="python"),
    pytest.param("node", EXAMPLES / "node_bot.js", id="node", marks=requires_node),
]


def count_first_player_wins(run_cli, *args):
    result = json.loads(run_cli("arena", *args, "--seed", 1, "--workers", 1, "--json"))
    assert not any(result["players"][0]["forfeits"].values())
    return result["players"][0]["wins"]


@pytest.mark.parametrize(("program", "file"), STANDALONE_BOTS)
def test_standalone_bot_in_check_conforms_within_40_lines(run_cli, program, file):
    assert len(file.read_text().splitlines()) < 40
    assert "checks pass" in run_cli("check", f'cmd:"{program}" "{file}"')


@pytest.mark.parametrize(("program", "file"), STANDALONE_BOTS)
def test_standalone_bot_on_server_finishes_game(port, program, file):
    environment = {**os.environ, "EIGHTS_HOST": "127.0.0.1", "EIGHTS_PORT": str(port)}
    assert subprocess.run([program, file], env=environment).returncode == 1  # No table is open.
    with socket.create_connection(("127.0.0.1", port)) as opponent:
        opponent.sendall(b'{"type":"hello","protocol":1,"name":"a"}\n')
        opponent.sendall(b'{"type":"create","seats":2}\n')
        for message in map(json.loads, opponent.makefile("rb")):
            if message["type"] == "table" and not message["players"][1]:
                bot = subprocess.Popen([program, file], env=environment, stdout=subprocess.PIPE)
            elif message["type"] == "turn":
                move = {"type": "move", "turn": message["turn"], "move": message["legal"][0]}
                opponent.sendall(json.dumps(move).encode() + b"\n")
            elif message["type"] == "game_end":
                break
    assert (bot.communicate()[0], bot.returncode) == (b"", 0)


def test_starter_in_check_conforms(run_cli):
    run_cli("bot", "--new", "first.py")
    assert "checks pass" in run_cli("check", "py:first.py")


@pytest.mark.parametrize("preset", ["classic", "party"])
def test_rollout_bot_with_preset_finishes_game(run_cli, preset):
    output = run_cli("bot", EXAMPLES / "rollout_bot.py", "--rules", preset, "--set", "hands=1")
    assert re.search(r"Game 1: (won|lost) \(rollout_bot \d+", output)


def test_training_example_after_training_beats_random_and_plays_over_tcp(run_cli):
    runpy.run_path(str(EXAMPLES / "train.py"), run_name="__main__")
    player = f"py:{EXAMPLES / 'train.py'}"
    assert count_first_player_wins(run_cli, player, "random", "--games", 100) > 65
    assert "Game 1: " in run_cli("bot", EXAMPLES / "train.py", "--rules", "party")


def test_tutorial_programs_when_run_beat_starter_and_finish_episode(run_cli):
    guide = (PROJECT_ROOT / "docs" / "bots.md").read_text(encoding="utf-8")
    blocks = re.findall(r"(?s)```python\n(.*?)```", guide)
    run_cli("bot", "--new", "first.py")
    for name, block in zip(["second.py", "third.py", "loop.py"], blocks, strict=True):
        Path(name).write_text(block)
    assert count_first_player_wins(run_cli, "py:second.py", "py:first.py", "--games", 100) > 60
    assert count_first_player_wins(run_cli, "py:third.py", "py:first.py", "--games", 100) > 60
    assert runpy.run_path("loop.py")["table"].agents == []
