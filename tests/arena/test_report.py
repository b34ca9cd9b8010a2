"""The summary of a run, and its output as text, JSON and CSV."""

import csv
import json
import os
import re
import shlex
import subprocess
from collections import Counter

import msgspec
import pytest
import wcwidth

from crazy_eights.arena import report
from crazy_eights.arena.summary import RunSummary
from tests.support.arena import PROGRAM, format_python_bot, format_wire_bot, run_arena, run_command


@pytest.fixture(scope="module")
def tournament():
    players = ("random", "steady", "beginner", "eager", "gentle", "sharp")
    return run_arena(*players, "--games", 20, command="tournament")


def test_json_output_of_a_run_has_consistent_counts():
    result = run_command("arena", "eager", "sharp", "--games", 12, "--json", "--workers", 1)

    summary = json.loads(result.stdout)
    assert summary["moves"] > summary["hands"] > summary["games"] == 12
    assert summary["hands"] > summary["blocked"]
    assert [player["name"] for player in summary["players"]] == ["eager", "sharp"]
    assert sum(player["wins"] for player in summary["players"]) == 12


def test_csv_and_text_output_with_special_characters_show_name_as_plain_text():
    name = format_wire_bot('=1+1,"x"\x1b[2J[bold]')
    args = ("arena", name, "STEADY", "--games", 2, "--workers", 1)

    rows = list(csv.DictReader(run_command(*args, "--csv").stdout.splitlines()))
    result = run_command(*args)

    assert [row["name"] for row in rows] == [name.replace("\x1b", ""), "steady"]
    assert name.replace("\x1b", "") in result.stdout
    assert result.stderr == ""  # No progress bar in a pipe.


def test_text_output_when_sequential_test_reaches_game_limit_says_undecided():
    result = run_command("arena", "sharp", "steady", "--until-sure", "--games", 4, "--workers", 1)

    assert "Undecided" in result.stdout


def test_repeat_command_of_a_forfeit_reproduces_and_traces_it(capfd):
    options = ("--rules", "party", "--set", "hands=1", "--unpaired", "--time-ms", 0, "--games", 40)
    summary = run_arena(format_python_bot("raise_exception"), "gentle", *options)
    [example] = summary["players"][0]["examples"]

    output = run_command(*shlex.split(example["repeat"])[1:]).stdout

    assert output.startswith("1 game,")
    assert f"First crash, in game {example['game']}" in output
    assert '< {"legal":' in capfd.readouterr().err


def test_summary_of_a_tournament_has_every_pair_and_ratings(tournament):
    players = tournament["players"]

    assert tournament["games"] == 15 * 20
    assert players[1]["rating"]["mu"] > players[3]["rating"]["mu"] > players[0]["rating"]["mu"]
    for row, player in enumerate(players):
        for column, rate in enumerate(player["against"]):
            opposite_rate = players[column]["against"][row]
            assert rate is None if row == column else rate["wins"] + opposite_rate["wins"] == 20


def test_cross_table_in_a_narrow_terminal_is_split(tournament, monkeypatch, capsys):
    for name, value in {"COLUMNS": "70", "FORCE_COLOR": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)

    report.print_text(msgspec.convert(tournament, RunSummary))

    output = capsys.readouterr().out
    assert output.count("against the column") == 2
    plots = [word for word in output.split() if "●" in word]
    assert Counter(map(len, plots)) == {11: 30}


@pytest.mark.parametrize("name", ["py:a/long/path/to/bot.py", "py:とても長いボットの名前.py"])
def test_cross_table_with_a_long_name_keeps_its_last_columns(name, tournament, capsys):
    summary = msgspec.convert(tournament, RunSummary)
    summary.players[0].name = name

    report.print_text(summary)

    [label] = re.findall(r"^\d (\.\..+\.py) ", capsys.readouterr().out, re.MULTILINE)
    assert wcwidth.width(label) == 16
    assert name.endswith(label.lstrip(". "))


def test_progress_bar_in_a_terminal_shows_win_rates():
    pty = pytest.importorskip("pty")
    parent_descriptor, child_descriptor = pty.openpty()
    args = [*PROGRAM, "arena", "steady", "eager", "--games", "1000000", "--workers", "1"]
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(args, stdout=child_descriptor, stderr=child_descriptor, env=env) as arena:
        os.close(child_descriptor)
        output = b""
        try:
            while not re.search(rb"games.*steady [\d.]+%, eager [\d.]+%", output):
                output += (chunk := os.read(parent_descriptor, 4096))
                assert chunk
        finally:
            arena.kill()
    os.close(parent_descriptor)
