"""Seeds and machine-readable output of `arena`, `tournament` and `check`."""

import csv
import json
import re

import pytest

from tests.compatibility.support import assert_matches_golden, read_json, replace_with_type_names

RUNS = {
    "paired": "arena steady gentle random --games 12",
    "unpaired": "arena sharp eager --games 10 --unpaired --rules party --set hands=2",
    "until_sure": "arena steady random --until-sure --error-rate 0.2 --margin 0.3",
    "tournament": "tournament steady gentle random --games 6",
}

FORFEITING_BOT = """
def crash(turn):
    raise RuntimeError("expected failure")

def illegal(turn):
    return "no move"
"""

RANDOM_BOT = """
import random

def play(turn):
    return random.choice(turn.legal[:2])
"""

RECORDING_BOT = """
class Bot:
    def __init__(self):
        self.recorded = False

    def play(self, turn):
        if not self.recorded:
            self.recorded = True
            with open("deals.txt", "a") as file:
                print(turn.view.seat, turn.view.top, *turn.view.hand, file=file)
        return turn.legal[0]
"""


def run_seeded(sandbox, command_line):
    return sandbox.run_command(*command_line.split(), "--seed", 1, "--workers", 1)


def parse_summary(output):
    """Parse `--json` output, with type names in place of timings and error text."""
    summary = json.loads(output)
    summary["players"] = [
        replace_with_type_names(player, "ms_a_move")
        | {"examples": [replace_with_type_names(e, "reason", "output") for e in player["examples"]]}
        for player in summary["players"]
    ]
    return summary


@pytest.mark.parametrize("name", RUNS)
def test_json_output_with_seed_matches_golden(sandbox, name):
    output = run_seeded(sandbox, f"{RUNS[name]} --json")

    assert_matches_golden(f"arena_{name}", parse_summary(output))


@pytest.mark.parametrize("name", ["paired", "tournament"])
def test_csv_output_with_seed_matches_golden(sandbox, name):
    output = run_seeded(sandbox, f"{RUNS[name]} --csv")

    header, *rows = csv.reader(output.splitlines(), quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        row[header.index("ms_a_move")] = None
    assert_matches_golden(f"arena_{name}_csv", [header, *rows])


def test_json_output_with_forfeits_matches_golden(sandbox):
    (sandbox.directory / "bot.py").write_text(FORFEITING_BOT)

    output = run_seeded(sandbox, "arena py:bot.py:crash py:bot.py:illegal steady --games 3 --json")

    assert_matches_golden("arena_forfeits", parse_summary(output))


def test_saved_replay_of_one_game_with_seeded_python_bot_matches_golden(sandbox):
    (sandbox.directory / "bot.py").write_text(RANDOM_BOT)

    run_seeded(sandbox, "arena py:bot.py gentle random --set hands=2 --only 5 --save replays")

    [path] = (sandbox.directory / "replays").glob("game-00005-*.json")
    assert_matches_golden("arena_replay", read_json(path))


def test_check_with_conforming_bot_uses_released_titles_and_deals(sandbox):
    (sandbox.directory / "bot.py").write_text(RECORDING_BOT)

    output = sandbox.run_command("check", "py:bot.py", "--time-ms", 60_000)

    actual = {
        "titles": re.findall(r"^ok +(.+)$", output, re.MULTILINE),
        "first_turns": (sandbox.directory / "deals.txt").read_text().splitlines(),
    }
    assert_matches_golden("check", actual)
