"""Connection limits and passwords."""

from crazy_eights.server.rate_limit import LOOPBACK
from tests.support.server_harness import OTHER_REMOTE_ADDRESS, REMOTE_ADDRESS, get_message_types


def test_admission_when_server_is_full_refuses_until_slot_is_free(create_harness):
    harness = create_harness(max_connections=2)
    ada, _, excess = (harness.open_connection() for _ in range(3))
    assert get_message_types(excess.messages) == ["over_limit", "bye"]
    assert excess.get_last("bye")["retry"]
    assert excess.send_request("hello", protocol=1, name="late") == []
    ada.disconnect_client()
    assert get_message_types(harness.connect_player().messages) == ["welcome"]


def test_address_limits_exempt_other_addresses_and_loopback(create_harness):
    harness = create_harness(max_connections_per_address=2, max_tables_per_address=1)
    addresses = [REMOTE_ADDRESS, REMOTE_ADDRESS, OTHER_REMOTE_ADDRESS, *[LOOPBACK] * 3]
    clients = [harness.connect_player(address=address) for address in addresses]
    replies = harness.open_connection(REMOTE_ADDRESS).messages
    assert get_message_types(replies) == ["over_limit", "bye"]
    replies = [get_message_types(client.send_request("create", seats=2))[0] for client in clients]
    assert replies == ["table", "over_limit", "table", "table", "table", "table"]
    clients[0].send_request("leave")
    assert get_message_types(clients[1].send_request("create", seats=2)) == ["table"]


def test_admission_from_banned_address_is_refused(harness):
    harness.store.add_ban(REMOTE_ADDRESS, "spam")
    replies = harness.open_connection(REMOTE_ADDRESS).messages
    assert get_message_types(replies) == ["not_allowed", "bye"]
    assert harness.open_connection(OTHER_REMOTE_ADDRESS).messages == []


def test_table_password_is_required_to_join_and_watch(harness):
    harness.create_table(harness.connect_player(), seats=3, password="café")
    for message_type in ("join", "watch"):
        bo = harness.connect_player("bo")
        assert bo.get_error_code(message_type, table="t") == "bad_password"
        assert bo.get_error_code(message_type, table="t", password="cafe") == "bad_password"
        replies = bo.send_request(message_type, table="t", password="cafe\u0301")
        assert get_message_types(replies) == ["table"]


def test_server_password_is_required_for_hello_and_resume(create_harness):
    harness = create_harness(password="sesame")
    assert get_message_types(harness.connect_player().messages) == ["bad_password"]
    assert get_message_types(harness.connect_player(password="x").messages) == ["bad_password"]
    harness.create_table(ada := harness.connect_player(password="sesame"), seats=2)
    assert get_message_types(harness.resume_session(ada).messages) == ["bad_password"]
    replies = harness.resume_session(ada, password="sesame").messages
    assert get_message_types(replies) == ["welcome", "table"]


def test_wrong_passwords_lock_out_connection_and_address(harness):
    harness.create_table(harness.connect_player(), seats=9, password="right")
    for _ in range(2):
        client = harness.connect_player(address=REMOTE_ADDRESS)
        codes = [client.get_error_code("join", table="t", password="wrong") for _ in range(6)]
        assert codes == ["bad_password"] * 5 + ["over_limit"]
    reconnected = harness.connect_player(address=REMOTE_ADDRESS)
    assert reconnected.get_error_code("join", table="t", password="right") == "over_limit"
    replies = harness.connect_player(address=OTHER_REMOTE_ADDRESS).send_request(
        "join", table="t", password="right"
    )
    assert get_message_types(replies) == ["table"]
    harness.advance_time(60)
    replies = reconnected.send_request("join", table="t", password="right")
    assert get_message_types(replies) == ["table"]
