from crazy_eights.client.rule_labels import format_rules_label, format_table_rules
from crazy_eights.engine.rules import PRESETS, build_settings
from tests.support.games import build_table_reply


def test_format_rules_label_names_nearest_preset_and_changes():
    settings = build_settings({"draw_limit": 1, "skip": "J"})
    assert format_rules_label(settings) == "classic, draw one, jacks skip"
    for name, preset in PRESETS.items():
        labels = [format_rules_label(preset.resolve_rules(count), count) for count in (2, 4, 10)]
        assert labels == [name] * 3


def test_format_table_rules_in_half_empty_waiting_room_names_preset():
    table = build_table_reply(None, None, None, preset="party", playing=False)
    table.players += [None] * 7
    assert format_table_rules(table) == "party"
