"""The waiting room and its owner."""

from tests.support.server_harness import get_message_types, get_player_names


def test_waiting_room_when_full_waits_for_owner(harness, ada, bo):
    harness.create_table(ada, bo, waiting_room=True)
    assert bo.get_error_code("start") == "not_allowed"
    assert bo.get_error_code("add_house", level="sharp") == "not_allowed"
    assert bo.get_error_code("remove", seat=0) == "not_allowed"
    assert bo.get_error_code("pace", pace="fast") == "not_allowed"
    assert ada.get_error_code("add_house", level="sharp") == "table_full"
    assert get_message_types(ada.send_request("start"))[:2] == ["table", "game_start"]
    assert ada.get_error_code("start") == ada.get_error_code("remove", seat=1) == "not_allowed"


def test_start_renumbers_seats_and_resolves_rules(harness, ada, bo):
    harness.create_table(ada, seats=10, waiting_room=True)
    assert ada.get_error_code("start") == "not_allowed"
    ada.send_request("add_house", level="Sharp")
    bo.send_request("join")
    assert get_player_names(ada.get_last("table")) == ["ada", "bo", *[None] * 7, "Otter"]
    table = ada.send_request("start")[0]
    assert get_player_names(ada.get_last("table")) == ["ada", "bo", "Otter"]
    assert (table["rules"]["decks"], table["rules"]["target"], table["playing"]) == (1, 150, True)


def test_remove_by_owner_frees_player_and_house_seats(harness, ada, bo):
    harness.create_table(ada, bo, seats=4, house=["gentle"], waiting_room=True)
    assert ada.get_error_code("remove", seat=0) == "not_allowed"
    assert ada.get_error_code("remove", seat=2) == "not_allowed"
    assert ada.get_error_code("add_house", level="wizard") == "bad_message"
    ada.send_request("remove", seat=1)
    ada.send_request("remove", seat=3)
    assert "ada has removed you" in bo.get_last("left")["reason"]
    assert get_player_names(ada.get_last("table")) == ["ada", None, None, None]


def test_owner_requests_without_waiting_room_are_rejected(harness, ada):
    harness.create_table(ada, seats=3, house=["steady"])
    assert ada.get_error_code("start") == ada.get_error_code("remove", seat=2) == "not_allowed"


def test_seat_left_during_game_is_free_afterwards(harness, ada, bo):
    harness.create_table(ada, bo, waiting_room=True, games=0, rules={"hands": 1})
    ada.send_request("start")
    (watcher := harness.connect_player("wes")).send_request("watch", table="t")
    bo.send_request("leave")
    assert not harness.play_until(ada)["last"]
    assert get_message_types(ada.messages[-4:]) == ["hand_end", "replay", "game_end", "table"]
    assert "playing" not in ada.get_last("table")
    assert watcher.send_request("sit")[0]["seat"] == 1
    assert watcher.get_error_code("sit") == "bad_message"
    assert ada.send_request("start")[1]["game"] == 2
    assert not harness.resume_session(watcher).get_messages("game_end")


def test_waiting_room_reports_watcher_count(harness, ada, bo):
    harness.create_table(
        ada, seats=3, house=["steady"], waiting_room=True, games=0, rules={"hands": 1}
    )
    ada.send_request("start")
    bo.send_request("watch", table="t")
    harness.play_until(ada)
    assert ada.get_last("table")["watchers"] == 1
    (watcher := harness.connect_player("wes")).send_request("watch", table="t")
    assert ada.get_last("table")["watchers"] == 2
    watcher.disconnect_client()
    assert ada.get_last("table")["watchers"] == 1
    bo.send_request("sit")
    assert "watchers" not in ada.get_last("table")


def test_ownership_passes_to_person_and_never_to_bot(harness, ada, bo):
    harness.create_table(ada, harness.connect_player("bot"), bo, seats=4, waiting_room=True)
    ada.send_request("leave")
    assert bo.get_last("table")["owner"] == 2
    bo.send_request("leave")
    assert ada.send_request("join")[0]["owner"] == 0
    assert "game_start" in get_message_types(ada.send_request("start"))


def test_start_while_owner_is_disconnected_is_allowed_for_anyone(harness, ada, bo):
    harness.create_table(ada, bo, waiting_room=True)
    ada.disconnect_client()
    assert "game_start" in get_message_types(bo.send_request("start"))


def test_resume_after_renumbering_omits_previous_game(harness):
    ada, bo, cy = (harness.connect_player(name) for name in ("ada", "bo", "cy"))
    harness.create_table(ada, bo, cy, rules={"hands": 1}, waiting_room=True, games=0)
    ada.send_request("start")
    harness.play_until(ada, bo, cy)
    bo.send_request("leave")
    ada.send_request("start")
    resumed = harness.resume_session(cy)
    assert (resumed.get_last("table")["seat"], resumed.get_messages("hand_end")) == (1, [])
