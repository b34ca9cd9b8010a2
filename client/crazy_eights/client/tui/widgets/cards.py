"""Renders card faces in four sizes, card backs, large suit symbols, and moving cards."""

from typing import NamedTuple

from crazy_eights.client.tui.canvas import Canvas
from crazy_eights.client.tui.layout import LARGE, MEDIUM, TINY, Rect
from crazy_eights.client.tui.theme import SUIT_SYMBOLS, format_card
from crazy_eights.engine.cards import Card, Suit

ANIMATION_SECONDS = 0.2
_FRAME_SECONDS = 1 / 40

# A large card has five rows of three pip positions.
_PIP_PATTERNS = {
    "A": "... ... .x. ... ...",
    "2": ".x. ... ... ... .x.",
    "3": ".x. ... .x. ... .x.",
    "4": "x.x ... ... ... x.x",
    "5": "x.x ... .x. ... x.x",
    "6": "x.x ... x.x ... x.x",
    "7": "x.x .x. x.x ... x.x",
    "8": "x.x .x. x.x .x. x.x",
    "9": "x.x x.x .x. x.x x.x",
    "T": "x.x xxx ... xxx x.x",
}
_COURT_SYMBOLS = {"J": "♞", "Q": "♛", "K": "♚"}
_LARGE_SUITS = {
    "C": ("   ▄███▄   ", " ▄▄ ▀█▀ ▄▄ ", "████▀█▀████", " ▀▀ ▄█▄ ▀▀ "),
    "D": ("   ▄█▄   ", " ▄█████▄ ", " ▀█████▀ ", "   ▀█▀   "),
    "H": ("▄██▄ ▄██▄", "█████████", " ▀█████▀ ", "   ▀█▀   "),
    "S": ("   ▄█▄   ", " ▄█████▄ ", "█████████", " ▀▀▄█▄▀▀ "),
}


class CardFlags(NamedTuple):
    playable: bool = False
    new: bool = False
    covered: bool = False  # The lower label is omitted, or only the "1" of a "10" would show.
    dimmed: bool = False
    focused: bool = False
    selected: bool = False


_NO_FLAGS = CardFlags()


def render_card(canvas: Canvas, rect: Rect, card: Card, flags: CardFlags = _NO_FLAGS) -> None:
    (x, y, _, height), label = rect, format_card(card)
    foreground, background = (f"dim-{card[1]}", "card-dim") if flags.dimmed else (card[1], "card")
    if flags.selected or (flags.focused and (height == TINY.height or not flags.dimmed)):
        background = "card-highlight"
    if height == TINY.height:  # Its first column shows the most important flag.
        markers = {"▶": flags.focused, "★": flags.selected, "+": flags.new, "┃": flags.playable}
        canvas.draw_text(x, y, next(filter(markers.get, markers), " "), "accent")
        canvas.draw_text(x + 1, y, label.rjust(3), foreground, background)
        return
    canvas.fill_rect(rect, background)
    border = "playable" if flags.playable else "faint" if flags.dimmed else "border"
    canvas.draw_border(rect, border, heavy=flags.playable)
    canvas.draw_text(x + 1, y + 1, label, foreground)
    if height >= MEDIUM.height:
        if not flags.covered:
            canvas.draw_text(rect.right - 1 - len(label), rect.bottom - 2, label, foreground)
        for i, row in enumerate(_build_face(card, height >= LARGE.height)):
            canvas.draw_text(x + 3, y + 2 + i, row, foreground)
    if flags.selected:
        canvas.draw_text(x + 1, y, "★", "playable")
    elif flags.new:
        canvas.draw_text(x + 1, y, "new", "marker")


def _build_face(card: Card, is_large: bool) -> list[str]:
    pip, court = SUIT_SYMBOLS[card[1]], _COURT_SYMBOLS.get(card[0])
    if not is_large:
        return [court or pip]
    if court:
        return ["╭───╮", f"│{pip}  │", f"│ {court} │", f"│  {pip}│", "╰───╯"]
    rows = _PIP_PATTERNS[card[0]].split()
    return [" ".join(row).replace("x", pip).replace(".", " ") for row in rows]


def render_card_back(canvas: Canvas, rect: Rect, focused: bool = False) -> None:
    canvas.fill_rect(rect, "card-back")
    canvas.draw_border(rect, "accent" if focused else "", heavy=focused)
    for y in range(rect.y + 1, rect.bottom - 1):
        canvas.draw_text(rect.x + 1, y, "╳" * (rect.width - 2), "pattern")


def render_large_suit(canvas: Canvas, rect: Rect, suit: Suit) -> None:
    for i, row in enumerate(_LARGE_SUITS[suit]):
        canvas.center_text(rect.slice_rows(i), row, suit)


def render_cursor(canvas: Canvas, rect: Rect) -> None:
    canvas.center_text(rect.slice_rows(-1), " ▲ ", "marker")


class CardAnimation(NamedTuple):
    """A card that moves across the table, to show which seat played or drew."""

    seat: int
    card: Card | None  # None: drawn from the stock, face down.
    previous_top: Card  # Shown on the pile until the animation ends.
    start_time: float

    def render(self, canvas: Canvas, player_rect: Rect, stock_rect: Rect, pile_rect: Rect) -> None:
        source, target = (player_rect, pile_rect) if self.card else (stock_rect, player_rect)
        progress = 1 - (1 - (canvas.now - self.start_time) / ANIMATION_SECONDS) ** 2  # Ease out.
        x, y = source.x + source.width / 2, source.y + source.height / 2
        x += (target.x + target.width / 2 - x) * progress - pile_rect.width / 2
        y += (target.y + target.height / 2 - y) * progress - pile_rect.height / 2
        rect = pile_rect._replace(x=round(x), y=max(1, round(y)))
        if self.card:
            render_card(canvas, rect, self.card)
        else:
            render_card_back(canvas, rect)
        canvas.request_frame(_FRAME_SECONDS)
