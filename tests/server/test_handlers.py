"""The lobby's requests: hello, create, join, watch and chat."""

import re
from typing import get_args

import pytest

from crazy_eights.engine.rules import Rules
from crazy_eights.protocol.requests import Request
from crazy_eights.server.handlers import RequestHandlers
from tests.support.server_harness import encode_request, get_message_types, get_player_names

HELLO = encode_request("hello", protocol=1, name="ada")


def test_handlers_cover_every_request_type():
    expected = {f"handle_{struct.__struct_config__.tag}" for struct in get_args(Request)}
    assert {name for name in dir(RequestHandlers) if name.startswith("handle_")} == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"hello", "JSON"),
        (b"[1]", "type"),
        (b"{}", "type"),
        (b'{"type":7}', "type"),
        (b'{"type":"ping"}{"type":"ping"}', "JSON"),
        (b'{"type":"chat","text":"\xff"}', "UTF-8"),
        (b'{"type":"chat","text":"\\ud800"}', "JSON"),
        (b"[" * 4000, "nested|truncated"),  # The depth limit depends on the Python version.
        (b'{"type":"create","seats":2,"rules":{"a":' + b"[" * 4000, "nested|truncated"),
        (b'{"type":"jion"}', "jion"),
        (b'{"type":"join","tabel":"t"}', "tabel"),
        (b'{"type":"create"}', "seats"),
        (b'{"type":"create","seats":1}', "seats"),
        (b'{"type":"create","seats":11}', "seats"),
        (b'{"type":"create","seats":true}', "seats"),
        (b'{"type":"create","seats":2,"games":-1}', "games"),
        (b'{"type":"create","seats":2,"time_ms":-1}', "time_ms"),
        (b'{"type":"create","seats":2,"time_ms":1e999}', "range"),
        (b'{"type":"create","seats":2,"house":["shrap"]}', "shrap"),
        (b'{"type":"create","seats":2,"house":["sharp","sharp"]}', "seat 0"),
        (b'{"type":"create","seats":2,"table":" "}', "name"),
        (b'{"type":"create","seats":2,"table":"' + b"t" * 65 + b'"}', "64"),
        (b'{"type":"move","turn":1,"move":"7H"}', "no table"),
        (b'{"type":"leave"}', "no table"),
        (HELLO.strip(), "already"),
    ],
    ids=lambda value: repr(value)[:60],
)
def test_request_when_malformed_names_cause_and_keeps_connection(harness, line, cause):
    ada = harness.connect_player()
    (error,) = ada.send_bytes(line + b"\n")
    assert error["code"] == "bad_message"
    assert re.search(cause, error["message"])
    assert get_message_types(ada.send_request("ping")) == ["pong"]
    assert not harness.registry.tables_by_id


def test_request_before_hello_is_rejected(harness):
    client = harness.open_connection()
    assert client.get_error_code("create", seats=2) == "bad_message"
    assert get_message_types(client.send_bytes(HELLO)) == ["welcome"]


@pytest.mark.parametrize("fields", [{"name": "ada"}, {"nick": "ada"}])
def test_hello_with_other_protocol_closes_connection_whatever_its_fields(harness, fields):
    client = harness.open_connection()
    replies = client.send_bytes(encode_request("hello", protocol=2, **fields) + HELLO)
    assert get_message_types(replies) == ["bad_protocol"]
    harness.advance_time(2)
    assert client.is_closed


@pytest.mark.parametrize(
    ("raw_name", "expected"),
    [
        ("a\x1b[2Jd\x07a\n", "a[2Jda"),
        ("  Zoë \t\u202eK ", "Zoë K"),
        ("x" * 99, "x" * 32),
    ],
)
def test_hello_with_unsafe_or_long_name_sanitizes_it(harness, raw_name, expected):
    client = harness.connect_player(raw_name)
    harness.create_table(client, seats=2)
    assert client.get_last("welcome")["name"] == expected
    assert get_player_names(client.get_last("table"))[0] == expected


def test_hello_with_unprintable_name_is_rejected(harness):
    assert get_message_types(harness.connect_player("\x00 \x1b").messages) == ["bad_message"]


def test_optional_field_when_null_counts_as_absent(harness):
    ada = harness.connect_player(updates=None, resume=None)
    nulls = dict.fromkeys(["table", "rules", "house", "games", "time_ms"])
    (table,) = ada.send_request("create", seats=2, **nulls)
    assert (table["games"], table["time_ms"]) == (1, 90_000)
    assert (
        harness.connect_player("bo").send_request("join", table=None)[0]["table"] == table["table"]
    )


def test_create_with_null_setting_uses_null_as_value(harness):
    (table,) = harness.connect_player().send_request(
        "create", seats=2, rules={"preset": "party", "skip": None}
    )
    assert (table["rules"]["skip"], table["rules"]["reverse"]) == (None, "A")


def test_create_resolves_every_setting_for_seat_count(harness):
    rules = harness.connect_player().send_request("create", seats=6)[0]["rules"]
    assert set(rules) == set(Rules.__struct_fields__)
    assert (rules["hand_size"], rules["decks"], rules["target"]) == (5, 2, 300)


def test_create_without_rules_uses_server_rules(create_harness):
    harness = create_harness(rules={"preset": "party"}, greeting="Be kind")
    assert harness.connect_player().get_last("welcome")["greeting"] == "Be kind"
    assert harness.connect_player().send_request("create", seats=2)[0]["rules"]["sets"]
    (table,) = harness.connect_player().send_request("create", seats=2, rules={"hands": 1})
    assert not table["rules"]["sets"]


@pytest.mark.parametrize(
    "rules",
    [
        "classic",
        [],
        {"preset": "nope"},
        {"preset": 3},
        {"hand_sise": 5},
        {"hand_size": 14},
        {"hand_size": 13, "decks": 1},
        {"must_play": None},
        {"must_play": 1},
        {"skip": "8"},
        {"target": 0},
        {"hands": 10**30},
        {"values": {"a": [1]}},
    ],
    ids=str,
)
def test_create_with_invalid_rules_returns_bad_rules(harness, rules):
    ada = harness.connect_player()
    assert ada.get_error_code("create", seats=4, table="t", rules=rules) == "bad_rules"
    assert get_message_types(ada.send_request("create", seats=4, table="t")) == ["table"]


def test_seating_puts_creator_first_house_last_and_joiner_in_lowest_free_seat(harness):
    ada, bo, cy, di = map(harness.connect_player, ("ada", "bo", "cy", "di"))
    harness.create_table(ada, bo, cy, seats=6, house=["gentle", "Sharp"])
    bo.send_request("leave")
    (table,) = di.send_request("join", table="T")
    assert table["seat"] == 1
    assert get_player_names(table)[:4] == ["ada", "di", "cy", None]
    assert [player["house"] for player in table["players"][4:]] == ["gentle", "sharp"]
    assert ada.get_last("table") == {**table, "seat": 0}
    assert len(ada.get_messages("table")) == 5


def test_join_with_duplicate_name_appends_number(harness):
    clients = [harness.connect_player(name) for name in ("ada", "Ada", "otter")]
    harness.create_table(*clients, house=["steady"])
    names = get_player_names(clients[0].get_last("table"))
    assert names == ["ada", "Ada (2)", "otter (2)", "Otter"]


def test_request_for_missing_full_or_duplicate_table_is_rejected(harness):
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    harness.create_table(ada, house=["steady"])
    assert bo.get_error_code("join") == "no_such_table"
    assert bo.get_error_code("join", table="u") == "no_such_table"
    assert bo.get_error_code("watch", table="u") == "no_such_table"
    assert bo.get_error_code("join", table="t") == "table_full"
    assert bo.get_error_code("create", seats=2, table="T") == "table_exists"


def test_request_for_second_table_is_rejected(harness):
    ada, watcher = harness.connect_player(), harness.connect_player("wes")
    harness.create_table(ada, seats=3)
    watcher.send_request("watch", table="t")
    for client in (ada, watcher):
        assert client.get_error_code("create", seats=2) == "bad_message"
        assert client.get_error_code("join") == "bad_message"
        assert client.get_error_code("watch", table="t") == "bad_message"


def test_join_without_name_picks_oldest_public_table_with_connected_player(harness):
    disconnected, locked, first, second = (harness.connect_player() for _ in range(4))
    harness.create_table(disconnected, seats=2, table="disconnected")
    harness.create_table(locked, seats=2, table="locked", password="x")
    harness.create_table(first, seats=3, table="first")
    harness.create_table(second, seats=2, table="second")
    disconnected.disconnect_client()
    joined = [harness.connect_player().send_request("join")[0].get("table") for _ in range(4)]
    assert joined == ["first", "first", "second", None]


def test_create_and_watch_above_limits_are_rejected(create_harness):
    harness = create_harness(max_tables=1, max_watchers=1)
    ada, watcher, excess = (harness.connect_player() for _ in range(3))
    harness.create_table(ada, seats=2)
    watcher.send_request("watch", table="t")
    assert excess.get_error_code("create", seats=2) == "over_limit"
    assert excess.get_error_code("watch", table="t") == "over_limit"
    watcher.disconnect_client()
    assert get_message_types(excess.send_request("watch", table="t")) == ["table"]


def test_chat_is_sanitized_and_reaches_only_its_table(harness):
    ada, bo, watcher, lobby_client = map(harness.connect_player, ("ada", "bo", "wes", "sal"))
    harness.create_table(ada, bo, seats=3)
    watcher.send_request("watch", table="t")
    bo.send_request("chat", text="hi\x1b[2J\nall")
    watcher.send_request("chat", text="hello")
    for client in (ada, bo, watcher):
        chats = [(chat["name"], chat["seat"], chat["text"]) for chat in client.get_messages("chat")]
        assert chats == [("bo", 1, "hi[2J all"), ("wes", None, "hello")]
    assert lobby_client.read_new_messages() == []
    assert lobby_client.get_error_code("chat", text="psst") == "bad_message"


def test_chat_above_length_or_rate_limit_is_rejected(harness):
    harness.create_table(ada := harness.connect_player(), seats=2)
    assert ada.get_error_code("chat", text="x" * 301) == "bad_message"
    assert ada.get_error_code("chat", text="\x07") == "bad_message"
    replies = [get_message_types(ada.send_request("chat", text="x" * 300))[0] for _ in range(9)]
    assert replies == ["chat"] * 8 + ["over_limit"]
    harness.advance_time(1)
    assert [get_message_types(ada.send_request("chat", text="x"))[0] for _ in range(2)] == [
        "chat",
        "over_limit",
    ]
