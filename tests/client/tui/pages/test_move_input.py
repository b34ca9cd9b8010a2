"""The move that each key or click sends, in positions set up by a stub server."""

import re

from crazy_eights.engine.view import Undo
from crazy_eights.protocol.replies import HintReply, TurnReply
from tests.support.stub_server import build_hand
from tests.support.terminal import CARD_PATTERN, ENTER, ESC, LEFT, TAB, UP, encode_click


def read_hand(terminal):
    """Return the labels of the hand from left to right. A selected card is one row higher."""
    pattern = re.compile(rf"(?<=[│┃]){CARD_PATTERN}")
    matches = [match for line in terminal.lines[17:19] for match in pattern.finditer(line)]
    return [match[0] for match in sorted(matches, key=re.Match.start)]


def read_playable_cards(terminal):
    return re.findall(rf"(?<=┃){CARD_PATTERN}", terminal.lines[18])


def test_hand_on_turn_is_sorted_marks_playable_cards_and_explains_illegal_moves(join_table):
    terminal, server = join_table(build_hand("8C KS 7H 3C 9S 2H", "9H"))
    assert read_hand(terminal) == ["3♣", "9♠", "K♠", "2♥", "7♥", "8♣"]
    assert read_playable_cards(terminal) == ["9♠", "2♥", "7♥", "8♣"]
    buttons = re.findall(r"[A-Z]\w* [A-Z]\w+", terminal.lines[-1])
    assert buttons == ["Enter Pick", "D Draw", "S Sort"]
    terminal.press_keys(LEFT + ENTER, "3♣ doesn't fit: play a heart, a nine or an eight")
    terminal.press_keys("p", "You can't pass")
    terminal.press_keys(TAB + ENTER, "Enter again plays 9♠")
    terminal.press_keys("S")
    terminal.wait_until(lambda: read_hand(terminal) == ["2♥", "3♣", "7♥", "9♠", "K♠", "8♣"])
    assert not server.has_pending_request()
    terminal.send_keys(" ")
    assert server.receive_move() == "9S"


def test_eight_when_played_opens_suit_picker_and_badge_shows_named_suit(join_table):
    terminal, server = join_table(build_hand("8C KS QS 3D", "9H"), pace="normal")
    terminal.press_keys(ENTER * 2, "Name a suit")
    assert server.receive_request("hold")["on"] is True
    terminal.wait_for_text(
        r"C clubs.*D diamonds.*S spades.*H hearts.*\n.*0 held.*1 held.*2 held.*0 held"
    )
    terminal.press_keys(ESC)
    assert "8♣" in read_hand(terminal)
    assert server.receive_request("hold")["on"] is False
    terminal.send_keys(ENTER * 2 + "d")
    assert server.receive_move() == "8C:D"
    terminal.wait_for_text("You play 8♣, naming diamonds")
    # Wait for the end of the animation.
    terminal.wait_until(lambda: "│8♣" in terminal.lines[6] and "9♥" not in terminal.text)
    terminal.wait_until(lambda: "diamonds" in terminal.lines[9])


def test_set_when_played_has_focused_card_on_top_and_calls_last_card(join_table):
    terminal, server = join_table(build_hand("7C 7D 7H 3S", "9H", rules={"preset": "party"}))
    assert read_playable_cards(terminal) == ["7♥"]
    terminal.press_keys(ENTER, "add another seven")
    terminal.press_keys("a", 'with 7♥ on top. Call "last card" first')
    terminal.press_keys("c" + LEFT * 3, "with 7♣ on top")
    terminal.send_keys(ENTER)
    assert server.receive_move() == "7D+7H+7C!"
    terminal.wait_for_text(r"You  1 ")


def test_draw_by_key_or_click_marks_new_card_and_merges_log_entries(join_table):
    terminal, server = join_table(build_hand("3C 4C", "9H", stock="KD QD 2H 5S"))
    terminal.wait_for_text("Nothing fits")
    for count, keys in enumerate((ENTER, "d", encode_click(*terminal.find_text("╳"))), 3):
        terminal.send_keys(keys)
        assert server.receive_move() == "draw"
        terminal.wait_for_text(rf"You ▮ {count}")
    terminal.wait_for_text("You draw K♦, Q♦ and 2♥")
    assert terminal.text.count("You draw") == terminal.text.count("new") == 1
    assert terminal.find_text("new")[0] == terminal.lines[18].index("2♥")
    terminal.send_keys(UP + ENTER)
    assert server.receive_move() == "draw"


def test_pass_if_optional_needs_input_and_if_forced_is_automatic(join_table):
    terminal, server = join_table(build_hand("3C 2H", "9H", rules={"draw_limit": 1}, drawn=1))
    terminal.click_text("P Keep")
    assert server.receive_move() == "pass"
    server.send_position(build_hand("3C 2C", "9H", rules={"draw_limit": 1}, drawn=1))
    assert server.receive_move() == "pass"


def test_keys_before_turn_send_no_move(join_table):
    hand = build_hand("3H 4H 5C", "9H", to_move=1)
    terminal, server = join_table(hand, preferences={"one_press": True}, hints=True)
    terminal.press_keys(ENTER * 3 + "dp s")
    hand = build_hand("3H 4H 5C", "9H")
    server.send_position(hand, hints=True)
    terminal.wait_for_text("Your turn")
    terminal.press_keys("h", "thinking")
    server.receive_request("hint")  # This fails if a move was sent first.
    terminal.press_keys("x", "Your turn")
    terminal.press_until_changed(ENTER)
    assert server.receive_move() == "3H"


def test_hint_selects_its_move_and_undo_restores_card(join_table):
    hand = build_hand("3H 8S 4C 5D", "9H")
    initial = hand.copy()
    terminal, server = join_table(hand, hints=True, undo=True)
    terminal.press_keys("h", "thinking")
    server.send_replies(
        HintReply(server.receive_request("hint")["turn"], "8S:D", "Ada drew on diamonds")
    )
    terminal.wait_for_text("Hint: play 8♠, naming diamonds. Ada drew on diamonds.")
    terminal.send_keys(ENTER * 2)
    assert server.receive_move() == "8S:D"
    terminal.send_keys(encode_click(*terminal.find_text("U Undo")))
    server.receive_request("undo")
    server.send_replies(TurnReply(initial.legal, initial.view(0), [Undo(0, "8S:D")], 9, None))
    terminal.wait_for_text("Your turn")
    assert "8♠" in read_hand(terminal) and "Undo" not in terminal.text
