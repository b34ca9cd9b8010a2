import pytest

from crazy_eights.client.storage.preferences import Preferences, load_preferences, save_preferences
from crazy_eights.util.errors import UserError


@pytest.fixture
def preferences_path(home_directory):
    (home_directory / "config").mkdir(parents=True)
    return home_directory / "config" / "preferences.toml"


def test_save_preferences_round_trips():
    expected = Preferences(
        'Zoë "Z" 李', 9, "master", "party", "fast", True, True, True, True, False
    )
    save_preferences(expected)
    assert load_preferences() == expected


def test_save_value_does_not_save_other_values():
    save_preferences(Preferences("Zoë"))
    Preferences("Guest").save_value("pace", "fast")
    assert load_preferences() == Preferences("Zoë", pace="fast")


def test_load_preferences_ignores_case_bom_and_crlf(preferences_path):
    preferences_path.write_bytes(
        b'\xef\xbb\xbfName = "Bo"\r\n\r\nLEVEL = "Sharp"\r\nfour-colors = "ON"\r\n'
    )
    assert load_preferences() == Preferences("Bo", level="sharp", four_colours=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'level = "hard"', "level cannot be 'hard': it takes one of gentle, steady"),
        (b"opponents = 10", "opponents cannot be 10"),
        (b'colour = "red"', "there is no preference 'colour'"),
        (b"name = Bo", "line 1"),
        (b'name = "Zo\xeb"', "not UTF-8"),
    ],
)
def test_save_value_with_invalid_file_raises_and_keeps_file(preferences_path, content, message):
    preferences_path.write_bytes(content)
    with pytest.raises(UserError, match=f"preferences.toml.*{message}"):
        Preferences().save_value("pace", "fast")
    assert preferences_path.read_bytes() == content


@pytest.mark.parametrize(
    ("text", "expected"), [("By Rank", True), ("by suit", False), ("on", True)]
)
def test_load_preferences_accepts_sort_order_aliases(preferences_path, text, expected):
    preferences_path.write_text(f'sort_by_rank = "{text}"')
    assert load_preferences().sort_by_rank is expected
