"""Renders every seat's cards face up, as a scrolling list: after a hand, and in a replay."""

from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

from crazy_eights.client.formatting import GameFormatter, sort_cards
from crazy_eights.client.tui import layout
from crazy_eights.client.tui.canvas import Canvas
from crazy_eights.client.tui.layout import CORNER_WIDTH, MEDIUM, SMALL, TINY, Rect, Size
from crazy_eights.client.tui.text import measure_text, truncate_name, wrap_lines
from crazy_eights.client.tui.theme import format_card
from crazy_eights.client.tui.widgets.cards import CardFlags, render_card
from crazy_eights.client.tui.widgets.controls import Viewport
from crazy_eights.engine.cards import Card, value
from crazy_eights.engine.scoring import HandResult

_NOTE_WIDTH = 12


class RevealedHand(NamedTuple):
    name: str
    cards: Sequence[Card]
    marker: str  # A symbol that highlights the seat, or "".
    note: str  # Follows the cards.
    short_note: str  # Replaces `note` if that does not fit.
    score: str


def build_result_hands(formatter: GameFormatter, result: HandResult) -> list[RevealedHand]:
    hands = []
    for seat, cards in enumerate(map(sort_cards, result.hands)):
        marker, points = "★" if seat in result.winners else "", result.points[seat]
        note = formatter.format_hand_value(cards) if cards else "out!"
        short_note = f"= {value(cards, formatter.rules.values)}" if len(cards) > 1 else note
        score = (f"+{points} → " if points else "") + f"{result.scores[seat]} pt"
        hands.append(RevealedHand(formatter.get_name(seat), cards, marker, note, short_note, score))
    return hands


def render_revealed_hands(
    canvas: Canvas, rect: Rect, hands: Sequence[RevealedHand], viewport: Viewport
) -> None:
    name_width = min(max(measure_text(hand.name) for hand in hands) + 3, max(10, rect.width // 5))
    score_x = rect.right - max(measure_text(hand.score) for hand in hands) - 1
    note_width = max(measure_text(hand.short_note) for hand in hands)
    cards_x = rect.x + name_width + 1
    cards_width = score_x - cards_x - (note_width + 2 if note_width else 0)
    for size in (MEDIUM, SMALL, TINY):
        row_length = layout.count_cards_per_row(size, cards_width)
        rows = [
            (hand, i, cards)
            for hand in hands
            for i, cards in enumerate([*batched(hand.cards, row_length, strict=False)] or [()])
        ]
        if len(rows) * size.height <= rect.height:
            break
    gap = int(len(rows) * (size.height + 1) - 1 <= rect.height)
    step = size.height + gap
    rows = rows[viewport.render_scrollbar(canvas, rect, len(rows), (rect.height + gap) // step)]
    top = rect.center_rect(rect.width, len(rows) * step - gap).y
    for i, (hand, row_index, cards) in enumerate(rows):
        row = Rect(cards_x, top + i * step, cards_width, size.height)
        y, note_x = row.y + size.height // 2, _render_card_row(canvas, row, cards, size) + 2
        if row_index == 0:
            background, foreground = ("highlight", "accent") if hand.marker else ("player", "")
            canvas.fill_rect(Rect(rect.x, y, name_width, 1), background)
            name = truncate_name(hand.name, name_width - 3)
            canvas.draw_text(rect.x, y, f" {hand.marker:1}{name}", "strong")
            canvas.draw_text(rect.right - measure_text(hand.score), y, hand.score, foreground)
        if (row_index + 1) * row_length >= len(hand.cards):
            _render_note(canvas, row._replace(x=note_x, width=score_x - note_x), hand)


def _render_card_row(canvas: Canvas, row: Rect, cards: Sequence[Card], size: Size) -> int:
    """Render `cards`, overlapped to leave space for the note. Returns the column after them."""
    width = max(row.width - _NOTE_WIDTH, size.width + (len(cards) - 1) * CORNER_WIDTH)
    rects = layout.arrange_row(len(cards), size, row._replace(width=width), centered=False)
    tile_width = min(rects[1].x - rects[0].x - 1, CORNER_WIDTH) if rects[1:] else CORNER_WIDTH
    for card, rect in zip(cards, rects, strict=True):
        if size == SMALL and canvas.theme.has_blocks:  # Half blocks leave a gap between rows.
            label = f"{format_card(card):^{tile_width}}"
            canvas.draw_text(rect.x, rect.y, "▄" * tile_width, "fg-card")
            canvas.draw_text(rect.x, rect.y + 1, label, card[1], "card")
            canvas.draw_text(rect.x, rect.y + 2, "▀" * tile_width, "fg-card")
        else:
            render_card(canvas, rect, card, CardFlags(covered=layout.is_covered(rect, rects)))
    return rects[-1].right if rects else row.x


def _render_note(canvas: Canvas, rect: Rect, hand: RevealedHand) -> None:
    variants = hand.note, hand.note.replace(" + ", "+")
    note = next((text for text in variants if measure_text(text) <= rect.width), hand.note)
    if len(lines := wrap_lines(note, rect.width)) > rect.height:
        lines = wrap_lines(hand.short_note, rect.width)
    canvas.draw_lines(rect.center_rect(rect.width, len(lines)), lines)
