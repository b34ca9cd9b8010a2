"""Text measurement with wide characters, combining marks and emoji."""

from hypothesis import example, given
from hypothesis import strategies as st
from prompt_toolkit.utils import get_cwidth

from crazy_eights.client.tui.text import (
    measure_text,
    split_glyphs,
    truncate_name,
    truncate_text,
    wrap_text,
)

TEXTS = st.text("ab- 山é\u0301👩\u200d\ufe0f\U0001f3fd\U0001f1ec\u0915\u093f")


@given(TEXTS, st.integers(2, 20))
@example(" \u0301a", 2)
def test_wrap_and_truncate_any_text_stay_within_width(text, width):
    lines = wrap_text(text, width)
    assert all(measure_text(line) <= width for line in (*lines, truncate_text(text, width)))
    wrapped_width = sum(measure_text(line.replace(" ", "")) for line in lines)
    assert wrapped_width == measure_text(text.replace(" ", ""))
    assert all(measure_text(glyph) in (1, 2) for glyph in split_glyphs(text))


@given(TEXTS)
def test_measure_text_of_any_text_equals_width_in_renderer(text):
    assert measure_text(text) == get_cwidth("".join(split_glyphs(text)))


def test_wrap_text_with_long_word_starts_it_on_new_line():
    assert wrap_text("a well-known 山田太郎 b", 7) == ("a", "well-kn", "own", "山田太", "郎 b")


def test_truncate_name_of_duplicate_keeps_its_number():
    names = "Margaret", "Margaret (2)"
    assert [truncate_name(name, 6) for name in names] == ["Marga…", "Marg…2"]
