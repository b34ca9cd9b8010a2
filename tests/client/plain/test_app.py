"""Hosting and discovery, in a network namespace that has only loopback."""

import signal
from functools import partial

import pytest

from tests.support.plain_client import PlainClientProcess


@pytest.fixture
def start_client(network_namespace):
    return partial(PlainClientProcess, prefix=network_namespace)


def test_hosted_game_when_discovered_resumes_after_host_is_killed(start_client):
    host_args = ("host", "--name", "Ada", "--set", "hands=1", "--set", "hand_size=13")
    with start_client("join", "--name", "Bo") as guest:
        with start_client(*host_args) as host:
            guest.wait_for_line(r"1\. On .*: Ada\.")
            guest.send_lines("1")
            host.send_lines("start 2")
            host.wait_for_line("Hand 1")
            deal_line = guest.wait_for_line("the .* starts the pile")[0]
        guest.wait_for_line("Trying to connect again")
        with start_client(*host_args) as host:
            host.wait_for_line(deal_line)
            guest.wait_for_line("Connected again")
            guest.send_lines(*["1"] * 2000)
            host.play_until("Fair shuffle, checked: every card was fixed before the deal")
            assert "Fair shuffle" in guest.wait_for_exit()


def test_host_quit_with_guest_warns_then_notifies_guest_and_deletes_session(
    start_client, home_directory
):
    with start_client("host", "--plain", "--name", "Ada", use_pty=True) as host:
        host.wait_for_line("crazy-eights join localhost")
        with start_client("join", "::1", "--name", "Bo") as guest:
            host.wait_for_line("Bo sits down")
            with start_client("host") as second_host:
                assert "port 8808 is in use" in second_host.wait_for_exit(exit_code=1)
            host.send_lines("quit", "no")
            host.wait_for_line("the game stops for Bo. Quit?")
            host.wait_for_line("Type start")
            host.process.send_signal(signal.SIGINT)
            host.wait_for_line("Press Ctrl-C again")
            host.process.send_signal(signal.SIGINT)
            host.wait_for_exit()
            guest.wait_for_line("The host has closed the game")
            assert "Ada has lost the connection." not in guest.lines
    assert not [*(home_directory / "data" / "hosted").iterdir()]


def test_join_after_host_discarded_game_reports_expired_seat(start_client):
    join_args = ("join", "localhost", "--name", "Bo")
    with start_client("host") as host:
        host.send_lines("start 2")
        host.wait_for_line("The game starts with 2")
        with start_client(*join_args) as guest:
            guest.wait_for_line("Hand 1")
    with start_client() as host:
        host.send_lines("host", "no", "open", "add", "start")
        host.wait_for_line("Your last game was cut short: classic, 2 players")
        host.wait_for_line("Hand 1")
        with start_client(*join_args) as guest:
            guest.wait_for_line("While you were away, your game ended or went on without you")


def test_menu_host_with_undealable_rules_keeps_form_open_and_saved_game(start_client):
    with start_client("host") as host:
        host.send_lines("add", "start", "quit")
        assert "The game is saved" in host.wait_for_exit()
    with start_client() as host:
        host.send_lines("host", "no", "rules", "cards each", "13", "done", "seats", "10", "open")
        host.wait_for_line("a deal must leave at least ten")
        assert host.wait_for_line(".+")[0] == "A new table."
        host.send_lines("cancel", "host", "yes")
        host.wait_for_line("Your last table is back")
