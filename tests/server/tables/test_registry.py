"""Table names and the table list."""

from tests.support.server_harness import get_message_types


def test_generated_table_name_skips_names_in_use(harness):
    harness.create_table(harness.connect_player(), seats=2, table="table-2")
    assert harness.connect_player().send_request("create", seats=2)[0]["table"] == "table-3"


def test_last_game_frees_clients_and_table_name(harness):
    ada, bo, watcher = map(harness.connect_player, ("ada", "bo", "wes"))
    harness.create_table(ada, bo, rules={"hands": 1})
    watcher.send_request("watch", table="t")
    harness.play_until(ada, bo)
    assert get_message_types(harness.resume_session(ada).messages) == ["bad_token"]
    harness.create_table(watcher, bo, ada)
    harness.advance_time(1)
    assert harness.resume_session(ada).get_last("table")["seat"] == 2


def test_table_list_puts_joinable_tables_first(harness):
    harness.create_table(harness.connect_player(), house=["steady"], table="busy")
    harness.create_table(harness.connect_player(), seats=2, table="open", password="x")
    harness.connect_player().send_request("watch", table="busy")
    (reply,) = harness.connect_player().send_request("list")
    summaries = [
        (table["table"], table["playing"], table["password"], table["watchers"])
        for table in reply["tables"]
    ]
    assert summaries == [("open", False, True, 0), ("busy", True, False, 1)]


def test_table_list_above_limit_is_truncated_and_reports_total(harness):
    for _ in range(101):
        harness.connect_player().send_request("create", seats=2)
    (reply,) = harness.connect_player().send_request("list")
    assert (len(reply["tables"]), reply["total"]) == (100, 101)


def test_table_list_is_resent_to_subscribers_until_they_sit_or_unsubscribe(harness):
    joiner, unsubscriber, *subscribers = (harness.connect_player() for _ in range(40))
    for client in (joiner, unsubscriber, *subscribers):
        client.send_request("list", follow=True)
    unsubscriber.send_request("list")
    harness.create_table(joiner, seats=2)
    harness.advance_time(1)
    assert all(
        [reply["total"] for reply in client.read_new_messages()] == [1] for client in subscribers
    )
    joiner.send_request("leave")
    harness.advance_time(1)
    assert all(
        [reply["total"] for reply in client.read_new_messages()] == [0] for client in subscribers
    )
    assert joiner.read_new_messages() == unsubscriber.read_new_messages() == []
