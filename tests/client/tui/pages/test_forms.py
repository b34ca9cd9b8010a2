"""The settings form and the rules form."""

from crazy_eights.client.storage.preferences import load_preferences
from crazy_eights.loaders.rules import load_overrides
from tests.support.terminal import BACKSPACE, DOWN, END, ENTER, ESC, LEFT, RIGHT, Terminal


def test_settings_when_changed_are_saved_and_apply_to_new_game():
    with Terminal(seed=1) as terminal:
        terminal.wait_for_text("3 steady opponents")
        terminal.press_keys(LEFT, "2 steady opponents")
        terminal.click_text("How to play", "The aim")
        terminal.press_keys(END, "The keys|Esc  Q")
        terminal.press_keys(ESC, "Play now")
        terminal.click_text("Settings", "Four suit colours")
        terminal.press_keys(ENTER + BACKSPACE * 32 + ENTER, "A name has 1 to 32 characters")
        terminal.press_keys("Zo\x1b[200~ë\n\x1b[201~ Q" + ENTER, r"Name +Zoë Q")
        terminal.click_text("Level", "sharp")
        terminal.click_text("Four suit colours", r"colours +‹ on")
        terminal.press_keys(ESC, "2 sharp opponents")
        terminal.click_text("Play now", "Your turn")
        assert terminal.text.count("sharp") == 2
        cells = [cell for row in terminal.screen.buffer.values() for cell in row.values()]
        colours = {suit: {cell.fg for cell in cells if cell.data == suit} for suit in "♦♥"}
        assert all(colours.values()) and colours["♦"].isdisjoint(colours["♥"])
    saved = load_preferences()
    assert (saved.name, saved.opponents, saved.level) == ("Zoë Q", 2, "sharp")


def test_rules_form_reports_conflict_and_saves_rules_under_name():
    with Terminal(seed=1) as terminal:
        terminal.click_text("House rules", "Start from")
        terminal.press_keys(RIGHT * 2 + DOWN + RIGHT, "strict, draw one")
        terminal.press_keys(DOWN * 2 + RIGHT * 2 + DOWN + RIGHT * 2, "both Q")
        terminal.press_keys(LEFT, "queens skip, aces reverse")
        terminal.press_keys(ESC, "Save these rules")
        terminal.press_keys("s" + "party" + ENTER, "Party is a preset")
        terminal.press_keys(" at Gran's" + ENTER, r"House rules +party at gran's")
        terminal.click_text("Play now", "strict, draw one, queens skip|Your turn")
        terminal.press_keys("?" + END, "Queens skip the next player")
    changes = {"draw_limit": 1, "skip": "Q", "reverse": "A"}
    assert load_overrides(load_preferences().rules) == {"preset": "strict", **changes}
