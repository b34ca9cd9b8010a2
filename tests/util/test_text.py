import pytest

from crazy_eights.util.text import format_count, format_list, format_sentence, sanitize_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[2Jada\x07", "[2Jada"),
        (" two\r\nlines\u2028", "two lines"),
        ("\u202eada\u200b\x9b", "ada"),
        ("zoe\u0308", "zoë"),
        ("zoe\u200b\u0308 \x00 b", "zoë b"),
        ("👩\u200d💻 李", "👩\u200d💻 李"),
    ],
)
def test_sanitize_text_removes_control_characters(text, expected):
    assert sanitize_text(text) == expected == sanitize_text(expected)


@pytest.mark.parametrize(
    ("count", "expected"), [(0, "0 games"), (1, "1 game"), (1200, "1,200 games")]
)
def test_format_count_pluralizes_noun(count, expected):
    assert format_count(count, "game") == expected


@pytest.mark.parametrize(
    ("items", "expected"), [("", ""), ("a", "a"), ("ab", "a or b"), ("abc", "a, b or c")]
)
def test_format_list_puts_conjunction_before_last_item(items, expected):
    assert format_list(items, "or") == expected


@pytest.mark.parametrize(("text", "expected"), [("draw 7H", "Draw 7H."), ("really?", "Really?")])
def test_format_sentence_capitalizes_and_terminates(text, expected):
    assert format_sentence(text) == expected
