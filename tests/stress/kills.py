"""Kills a busy server at random times, and checks that nothing it announced is lost or changed.

Each client records what it receives. A resent value must be identical, no turn ID may decrease, no
result may be missed, and each game's replay must verify and contain the announced moves.
"""

import json
import selectors
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import suppress
from random import Random

import msgspec

from crazy_eights.engine.replay import Replay
from crazy_eights.engine.rules import PRESETS
from tests.support.server_process import BlockingClient, ServerProcess


class CheckingClient:
    def __init__(self, rng, counts):
        self.rng, self.counts = rng, counts
        self.token, self.turn = None, None
        self.recorded_values = {}
        self.events = []  # Of the current hand, on this connection.
        self.known_events = []  # Of the current hand, on any connection.
        self.next_hand_id = (1, 1)  # The game and hand numbers of the next result.

    def open_connection(self, port):
        self.connection, self.partial_line, self.events = BlockingClient(port), b"", []
        self.connection.send_request("hello", protocol=1, name="checker", resume=self.token)

    def read_messages(self):
        """Handle the available messages. Returns False once the connection has closed."""
        data = b""
        with suppress(ConnectionError):
            data = self.connection.socket.recv(1 << 16)
        *lines, self.partial_line = (self.partial_line + data).split(b"\n")
        for message in map(json.loads, lines):
            assert message["type"] not in ("error", "left", "bye"), message
            getattr(self, f"on_{message['type']}")(message)
        return bool(data)

    def send_request(self, message_type, **fields):
        with suppress(ConnectionError):
            self.connection.send_request(message_type, **fields)

    def check_unchanged(self, key, value):
        self.counts["values resent"] += key in self.recorded_values
        expected = self.recorded_values.setdefault(key, value)
        assert value == expected, (key, expected, value)

    def append_events(self, events):
        self.events += events
        assert self.events[: len(self.known_events)] == self.known_events, "a move was lost"
        self.known_events = self.events[:]

    def on_welcome(self, message):
        self.token = message["token"]
        self.check_unchanged("token", self.token)

    def on_table(self, message):
        self.check_unchanged("seat", (message["table"], message["seat"], message["rules"]))

    def on_game_start(self, message):
        self.check_unchanged(("commitment", message["game"]), message["commitment"])

    def on_turn(self, message):
        assert not self.turn or message["turn"] >= self.turn, "a turn ID decreased"
        self.counts["turns"] += message["turn"] != self.turn
        self.turn = message["turn"]
        self.check_unchanged(("turn", self.turn), (message["view"], message["legal"]))
        self.recorded_values.pop(("turn", self.turn - 1), None)
        self.append_events(message["events"])
        plays = [move for move in message["legal"] if move != "draw"] or message["legal"]
        self.send_request("move", turn=self.turn, move=self.rng.choice(plays))

    def on_hand_end(self, message):
        game, hand = hand_id = message["game"], message["hand"]
        if ("hand", hand_id) not in self.recorded_values:
            assert hand_id == self.next_hand_id, f"missed the result of {self.next_hand_id}"
            self.next_hand_id = game, hand + 1
            self.append_events(message["events"])
            self.known_events = []
            message["events"] = self.events
        self.check_unchanged(("hand", hand_id), message)
        self.events = []

    def on_game_end(self, message):
        if ("game", message["game"]) not in self.recorded_values:
            self.next_hand_id = message["game"] + 1, 1
        self.check_unchanged(("game", message["game"]), message)
        self.send_request("replay")

    def on_replay(self, message):
        replay = msgspec.convert(message["replay"], Replay)
        replay.verify()
        values = self.recorded_values
        (game,) = [key[1] for key, value in values.items() if value == replay.commitment]
        for number, hand in enumerate(replay.hands, 1):
            hand_end = values["hand", (game, number)]
            plays = [event["move"] for event in hand_end["events"] if event["event"] == "play"]
            assert plays == [move for move in hand.moves.split() if move not in ("draw", "pass")]
            assert hand_end["scores"] == hand.scores
        self.counts["replays verified"] += 1


def seat_clients(port, table_count, rng, counts):
    clients = []
    for number in range(table_count):
        preset, house = [*PRESETS][number % len(PRESETS)], ["steady"] if number % 2 else []
        create = {"seats": 2 + len(house), "house": house, "rules": {"preset": preset}, "games": 0}
        for message_type, fields in (("create", create), ("join", {})):
            clients.append(client := CheckingClient(rng, counts))
            client.open_connection(port)
            client.send_request(message_type, table=f"t{number}", **fields)
            while "seat" not in client.recorded_values:
                assert client.read_messages()
    return clients


def create_selector(clients):
    selector = selectors.DefaultSelector()
    for client in clients:
        selector.register(client.connection.socket, selectors.EVENT_READ, client)
    return selector


def play_until_killed(clients):
    with create_selector(clients) as selector:
        while selector.get_map():
            for key, _ in selector.select():
                if not key.data.read_messages():
                    selector.unregister(key.fileobj)


def play_until_all_prompted(clients):
    initial_turns = {client: client.turn for client in clients}
    with create_selector(clients) as selector:
        while any(client.turn == turn for client, turn in initial_turns.items()):
            ready = selector.select(60)
            assert ready, "a table is stuck"
            for key, _ in ready:
                assert key.data.read_messages()


def run_kill_test(data_directory, kill_count, table_count, max_uptime, seed):
    """Kill the server after up to `max_uptime` seconds each time, and return the counts."""
    rng, counts, clients = Random(seed), Counter(), []
    for run_number in range(kill_count + 1):
        with ServerProcess(data_directory, stderr=subprocess.DEVNULL) as server:
            if is_last_run := run_number == kill_count:
                assert server.run_admin("status", "--json")["tables"] == table_count
            kill_timer = threading.Timer(rng.uniform(0, max_uptime), server.process.kill)
            if clients:
                if not is_last_run:
                    kill_timer.start()  # Before the resumes, so that some kills interrupt them.
                with suppress(ConnectionError):
                    for client in clients:
                        client.open_connection(server.port)
            else:
                clients = seat_clients(server.port, table_count, rng, counts)
                kill_timer.start()
            connected = [client for client in clients if client.connection.socket.fileno() >= 0]
            if is_last_run:
                play_until_all_prompted(connected)
            else:
                play_until_killed(connected)
            for client in connected:
                client.connection.close()
    return counts


def main():
    kill_count = int(sys.argv[1]) if sys.argv[1:] else 200
    with tempfile.TemporaryDirectory() as directory:
        counts = run_kill_test(directory, kill_count, table_count=40, max_uptime=0.5, seed=1)
    print(f"{kill_count} kills of a server with 40 busy tables, and nothing lost or changed")
    print(", ".join(f"{count:,} {name}" for name, count in counts.items()))


if __name__ == "__main__":
    main()
