import json
import subprocess

import pytest

from tests.support.arena import (
    NO_FORFEITS,
    PROGRAM,
    format_python_bot,
    format_wire_bot,
    get_example_text,
    get_seeded_fields,
    run_arena,
    run_command,
)


def test_python_bot_in_each_game_is_a_new_instance():
    summary = run_arena(format_python_bot("SingleGameBot"), "steady", "--games", 12, "--time-ms", 0)

    assert summary["players"][0]["forfeits"] == NO_FORFEITS


def test_python_bot_returning_str_subclass_plays_as_with_str():
    args = (format_wire_bot(), "--games", 2, "--set", "decks=2")

    expected = run_arena(format_python_bot(), *args)
    actual = run_arena(format_python_bot("return_str_subclass"), *args)

    assert get_seeded_fields(actual) == get_seeded_fields(expected)


@pytest.mark.parametrize(
    ("name", "kind", "expected_text"),
    [
        ("raise_exception", "crash", "ZeroDivisionError"),
        ("raise_base_exception", "crash", "GeneratorExit"),
        ("exit_process", "crash", "status 3\na red two"),
        ("block_forever", "hang", "60000 ms waiting for a move\na red two"),
        ("flood_output", "flood", "filler"),
        ("return_none", "illegal", "not None\na red two"),
    ],
)
@pytest.mark.usefixtures("jumping_clock")
def test_python_bot_when_it_fails_forfeits_only_that_game(name, kind, expected_text, capfd):
    args = ("steady", "--set", "hands=1", "--games", 4, "--time-ms", 60_000)

    bot = run_arena(format_python_bot(name), *args)["players"][0]

    assert bot["forfeits"] == NO_FORFEITS | {kind: 1}
    [example] = bot["examples"]
    assert expected_text in get_example_text(example)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("source", "expected_text"),
    [
        ("while True: print('filler' * 10000)", "printed over 4 MiB"),
        ("import os; os._exit(3)", "exited with status 3"),
    ],
)
def test_python_bot_when_it_fails_while_loading_stops_the_run(source, expected_text, tmp_path):
    (path := tmp_path / "bot.py").write_text(source)

    result = run_command("arena", f"py:{path}", "steady", "--workers", 1)

    assert result.exit_code == 1
    assert "did not start" in result.stderr and expected_text in result.stderr


def run_bot_statement(directory, statement, *options):
    """Play two games with a bot that executes `statement`, and answer a debugger with `quit`."""
    # On Python 3.15, `breakpoint()` returns at once after an earlier quit, so the bot then raises.
    source = f"import bdb, sys\ndef play(turn):\n    {statement}\n    raise RuntimeError"
    (path := directory / "bot.py").write_text(source)
    args = [*PROGRAM, "arena", f"py:{path}", "steady", "--games", "2", "--json", *options]
    return subprocess.run(args, input="q\ny\n", capture_output=True, text=True)


@pytest.mark.parametrize("statement", ["breakpoint()", "raise bdb.BdbQuit"])
def test_python_bot_when_user_quits_debugger_stops_the_run(statement, tmp_path):
    result = run_bot_statement(tmp_path, statement, "--time-ms", "0")

    summary = json.loads(result.stdout)
    assert (result.returncode, summary["interrupted"], summary["games"]) == (130, True, 0)


@pytest.mark.parametrize(
    ("statement", "time_ms"),
    [("sys.exit(1)", "0"), ("breakpoint()", "60000"), ("raise bdb.BdbQuit", "60000")],
)
def test_python_bot_when_it_exits_without_a_user_at_a_debugger_forfeits(
    statement, time_ms, tmp_path
):
    result = run_bot_statement(tmp_path, statement, "--time-ms", time_ms)

    player = json.loads(result.stdout)["players"][0]
    assert player["forfeits"] == NO_FORFEITS | {"crash": 2}
    assert "RuntimeError" not in player["examples"][0]["reason"]
