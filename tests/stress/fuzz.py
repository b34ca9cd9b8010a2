"""Sends fuzzed lines to a real server, and checks for internal errors, stuck tables and leaks.

Each line starts as a request that is valid in the client's state, so that it reaches deep code,
and half are then mutated. After each round every seat is resumed, each game must make progress,
and all tables must then be freed.
"""

import json
import selectors
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from random import Random

import psutil

from crazy_eights.engine.rules import PRESETS, Settings
from crazy_eights.server.storage.database import DATABASE_NAME
from tests.support.server_process import BlockingClient, ServerProcess

EDGE_VALUES = [
    None, True, False, 0, 1, -1, 2, 10, 11, 2**31, 2**63, 2**64, -(2**63) - 1, 10**400, 0.5, 1e308,
    float("nan"), "", " ", "8C:X", "8C+8C", "draw!", "\0", "\x1b[2J", "\ud800", "\u202eé🂡",
    "İ" * 64, "x" * 3000, "'; --", "%s{0}", [], [[]], [None] * 11, {}, {"preset": []},
]  # fmt: skip
SETTING_KEYS = [*Settings.__struct_fields__, "preset"]
FIELDLESS_TYPES = ["start", "sit", "ready", "back", "undo", "replay", "ping", "list", "leave"]
_END_OF_BURST = b'{"type":"end-of-burst"}\n'  # Its error shows that all earlier lines were read.


class Fuzzer:
    def __init__(self, port, rng, tokens, counts):
        self.port, self.rng, self.tokens, self.counts = port, rng, tokens, counts
        self.client = None

    def send_burst(self):
        """Send a few lines, and read their replies."""
        rng = self.rng
        if not self.client or rng.random() < 0.02:
            self.close()
            self.client = BlockingClient(self.port)
            self.has_welcome = False
            self.is_at_table = False
            self.turn, self.has_open_turn = {"turn": 1, "legal": ["draw"]}, False
        lines = [self.generate_line() for _ in range(rng.randint(1, 4))]
        with suppress(ConnectionError):
            self.client.socket.sendall(b"\n".join([*lines, _END_OF_BURST]))
        while message := self.client.receive_message():
            self.client.messages.clear()
            if "end-of-burst" in message.get("message", ""):
                self.counts["lines"] += len(lines)
                return
            self.handle_reply(message)
        self.close()

    def handle_reply(self, message):
        message_type = message["type"]
        self.counts[message.get("code", message_type)] += 1
        assert message.get("code") != "server_fault", message
        if message_type == "welcome":
            self.has_welcome = True
            self.tokens.append(message["token"])
        elif message_type == "turn":
            self.turn, self.has_open_turn = message, True
        elif message.get("code") == "stale_turn" and "your turn" in message["message"]:
            self.has_open_turn = False
        elif message_type in ("table", "left", "game_end"):
            self.is_at_table = message_type == "table" or not message.get("last", True)

    def close(self):
        if self.client:
            self.client.close()
        self.client = None

    def generate_line(self):
        rng, request = self.rng, self.generate_request()
        mutation = rng.random()
        if mutation < 0.25:
            request[rng.choice([*request, *request, "password", "extra"])] = rng.choice(EDGE_VALUES)
        elif mutation < 0.3:
            del request[rng.choice([*request])]
        line = bytearray(json.dumps(request).encode())
        if 0.3 <= mutation < 0.45:
            for _ in range(rng.randint(1, 4)):
                index = rng.randrange(len(line) + 1)
                line[index : index + rng.randint(0, 3)] = rng.randbytes(rng.randint(0, 3))
        elif 0.45 <= mutation < 0.5:
            prefix, garbage = line[: rng.randrange(len(line))], rng.randbytes(rng.randint(1, 200))
            nested = b'{"type":"create","seats":2,"rules":{"a":' + b"[" * rng.randint(1, 4100)
            line = rng.choice([prefix, prefix, garbage, garbage, nested, line * 2, line + b"\r"])
        return bytes(line)

    def generate_request(self):
        rng, turn = self.rng, self.turn
        table = f"t{rng.randrange(40)}"
        if not self.has_welcome or rng.random() < 0.01:
            resume = rng.choice([None, *self.tokens[-3:]])
            flags = {key: rng.random() < 0.5 for key in ("updates", "person")}
            return {"type": "hello", "protocol": 1, "name": "fuzz", "resume": resume, **flags}
        if not self.is_at_table and rng.random() < 0.8:
            by_name = [{"type": tag, "table": table} for tag in ("join", "watch")]
            return rng.choice([self.generate_create(table), {"type": "join"}, *by_name])
        if rng.random() < (0.8 if self.has_open_turn else 0.1):
            return {"type": "move", "turn": turn["turn"], "move": rng.choice(turn["legal"][:2])}
        hand = {"rules": {}, "secret": "0" * 64, "number": 1, "scores": [0, 0], "seat": 0}
        hand = hand | {"moves": "draw 7H", rng.choice([*hand]): rng.choice(EDGE_VALUES)}
        return rng.choice(
            [{"type": tag} for tag in FIELDLESS_TYPES]
            + [
                {"type": "add_house", "level": rng.choice(["gentle", "sharp", "random"])},
                {"type": "remove", "seat": rng.randrange(4)},
                {"type": "hold", "on": rng.random() < 0.3},
                {"type": "pace", "pace": "fast"} if rng.random() < 0.1 else {"type": "ready"},
                {"type": "hint", "turn": turn["turn"]},
                {"type": "review", "hand": rng.choice([None, hand])},
                {"type": "chat", "text": "hello"},
                {"type": "list", "follow": True},
                self.generate_create(table),
            ]
        )

    def generate_create(self, table):
        rng, choice = self.rng, self.rng.choice
        rules = {
            "preset": choice([*PRESETS]),
            "hands": choice([1, 2]),
            "hand_size": choice([2, 3, 7]),
        }
        if rng.random() < 0.3:
            rules[choice(SETTING_KEYS)] = choice(EDGE_VALUES)
        return {
            "type": "create",
            "table": table,
            "seats": (seats := choice([2, 2, 3, 4, 10])),
            "house": [choice(["steady", "sharp", "eager"])] * (seats - choice([1, 1, 2])),
            "rules": rules,
            "games": choice([0, 1, 2]),
            "time_ms": choice([None, None, 0, 50]),
            "waiting_room": rng.random() < 0.3,
            "away_after": choice([0, 1]),
        }


def check_and_free_tables(server, tokens):
    """Resume every seat, check that each game makes progress, and then leave."""
    table_names, stuck_tables = {}, set()
    for token in dict.fromkeys(tokens):
        client = server.open_connection()
        client.send_request("hello", protocol=1, name="", resume=token, updates=True)
        if client.receive_message()["type"] == "error":
            client.close()
            continue
        table = client.receive_until("table")
        table_names[client] = table["table"]
        if table.get("playing"):
            stuck_tables.add(table["table"])
    while stuck_tables:
        for client, table_name in table_names.items():
            client.send_request("ping")
            client.receive_until("pong")
            types = Counter(message["type"] for message in client.messages)
            if types["turn"] or types["game_end"] or types["update"] > 1:
                stuck_tables.discard(table_name)
        if stuck_tables:
            with selectors.DefaultSelector() as selector:
                for client in table_names:
                    selector.register(client.socket, selectors.EVENT_READ)
                assert selector.select(60), f"stuck: {stuck_tables}"
    for client in table_names:
        client.send_request("leave")
        client.send_request("ping")
        client.receive_until("pong")
        client.close()
    server.clients.clear()
    status = server.run_admin("status", "--json")
    assert (status["tables"], status["faults"]) == (0, 0), status


def run_fuzz_test(directory, round_count, lines_per_round, seed):
    """Return the counts of lines and reply types, and each round's memory and socket count."""
    rng, counts, usage = Random(seed), Counter(), []
    data_directory = Path(directory, "data")
    with (
        Path(directory, "log").open("w+") as log,
        ServerProcess(data_directory, stderr=log) as server,
    ):
        process = psutil.Process(server.process.pid)
        for round_number in range(1, round_count + 1):
            tokens = []
            fuzzers = [Fuzzer(server.port, rng, tokens, counts) for _ in range(12)]
            while counts["lines"] < round_number * lines_per_round:
                rng.choice(fuzzers).send_burst()
            for fuzzer in fuzzers:
                fuzzer.close()
            check_and_free_tables(server, tokens)
            usage.append((process.memory_info().rss, len(process.net_connections())))
        server.run_admin("stop")
        server.wait_for_exit()
        log.seek(0)
        assert [line for line in log if line.split()[1] not in ("info", "warning")] == []
    with closing(sqlite3.connect(data_directory / DATABASE_NAME)) as database:
        assert database.execute("SELECT count(*) FROM tables").fetchall() == [(0,)]
    return counts, usage


def main():
    round_count = int(sys.argv[1]) if sys.argv[1:] else 50
    with tempfile.TemporaryDirectory() as directory:
        counts, usage = run_fuzz_test(directory, round_count, lines_per_round=20_000, seed=1)
    print(f"{counts.pop('lines'):,} fuzzed lines, with no internal error and no stuck table")
    print("replies:", ", ".join(f"{count:,} {name}" for name, count in counts.most_common()))
    print("MB after each round:", *(f"{memory / 1e6:.1f}" for memory, _ in usage))
    print("sockets after each round:", *(socket_count for _, socket_count in usage))


if __name__ == "__main__":
    main()
