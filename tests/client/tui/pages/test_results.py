"""The results of a hand and of a game."""

import shlex
from pathlib import Path

from crazy_eights.loaders.replays import load_replay
from crazy_eights.protocol.replies import ReviewItem, ReviewReply, WaitingReply
from tests.support.stub_server import build_hand
from tests.support.terminal import ENTER, ESC, Terminal
from tests.support.tui_players import play_game


def test_results_after_hand_show_cards_sums_review_and_score_sheet(join_table):
    hand = build_hand("7H", "9H")
    hand.hands[1:] = [["8S", "3C"], ["KH", "AD"], ["6D"]]
    terminal, server = join_table(hand)
    terminal.send_keys(ENTER * 2)
    server.receive_move()
    server.send_replies(WaitingReply([0, 2], 60_000))
    terminal.wait_for_text(r"Ada .*3♣.*8♠.* 3 \+ 50 = 53")
    terminal.wait_for_text(r"You score 53 \+ 11 \+ 6 = 70 points")
    terminal.wait_for_text("Waiting for Bartholomew and you")
    terminal.press_keys("r", "thinking")
    server.receive_request("review")
    server.send_replies(ReviewReply([ReviewItem(4, "8H:S", "draw", 12.4, "an eight keeps")]))
    terminal.wait_for_text(r"better to[\s│█▄]+draw, by about 12 points")
    terminal.press_keys(ESC)
    terminal.press_until_changed(ENTER)
    terminal.wait_for_text(r"Total +70 +0 +0 +0")
    terminal.press_keys("n", r"Waiting for Bartholomew \d")
    server.receive_request("ready")


def test_save_in_directory_with_spaces_shows_quoted_command(tmp_path):
    home_directory, args = (
        tmp_path / "Application Support",
        ("--set", "hands=1", "--set", "hand_size=2"),
    )
    with Terminal(
        "play", *args, size=(200, 24), seed=1, CRAZY_EIGHTS_HOME=str(home_directory)
    ) as terminal:
        play_game(terminal)
        command = terminal.press_keys("s", r"(crazy-eights replay .*\S) +│")[1]
    assert load_replay(Path(shlex.split(command)[2])).rules.hands == 1
