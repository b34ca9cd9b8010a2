"""Behaviour that must be the same in every interface."""

import pytest

from crazy_eights.client.embedded_server import start_embedded_server
from tests.support.plain_client import PlainClientProcess, run_command
from tests.support.terminal import DOWN, ENTER, Terminal

LONGEST_TABLE_NAME = "t" * 63 + "!"


@pytest.fixture
def address():
    with start_embedded_server(None) as port:
        yield f"127.0.0.1:{port}"


def test_table_form_in_line_mode_accepts_longest_name(address):
    output = run_command("join", address, stdin=f"create\nname\n{LONGEST_TABLE_NAME}\nopen\n")
    assert f"You are at {LONGEST_TABLE_NAME}" in output


def test_table_form_in_full_screen_accepts_longest_name_and_password(address):
    password = "p" * 200
    with Terminal("join", address, size=(140, 24)) as terminal:
        terminal.wait_for_text("No table is open")
        terminal.press_keys("n", "Open the table")
        terminal.press_keys(DOWN * 2 + ENTER + LONGEST_TABLE_NAME + ENTER, r"Name +t+")
        terminal.press_keys(DOWN + ENTER + password + ENTER, r"Password +p+")
        terminal.click_text("Open the table", "Waiting for a second player")
        args = ("--table", LONGEST_TABLE_NAME, "--password", password)
        with PlainClientProcess("join", address, *args) as guest:
            assert guest.wait_for_line("You are at (.+)[.]")[1] == LONGEST_TABLE_NAME


def test_bot_accepts_longest_table_name(tmp_path):
    run_command("bot", "--new", tmp_path / "bot.py")
    args = ("--table", LONGEST_TABLE_NAME, "--set", "hands=1")
    assert f"At table {LONGEST_TABLE_NAME}" in run_command("bot", tmp_path / "bot.py", *args)
