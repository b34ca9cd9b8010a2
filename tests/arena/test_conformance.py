import re
import shutil

import pytest

from crazy_eights.arena import conformance
from crazy_eights.arena.conformance import CASES
from crazy_eights.util.process import quote_command
from tests.support.arena import format_python_bot, format_wire_bot, run_command
from tests.support.paths import PROJECT_ROOT

NODE_BOT = "cmd:" + quote_command(["node", str(PROJECT_ROOT / "examples" / "node_bot.js")])


@pytest.mark.parametrize(
    "player", [format_wire_bot(), format_python_bot("play_randomly"), NODE_BOT]
)
def test_check_with_conforming_bot_passes(player):
    if player is NODE_BOT and not shutil.which("node"):
        pytest.skip("Node is not installed")

    result = run_command("check", player)

    assert result.exit_code == 0, result.output
    assert f"All {len(CASES) + 1} checks pass" in result.stdout


@pytest.mark.parametrize(
    ("defect", "title"),
    [
        ("one-game", "a second game, from another seat"),
        ("no-pass", "a pass"),
        ("no-debts", "a debt"),
        ("no-sets", "a set to play"),
        ("no-opponent-sets", "a rival's set"),
        ("no-calls", "a last card to call"),
        ("suit-on-every-eight", "a final eight"),
        ("no-null-suit", "no suit to follow"),
        ("no-unknown-messages", "unknown messages"),
        ("no-unknown-fields", "unknown fields"),
        ("no-unknown-events", "unknown events"),
        ("no-buffering", "one message in several reads"),
        ("no-line-splitting", "two messages in one read"),
    ],
)
def test_check_with_defective_bot_fails_case_with_transcript_and_advice(defect, title, monkeypatch):
    [case] = [case for case in CASES if case.title == title]
    monkeypatch.setattr(conformance, "CASES", [CASES[0], case] if defect == "one-game" else [case])
    # On a busy machine, a shorter delay would let the bot read two writes together.
    monkeypatch.setattr(conformance, "WRITE_DELAY_SECONDS", 0.05)

    result = run_command("check", format_wire_bot(defect))

    assert result.exit_code == 1
    assert re.findall("^FAIL +(.*)", result.stdout, re.MULTILINE) == [title]
    assert '  < {"' in result.stdout
    assert f"What to change: {case.advice}" in result.stdout


def test_check_with_trace_labels_lines_with_player(capfd, monkeypatch):
    monkeypatch.setattr(conformance, "CASES", CASES[:1])

    run_command("check", player := format_python_bot(), "--trace")

    assert f'[{player}] < {{"type":"welcome"' in capfd.readouterr().err


def test_check_after_failure_of_a_later_case_runs_all_cases():
    result = run_command("check", format_wire_bot("no-unknown-fields"))

    assert result.exit_code == 1
    assert result.stdout.endswith(f"\n1 of {len(CASES) + 1} checks failed.\n")


def test_check_after_failure_of_a_basic_case_stops():
    result = run_command("check", format_wire_bot("one-game"))

    assert re.findall("^(ok|FAIL) ", result.stdout, re.MULTILINE) == ["ok", "ok", "FAIL"]
    assert "checks" not in result.stdout


@pytest.mark.parametrize(
    ("defect", "expected_text"),
    [
        ("never-connects", "must connect to the address in EIGHTS_HOST"),
        ("never-flushes", "did not flush"),
        ("exits-at-start", "no model file"),
    ],
)
@pytest.mark.usefixtures("jumping_clock")
def test_check_when_handshake_fails_names_the_cause(defect, expected_text):
    result = run_command("check", format_wire_bot(defect))

    assert result.exit_code == 1
    assert expected_text in result.stdout
    assert ("Check that the command runs" in result.stdout) == (defect == "exits-at-start")
