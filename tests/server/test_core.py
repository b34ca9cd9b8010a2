"""Recovery after a restart, and the handling of a failed commit."""

import msgspec
import pytest

from crazy_eights.engine.rules import PRESETS
from crazy_eights.util.errors import UserError
from tests.support.server_harness import (
    REMOTE_ADDRESS,
    encode_request,
    get_message_types,
    get_position,
)
from tests.support.sockets import LoopbackServer, on_both_transports


@pytest.fixture
def harness(create_harness, data_directory):
    return create_harness(data_directory)


def get_stored_state(table):
    seating = table.seating
    seats = [
        (seat.number, seat.name, seat.house_level, seat.has_left, seat.is_away)
        for seat in seating.seats
    ]
    players = [
        (seat.client_name, seat.token_digest, seat.last_acknowledged_turn)
        for seat in seating.players
    ]
    game = table.runner.record, table.runner.game.log
    return table.address, table.options, seating.owner.number, table.turn, seats, players, game


def assert_restarts_preserve(harness, table):
    expected = get_stored_state(table)
    for _ in range(2):  # First from the journal, then from the new snapshot.
        harness.restart_server()
        assert get_stored_state(harness.registry.tables_by_id[table.id]) == expected


def test_restart_preserves_owner_vacated_seats_away_status_and_acknowledged_turns(
    harness, stack_deck
):
    clients = _, second_ada, bo, cy = [
        harness.connect_player(name, REMOTE_ADDRESS) for name in ("ada", "ada", "bo", "cy")
    ]
    rules = stack_deck("3H 4C 5C / 2H 8D KS / 6H 7C 9C / 7H TC JC", "5H")
    table = harness.create_table(*clients, rules=rules, time_ms=1000, away_after=1)
    second_ada.send_move()
    cy.send_request("leave")
    harness.advance_time(1)
    clients[0].send_move()
    assert (second_ada.seat.name, bo.seat.is_away) == ("ada (2)", True)
    assert_restarts_preserve(harness, table)


def test_restart_preserves_undo_in_game_log(harness, stack_deck):
    rules = stack_deck("5D 6D 7D / 5C 9D 9S", "5H")
    ada = harness.connect_player()
    table = harness.create_table(ada, house=["steady"], rules=rules, pace="fast")
    harness.advance_time(1)
    ada.send_move("5D")
    ada.send_request("undo")
    assert table.runner.game.log[-1] == "undo"
    assert_restarts_preserve(harness, table)


def test_restart_after_undo_keeps_play_undone(harness, stack_deck):
    rules = stack_deck("5D 6D / 7H 9H", "2H")
    ada = harness.connect_player()
    harness.create_table(ada, house=["steady"], rules=rules, pace="fast")
    harness.advance_time(1)
    while ada.get_last("turn")["legal"][0] == "draw":
        ada.send_move()
    ada.send_move()
    ada.send_request("undo")
    harness.restart_server()
    resumed = harness.resume_session(ada)
    assert get_position(resumed.get_last("turn")) == get_position(ada.get_last("turn"))


@pytest.mark.parametrize("preset", PRESETS)
def test_restart_before_every_move_changes_no_card_or_turn(harness, preset):
    ada = harness.connect_player()
    harness.create_table(ada, house=["steady", "sharp"], rules={"preset": preset}, games=0)
    for _ in range(25):
        turn, hand = ada.get_last("turn"), ada.table.runner.game.hand
        harness.restart_server()
        ada = harness.resume_session(ada)
        assert get_position(ada.get_last("turn")) == get_position(turn)
        restored = ada.table.runner.game.hand
        assert (restored.hands, restored.stock) == (hand.hands, hand.stock)
        ada.send_move()


def test_restart_preserves_waiting_room_and_password(harness):
    ada = harness.connect_player(person=True)
    harness.create_table(
        ada, seats=4, house=["sharp"], waiting_room=True, password="word", pace="fast"
    )
    harness.restart_server()
    assert harness.resume_session(ada, person=True).get_last("table") == ada.get_last("table")
    assert harness.connect_player("bo").get_error_code("join", table="t") == "bad_password"


def test_restart_resets_move_clock(harness):
    harness.create_table(ada := harness.connect_player(), house=["steady"], time_ms=5000)
    harness.advance_time(4)
    harness.restart_server()
    ada = harness.resume_session(ada)
    assert ada.get_last("turn")["time_ms"] == 5000
    harness.advance_time(5)
    assert "timeout" in get_message_types(ada.messages)


def test_restart_with_token_at_two_tables_resumes_newer_table(harness):
    harness.create_table(ada := harness.connect_player(), house=["steady"], rules={"hands": 1})
    harness.play_until(ada)
    harness.create_table(ada, table="new", house=["steady"])
    harness.restart_server()
    assert harness.resume_session(ada).get_last("table")["table"] == "new"


def test_restart_preserves_missed_game_result(create_harness, data_directory):
    harness = create_harness(data_directory, grace_seconds=10**6)
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    harness.create_table(ada, bo, rules={"hands": 2}, time_ms=1000)
    bo.disconnect_client()
    while not ada.get_last("game_end"):
        ada.send_move() if ada.has_open_turn else harness.advance_time(1)
    harness.restart_server()
    bo = harness.resume_session(bo)
    assert get_message_types(bo.messages)[-3:] == ["hand_end", "hand_end", "game_end"]
    expected_hands = [end["hands"] for end in ada.get_messages("hand_end")]
    assert [end["hands"] for end in bo.get_messages("hand_end")] == expected_hands
    assert bo.get_last("game_end") == ada.get_last("game_end")
    harness.advance_time(10**6)
    assert harness.query_column("SELECT id FROM tables") == []


def test_restart_does_not_treat_timeout_moves_as_acknowledged(harness):
    ada = harness.connect_player()
    harness.create_table(ada, house=["steady"], rules={"hands": 9}, time_ms=10)
    harness.play_until(ada, message_type="hand_end")
    harness.advance_time(0.03)
    harness.restart_server()
    resumed = harness.resume_session(ada)
    assert resumed.get_last("hand_end")["scores"] == ada.get_last("hand_end")["scores"]


def test_restart_just_after_last_move_preserves_result(harness, stack_deck):
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    harness.create_table(ada, bo, rules=stack_deck("2C 3C / 4H 4S", "5H", sets=True, hands=1))
    bo.is_reading = False
    bo.send_bytes(encode_request("move", turn=1, move="4S+4H"))
    harness.restart_server()
    assert harness.resume_session(bo).get_last("game_end")["winners"] == [1]


def test_restart_keeps_history_and_empties_journal(harness):
    harness.create_table(ada := harness.connect_player(), house=["steady"], rules={"hands": 1})
    harness.play_until(ada)
    replay = ada.send_request("replay")[0]["replay"]
    harness.restart_server()
    ((*_, table, stored),) = harness.store.list_games(None, 9)
    assert (table, msgspec.json.decode(stored)) == ("t", replay)
    assert harness.query_column("SELECT id FROM journal") == []


def test_restart_quarantines_each_table_with_journal_gap_under_own_id(harness, stack_deck):
    for expected_ids in ([1], [1, 2]):
        ada, bo = harness.connect_player(), harness.connect_player("bo")
        harness.create_table(ada, bo, rules=stack_deck("3C 4C / 6C 7C", "5H"))
        bo.send_move("draw")
        bo.send_move("draw")
        harness.store.database.execute(
            "DELETE FROM journal WHERE id = (SELECT min(id) FROM journal)"
        )
        harness.restart_server()
        harness.restart_server()
        assert harness.query_column("SELECT id FROM set_aside") == expected_ids


def test_restart_quarantines_corrupt_snapshot_and_restores_others(harness, log_records):
    harness.create_table(ada := harness.connect_player(), table="broken", house=["steady"])
    harness.create_table(bo := harness.connect_player("bo"), table="intact", house=["steady"])
    ((snapshot,),) = harness.store.database.execute("SELECT saved FROM tables WHERE id = 1")
    broken = snapshot.replace(b"broken", b"brokem")
    harness.store.database.execute("UPDATE tables SET saved = ? WHERE id = 1", (broken,))
    for _ in range(2):
        harness.restart_server()
        resumed = harness.resume_session(bo)
        assert get_position(resumed.get_last("turn")) == get_position(bo.get_last("turn"))
        assert get_message_types(harness.resume_session(ada).messages) == ["bad_token"]
    assert [record.fields["id"] for record in log_records if record.msg == "table_set_aside"] == [1]
    assert harness.store.database.execute("SELECT saved FROM set_aside").fetchall() == [(broken,)]


def test_failed_commit_discards_its_batch_and_all_later_ones(harness, stack_deck):
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    table = harness.create_table(ada, bo, rules=stack_deck("3C 4C / 6C 7C", "5H"))
    turn = bo.get_last("turn")
    harness.store.database.execute(
        "CREATE TEMP TRIGGER failing BEFORE INSERT ON tables BEGIN SELECT RAISE(ABORT, 'no'); END"
    )
    table.runner.play_move("draw")
    table.publish_changes()
    harness.core.commit_and_flush()
    assert isinstance(harness.core.storage_error, UserError)
    table.runner.play_move("draw")
    harness.core.commit_and_flush()
    assert get_message_types(bo.messages[-2:]) == ["turn", "bye"]
    assert harness.query_column("SELECT id FROM journal") == []
    harness.restart_server()
    assert harness.resume_session(bo).get_last("turn") == turn


@on_both_transports
async def test_failed_commit_sends_bye_instead_of_replies(use_epoll, data_directory, nursery):
    async def serve_until_failure():
        with pytest.raises(UserError, match="read-only"):
            await server.serve_until_shutdown()

    server = LoopbackServer(data_directory, use_epoll=use_epoll)
    nursery.start_soon(serve_until_failure)
    ada = await server.connect_player()
    server.core.store.database.execute("PRAGMA query_only = ON")
    await ada.send_request("create", seats=2, house=["steady"])
    assert (await ada.receive_message())["type"] == "bye"
    assert await ada.receive_message() is None
