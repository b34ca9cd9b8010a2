"""Leaving, disconnecting and resuming."""

import pytest

from crazy_eights.server.config import ServerConfig
from tests.support.server_harness import get_message_types, get_player_names

GRACE_SECONDS = ServerConfig().grace_seconds


@pytest.fixture
def players(harness, stack_deck):
    """Three players. Bo has played a two, so Cy is to move with a debt."""
    clients = ada, bo, _ = [
        harness.connect_player(name, updates=True) for name in ("ada", "bo", "cy")
    ]
    rules = stack_deck("3C 4C 5C / 2H 8D KS / 6C 7C 9C", "5H TC JC", draw_two="on", hands=1)
    harness.create_table(*clients, rules=rules, games=0, time_ms=0)
    bo.send_move("2H")
    ada.read_new_messages()
    return clients


def test_leave_out_of_turn_replaces_only_player(harness, players):
    ada, bo, cy = players
    turn = cy.get_last("turn")
    assert get_message_types(bo.send_request("leave")) == ["left"]
    (table,) = ada.read_new_messages()
    assert table["players"][1] == {"name": "Otter", "connected": True, "house": "steady"}
    assert harness.resume_session(cy).get_last("turn")["view"] == turn["view"]


def test_leave_with_debt_makes_house_player_draw(players):
    ada, _, cy = players
    cy.send_request("leave")
    assert ada.get_last("turn")["events"] == [{"event": "draw", "seat": 2, "count": 2}]


def test_leave_during_game_keeps_seat_unavailable_to_everyone(harness, players):
    _, bo, cy = players
    bo.send_request("leave")
    assert bo.get_error_code("join", table="t") == "table_full"
    assert harness.connect_player().get_error_code("join", table="t") == "table_full"
    assert bo.get_error_code("join") == "no_such_table"
    assert get_message_types(harness.resume_session(bo).messages) == ["bad_token"]
    assert (
        bo.send_request("watch", table="t")[-1]["view"]["stock"]
        == cy.get_last("turn")["view"]["stock"]
    )
    assert bo.get_error_code("sit") == "table_full"


def test_join_during_game_is_rejected_but_watch_is_allowed(harness, players):
    stock, di = players[2].get_last("turn")["view"]["stock"], harness.connect_player("di")
    (error,) = di.send_request("join", table="t")
    assert error["code"] == "table_full" and "you may watch" in error["message"]
    view = di.send_request("watch", table="t")[-1]["view"]
    assert (view["stock"], view["counts"], view["hand"]) == (stock, [3, 2, 3], [])


def test_leave_makes_game_last_and_records_house_player_in_seat(harness, players):
    ada, bo, cy = players
    bo.send_request("leave")
    assert harness.play_until(ada, cy)["last"]
    replay = ada.send_request("replay")[0]["replay"]
    assert get_player_names(replay) == ["ada", "Otter", "cy"]


def test_leave_by_last_player_closes_table(harness, players):
    (watcher := harness.connect_player("wes")).send_request("watch", table="t")
    for client in players:
        client.send_request("leave")
    assert watcher.messages[-1]["type"] == "left"
    assert list(harness.get_retained_state()) == ["sessions"]
    assert get_message_types(watcher.send_request("create", seats=2, table="t")) == ["table"]


def test_disconnect_holds_seat_until_grace_period_ends(harness, players):
    ada, _, cy = players
    cy.disconnect_client()
    harness.advance_time(GRACE_SECONDS - 1)
    (table,) = ada.read_new_messages()
    assert table["players"][2] == {"name": "cy", "connected": False, "house": None}
    harness.advance_time(1)
    assert ada.get_last("table")["players"][2]["house"] == "steady"
    assert ada.has_open_turn
    assert get_message_types(harness.resume_session(cy).messages) == ["bad_token"]


def test_disconnect_before_game_frees_seat_after_grace_period(harness):
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    harness.create_table(ada, bo, seats=3)
    ada.disconnect_client()
    harness.advance_time(GRACE_SECONDS)
    assert harness.connect_player("cy").send_request("join")[0]["seat"] == 0


def test_resume_resends_turn_debt_and_events_from_deal(harness, players):
    ada, _, cy = players
    cy.disconnect_client()
    harness.advance_time(GRACE_SECONDS - 1)
    resumed = harness.resume_session(cy)
    assert get_message_types(resumed.messages) == ["welcome", "table", "game_start", "turn"]
    assert resumed.get_last("welcome") == cy.get_last("welcome")
    events = cy.get_last("update")["events"] + cy.get_last("turn")["events"]
    assert resumed.get_last("turn") == {**cy.get_last("turn"), "events": events}
    assert resumed.get_last("turn")["view"]["debt"] == 2
    harness.advance_time(GRACE_SECONDS)
    assert ada.get_last("table")["players"][2] == {"name": "cy", "connected": True, "house": None}


def test_resume_out_of_turn_sends_update_only_if_requested(harness, stack_deck):
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    harness.create_table(ada, bo, rules=stack_deck("2S 3C / 8C KD", "5H"))
    bo.send_move("8C:S")
    assert harness.resume_session(bo, updates=True).messages[-1]["view"]["suit"] == "S"
    resumed = harness.resume_session(bo)
    assert get_message_types(resumed.messages) == ["welcome", "table", "game_start"]
    ada.send_move()
    events = resumed.get_last("turn")["events"]
    assert [event["event"] for event in events] == ["deal", "play", "play"]


def test_resume_closes_older_connection(harness, players):
    _, _, cy = players
    resumed = harness.resume_session(cy)
    assert cy.messages[-1]["type"] == "bye"
    assert not cy.messages[-1]["retry"]
    assert cy.send_move() == []
    harness.advance_time(GRACE_SECONDS + 1)
    assert cy.is_closed
    assert resumed.has_open_turn


def test_resume_from_second_connection_never_shows_player_disconnected(harness, players):
    ada, bo, _ = players
    harness.resume_session(bo)
    assert [table["players"][1]["connected"] for table in ada.read_new_messages()] == [True]


def test_resume_with_wrong_token_keeps_connection_open(harness):
    client = harness.connect_player(resume="")
    assert get_message_types(client.messages) == ["bad_token"]
    assert get_message_types(client.send_request("hello", protocol=1, name="ada")) == ["welcome"]


def test_move_clock_runs_while_its_player_is_disconnected(harness, stack_deck):
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    harness.create_table(ada, bo, rules=stack_deck("2C 3C / 7H KD", "5H"), time_ms=10_000)
    bo.disconnect_client()
    harness.advance_time(4)
    resumed = harness.resume_session(bo)
    assert resumed.get_last("turn")["time_ms"] == 6000
    resumed.disconnect_client()
    harness.advance_time(6)
    assert ada.has_open_turn


@pytest.mark.parametrize("house_to_move", [False, True])
def test_game_pauses_while_no_player_is_connected(harness, stack_deck, house_to_move):
    ada, watcher = harness.connect_player(updates=True), harness.connect_player("wes")
    rules = stack_deck("2H 3C / 7H KD", "5H")
    harness.create_table(ada, house=["steady"], rules=rules, time_ms=10_000, pace="normal")
    harness.advance_time(0.5 if house_to_move else 4.9)
    ada.disconnect_client()
    view = watcher.send_request("watch", table="t")[-1]["view"]
    harness.advance_time(GRACE_SECONDS - 1)
    assert watcher.read_new_messages() == []
    resumed = harness.resume_session(ada, updates=True)
    assert resumed.messages[-1]["view"]["counts"] == view["counts"]
    harness.advance_time(0.41 if house_to_move else 0)
    assert resumed.get_last("turn")["time_ms"] == (10_000 if house_to_move else 6000)


def test_table_without_connected_players_is_freed_after_grace_period(harness, players):
    for client in players:
        client.disconnect_client()
    harness.advance_time(GRACE_SECONDS)
    assert harness.get_retained_state() == {}


def test_resume_resends_missed_hands_from_their_deals(harness):
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    harness.create_table(ada, bo, rules={"hands": 9, "hand_size": 2}, time_ms=10)
    bo.disconnect_client()
    while len(ada.get_messages("hand_end")) < 2:
        harness.advance_time(0.01)
    resumed = harness.resume_session(bo)
    assert resumed.get_last("game_start")["sheet"] == [
        end["scores"] for end in ada.get_messages("hand_end")
    ]
    for resent, original in zip(
        resumed.get_messages("hand_end"), ada.get_messages("hand_end"), strict=True
    ):
        assert {**resent, "events": []} == {**original, "events": []}
        assert resent["events"][0]["event"] == "deal"


def test_resume_omits_result_that_later_move_acknowledged(harness):
    ada = harness.connect_player()
    harness.create_table(ada, house=["steady"], rules={"hands": 1}, games=2)
    harness.play_until(ada)
    ada.send_move()
    replies = harness.resume_session(ada).messages
    assert get_message_types(replies) == ["welcome", "table", "game_start", "turn"]


@pytest.mark.parametrize("restart", [False, True])
def test_resume_after_last_game_sends_result_and_frees_client(create_harness, tmp_path, restart):
    harness = create_harness(tmp_path)
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    harness.create_table(ada, bo, rules={"hands": 2}, time_ms=10)
    bo.disconnect_client()
    harness.advance_time(20)
    if restart:
        harness.restart_server()
    resumed = harness.resume_session(bo)
    replies = resumed.messages
    assert get_message_types(replies) == ["welcome", "table", "hand_end", "hand_end", "game_end"]
    assert resumed.get_last("game_end") == ada.get_last("game_end")
    harness.advance_time(1)
    assert list(harness.get_retained_state()) == ["sessions"]
    assert get_message_types(resumed.send_request("create", seats=2, table="t")) == ["table"]


def test_watch_during_hand_sends_events_so_far_and_forbids_moves(harness, stack_deck):
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    harness.create_table(ada, bo, rules=stack_deck("2C 3C / 7H KD", "5H"))
    bo.send_move("7H")
    table, _, update = (watcher := harness.connect_player("wes")).send_request("watch", table="t")
    assert table["seat"] is None
    assert [event["event"] for event in update["events"]] == ["deal", "play"]
    assert watcher.get_error_code("move", turn=2, move="draw") == "bad_message"
    assert get_message_types(watcher.send_request("leave")) == ["left"]
    harness.advance_time(100)
    assert watcher.read_new_messages() == []
