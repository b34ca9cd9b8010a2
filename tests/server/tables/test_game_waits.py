"""What a game waits for: breaks, house delays, holds, undo and away seats."""

import pytest

from crazy_eights.server.limits import DEFAULT_LIMITS
from tests.support.server_harness import get_message_types

# The break between hands


@pytest.fixture
def bot(harness, ada, bo):
    """A bot at a table with two people, in the break after the first hand."""
    bot = harness.connect_player("bot")
    harness.create_table(ada, bo, bot, time_ms=5000, away_after=1, rules={"hands": 3})
    harness.play_until(ada, bo, bot, message_type="hand_end")
    return bot


def has_received_deal(client):
    return any(
        event["event"] == "deal"
        for message in client.read_new_messages()
        for event in message.get("events", ())
    )


def test_hand_break_waits_for_humans_only(ada, bo, bot):
    assert bot.messages[-1] == {"type": "waiting", "seats": [0, 1], "time_ms": 20_000}
    assert ada.send_request("ready")[0]["seats"] == [1]
    assert ada.send_request("ready") == []
    assert ada.get_error_code("move", turn=ada.table.turn, move="draw") == "stale_turn"
    bo.send_request("ready")
    assert has_received_deal(ada)


@pytest.mark.parametrize("cause", ["leave", "disconnect", "timeout"])
def test_break_ends_when_awaited_player_is_gone(harness, ada, bo, bot, cause):
    ada.send_request("ready")
    if cause == "leave":
        bo.send_request("leave")
    elif cause == "disconnect":
        bo.disconnect_client()
    else:
        harness.advance_time(20)
    assert has_received_deal(ada)


def test_arrival_during_break_is_sent_result(harness, ada, bot):
    expected = ["table", "game_start", "hand_end", "waiting"]
    replies = harness.connect_player("wes").send_request("watch", table="t")
    assert get_message_types(replies) == expected
    replies = harness.resume_session(ada, person=True).messages
    assert get_message_types(replies) == ["welcome", *expected]


def test_break_follows_every_hand_for_person(harness):
    ada = harness.connect_player(person=True)
    harness.create_table(ada, house=["steady"], rules={"hands": 3})
    for _ in range(2):
        harness.play_until(ada, message_type="hand_end")
        assert get_message_types(ada.messages)[-1] == "waiting"
        ada.send_request("ready")


# House delays, holds and undo


@pytest.fixture
def solo_player(harness, stack_deck, ada):
    """Ada is to move, against a paced house player who will draw twice."""
    rules = stack_deck("7H 8C 9H / 6H KD KS", "5H 2C 3H")
    harness.create_table(ada, house=["steady"], rules=rules, pace="relaxed")
    harness.advance_time(1.6)
    return ada


def test_house_delay_is_shorter_between_draws(harness, solo_player):
    solo_player.send_move("7H")
    for delay, event in ((1.6, "draw"), (0.4, "draw"), (0.4, "play")):
        harness.advance_time(delay - 0.01)
        assert solo_player.read_new_messages() == []
        harness.advance_time(0.011)
        assert solo_player.read_new_messages()[0]["events"][0]["event"] == event


def test_pace_request_changes_house_delay(harness, solo_player):
    assert solo_player.send_request("pace", pace="fast")[0]["pace"] == "fast"
    solo_player.send_move("7H")
    harness.advance_time(0.5)
    assert solo_player.has_open_turn


@pytest.mark.parametrize("release", ["hold", "resume"])
def test_hold_stops_house_players_until_released(harness, solo_player, release):
    solo_player.send_request("hold", on=True)
    solo_player.send_move("7H")
    harness.advance_time(1000)
    assert solo_player.read_new_messages() == []
    if release == "hold":
        solo_player.send_request("hold", on=False)
    else:
        solo_player = harness.resume_session(solo_player)
    harness.advance_time(3)
    assert solo_player.has_open_turn


def test_undo_restores_position_with_new_turn_id(harness, solo_player):
    (watcher := harness.connect_player("wes")).send_request("watch", table="t")
    original_turn = solo_player.get_last("turn")
    solo_player.send_move("8C:D")
    (turn,) = solo_player.send_request("undo")
    undo_events = [{"event": "undo", "seat": 0, "move": "8C:D"}]
    assert turn == {**original_turn, "turn": original_turn["turn"] + 2, "events": undo_events}
    assert watcher.get_last("update")["events"] == undo_events
    assert solo_player.get_error_code("undo") == "not_allowed"
    harness.advance_time(10)
    assert solo_player.read_new_messages() == []
    events = harness.resume_session(solo_player).get_last("turn")["events"]
    assert [event.get("move") for event in events] == [None, "6H"]


def test_undo_of_draw_or_answered_play_is_rejected(harness, solo_player):
    solo_player.send_move("draw")
    assert solo_player.get_error_code("undo") == "not_allowed"
    solo_player.send_move("7H")
    harness.advance_time(1.6)
    assert solo_player.get_error_code("undo") == "not_allowed"


def test_undo_of_house_play_is_rejected(harness, stack_deck):
    ada = harness.connect_player()
    harness.create_table(ada, house=["steady"], rules=stack_deck("3C 4C / 6H 7C", "5H"))
    assert ada.get_last("turn")["events"][-1]["move"] == "6H"
    assert ada.get_error_code("undo") == "not_allowed"


def test_undo_above_limit_is_rejected(harness, solo_player):
    for _ in range(DEFAULT_LIMITS.max_undos_per_hand):
        solo_player.send_move("7H")
        solo_player.send_request("undo")
    solo_player.send_move("7H")
    assert solo_player.get_error_code("undo") == "over_limit"


def test_undo_before_game_is_rejected_and_hold_and_ready_are_ignored(harness):
    harness.create_table(ada := harness.connect_player(), house=["steady"], waiting_room=True)
    assert ada.get_error_code("undo") == "not_allowed"
    assert ada.send_request("hold", on=True) == ada.send_request("ready") == []


def test_undo_and_hold_with_other_players_are_rejected(harness, stack_deck, ada, bo):
    harness.create_table(ada, bo, rules=stack_deck("2C 3C / 7H KD", "5H"))
    bo.send_move("7H")
    ada.disconnect_client()
    assert "undo" not in bo.get_last("table")
    assert bo.get_error_code("undo") == bo.get_error_code("hold", on=True) == "not_allowed"


# Away seats


@pytest.fixture
def away_player(harness, ada, bo):
    """Bo has timed out twice, and it is Ada's turn."""
    harness.create_table(ada, bo, time_ms=1000, away_after=2, rules={"hand_size": 13})
    while len(bo.get_messages("error")) < 2:
        ada.send_move() if ada.has_open_turn else harness.advance_time(1)
    return bo


def test_away_seat_is_neither_prompted_nor_awaited(harness, ada, away_player):
    assert ada.get_last("table")["players"][1]["away"]
    turn_count = len(away_player.get_messages("turn"))
    while not ada.get_last("waiting"):
        ada.send_move() if ada.has_open_turn else harness.advance_time(0.3)
    assert ada.get_last("waiting")["seats"] == [0]
    assert len(away_player.get_messages("turn")) == turn_count
    assert away_player.send_request("back")[-1]["seats"] == [0, 1]


@pytest.mark.parametrize("action", ["back", "ready", "move", "resume"])
def test_away_status_is_cleared_by_back_ready_move_or_resume(harness, ada, away_player, action):
    if action == "resume":
        away_player = harness.resume_session(away_player)
    elif action == "move":
        assert get_message_types(away_player.send_move()) == ["stale_turn", "table"]
    else:
        away_player.send_request(action)
    assert "away" not in ada.get_last("table")["players"][1]
    while ada.has_open_turn:
        ada.send_move()
    assert away_player.has_open_turn


def test_back_on_own_turn_prompts_with_full_time(harness, stack_deck, ada):
    rules = stack_deck("7H 9H 3C / 6H 4H KS", "5H")
    harness.create_table(ada, house=["steady"], rules=rules, time_ms=1000, away_after=1)
    harness.advance_time(1.1)
    assert ada.get_error_code("undo") == "not_allowed"
    table, turn = ada.send_request("back")
    assert ("away" in table["players"][0], turn["time_ms"]) == (False, 1000)
    harness.advance_time(0.9)
    assert ada.has_open_turn


def test_game_with_everyone_away_keeps_house_delay(harness, ada):
    harness.create_table(ada, house=["steady"], time_ms=1000, away_after=1, rules={"hand_size": 13})
    harness.advance_time(2)
    assert ada.get_last("table")["players"][0]["away"]
    assert not ada.get_messages("hand_end")


def test_away_status_counts_only_consecutive_timeouts(harness, ada):
    harness.create_table(ada, house=["steady"], time_ms=1000, away_after=2, rules={"hand_size": 13})
    for _ in range(3):
        harness.advance_time(1)
        ada.send_move()
    assert len(ada.get_messages("table")) == 1
