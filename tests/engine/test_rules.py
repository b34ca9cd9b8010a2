import pytest
from msgspec.structs import asdict

from crazy_eights.engine.rules import PRESETS, build_settings
from crazy_eights.util.errors import RulesError

_ = None
PUBLISHED = {
    #                  classic     family      strict     penalty     party
    "hand_size":       (_,         _,          5,         7,          _),
    "decks":           (_,         _,          _,         _,          _),
    "starter_eight":   ("bury",    "own_suit", "bury",    "any_card", "bury"),
    "eight_suit":      ("named",   "own",      "named",   "named",    "named"),
    "draw_limit":      (0,         0,          0,         3,          1),
    "must_play":       (False,     True,       True,      True,       False),
    "empty_stock":     ("play_on", "reshuffle_all", "play_on", "reshuffle", "reshuffle"),
    "sets":            (False,     False,      False,     True,       True),
    "skip":            (_,         _,          _,         _,          "Q"),
    "reverse":         (_,         _,          _,         _,          "A"),
    "draw_two":        ("off",     "off",      "off",     "off",      "stack"),
    "queen_of_spades": (False,     False,      False,     False,      False),
    "last_card_call":  (False,     True,       False,     False,      True),
    "values":          ("standard", "simple",  "standard", "standard", "standard"),
    "scoring":         ("winner",  "penalty",  "winner",  "penalty",  "winner"),
    "blocked_tie":     ("each",    "each",     "nobody",  "each",     "each"),
    "target":          (_,         _,          _,         100,        _),
    "hands":           (_,         5,          _,         _,          _),
    "dealer":          ("rotate",  "rotate",   "rotate",  "fixed",    "rotate"),
}  # fmt: skip


def test_presets_match_published_values():
    assert list(PRESETS) == ["classic", "family", "strict", "penalty", "party"]
    for column, name in enumerate(PRESETS):
        assert asdict(build_settings({"preset": name})) == {
            key: values[column] for key, values in PUBLISHED.items()
        }
    assert build_settings({}) == build_settings({"preset": None}) == PRESETS["classic"]


@pytest.mark.parametrize(
    ("overrides", "seat_count", "hand_size", "decks", "target"),
    [
        ({}, 2, 7, 1, 100),
        ({}, 3, 5, 1, 150),
        ({}, 5, 5, 1, 250),
        ({}, 6, 5, 2, 300),
        ({"hand_size": 2}, 6, 2, 2, 300),
        ({"hand_size": 8}, 5, 8, 1, 250),
        ({"hand_size": 9}, 5, 9, 2, 250),
        ({"hand_size": 7, "decks": 1}, 6, 7, 1, 300),  # leaves ten exactly
        ({"preset": "penalty"}, 10, 7, 2, 100),
        ({"preset": "penalty", "hand_size": None, "target": None}, 4, 5, 1, 200),
    ],
)
def test_resolve_rules_derives_defaults_from_seat_count(
    overrides, seat_count, hand_size, decks, target
):
    rules = build_settings(overrides).resolve_rules(seat_count)
    assert (rules.hand_size, rules.decks, rules.target) == (hand_size, decks, target)


def test_build_settings_with_target_clears_hands_unless_given():
    assert build_settings({"preset": "family", "target": 80}).hands is None
    assert build_settings({"preset": "family", "target": 80, "hands": 3}).hands == 3


@pytest.mark.parametrize(
    ("overrides", "seat_count", "message"),
    [
        ({"skip": "8"}, 2, "skip cannot be 8"),
        ({"reverse": "8"}, 2, "reverse cannot be 8"),
        ({"skip": "2", "draw_two": "on"}, 2, "skip cannot be 2 unless draw_two is off"),
        ({"preset": "party", "reverse": "2"}, 2, "reverse cannot be 2 unless draw_two is off"),
        ({"preset": "party", "reverse": "q"}, 2, "skip and reverse are both Q"),
        ({"skip": 7}, 2, 'skip takes a rank in quotes, such as "7"'),
        ({"hand_size": 11, "decks": 1}, 4, "must leave at least ten.*two decks"),
        ({"hand_size": 10}, 10, "hand_size 10 for 10 players"),
        ({"hand_size": 1}, 2, "from 2 to 13"),
        ({"hand_size": 14}, 2, "from 2 to 13"),
        ({"decks": 3}, 2, "decks cannot be 3"),
        ({"decks": True}, 2, "decks cannot be True"),
        ({"target": 0}, 2, "target cannot be 0"),
        ({"hands": 0}, 2, "hands cannot be 0"),
        ({"draw_limit": -1}, 2, "draw_limit cannot be -1"),
        ({"draw_limit": None}, 2, "draw_limit cannot be null"),
        ({"sets": 1}, 2, "true or false"),
        ({"scoring": ["winner"]}, 2, "scoring cannot be a list"),
        ({"draw_limt": 1}, 2, "did you mean draw_limit"),
        ({"preset": "uno"}, 2, "no preset 'uno': choose classic"),
        ({}, 1, "2 to 10 players"),
        ({}, 11, "2 to 10 players"),
    ],
)
def test_build_settings_with_invalid_value_names_setting(overrides, seat_count, message):
    with pytest.raises(RulesError, match=message):
        build_settings(overrides).resolve_rules(seat_count)
