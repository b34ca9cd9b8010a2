"""Renders the table's background, the stock, the pile, the suit badge and the players' panels."""

from functools import lru_cache
from itertools import groupby
from math import hypot

from crazy_eights.client.tui import layout
from crazy_eights.client.tui.canvas import Canvas
from crazy_eights.client.tui.layout import LARGE_SUIT, MEDIUM, SMALL, Rect
from crazy_eights.client.tui.text import measure_text, truncate_name
from crazy_eights.client.tui.theme import SUIT_SYMBOLS
from crazy_eights.client.tui.widgets import cards
from crazy_eights.engine.cards import SUIT_NAMES, Suit
from crazy_eights.engine.view import View
from crazy_eights.protocol.replies import PlayerInfo

_CLOCK_ALERT_SECONDS = 10

_Span = tuple[str, str, str]  # Text, foreground and background.


def render_table_background(canvas: Canvas, rect: Rect, radius: float = 16) -> None:
    if not canvas.theme.has_blocks:
        canvas.fill_rect(rect, "table")
        canvas.draw_border(rect, "muted")
        return
    for y, spans in enumerate(_rasterize_table(rect, min(radius, rect.height * 0.8)), rect.y):
        x = rect.x
        for span in spans:
            x = canvas.draw_text(x, y, *span)


@lru_cache(maxsize=4)
def _rasterize_table(rect: Rect, radius: float) -> list[list[_Span]]:
    """Return the rows of a rounded rectangle. A pixel is half a cell, which is square."""

    def get_pixel(x: int, y: int) -> str:
        offset_x = max(0, radius - min(x + 0.5, rect.width - x - 0.5))
        offset_y = max(0, radius - min(y + 0.5, 2 * rect.height - y - 0.5))
        depth = radius - hypot(offset_x, offset_y)
        return "screen" if depth < 0 else "table-border" if depth < 1.3 else "table"

    def build_row(y: int) -> list[_Span]:
        cells = ((get_pixel(x, 2 * y), get_pixel(x, 2 * y + 1)) for x in range(rect.width))
        return [
            (" " * count, "", top) if top == bottom else ("▄" * count, f"fg-{bottom}", top)
            for (top, bottom), count in ((pixels, len([*run])) for pixels, run in groupby(cells))
        ]

    return [*map(build_row, range(rect.height))]


def render_table_panel(canvas: Canvas, height: int) -> Rect:
    """Render a table background for up to `height` rows of content. Returns the content's rect."""
    rect = layout.compute_content_rect(canvas.body).center_rect(116, height + 2)
    if rect.height < 18 or rect.width < 70:
        canvas.fill_rect(rect, "table")
        return rect.inset_by(1)
    render_table_background(canvas, rect, radius=6)
    return rect.inset_by(4, 1)


def render_stock(canvas: Canvas, rect: Rect, count: int, focused: bool = False) -> None:
    if count:
        cards.render_card_back(canvas, rect, focused)
    else:
        canvas.draw_border(rect, "accent" if focused else "muted")
    label = f" {count} " if rect.width > SMALL.width else f"{count:^3}"
    canvas.center_text(rect.slice_rows(rect.height // 2), label, "strong")
    if focused:
        cards.render_cursor(canvas, rect)


def render_suit_badge(canvas: Canvas, rect: Rect, suit: Suit | None) -> None:
    """Render the suit to follow. None means that any card is playable."""
    is_large = rect.height > LARGE_SUIT.height
    if is_large and canvas.theme.has_blocks:  # Rounded corners distinguish it from a card.
        canvas.draw_text(rect.x + 1, rect.y - 1, "▄" * (rect.width - 2), "fg-badge")
        canvas.draw_text(rect.x, rect.bottom - 1, "▀" * rect.width, "fg-badge")
        canvas.fill_rect(rect.slice_rows(0, rect.height - 1), "badge")
        canvas.fill_rect(rect.inset_by(1), "badge")
    else:
        canvas.fill_rect(rect, "badge")
    name = SUIT_NAMES[suit] if suit else "any card"
    canvas.center_text(rect.slice_rows(-1), name, suit or "strong")
    if suit and is_large:
        cards.render_large_suit(canvas, rect, suit)
    else:
        symbols = SUIT_SYMBOLS[suit] * 3 if suit else SUIT_SYMBOLS.values()
        canvas.center_text(rect, "follow")
        canvas.center_text(rect.slice_rows(1), " ".join(symbols), suit or "")


def render_table_center(canvas: Canvas, rect: Rect, view: View) -> Rect:
    """Render the stock, the pile and the badge, right-aligned. Returns the rest of `rect`."""
    card = MEDIUM if rect.height >= MEDIUM.height else SMALL
    badge, step = layout.get_badge_size(card), card.width + 1
    x = rect.right - badge.width - 2 * step
    render_stock(canvas, Rect(x, rect.y, *card), view.stock)
    cards.render_card(canvas, Rect(x + step, rect.y, *card), view.top)
    render_suit_badge(canvas, Rect(x + 2 * step, rect.y, *badge), view.suit)
    return rect._replace(width=x - rect.x - 1)


def render_direction(canvas: Canvas, bottom_panel: Rect, direction: int) -> None:
    arrows = "◀ ◀ ◀" if direction > 0 else "▶ ▶ ▶"
    for x in (bottom_panel.x - 7, bottom_panel.right + 2):
        canvas.draw_text(x, bottom_panel.y, arrows, "accent", "table")


def render_player_panel(
    canvas: Canvas, rect: Rect, view: View, seat: int, player: PlayerInfo, deadline: float | None
) -> None:
    """Render a player's name, status, card count and score, in one to three rows."""
    is_to_move, count, (_, _, width, height) = seat == view.to_move, view.counts[seat], rect
    muted = "" if is_to_move else "muted"
    # Two-row panels can touch, so their backgrounds alternate around the table.
    is_alternate = height == 2 and (seat - (view.seat or 0)) % len(view.counts) % 2 == 0
    background = "player-alternate" if is_alternate else "player"
    canvas.fill_rect(rect, "highlight" if is_to_move else background)
    name_text = ("▶" if is_to_move else " ") + ("You" if seat == view.seat else player.name)
    name = name_text, "strong", ""
    absence = "offline" if not (player.connected or player.house) else "away" if player.away else ""
    status = f" {absence or player.house or ''}", "error" if absence and muted else muted, ""
    score = f"{view.scores[seat]}{' pt' if height == 3 or width > 20 else ''}", muted, ""
    dealer: list[_Span] = []
    if seat == view.dealer:
        is_wide = height != 2 and measure_text(name_text) + (9 if height == 3 else 28) <= width
        dealer = [("dealer", muted, "") if is_wide else ("D", "strong", "card")]
    alerts = [(f"+{view.debt}", "strong", "alert")] if is_to_move and view.debt else []
    if is_to_move and deadline is not None:
        is_urgent = deadline - canvas.now < _CLOCK_ALERT_SECONDS
        alerts.append((canvas.format_countdown(deadline), "strong", "alert" if is_urgent else ""))
    backs = "▮" * (min(count, width - 6 - len(score[0])) if height == 3 else 1)
    hand = [(f" {backs}", "" if is_to_move else "pattern", ""), (f" {count}", "strong", "")]
    if count == 1:
        hand = [(" ", "", ""), (" 1 ", "strong", "alert")]
    if height == 3:
        rows = [([name], dealer), ([status], alerts), (hand, [score])]
    elif height == 2:
        rows = [([name], [*dealer, score]), ([*hand, status], alerts)]
    else:
        hand = hand if width > 20 or not alerts else []
        rows = [([name, *hand, status], [*alerts, *dealer, score])]
    for y, (left_spans, right_spans) in enumerate(rows, rect.y):
        x, end = rect.x, rect.right
        for text, *style in reversed(right_spans):  # Only the left spans are truncated.
            end -= measure_text(text) + 1
            canvas.draw_text(end, y, text, *style)
        for text, *style in left_spans:
            x = canvas.draw_text(x, y, truncate_name(text, end - x - 1), *style)
        if not (canvas.theme.has_colour or is_to_move):  # No background groups the rows.
            canvas.draw_text(rect.x, y, "│")


def render_hidden_hand(canvas: Canvas, row: Rect, count: int) -> None:
    count = min(count, row.width - SMALL.width + 1)
    row = row.center_rect(SMALL.width + 2 * (count - 1), row.height)
    for rect in layout.arrange_row(count, SMALL, row):
        cards.render_card_back(canvas, rect)
