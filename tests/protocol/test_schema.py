import json
import socket

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

from crazy_eights.cli.main import main
from crazy_eights.client.embedded_server import start_embedded_server

SCHEMA = json.loads(CliRunner().invoke(main, ["schema"]).output)
REQUEST, REPLY = (
    Draft202012Validator({"$defs": SCHEMA["$defs"], "$ref": f"#/$defs/{name}"})
    for name in ("Request", "Reply")
)
RULES = {"preset": "party", "hands": 1, "hand_size": 3, "reverse": None}


def test_schema_is_standard_json_schema():
    Draft202012Validator.check_schema(SCHEMA)
    assert "discriminator" not in json.dumps(SCHEMA)


def test_schema_accepts_real_traffic():
    received_types = set()
    with (
        start_embedded_server(None) as port,
        socket.create_connection(("127.0.0.1", port)) as connection,
    ):

        def send_request(message_type, **fields):
            REQUEST.validate(request := {"type": message_type, **fields})
            connection.sendall(json.dumps(request).encode() + b"\n")

        send_request("hello", protocol=1, name="ada", updates=True)
        send_request("list")
        send_request("join", table="absent")
        send_request(
            "create", seats=3, house=["sharp", "gentle"], rules=RULES, games=0, time_ms=None
        )
        send_request("chat", text="good luck")
        send_request("ping")
        for reply in map(json.loads, connection.makefile("rb")):
            REPLY.validate(reply)
            is_first = reply["type"] not in received_types
            received_types.update(
                [reply["type"]], (event["event"] for event in reply.get("events", ()))
            )
            if reply["type"] == "turn":
                send_request("move", turn=reply["turn"], move=reply["legal"][0])
            elif reply["type"] == "game_end" and is_first:
                send_request("replay")
            elif reply["type"] == "game_end" and received_types >= {"draw", "pass", "replay"}:
                send_request("leave")
            elif reply["type"] == "left":
                break
    assert received_types >= {
        "welcome", "tables", "error", "table", "game_start", "chat", "pong", "turn", "update",
        "hand_end", "game_end", "replay", "left", "deal", "play", "draw", "pass",
    }  # fmt: skip


@pytest.mark.parametrize(
    "message",
    [
        {"type": "mvoe", "turn": 1, "move": "7H"},
        {"type": "move", "turn": "1", "move": "7H"},
        {"type": "join", "tabel": "a"},
        {"type": "create", "seats": 11},
        {"type": "create", "seats": 2, "rules": {"draw_limt": 1}},
        {"type": "create", "seats": 2, "rules": {"preset": "uno"}},
        {"type": "turn", "turn": 1, "legal": ["draw"], "events": [], "time_ms": None},
        {"table": "a"},
    ],
)
def test_schema_rejects_invalid_message(message):
    assert not Draft202012Validator(SCHEMA).is_valid(message)
