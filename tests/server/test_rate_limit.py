"""The rate limiters, and the quota on rewriting and resending long games."""

import pytest

from crazy_eights.server.limits import DEFAULT_LIMITS
from crazy_eights.server.rate_limit import LOOPBACK, FixedWindow, TokenBucket
from tests.support.server_harness import OTHER_REMOTE_ADDRESS, REMOTE_ADDRESS, get_message_types


def test_token_bucket_when_empty_refuses_until_refilled():
    bucket = TokenBucket(rate=2, capacity=4)
    assert [bucket.try_acquire(2, now=0) for _ in range(3)] == [True, True, False]
    assert [bucket.try_acquire(2, now=1) for _ in range(2)] == [True, False]


def test_token_bucket_when_overdrawn_reports_ready_time():
    bucket = TokenBucket(rate=2, capacity=4)
    bucket.charge_cost(4, now=10)
    assert bucket.ready_at == 10
    bucket.charge_cost(6, now=10)
    assert bucket.ready_at == 13


def test_fixed_window_when_exhausted_resets_in_next_window():
    window = FixedWindow(limit=5, seconds=10)
    assert not window.is_exhausted(REMOTE_ADDRESS, now=0)
    for address in (REMOTE_ADDRESS, LOOPBACK):
        window.charge_cost(address, 5)
    assert not window.is_exhausted(LOOPBACK, now=9)
    assert [window.is_exhausted(REMOTE_ADDRESS, now) for now in (9, 10)] == [True, False]


def resume_seat(harness, ada):
    return harness.resume_session(ada, address=ada.address).messages


def add_and_remove_house_player(harness, ada):
    return ada.send_request("add_house", level="steady") + ada.send_request("remove", seat=2)


def change_pace(harness, ada):
    return ada.send_request("pace", pace="fast")


def join_and_leave(harness, ada):
    bo = harness.connect_player("bo", ada.address)
    replies = bo.send_request("join", table="t")
    bo.send_request("leave")
    return replies


def send_back_when_away(harness, ada):
    harness.advance_time(1)
    return ada.send_request("back")


def send_move_when_away(harness, ada):
    harness.advance_time(1)
    return ada.send_request("move", turn=0, move="draw")


def play_long_game(harness, address):
    """Return a client in a waiting room after a game, which is the same in every harness."""
    ada = harness.connect_player(address=address)
    options = {"waiting_room": True, "games": 0, "time_ms": 1, "away_after": 1}
    harness.create_table(ada, seats=3, house=["steady"], rules={"hands": 8}, **options)
    ada.send_request("start")
    harness.play_until(ada)
    return ada


@pytest.mark.parametrize("address", [REMOTE_ADDRESS, LOOPBACK])
@pytest.mark.parametrize(
    ("is_playing", "change_table"),
    [
        (False, resume_seat),
        (False, add_and_remove_house_player),
        (False, change_pace),
        (False, join_and_leave),
        (True, send_back_when_away),
        (True, send_move_when_away),
    ],
)
def test_history_quota_limits_snapshot_rewrites_by_remote_address(
    create_harness, is_playing, change_table, address
):
    game_bytes = play_long_game(create_harness(), address).table.last_game.byte_count
    harness = create_harness(limits={"history_quota_bytes": 3 * game_bytes})
    ada = play_long_game(harness, address)
    if is_playing:
        ada.send_request("start")
    rejections = ["over_limit" in get_message_types(change_table(harness, ada)) for _ in range(5)]
    assert (rejections[0], rejections[-1]) == (False, address != LOOPBACK)
    cy = harness.connect_player("cy", OTHER_REMOTE_ADDRESS)
    assert get_message_types(cy.send_request("create", seats=2)) == ["table"]
    harness.advance_time(DEFAULT_LIMITS.history_quota_seconds)
    assert "over_limit" not in get_message_types(change_table(harness, ada))


def miss_several_hands(harness):
    ada = harness.connect_player()
    harness.create_table(ada, house=["steady"], rules={"hands": 99}, time_ms=1)
    harness.advance_time(0.1)
    return ada


def test_history_quota_counts_resent_hands(create_harness):
    game_bytes = miss_several_hands(create_harness()).table.runner.record.byte_count
    harness = create_harness(limits={"history_quota_bytes": 3 * game_bytes})
    ada = miss_several_hands(harness)
    first, second, other = (
        get_message_types(harness.resume_session(ada, address=address).messages)
        for address in (REMOTE_ADDRESS, REMOTE_ADDRESS, OTHER_REMOTE_ADDRESS)
    )
    assert "hand_end" in first
    assert second == ["over_limit"]
    assert "turn" in other
