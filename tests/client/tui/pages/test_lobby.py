"""A hosted game with two clients, in a network namespace that has only loopback."""

from tests.support.terminal import CTRL_C, ENTER, Terminal
from tests.support.tui_players import answer_by_keyboard, find_prompt


def play_shared_game(*terminals):
    """Play until every terminal shows the result. An idle one is read too, or it would block."""
    pending = [*terminals]
    while pending:
        terminal = pending.pop(0)
        terminal.read_output(0.01)
        [prompt] = terminal.wait_until(lambda terminal=terminal: [find_prompt(terminal)])
        if prompt != "Rematch":
            pending.append(terminal)
            if prompt:
                answer_by_keyboard(terminal, prompt)


def test_hosted_game_lets_guest_join_chat_reconnect_and_see_shutdown(network_namespace):
    args = ("host", "--name", "Ada", "--table", "attic", "--set", "hands=1")
    with Terminal(*args, prefix=network_namespace, seed=1) as host:
        host.wait_for_text("Friends on your network type: crazy-eights join")
        with Terminal("join", "--name", "Bo", prefix=network_namespace) as guest:
            guest.wait_for_text("attic +Ada · 1/10 open · classic, single hand")
            guest.press_keys(ENTER, "Waiting for Ada to start")
            guest.press_keys("t" + "quick, deal!" + ENTER)
            host.wait_for_text("Bo: quick, deal!")
            host.press_keys("aa", r"4\. \w+ +house, steady")
            host.click_text("4. ")
            host.press_keys("x", "3 players")
            host.click_text("Start the game", "Hand 1")
            guest.wait_for_text(r"You ▮ 5")
        host.wait_for_text("offline")
        with Terminal("join", "--name", "Bo", prefix=network_namespace) as guest:
            guest.wait_for_text(r"You ▮ \d")
            play_shared_game(host, guest)
            host_totals = host.wait_for_text(r"Total[\d ]+")[0]
            assert host_totals == guest.wait_for_text(r"Total[\d ]+")[0]
            host.press_keys("n", "Start the game")
            guest.press_keys("n", "Waiting for Ada to start")
            host.press_keys(CTRL_C, "Bo. Ctrl-C again quits")
            host.send_keys(CTRL_C)
            assert host.wait_for_exit() == 0
            guest.wait_for_text("The host has closed the game")
            assert "Start" not in guest.text and "offline" not in guest.text
