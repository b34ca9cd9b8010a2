"""The abbreviation of a page's header."""

import pytest
from prompt_toolkit.layout.screen import Screen

from crazy_eights.client.tui.canvas import Canvas
from crazy_eights.client.tui.theme import Theme
from crazy_eights.client.tui.widgets.controls import render_header


@pytest.mark.parametrize(
    ("title_parts", "expected"),
    [
        (["Hand 1", "to 200"], "Hand 1 · to 200"),
        (["Hand 1", "to 200", "classic"], "Hand 1 · to 200"),
        (["Ada · Bartholomew · Cleo", "classic"], "Ada · Bartholomew…"),
    ],
    ids=["fits", "omits last part", "separator in table name"],
)
def test_render_header_in_narrow_window_omits_only_whole_parts(title_parts, expected):
    screen = Screen(initial_width=20, initial_height=16)
    render_header(Canvas(screen, Theme(), 0), title_parts)
    assert "".join(screen.data_buffer[0][x].char for x in range(20)).strip() == expected
