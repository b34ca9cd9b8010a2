"""The geometry of the table, at many window sizes."""

from itertools import combinations, product

from hypothesis import given
from hypothesis import strategies as st

from crazy_eights.client.tui.layout import (
    CORNER_WIDTH,
    GameLayout,
    Rect,
    arrange_hand,
    arrange_replay,
)

WIDTHS = (50, 51, 60, 69, 70, 79, 80, 91, 92, 100, 133, 134, 150, 300)
HEIGHTS = (*range(16, 50), 90)
BODIES = [Rect(0, 1, width, height - 2) for width, height in product(WIDTHS, HEIGHTS)]


def has_overlap(rects):
    return any(
        first.x < second.right
        and second.x < first.right
        and max(first.y, second.y) < min(first.bottom, second.bottom)
        for first, second in combinations(rects, 2)
    )


def is_inside(inner, outer):
    corners = (inner.x, inner.y), (inner.right - 1, inner.bottom - 1)
    return all(outer.contains_point(x, y) for x, y in corners)


def test_game_layout_at_any_size_has_disjoint_regions():
    for body, seat_count in product(BODIES, range(2, 11)):
        layout = GameLayout(body, seat_count)
        rects = [*layout.panels, layout.stock, layout.pile, layout.badge, layout.log]
        rects += [layout.message, layout.hand, layout.sidebar]
        rects = [rect for rect in rects if rect and rect.height]
        assert len(layout.panels) == seat_count
        assert all(is_inside(rect, body) for rect in rects), (body, seat_count)
        assert not has_overlap(rects), (body, seat_count)


@given(st.sampled_from(BODIES), st.lists(st.integers(2, 25), min_size=2, max_size=10))
def test_arrange_replay_at_any_size_has_disjoint_regions_and_fits_typical_hands(body, hand_sizes):
    layout = arrange_replay(body, hand_sizes, bottom_seat=1)
    assert arrange_replay(body, [8] * min(len(hand_sizes), 4), bottom_seat=0)
    rects = [*layout.seats, layout.center, layout.log] if layout else []
    assert all(is_inside(rect, body) for rect in rects)
    assert not has_overlap(rects)


@given(st.sampled_from(BODIES), st.integers(1, 102), st.integers(0, 101))
def test_arrange_hand_of_any_size_shows_focused_card_and_covers_no_corner(body, count, cursor):
    area, cursor = GameLayout(body, 4).hand, cursor % count
    rects = arrange_hand(count, area, cursor)
    assert cursor in rects
    assert len(rects) == count or count > 40
    assert all(is_inside(rect, area) for rect in rects.values())
    assert not has_overlap(rect._replace(width=CORNER_WIDTH) for rect in rects.values())
