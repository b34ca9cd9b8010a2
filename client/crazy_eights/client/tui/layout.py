"""Computes the geometry of a table for any window size. Units are terminal cells."""

from collections.abc import Iterable, Sequence
from itertools import batched
from math import ceil
from typing import NamedTuple


class Size(NamedTuple):
    width: int
    height: int


CARD_SIZES = LARGE, MEDIUM, SMALL, TINY = Size(11, 9), Size(7, 5), Size(5, 3), Size(4, 1)
LARGE_SUIT = Size(11, 4)
CORNER_WIDTH = 4  # The part of a card that the next card must not cover.
_SIDEBAR_WIDTH = 38
_MIN_SEAT_WIDTH = 12  # For a name and a score.


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    def inset_by(self, x: int, y: int = 0) -> Rect:
        return Rect(self.x + x, self.y + y, self.width - 2 * x, self.height - 2 * y)

    def center_rect(self, width: int, height: int) -> Rect:
        """Return a rect of at most the given size, in the center of this one."""
        width, height = min(width, self.width), min(height, self.height)
        x, y = self.x + (self.width - width) // 2, self.y + (self.height - height) // 2
        return Rect(x, y, width, height)

    def slice_rows(self, start: int, count: int | None = None) -> Rect:
        """Return `count` rows, or all from `start`. A negative `start` counts from the bottom."""
        y = start + (self.y if start >= 0 else self.bottom)
        return Rect(self.x, y, self.width, self.bottom - y if count is None else count)

    def contains_point(self, x: int, y: int) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom


def compute_content_rect(body: Rect, max_width: int = 176, max_height: int = 44) -> Rect:
    """Limit `body` to a useful size. If it is tall enough, reserve its last row for the banner."""
    height = body.height - 1 if body.height > 16 else body.height
    return body.slice_rows(0, height).center_rect(max_width, max_height)


def get_badge_size(card: Size) -> Size:
    return Size(8, 3) if card == SMALL else Size(LARGE_SUIT.width + 2, LARGE_SUIT.height + 1)


def count_cards_per_row(card: Size, width: int) -> int:
    return max(1, (width - card.width) // CORNER_WIDTH + 1)


def is_covered(card: Rect, cards: Iterable[Rect]) -> bool:
    return any(other.y == card.y and card.x < other.x < card.right - 1 for other in cards)


def arrange_row(count: int, card: Size, row: Rect, centered: bool = True) -> list[Rect]:
    """Return the rects of one row of cards, which overlap only as much as necessary."""
    max_step = card.width if card == TINY else card.width + 1
    step = min(max_step, (row.width - card.width) // (count - 1)) if count > 1 else 0
    x = row.x + ((row.width - card.width - step * (count - 1)) // 2 if centered else 0)
    return [Rect(x + step * i, row.y, *card) for i in range(count)]


def arrange_hand(
    count: int, rect: Rect, cursor: int, max_size: Size = LARGE, can_raise: bool = True
) -> dict[int, Rect]:
    """Return the largest rects that fit, by card index. If none do, scroll to show `cursor`."""
    for card in CARD_SIZES[CARD_SIZES.index(max_size) :]:
        row_count = ceil(count / count_cards_per_row(card, rect.width)) or 1
        margin = int(can_raise and card != TINY and row_count == 1)  # A selected card is raised.
        if row_count * card.height + margin <= rect.height:
            break
    row_length = ceil(count / row_count) or 1
    step = 2 if card == TINY and 2 * row_count - 1 <= rect.height else card.height
    visible_count = min(row_count, rect.height)
    first = max(0, min(cursor // row_length - visible_count // 2, row_count - visible_count))
    y = rect.y + margin + (rect.height - margin - (visible_count - 1) * step - card.height) // 2
    rows = [*batched(range(count), row_length, strict=False)][first : first + visible_count]
    rects: dict[int, Rect] = {}
    for i, indexes in enumerate(rows):
        row = arrange_row(row_length, card, rect._replace(y=y + i * step))
        rects.update(zip(indexes, row, strict=False))
    return rects


class GameLayout:
    """The regions of a hand in progress. `panels` is in playing order, from the bottom seat."""

    def __init__(self, body: Rect, seat_count: int) -> None:
        rect, self.sidebar = compute_content_rect(body), None
        if rect.width >= 96 + _SIDEBAR_WIDTH:
            x = rect.right - _SIDEBAR_WIDTH
            self.sidebar = Rect(x, rect.y + 1, _SIDEBAR_WIDTH - 1, rect.height - 1)
            rect = rect._replace(width=rect.width - _SIDEBAR_WIDTH - 1)
        card = LARGE if rect.width >= 92 and rect.height >= 31 else MEDIUM
        card = self.card_size = card if rect.width >= 70 and rect.height >= 20 else SMALL
        hand_height = 1 + (MEDIUM if card == SMALL and rect.height >= 18 else card).height
        self.hand = rect.slice_rows(-hand_height).inset_by(1)
        table = rect.slice_rows(0, rect.height - hand_height - 2)
        margin = int(table.height >= card.height + 12)
        self.table = table.inset_by(margin, margin)
        self.message = self.hand._replace(y=self.hand.y - 2 - margin, height=2)
        self.panels = _arrange_panels(self.table, seat_count, card)

        panel = self.panels[1]
        side_width = panel.width + int(card != SMALL) if seat_count > 2 else 0
        center = self.table.inset_by(max(side_width, 3))
        center = center.slice_rows(panel.height, center.height - panel.height - 1)
        max_log_height = min(center.height - card.height - 1, 4 if card == LARGE else 3)
        log_height = 0 if self.sidebar or card == SMALL else max_log_height
        free_height = center.height - card.height - log_height
        self.has_card_backs = card == LARGE and seat_count <= 6 and free_height >= SMALL.height + 3
        if self.has_card_backs:  # They take the rows under each opponent's panel.
            center, free_height = center.slice_rows(SMALL.height), free_height - SMALL.height
        log_offset = card.height + int(log_height != 0 and free_height > 2)
        step, badge = card.width + {LARGE: 4, MEDIUM: 3, SMALL: 1}[card], get_badge_size(card)
        row = center.center_rect(2 * step + badge.width, log_offset + log_height)
        y = max(row.y, center.y + 1)
        self.stock, self.pile = Rect(row.x, y, *card), Rect(row.x + step, y, *card)
        self.badge = Rect(row.right - badge.width, y + (card.height - badge.height) // 2, *badge)
        self.log = center._replace(y=y + log_offset, height=log_height)


def _count_seats_per_side(seat_count: int) -> int:
    """Return the seats at the left, or the right. One is at the bottom, and the rest on top."""
    return 2 if seat_count > 6 else 1 if seat_count > 2 else 0


def _arrange_panels(table: Rect, seat_count: int, card: Size) -> list[Rect]:
    """Return the players' panels, clockwise from the bottom."""
    side_count = 3 if card == SMALL and seat_count > 8 else _count_seats_per_side(seat_count)
    top_count = seat_count - 1 - 2 * side_count
    max_width = {LARGE: 22, MEDIUM: 17, SMALL: min(20, (table.width - 20) // 2)}[card]
    width = min(max_width, (table.width + 1) // max(top_count, 1) - 1)
    height = 2 if card == SMALL else 3
    side = table.slice_rows(height if top_count and side_count > 1 else 0)
    free = side.height - side_count * height
    rows = [side.y + i * height + free * (i + 1) // (side_count + 1) for i in range(side_count)]
    if side_count == 2 and free >= 2:  # Keep a gap below the top row, and between the two.
        rows = [max(rows[0], side.y + 1), max(rows[1], side.y + height + 2)]
    step = min(width + 10, (table.width - width) // max(top_count - 1, 1))
    x = table.x + (table.width - width - step * (top_count - 1)) // 2
    return [
        table.slice_rows(-1).center_rect(20 if card == SMALL else 34, 1),
        *(Rect(table.x, y, width, height) for y in reversed(rows)),
        *(Rect(x + i * step, table.y, width, height) for i in range(top_count)),
        *(Rect(table.right - width, y, width, height) for y in rows),
    ]


class ReplayLayout(NamedTuple):
    table: Rect
    max_card_size: Size
    seats: list[Rect]  # By seat: one row for the panel, with the cards below it.
    center: Rect  # The stock, the pile and the suit badge.
    log: Rect


def arrange_replay(rect: Rect, hand_sizes: Sequence[int], bottom_seat: int) -> ReplayLayout | None:
    """Return a layout with space for each seat's `hand_sizes`, or None if `rect` is too small."""
    x, y, width, height = rect
    card = MEDIUM if width >= 104 and height >= 27 else SMALL if height >= 19 else TINY
    pile = MEDIUM if width >= 76 and card != TINY else SMALL
    margin = int(pile == MEDIUM)
    edge_height = 3 if card == TINY else max(card.height + 1, height // 4)
    side_count = _count_seats_per_side(len(hand_sizes))
    top_count = len(hand_sizes) - 1 - 2 * side_count
    middle = rect.inset_by(0, edge_height)
    center_width = 2 * (pile.width + 1) + get_badge_size(pile).width
    side_width = min((width - center_width) // 2 - 1 - margin, 44) if side_count else 0
    left = [
        Rect(x, middle.y + i * middle.height // side_count, side_width, middle.height // side_count)
        for i in range(side_count)
    ]
    top_xs = (x + i * width // top_count for i in range(top_count))
    top = (Rect(top_x, y, width // top_count, edge_height).inset_by(1) for top_x in top_xs)
    right = (area._replace(x=rect.right - side_width) for area in left)
    areas = [rect.slice_rows(-edge_height), *reversed(left), *top, *right]
    seats = []
    for seat, count in enumerate(hand_sizes):
        area = areas[seat - bottom_seat]
        if area.width < _MIN_SEAT_WIDTH or area.height < 2:
            return None
        if len(cards := arrange_seat_cards(count, area, card)) < count:
            return None
        seats.append(area.center_rect(area.width, cards[-1].bottom - area.y))
    middle = middle.inset_by(side_width + 1, margin).center_rect(width, pile.height + 4)
    center = middle.slice_rows(0, pile.height).center_rect(center_width, pile.height)
    return ReplayLayout(rect, card, seats, center, middle.slice_rows(pile.height))


def arrange_seat_cards(count: int, seat: Rect, max_size: Size) -> list[Rect]:
    """Return the rects of a replay's cards, directly below the panel of `seat`."""
    cards = [*arrange_hand(count, seat.slice_rows(1), 0, max_size, can_raise=False).values()]
    return [card._replace(y=card.y - cards[0].y + seat.y + 1) for card in cards]
