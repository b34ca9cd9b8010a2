"""Complete games against house players on a real server, and exiting the application."""

import signal

import pytest

from crazy_eights.engine.rules import PRESETS
from crazy_eights.loaders.replays import load_replay
from tests.support.terminal import CTRL_C, ENTER, ESC, Terminal, encode_click
from tests.support.tui_players import answer_by_mouse, play_game

FAIRNESS_TEXT = "Fair shuffle, checked"


def save_and_load_replay(terminal, home_directory):
    terminal.press_keys("s", "Game saved")
    [path] = (home_directory / "data" / "replays").iterdir()
    terminal.press_keys(ESC)
    return load_replay(path)


def read_totals(terminal):
    return [*map(int, terminal.wait_for_text(r"Total([\d ]+)")[1].split())]


@pytest.mark.parametrize("preset", PRESETS)
def test_game_by_keyboard_ends_with_scores_of_saved_replay(preset, home_directory):
    with Terminal("play", "--rules", preset, "--players", 2, size=(50, 16), seed=1) as terminal:
        assert "N Next hand" in play_game(terminal)
        terminal.wait_for_text(FAIRNESS_TEXT)
        replay = save_and_load_replay(terminal, home_directory)
        assert replay.rules == PRESETS[preset].resolve_rules(2)
        assert read_totals(terminal) == replay.hands[-1].scores
        terminal.wait_for_text(
            "You win the game" if replay.winners == [0] else "wins the game|share the win"
        )
        terminal.send_keys("q")
        assert terminal.wait_for_exit() == 0


def test_game_by_mouse_reaches_replay_and_rematch():
    with Terminal("play", "--rules", "party", "--set", "hands=2", seed=3) as terminal:
        assert {"Name a suit", "N Next hand", "Enter again"} <= play_game(terminal, answer_by_mouse)
        terminal.wait_for_text(FAIRNESS_TEXT)
        terminal.click_text("V Replay", "move 0 of")
        terminal.click_text("→ On", "move 1 of")
        terminal.click_text("Q Close", FAIRNESS_TEXT)
        terminal.click_text("Rematch", "Hand 1 of 2")
        terminal.send_keys(encode_click(*terminal.find_text("Q Leave")))
        assert terminal.wait_for_exit() == 0


def test_game_with_only_enter_goes_from_menu_to_second_hand():
    with Terminal(size=(50, 16), seed=2) as terminal:
        terminal.wait_for_text("Play now")
        while "Hand 2" not in terminal.text:
            terminal.press_until_changed(ENTER)
        terminal.press_keys("l", r"Total.*[1-9]")


@pytest.mark.parametrize("cause", ["Ctrl-C", "SIGTERM"])
def test_exit_during_game_restores_terminal_and_menu_resumes_game(cause):
    with Terminal("play", "--level", "gentle", seed=1) as terminal:
        terminal.wait_for_text("Your turn")
        hand_lines = terminal.lines[17:22]
        if cause == "Ctrl-C":
            terminal.send_keys(CTRL_C)
        else:
            terminal.process.send_signal(signal.SIGTERM)
        assert terminal.wait_for_exit() == 0
        assert b"crazy-eights play --continue" in terminal.raw_output.rpartition(b"[?1049l")[2]
    with Terminal() as terminal:
        terminal.wait_for_text(r"Continue +classic, 4 players")
        terminal.click_text("Continue", "Your turn")
        assert terminal.lines[17:22] == hand_lines
        terminal.press_keys("q", "Play now")
