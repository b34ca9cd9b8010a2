"""The notes beside the cards in the result of a hand."""

from crazy_eights.client.formatting import GameFormatter
from crazy_eights.client.tui.widgets.revealed_hands import build_result_hands
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.scoring import score_hand


def test_build_result_hands_after_sum_is_reworded_gives_same_short_notes(monkeypatch):
    formatter = GameFormatter(["Ada", "Bo", "Cy"], None, Rules())
    result = score_hand(formatter.rules, [[], ["8S", "3C"], ["KH"]], [0, 0, 0])
    short_notes = [hand.short_note for hand in build_result_hands(formatter, result)]
    assert short_notes == ["out!", "= 53", "10"]
    monkeypatch.setattr(GameFormatter, "format_hand_value", lambda *_: "3 and 50 make 53")
    assert build_result_hands(formatter, result)[1].short_note == "= 53"
