"""Buttons for key bindings, a page's header and footer, and a scrolling viewport."""

import sys
from collections.abc import Sequence
from functools import partial

from crazy_eights.client.tui.canvas import Canvas, Handler
from crazy_eights.client.tui.layout import Rect
from crazy_eights.client.tui.page import Binding
from crazy_eights.client.tui.text import Line, measure_text, truncate_text

_KEY_NAMES = {"escape": "Esc", "left": "←", "right": "→", "up": "↑", "down": "↓"}

_Button = tuple[Binding, str, str]  # With the text of its key and of its label.


def render_buttons(canvas: Canvas, rect: Rect, bindings: Sequence[Binding]) -> None:
    """Render a centered row of buttons, abbreviated as far as necessary to show all of them."""
    for level in range(4):
        buttons = _build_buttons(bindings, level, padding=" " if level < 3 else "")
        width = sum(measure_text(key + label) + 1 for _, key, label in buttons) - 1
        if width <= rect.width:
            break
    x = rect.x + max(0, rect.width - width) // 2
    for button in buttons:
        background = "highlight" if button[0].primary else "button"
        x = _render_button(canvas, x, rect.y, button, background) + 1


def render_header(canvas: Canvas, title_parts: list[str], bindings: Sequence[Binding] = ()) -> None:
    """Render as many leading `title_parts` as fit, and the buttons that are always available."""
    buttons = _build_buttons(bindings, 0, padding=" " if canvas.rect.width >= 100 else "")
    x = canvas.rect.right - sum(measure_text(key + label) + 2 for _, key, label in buttons) + 1
    while measure_text(title := " · ".join(title_parts)) > x - 3 and len(title_parts) > 1:
        title_parts = title_parts[:-1]
    canvas.draw_text(1, 0, truncate_text(title, x - 3), "strong")
    for button in buttons:
        x = _render_button(canvas, x, 0, button, "screen") + 2


def render_footer(canvas: Canvas, bindings: Sequence[Binding]) -> None:
    render_buttons(canvas, canvas.rect.slice_rows(-1), bindings)


def _build_buttons(bindings: Sequence[Binding], level: int, padding: str) -> list[_Button]:
    """From abbreviation `level` 1, a label's initial is its key. From 2, "Enter" is omitted."""
    buttons = []
    for binding in bindings:
        if binding.label and binding.show and binding.enabled:
            key, label = binding.keys.split()[0], f" {binding.label}"
            key = _KEY_NAMES.get(key, key.capitalize())
            if level >= 1 and binding.label.startswith(key):
                label = binding.label.removeprefix(key)
            elif level >= 2 and len(key) > 1:
                key, label = "", binding.label
            buttons.append((binding, padding + key, label + padding))
    return buttons


def _render_button(canvas: Canvas, x: int, y: int, button: _Button, background: str) -> int:
    binding, key, label = button
    foreground = "strong" if background == "highlight" else "accent"
    end = canvas.draw_text(x, y, key, foreground, background)
    end = canvas.draw_text(end, y, label, "", background)
    canvas.bind_click(Rect(x, y, end - x, 1), binding.handler)
    return end


def render_arrow(
    canvas: Canvas, x: int, y: int, arrow: str, handler: Handler, foreground: str = "accent"
) -> None:
    canvas.draw_text(x, y, arrow, foreground)
    canvas.bind_click(Rect(x - 1, y, 3, 1), handler)


class Viewport:
    """A scroll position. With `follow_end`, it starts at the end, and follows it while there."""

    def __init__(self, follow_end: bool = False) -> None:
        self._follow_end, self._offset = follow_end, sys.maxsize if follow_end else 0
        self._page_size = self._max_offset = 0

    def get_bindings(self) -> list[Binding]:
        steps = {"up wheel-up": -1, "down wheel-down": 1, "home": -sys.maxsize, "end": sys.maxsize}
        steps |= {"pageup": -self._page_size, "pagedown": self._page_size}
        return [Binding(keys, partial(self._scroll_by, step)) for keys, step in steps.items()]

    def _scroll_by(self, step: int) -> None:
        self._offset = max(0, min(self._offset, self._max_offset) + step)

    def render_scrollbar(self, canvas: Canvas, rect: Rect, count: int, capacity: int) -> slice:
        """Render the scrollbar to the right of `rect`. Returns the slice of visible items."""
        self._page_size, self._max_offset = max(1, capacity - 1), max(0, count - capacity)
        offset, x = min(self._offset, self._max_offset), rect.right
        self._offset = sys.maxsize if self._follow_end and offset == self._max_offset else offset
        if self._max_offset:
            for y in range(rect.y, rect.bottom):
                canvas.draw_text(x, y, "│", "faint")
            thumb_y = rect.y + 1 + (rect.height - 3) * offset // self._max_offset
            canvas.draw_text(x, thumb_y, "┃", "accent")
            render_arrow(canvas, x, rect.y, "▲", partial(self._scroll_by, -self._page_size))
            render_arrow(canvas, x, rect.bottom - 1, "▼", partial(self._scroll_by, self._page_size))
        return slice(offset, offset + capacity)

    def render_lines(self, canvas: Canvas, rect: Rect, lines: Sequence[Line]) -> None:
        canvas.draw_lines(rect, lines[self.render_scrollbar(canvas, rect, len(lines), rect.height)])
