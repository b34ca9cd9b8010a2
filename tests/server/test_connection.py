"""Framing, rate limiting, backpressure, idle timeouts and internal errors."""

import gc
import weakref
from functools import partial

import pytest

from crazy_eights.server.rate_limit import LOOPBACK
from crazy_eights.server.tables.game_runner import GameRunner
from tests.support.server_harness import REMOTE_ADDRESS, encode_request, get_message_types

HELLO = encode_request("hello", protocol=1, name="ada")
PING = encode_request("ping")


@pytest.mark.parametrize(
    "line", [HELLO[:-1] + b"\r\n", b"\n \r\n\n" + HELLO + b"\n", b"\xef\xbb\xbf" + HELLO]
)
def test_line_with_crlf_blank_lines_or_byte_order_mark_is_accepted(harness, line):
    (welcome,) = harness.open_connection().send_bytes(line)
    assert (welcome["type"], welcome["protocol"], welcome["name"]) == ("welcome", 1, "ada")


@pytest.mark.parametrize("terminator", [b"\n", b"\r\n"])
@pytest.mark.parametrize(("size", "expected"), [(4096, "pong"), (4097, "line_too_long")])
def test_line_above_4096_bytes_closes_connection(harness, size, expected, terminator):
    ada = harness.connect_player()
    line = PING.strip().ljust(size) + terminator
    assert get_message_types(ada.send_bytes(line[:-1]) + ada.send_bytes(line[-1:])) == [expected]
    harness.advance_time(2)
    assert ada.is_closed == (expected != "pong")


def test_long_line_discards_later_lines_but_not_earlier_ones(harness):
    ada = harness.connect_player()
    replies = ada.send_bytes(PING * 40 + b"x" * 5000 + b"\n" + PING)
    assert get_message_types(replies) == [*["pong"] * 40, "line_too_long"]


def test_long_line_keeps_seat_resumable(harness):
    harness.create_table(ada := harness.connect_player(), house=["steady"])
    ada.send_bytes(b"x" * 5000)
    assert harness.resume_session(ada).has_open_turn


@pytest.mark.parametrize("action", ["half_close", "wait"])
def test_unterminated_line_is_not_handled_and_error_says_why(harness, action):
    client = harness.open_connection()
    client.send_bytes(encode_request("hello", protocol=1, name="ada").strip())
    if action == "half_close":
        client.handle_eof()
        harness.run_until_idle()
    harness.advance_time(60)
    (reply,) = client.messages
    assert "newline" in str(reply)


def test_flood_is_throttled_without_loss_or_delay_to_others(harness):
    flooder, ada = harness.connect_player("flo"), harness.connect_player()
    first_replies = flooder.send_bytes(PING * 14_000)
    assert 9000 < len(first_replies) < 10_100
    harness.create_table(ada, house=["steady"])
    assert harness.play_until(ada)["last"]
    harness.advance_time(1)
    assert 1800 < len(flooder.read_new_messages()) <= 2000
    harness.advance_time(2)
    assert (len(flooder.get_messages("pong")), len(flooder.get_messages("notice"))) == (14_000, 1)


@pytest.mark.parametrize("data", [b"\n" * 8192, PING.rjust(8192, b"\n")], ids=["blank", "padded"])
def test_blank_lines_consume_tokens(create_harness, data):
    harness = create_harness(limits={"request_token_capacity": 100})
    assert "notice" in get_message_types(harness.connect_player().send_bytes(data * 4))


@pytest.mark.parametrize(("address", "is_throttled"), [(LOOPBACK, False), (REMOTE_ADDRESS, True)])
def test_legal_moves_are_free_only_from_loopback(create_harness, address, is_throttled):
    harness = create_harness(limits={"request_token_capacity": 40})
    harness.create_table(ada := harness.connect_player(address=address), house=["steady"], games=0)
    for _ in range(100):
        if ada.has_open_turn:
            ada.send_move()
    assert ada.is_paused == is_throttled


def test_backlog_above_limit_drops_connection_and_game_continues(create_harness):
    harness = create_harness(limits={"max_backlog_bytes": 10_000})
    harness.create_table(ada := harness.connect_player(), house=["steady"])
    (watcher := harness.connect_player("wes")).send_request("watch", table="t")
    watcher.is_reading = False
    assert harness.play_until(ada)["last"]
    assert (watcher.is_closed, harness.core.backlog_bytes) == (True, 0)


def test_half_close_with_backlog_lingers_before_closing(harness):
    harness.create_table(ada := harness.connect_player(), seats=2)
    ada.is_reading = False
    ada.send_request("ping")
    ada.handle_eof()
    assert not ada.is_closed
    harness.advance_time(2)
    assert (ada.is_closed, harness.core.backlog_bytes) == (True, 0)
    assert harness.resume_session(ada).seat


def test_total_backlog_above_limit_drops_growing_connections(create_harness):
    harness = create_harness(limits={"max_total_backlog_bytes": 1000})
    non_readers = [harness.connect_player() for _ in range(9)]
    for client in non_readers:
        client.is_reading = False
        client.send_bytes(PING * 20)
    assert [client.is_closed for client in non_readers] == [False] * 3 + [True] * 6
    assert get_message_types(harness.connect_player().send_request("ping")) == ["pong"]


def test_hello_timeout_is_not_extended_by_other_requests(harness):
    client = harness.open_connection()
    harness.advance_time(59)
    client.send_request("ping")
    harness.advance_time(1)
    assert get_message_types(client.read_new_messages()) == ["bye"]
    harness.advance_time(2)
    assert client.is_closed
    assert harness.get_retained_state() == {}


def test_idle_timeout_closes_only_connections_outside_tables(harness):
    idle, pinging, seated = (harness.connect_player() for _ in range(3))
    harness.create_table(seated, seats=2)
    harness.advance_time(599)
    pinging.send_request("ping")
    harness.advance_time(599)
    assert [client.is_closed for client in (idle, pinging, seated)] == [True, False, False]
    harness.advance_time(5000)
    seated.send_request("leave")
    harness.advance_time(599)
    assert not seated.is_closed
    harness.advance_time(3)
    assert seated.is_closed


def test_closed_connection_and_table_are_freed_without_cycle_collection(harness):
    ada, bo = harness.connect_player(address=REMOTE_ADDRESS), harness.connect_player("bo")
    harness.create_table(ada, house=["master"], password="word")
    ada.send_request("chat", text="hello")
    bo.send_request("list", follow=True)
    # Table has no weak references, so track an object that only the table refers to.
    table_marker = ada.table.on_change = partial(ada.table.on_change)
    references = [weakref.ref(target) for target in (ada, bo, table_marker)]
    gc.disable()
    try:
        ada.disconnect_client()
        bo.disconnect_client()
        del ada, bo, table_marker
        harness.clients.clear()
        harness.advance_time(1000)
        harness.run_jobs()
        assert [reference() for reference in references] == [None] * 3
    finally:
        gc.enable()


@pytest.mark.parametrize("trigger", ["move", "clock"])
def test_internal_error_closes_only_affected_table(harness, log_records, monkeypatch, trigger):
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    broken = harness.create_table(ada, house=["steady"], time_ms=1000)
    harness.create_table(bo, house=["steady"], table="healthy")
    advance_game = GameRunner.advance_game

    def advance_or_fail(runner):
        if runner is broken.runner:
            raise ValueError("the stock begins with 7H")
        advance_game(runner)

    monkeypatch.setattr(GameRunner, "advance_game", advance_or_fail)
    ada.send_move() if trigger == "move" else harness.advance_time(1)
    assert ada.messages[-1]["type"] == "left"
    assert harness.play_until(bo)["last"]
    (fault,) = [record for record in log_records if record.msg == "fault"]
    assert "7H" not in str(fault.fields)
    log_records.remove(fault)
