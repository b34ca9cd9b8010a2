"""Disconnection, the banner, the bell, and the separation of rendering from requests."""

import asyncio
from math import inf
from unittest.mock import Mock

import pytest
from prompt_toolkit.layout.screen import Screen

from crazy_eights.client.controller import SessionController
from crazy_eights.client.storage.preferences import Preferences
from crazy_eights.client.tui.canvas import Canvas
from crazy_eights.client.tui.page import AppContext
from crazy_eights.client.tui.pages.session import SessionPage
from crazy_eights.client.tui.theme import Theme
from crazy_eights.client.tui.widgets.dialogs import Dialog
from crazy_eights.protocol import requests
from crazy_eights.protocol.replies import ByeReply, NoticeReply, PlayerInfo, TurnReply
from tests.support.games import build_table_reply
from tests.support.offline_session import OfflineSession
from tests.support.stub_server import build_hand
from tests.support.terminal import encode_click

FORCED_PASS = TurnReply(["pass"], build_hand("3C", "9H", seat_count=2).view(0), [], 1, None)


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([], [requests.ListRequest(follow=True)]),
        ([build_table_reply(None, "steady"), FORCED_PASS], [requests.HoldRequest(True)]),
    ],
    ids=["lobby", "covered table"],
)
def test_session_page_with_request_due_sends_it_on_update_and_not_on_render(replies, expected):
    async def run_scenario():
        session = OfflineSession()
        app = AppContext(Preferences(), Mock(), Mock(), Mock(), [], [])
        session.receive_replies(*replies)
        page = SessionPage(app, SessionController(session, app.preferences, Mock()))
        app.pages.append(page)
        Dialog(app, "Title", "Content").open()
        state_before = dict(vars(session.state))
        page.render(Canvas(Screen(initial_width=80, initial_height=24), Theme(), inf))
        assert (session.pop_requests(), vars(session.state)) == ([], state_before)
        page.update_state()
        assert session.pop_requests() == expected

    asyncio.run(run_scenario())


def test_session_page_after_disconnection_shows_banner_and_prints_bye_reason(join_table):
    terminal, server = join_table(build_hand("3H 4H", "9H"))
    server.drop_connection()
    terminal.wait_for_text("The connection was lost. Reconnecting")
    assert "Enter Pick" not in terminal.text
    server.accept_client()
    server.send_position(
        server.hand, [PlayerInfo("Me", True, None, away=True), *[PlayerInfo("X", True, None)] * 3]
    )
    terminal.wait_for_text("You are away")
    assert "Reconnecting" not in terminal.text
    terminal.send_keys("x")
    server.receive_request("back")
    server.send_replies(ByeReply("the operator has stopped the server", retry=False))
    server.drop_connection()
    assert terminal.wait_for_exit() == 1
    assert b"the operator has stopped the server" in terminal.raw_output.rpartition(b"[?1049l")[2]


def test_session_page_at_minimum_size_keeps_buttons_and_banner_hides_no_card(join_table):
    hand = build_hand("7C 7D 7H 3S", "9H", rules={"preset": "party"})
    terminal, server = join_table(hand, size=(50, 16), hints=True)
    terminal.click_text("7♥", "add another seven")
    assert terminal.lines[-1].strip() == "Play C Last card Draw All Hint Put back Sort"
    terminal.click_text("All", "plays 7♥ 7♣ 7♦")
    terminal.resize_window(80, 24)
    server.send_replies(NoticeReply("A long notice. " * 12))
    terminal.wait_for_text("A long notice")
    assert "A long notice" not in "".join(terminal.lines[3:])
    terminal.resize_window(50, 16)
    server.drop_connection()
    terminal.wait_for_text("Reconnecting")
    # While disconnected, leaving needs no confirmation.
    terminal.send_keys(encode_click(*terminal.find_text("Q Leave")))
    assert terminal.wait_for_exit() == 0


@pytest.mark.parametrize("bell", [True, False])
def test_bell_on_turn_after_idle_time_rings_only_if_enabled(join_table, bell):
    hand = build_hand("3H 4H", "9H", to_move=1)
    terminal, server = join_table(hand, preferences={"bell": bell}, environment={"seed": 1})
    server.send_position(build_hand("3H 4H", "9H"))
    terminal.wait_for_text("Your turn")
    assert terminal.raw_output.count(b"\a") == bell
    terminal.press_keys("o", f"Bell at your turn +‹ {'on' if bell else 'off'}")
