"""The states that a table passes through."""

import pytest


def test_table_with_waiting_room_passes_through_every_state(harness):
    ada = harness.connect_player()
    table = harness.create_table(
        ada, house=["steady"], waiting_room=True, games=2, rules={"hands": 1}
    )
    states = [table.state]
    for _ in range(2):
        ada.send_request("start")
        states.append(table.state)
        harness.play_until(ada)
        states.append(table.state)
    harness.advance_time(1)
    states.append(table.state)
    expected = ["WAITING", "PLAYING", "WAITING", "PLAYING", "FINISHED", "CLOSED"]
    assert [state.name for state in states] == expected


def test_table_when_closed_cannot_start_game(harness):
    table = harness.create_table(ada := harness.connect_player(), house=["steady"])
    seat = ada.seat
    ada.send_request("leave")
    with pytest.raises(RuntimeError, match=r"invalid transition .*CLOSED -> .*PLAYING"):
        table.start_game(seat)
    assert table.runner is None
