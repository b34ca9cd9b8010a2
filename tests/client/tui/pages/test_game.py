"""The rendering of a hand in progress, in positions set up by a stub server."""

import re

import pytest

from crazy_eights.engine.cards import DECK
from crazy_eights.protocol.replies import ChatReply, PlayerInfo
from tests.support.stub_server import NAMES, build_hand
from tests.support.terminal import CARD_PATTERN, ESC


@pytest.mark.parametrize(("size", "hand_y"), [((80, 24), 16), ((50, 16), 11), ((160, 48), 30)])
def test_table_after_resize_shows_ten_seats_and_thirty_cards(join_table, size, hand_y):
    hand = build_hand(" ".join(DECK[:30]), "9H", seat_count=10, scores=[*range(100, 110)])
    players = [
        PlayerInfo(name, seat != 4, "sharp" if seat % 2 else None)
        for seat, name in enumerate(NAMES)
    ]
    terminal, _ = join_table(hand, size=(100, 30), players=players)
    terminal.resize_window(30, 10)
    terminal.wait_for_text("Make the window larger")
    terminal.resize_window(*size)
    terminal.wait_for_text("Your turn")
    assert len(set(re.findall(CARD_PATTERN, "\n".join(terminal.lines[hand_y:])))) == 30
    assert all(name[:6] in terminal.text for name in NAMES[1:])
    assert all(str(score) in terminal.text for score in range(100, 110))
    assert (terminal.text.count("sharp"), terminal.text.count("offline")) == (5, 1)
    (left_x, side_y), (_, top_y), (right_x, _) = map(terminal.find_text, ("Ada", "Eve", "Iris"))
    assert top_y < side_y and left_x < right_x


def test_table_in_monochrome_ascii_shows_turn_clock_debt_direction_and_last_card(join_table):
    hand = build_hand(
        "3H 4H",
        "2H",
        seat_count=6,
        rules={"draw_two": "on"},
        to_move=2,
        pending_draws=2,
        dealer=1,
        direction=-1,
    )
    options = {"preferences": {"ascii": True}, "environment": {"NO_COLOR": "1"}}
    terminal, _ = join_table(hand, time_ms=3_599_000, **options)
    terminal.wait_for_text(r">Bartholomew.*\n.*\+2 59:\d\d")
    terminal.wait_for_text(r"Ada +dealer")
    terminal.wait_for_text(r"> > >.*You.*> > >")
    terminal.wait_for_text(r"\| 1 +0 pt")
    assert terminal.raw_output.isascii()
    assert not re.search(rb"\x1b\[(\d+;)*[349]\d[;m]", terminal.raw_output)


def read_backgrounds(terminal):
    return [[cell.bg for _, cell in sorted(terminal.screen.buffer[y].items())] for y in range(14)]


def test_table_with_untrusted_and_wide_text_keeps_its_layout(join_table):
    names = ("Me", "山田太郎の長い長い名前です", "\x1b[2J<b>x</b>", "e\u0301👩\u200d👧")
    players = [PlayerInfo(name, True, None) for name in names]
    terminal, server = join_table(build_hand("3H 4H", "9H"))
    expected_backgrounds = read_backgrounds(terminal)
    server.send_position(server.hand, players)
    server.send_replies(ChatReply(names[1], 1, "\x1b]0;title\x07 {0} %s <style bg='red'>"))
    terminal.wait_for_text(re.escape("]0;title {0} %s <style bg='red'>"))
    terminal.wait_for_text(r"山田太郎の長い…")
    terminal.wait_for_text(re.escape("[2J<b>x</b>"))
    terminal.press_keys("?", "Help ─")
    terminal.press_keys(ESC, "山田")
    assert read_backgrounds(terminal) == expected_backgrounds
    assert terminal.screen.title == ""


def test_card_when_covered_omits_lower_label(join_table):
    terminal, _ = join_table(build_hand(" ".join(DECK[:18]), "9H"))
    assert "10♣" in terminal.lines[18]
    assert not re.search("1(?!0)", terminal.lines[20])
