"""One frame: a cell buffer, and the click handlers of its regions."""

import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from prompt_toolkit.layout.screen import Char, Screen

from crazy_eights.client.tui.layout import Rect
from crazy_eights.client.tui.text import Line, measure_line, measure_text, split_glyphs
from crazy_eights.client.tui.theme import SUIT_SYMBOLS, Theme, convert_to_ascii

Handler = Callable[[], object]

_CARD_LABEL = re.compile("((?:10|[2-9AJQK])[♣♦♥♠])")
_SUIT_FOREGROUNDS = {symbol: f"light-{suit}" for suit, symbol in SUIT_SYMBOLS.items()}


class Canvas:
    """`foreground` and `background` are style classes. Text inherits a cell's background."""

    def __init__(self, screen: Screen, theme: Theme, now: float) -> None:
        self.rect, self.theme, self.now = Rect(0, 0, screen.width, screen.height), theme, now
        self.body = self.rect.inset_by(0, 1)  # Between the header and the footer.
        self.click_targets: list[tuple[Rect, Handler]] = []  # The last is topmost.
        self.next_frame_delay = math.inf  # In seconds, for animations and clocks.
        self._rows = screen.data_buffer

    def fill_rect(self, rect: Rect, background: str) -> None:
        [blank] = _build_cells(" ", "", f"class:{background}", False)
        cells = dict.fromkeys(range(rect.x, rect.right), blank)
        for y in range(rect.y, rect.bottom):
            row = self._rows[y]
            if row[rect.x - 1].width > 1:  # A wide character would extend into `rect`.
                row[rect.x - 1] = Char(" ", row[rect.x - 1].style)
            row.update(cells)

    def draw_text(
        self, x: int, y: int, text: str, foreground: str = "", background: str = ""
    ) -> int:
        """Draw `text`, and return the column after it."""
        row = self._rows[y]
        base_style = f"class:{background}" if background else row[x].style.partition(" ")[0]
        cells = _build_cells(text, foreground, base_style, self.theme.is_ascii)
        row.update(enumerate(cells, x))
        return x + len(cells)

    def center_text(self, rect: Rect, text: str, foreground: str = "") -> None:
        self.draw_text(rect.x + (rect.width - measure_text(text)) // 2, rect.y, text, foreground)

    def draw_lines(self, rect: Rect, lines: Iterable[Line], centered: bool = False) -> None:
        """Draw as many `lines` as fit, with each card label in the colour of its suit."""
        for y, line in zip(range(rect.y, rect.bottom), lines, strict=False):
            x = rect.x + ((rect.width - measure_line(line)) // 2 if centered else 0)
            for text, foreground in line:
                for i, part in enumerate(_CARD_LABEL.split(text)):
                    style = _SUIT_FOREGROUNDS[part[-1]] if i % 2 else foreground
                    x = self.draw_text(x, y, part, style)

    def draw_border(self, rect: Rect, foreground: str, heavy: bool = False) -> None:
        top, bottom, side = ("┏━┓", "┗━┛", "┃") if heavy else ("╭─╮", "╰─╯", "│")
        for y, edge in ((rect.y, top), (rect.bottom - 1, bottom)):
            self.draw_text(rect.x, y, edge[0] + edge[1] * (rect.width - 2) + edge[2], foreground)
        for y in range(rect.y + 1, rect.bottom - 1):
            self.draw_text(rect.x, y, side, foreground)
            self.draw_text(rect.right - 1, y, side, foreground)

    def bind_click(self, rect: Rect, handler: Handler) -> None:
        self.click_targets.append((rect, handler))

    def dispatch_click(self, x: int, y: int) -> None:
        for rect, handler in reversed(self.click_targets):
            if rect.contains_point(x, y):
                handler()
                break

    def request_frame(self, delay: float) -> None:
        self.next_frame_delay = min(self.next_frame_delay, delay)

    def format_countdown(self, deadline: float) -> str:
        """Return, for example, "1:05", and request a frame for the next change of that text."""
        remaining = max(0.0, deadline - self.now)
        if remaining:
            self.request_frame(remaining % 1 + 0.01)
        minutes, seconds = divmod(math.ceil(remaining), 60)
        return f"{minutes}:{seconds:02}" if minutes < 100 else f"{min(minutes // 60, 999)}h"


@lru_cache(maxsize=8192)
def _build_cells(text: str, foreground: str, base_style: str, is_ascii: bool) -> tuple[Char, ...]:
    style = f"{base_style} class:{foreground}" if foreground else base_style
    cells = []
    for glyph in split_glyphs(text):
        width = measure_text(glyph)
        if is_ascii:
            cells += [Char(convert_to_ascii(glyph[0]), style)] * width
        else:
            # The second cell has a distinct style, so that it is redrawn when it is uncovered.
            cells += [Char(glyph, style), Char(" ", f"{style} class:continuation")][:width]
    return tuple(cells)
