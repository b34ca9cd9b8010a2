"""The menu and the server list. Tests that broadcast run in a network namespace."""

from crazy_eights.client.storage.preferences import load_preferences, save_preferences
from tests.support.terminal import DOWN, ENTER, ESC, Terminal


def test_menu_with_missing_rules_shows_error_and_stays_open():
    preferences = load_preferences()
    preferences.rules = "gone"
    save_preferences(preferences)
    with Terminal() as terminal:
        terminal.click_text("Play now", "There are no rules called 'gone'")
        terminal.press_keys(ESC)
        terminal.send_keys("q")
        assert terminal.wait_for_exit() == 0


def test_server_list_shows_advice_if_empty_and_prompts_for_table_password(network_namespace):
    with Terminal("join", "--name", "Bo", prefix=network_namespace) as guest:
        guest.wait_for_text("firewall")
        guest.press_keys("a" + "no such thing" + ENTER, "is not an address")
        guest.press_keys(ESC)
        with Terminal(prefix=network_namespace) as host:
            host.click_text("Host a game", "Open the table")
            host.press_keys(DOWN * 3 + ENTER + "sesame" + ENTER, r"Password +sesame")
            host.click_text("Open the table", "Waiting for a second player")
            guest.wait_for_text("open · password")
            guest.press_keys("w", "─ Password")
            guest.press_keys("wrong", r"›\*{5} ")
            guest.press_keys(ENTER, "not the password")
            guest.press_keys("sesame" + ENTER, "Take a seat")
            host.wait_for_text("1 watcher +may still sit down")
            guest.press_keys(ENTER, r"2\. Bo +you")
            host.click_text("2. Bo")
            host.click_text("X Remove")
            guest.wait_for_text("Tables on")
            guest.press_keys("n" + ENTER, r"1\. Bo +you, owner")


def test_menu_with_interrupted_hosted_game_resumes_or_discards_it(network_namespace):
    with Terminal("host", "--rules", "strict", prefix=network_namespace) as host:
        host.wait_for_text("Waiting for a second player")
        host.press_keys("a", "Start the game")
        host.press_keys(ENTER, "Hand 1")
    with Terminal(prefix=network_namespace) as host:
        host.click_text("Host a game", "Take it up +strict, 2 players")
        host.press_keys(ENTER, "Hand 1 .* strict")
        host.press_keys("q", "Play now")
        host.click_text("Host a game", "cut short")
        host.click_text("New table", "90 seconds")
        host.press_keys(ENTER, "Waiting for a second player")
        host.press_keys("q", "Play now")
        host.click_text("Host a game", "Open the table")
