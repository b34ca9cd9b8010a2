"""Checks PROTOCOL.md against the server."""

import json
import re
import shutil
import subprocess
from hashlib import shake_256
from random import Random
from typing import get_args

import pytest
from msgspec import inspect

from crazy_eights.ai.registry import PLAYER_FACTORIES
from crazy_eights.engine.cards import DECK
from crazy_eights.engine.replay import Replay
from crazy_eights.engine.shuffle import choose_first_dealer, compute_commitment, shuffle_cards
from crazy_eights.engine.view import Event, View
from crazy_eights.protocol import codec, discovery, replies, requests
from crazy_eights.server.config import ServerConfig
from crazy_eights.server.limits import DEFAULT_LIMITS, REQUEST_COSTS
from tests.support.paths import PROJECT_ROOT

PAGE = (PROJECT_ROOT / "PROTOCOL.md").read_text(encoding="utf-8")
SECRET = bytes.fromhex(re.search(r'Buffer.from\("(\w+)"', PAGE)[1])


def get_code_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def get_section(heading):
    match = re.search(rf"\n#+ {re.escape(heading)}\n(.*?)(\n#|$)", PAGE, re.DOTALL)
    assert match, f"PROTOCOL.md has no section {heading}"
    return match[1]


def get_table_rows(text, first_heading):
    table = re.search(rf"^\| {first_heading} \|.*\n.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    lines = table[1].splitlines() if table else []
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in lines]


def get_code_names(cells):
    return sorted(name for cell in cells for name in re.findall(r"`(\w+)`", cell))


def get_tag(struct):
    return struct.__struct_config__.tag


def test_conversations_match_server_replies(create_harness):
    sources = {"secret_source": lambda count: SECRET[:count], "token_source": Random(1).randbytes}
    harness = create_harness(core_options=sources)
    clients, expected_patterns = {}, {}
    for label, direction, line in re.findall(
        r"^(\w*)([<>]) (.*)", "".join(get_code_blocks("conversation")), re.M
    ):
        if label not in clients:
            clients[label], expected_patterns[label] = harness.open_connection(), []
        if direction == ">":
            clients[label].send_bytes(line.encode() + b"\n")
        else:
            expected_patterns[label].append(re.escape(line).replace("…", ".*"))
    assert len(clients) == 4
    for label, client in clients.items():
        for pattern, line in zip(
            expected_patterns[label], client.received_bytes.decode().splitlines(), strict=True
        ):
            assert re.fullmatch(pattern, line)


MESSAGE_SECTIONS = {
    f"{arrow} `{get_tag(struct)}`": struct
    for arrow, union in [("→", requests.Request), ("←", replies.Reply)]
    for struct in get_args(union)
}
FIELD_SECTIONS = MESSAGE_SECTIONS | {
    "Player objects": replies.PlayerInfo,
    "Table summaries": replies.TableSummary,
    "Review items": replies.ReviewItem,
    "Saved hands": requests.SavedHand,
    "Replay objects": Replay,
    "The view": View,
}
# These have defaults in their structs, but never take them or are never omitted.
ALWAYS_SENT = {
    (replies.HandEndReply, "game"),
    (replies.HandEndReply, "hand"),
    (replies.GameEndReply, "game"),
    (Replay, "version"),
}


def format_json_type(type_info, is_nullable=True):
    match type_info:
        case inspect.UnionType(types=members):
            names = [format_json_type(member) for member in members]
            if "number" in names:  # It includes the integers.
                names = [name for name in names if name != "integer"]
            return " or ".join(
                dict.fromkeys(name for name in names if is_nullable or name != "null")
            )
        case inspect.ListType(item_type=item_type):
            name = format_json_type(item_type)
            return f"({name})[]" if " " in name else f"{name}[]"
    return {
        inspect.BoolType: "boolean",
        inspect.IntType: "integer",
        inspect.FloatType: "number",
        inspect.StrType: "string",
        inspect.LiteralType: "string",
        inspect.NoneType: "null",
        inspect.DictType: "object",
        inspect.StructType: "object",
    }[type(type_info)]


def test_every_message_has_one_section():
    assert sorted(re.findall(r"### ([→←] .*)", PAGE)) == sorted(MESSAGE_SECTIONS)


@pytest.mark.parametrize(("heading", "struct"), FIELD_SECTIONS.items(), ids=FIELD_SECTIONS)
def test_field_table_matches_struct(heading, struct):
    documented = {
        name.strip("`"): (json_type, required, bool(default))
        for name, json_type, required, default, _ in get_table_rows(get_section(heading), "field")
    }
    expected = {}
    for field in inspect.type_info(struct).fields:
        is_required = field.required or (struct, field.name) in ALWAYS_SENT
        json_type = format_json_type(field.type, is_nullable=is_required)
        expected[field.name] = json_type, "yes" if is_required else "no", not is_required
    assert documented == expected


def test_create_section_lists_every_level():
    assert set(PLAYER_FACTORIES) <= set(get_code_names([get_section("→ `create`")]))


def test_event_and_error_tables_are_complete():
    events = {
        row[0].strip("`"): get_code_names(row[1:2]) for row in get_table_rows(PAGE, "`event`")
    }
    assert events == {
        get_tag(struct): sorted(struct.__struct_fields__) for struct in get_args(Event)
    }
    assert get_code_names(row[0] for row in get_table_rows(PAGE, "`code`")) == sorted(
        get_args(replies.ErrorCode)
    )


def test_limits_table_matches_server_defaults():
    config, limits = ServerConfig(), DEFAULT_LIMITS
    documented = {
        row[0]: int(row[1].split()[0].replace(",", "")) for row in get_table_rows(PAGE, "limit")
    }
    assert documented == {
        "A line to the server, without its terminator": codec.MAX_REQUEST_BYTES,
        "A line from the server": codec.MAX_REPLY_BYTES,
        "A player's name": requests.MAX_NAME_LENGTH,
        "A table's name": requests.MAX_TABLE_NAME_LENGTH,
        "A chat message": requests.MAX_CHAT_LENGTH,
        "Chat burst, refilled at one a second": limits.chat_burst,
        "Time for a move*": config.time_ms / 1000,
        "Grace time*": config.grace_seconds,
        "Time to send `hello`*": config.hello_seconds,
        "Idle time outside a table*": config.idle_seconds,
        "Connections*": config.max_connections,
        "Connections for an address*": config.max_connections_per_address,
        "Tables*": config.max_tables,
        "Tables for an address*": config.max_tables_per_address,
        "Watchers at a table*": config.max_watchers,
        "Tables in a list": limits.max_listed_tables,
        "Wrong passwords on a connection": limits.max_password_failures_per_connection,
        "Wrong passwords in a minute for an address": limits.max_password_failures_per_address,
        "Undone plays in a hand": limits.max_undos_per_hand,
        "Size of a replay, which is over a thousand hands": limits.max_game_record_bytes,
        "Game history stored or resent in ten seconds for an address": (limits.history_quota_bytes),
        "Unread replies": limits.max_backlog_bytes,
        "Token bucket capacity": limits.request_token_capacity,
        "Token bucket refill rate": limits.request_tokens_per_second,
    }


def test_request_costs_match_server():
    costs = re.search(r"costs 1, except: (.*?)\.", PAGE, re.DOTALL)[1].split(";")
    documented = {name: int(cost.split()[-1]) for cost in costs for name in get_code_names([cost])}
    assert documented == {get_tag(struct): cost for struct, cost in REQUEST_COSTS.items()}


def test_shuffle_test_vector_matches_engine():
    dealer_number = int.from_bytes(shake_256(SECRET + b"dealer").digest(8))
    assert all(
        choose_first_dealer(SECRET, count) == dealer_number % count for count in range(2, 11)
    )
    assert get_code_blocks("output")[0].splitlines() == [
        f"commitment {compute_commitment(SECRET)}",
        f"dealer {dealer_number}",
        f"shuffle 1 0 {' '.join(shuffle_cards(SECRET, 1, 0, DECK))}",
        f"shuffle 2 1 {' '.join(shuffle_cards(SECRET, 2, 1, DECK[:5]))}",
    ]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_javascript_checker_prints_test_vector():
    result = subprocess.run(
        ["node"], input=get_code_blocks("js")[0], text=True, capture_output=True
    )
    assert result.stdout == get_code_blocks("output")[0]


def test_discovery_datagrams_match_encoder():
    query, answer = (block.strip().encode() for block in get_code_blocks("json"))
    assert discovery.encode_query() == query.ljust(256)
    _, _, *fields = json.loads(answer).values()
    assert discovery.encode_answer(*fields) == answer
