"""Stepping through a saved game."""

import re

from crazy_eights.client.tui.theme import format_card
from crazy_eights.loaders.replays import save_replay
from tests.support.games import build_replay
from tests.support.terminal import CARD_PATTERN, END, ENTER, LEFT, RIGHT, Terminal


def test_replay_page_reveals_every_hand_and_steps_in_both_directions():
    replay = build_replay(seat_count=3, hands=2)
    game, log = next(replay.iter_hands())
    with Terminal("replay", save_replay(replay)) as terminal:
        terminal.wait_for_text(f"Hand 1 of 2, move 0 of {len(log)} · verified")
        positions = map(terminal.find_text, ("Zoë ▮", "Bo ▮", "Cy ▮"))
        (bottom_x, bottom_y), (left_x, left_y), (right_x, right_y) = positions
        assert left_x < bottom_x < right_x and left_y < bottom_y
        regions = [(bottom_y, 0, 80), (left_y, 0, 23), (right_y, 57, 80)]
        for (y, start, end), cards in zip(regions, game.hand.hands, strict=True):
            text = " ".join(line[start:end] for line in terminal.lines[y + 1 : y + 5])
            assert sorted(re.findall(CARD_PATTERN, text)) == sorted(map(format_card, cards))
        terminal.press_keys(RIGHT * 3 + LEFT, "move 2 of")
        terminal.press_keys(END, "goes out|blocked")
        terminal.press_keys("n" + END, "wins the game|share the win")
        terminal.press_keys("r" + ENTER, "Review: Zoë")
        terminal.wait_for_text("It was better|No move in that hand")
