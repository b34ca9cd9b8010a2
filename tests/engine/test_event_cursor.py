from crazy_eights.engine.hand import EventCursor
from crazy_eights.engine.view import Draw, Play
from tests.support.positions import apply_moves, build_position


def test_event_cursor_returns_each_event_once():
    hand, cursor = apply_moves(build_position("7H 3C / 4D 4S"), "7H"), EventCursor()
    assert cursor.has_unread_events(hand)
    assert cursor.read_turn(hand).events == [Play(0, "7H")]
    assert not cursor.has_unread_events(hand)
    assert cursor.read_events(apply_moves(hand, "draw"), 1) == [Draw(1, 1, ("KC",))]
    assert cursor.read_events(hand, 1) == []


def test_event_cursor_after_reset_starts_at_first_event():
    hand, cursor = apply_moves(build_position("7H 3C / 4D 4S"), "7H draw"), EventCursor()
    cursor.read_events(hand, None)
    cursor.reset()
    assert cursor.read_events(hand, None) == [Play(0, "7H"), Draw(1, 1)]
