"""Every request in random order, with disconnects, resumes, elapsed time and restarts.

For a long run with fresh examples, set the environment variable EXAMPLES to their number.
"""

import os
from contextlib import ExitStack, closing
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import msgspec
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from crazy_eights.engine.moves import parts
from crazy_eights.engine.rules import PRESETS
from crazy_eights.protocol.replies import Reply
from crazy_eights.protocol.requests import Request
from crazy_eights.server.tables.game_runner import WaitReason
from crazy_eights.server.tables.state import TableState
from tests.support.server_harness import ServerHarness, capture_log

GRACE_SECONDS = 30


def sample_from(*values):
    return st.sampled_from(values)


def build_fields(**strategies):
    return st.fixed_dictionaries(strategies)


CLIENT_INDEX = st.integers(0, 4)
TABLE, PASSWORD = sample_from("a", "a", "b", None), sample_from(None, None, None, "x")
LEVEL, PACE = sample_from("steady", "random", "master"), sample_from(None, "fast", "relaxed")
TURN = sample_from("open", "open", 1)
USUALLY_TRUE = sample_from(True, True, False)
HELLO = build_fields(name=sample_from("ada", "Otter"), updates=USUALLY_TRUE, person=USUALLY_TRUE)
CREATE = build_fields(
    seats=sample_from(3, 2, 4),
    table=TABLE,
    rules=build_fields(
        preset=sample_from(*PRESETS), hand_size=sample_from(2, 3), hands=sample_from(3, 1, 2)
    ),
    house=st.lists(LEVEL, max_size=2),
    games=sample_from(0, 1, 2),
    time_ms=sample_from(1000, 0, 20_000),
    password=PASSWORD,
    waiting_room=st.booleans(),
    pace=PACE,
    hints=st.booleans(),
    away_after=sample_from(None, 1, 2),
)
REQUESTS = {
    "hello": build_fields(protocol=sample_from(1, 1, 2), name=sample_from("bo", "")),
    "create": CREATE,
    "join": build_fields(table=TABLE, password=PASSWORD),
    "watch": build_fields(table=TABLE, password=PASSWORD),
    "move": build_fields(turn=TURN, move=sample_from("draw", "pass", "8C:H", "undo", "deal")),
    "list": build_fields(follow=st.booleans()),
    "add_house": build_fields(level=LEVEL),
    "remove": build_fields(seat=st.integers(0, 3)),
    "hold": build_fields(on=st.booleans()),
    "pace": build_fields(pace=PACE),
    "hint": build_fields(turn=TURN),
    "chat": build_fields(text=sample_from("hi", "")),
    **dict.fromkeys(["leave", "start", "sit", "ready", "back", "undo"], build_fields()),
    **dict.fromkeys(["review", "replay", "ping"], build_fields()),
}


def test_strategies_cover_every_request_type():
    assert set(REQUESTS) == {struct.__struct_config__.tag for struct in get_args(Request)}


class HandTracker:
    """Reconstructs one client's hand from its events alone, and checks each view against it."""

    def __init__(self):
        self.message_count, self.seat, self.turn = 0, None, 0
        self.cards = self.count_changes = None

    def check_message(self, message):
        msgspec.convert(message, Reply)
        message_type = message["type"]
        assert message.get("code") != "server_fault"
        if message_type == "table":
            self.seat = message["seat"]
        if message_type == "left" or message.get("last"):
            self.turn = 0
        if message_type == "turn":
            assert message["turn"] >= self.turn
            assert message["view"]["to_move"] == self.seat
            self.turn = message["turn"]
        for event in message.get("events", ()):
            self.apply_event(event)
        if view := message.get("view"):
            assert (view["seat"], sorted(view["hand"])) == (self.seat, sorted(self.cards))
            dealt = {count - self.count_changes[seat] for seat, count in enumerate(view["counts"])}
            assert len(dealt) == 1
        if message_type == "hand_end" and self.seat is not None:
            assert sorted(message["hands"][self.seat]) == sorted(self.cards)

    def apply_event(self, event):
        event_type, seat = event["event"], event.get("seat")
        is_own = self.seat is not None and (event_type == "deal" or seat == self.seat)
        assert ("cards" in event) == (is_own and event_type in ("deal", "draw"))
        if event_type == "deal":
            self.cards, self.count_changes = event.get("cards", [])[:], [0] * 10
        elif event_type == "draw":
            self.cards += event.get("cards", [])
            self.count_changes[seat] += event["count"]
        elif event_type in ("play", "undo"):
            for card in parts(event["move"]).cards:
                self.count_changes[seat] += 1 if event_type == "undo" else -1
                if is_own:
                    (self.cards.append if event_type == "undo" else self.cards.remove)(card)


def is_awaited(client):
    runner = client.seat and client.table.runner
    return client.has_open_turn or bool(runner and runner.game.hand.result and client.is_human)


def get_table_state(table):
    hand = table.runner and table.runner.game.hand
    seats = [
        (seat.number, seat.name, seat.house_level, seat.token_digest, seat.is_away)
        for seat in table.seating.seats
    ]
    game = hand and (hand.hands, hand.stock, hand.scores, table.runner.record)
    return table.state, table.turn, seats, game


class RandomSessions(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.resources = resources = ExitStack()
        self.log_records = resources.enter_context(capture_log())
        data_directory = Path(resources.enter_context(TemporaryDirectory()))
        self.harness = ServerHarness(data_directory, grace_seconds=GRACE_SECONDS)
        resources.enter_context(closing(self.harness))
        self.clients, self.trackers = [], {}

    @initialize(hellos=st.tuples(*[HELLO] * 5), create=CREATE)
    def connect_clients(self, hellos, create):
        self.clients = [self.harness.connect_player(**hello) for hello in hellos]
        self.fill_table(0, create)

    @rule(index=CLIENT_INDEX, create=CREATE)
    def fill_table(self, index, create):
        creator, house = self.clients[index], create["house"][: create["seats"] - 1]
        if creator.send_request("create", **create | {"house": house}):
            for client in self.clients if creator.table else ():
                for message_type in ("join", "watch"):
                    name, password = creator.table.name, create["password"]
                    client.send_request(message_type, table=name, password=password)
            creator.send_request("start")

    @rule(data=st.data())
    def send_requests(self, data):
        for _ in range(6):
            client = self.clients[data.draw(CLIENT_INDEX)]
            message_type = data.draw(sample_from(*REQUESTS))
            fields = data.draw(REQUESTS[message_type])
            if fields.get("turn") == "open":
                fields["turn"] = client.table.turn if client.table else 1
            client.send_request(message_type, **fields)

    @rule(move_count=sample_from(30, 3, 1), next_type=sample_from("ping", "undo", "ready", "start"))
    def play_moves(self, move_count, next_type):
        for _ in range(move_count):
            self.harness.run_jobs()
            self.harness.advance_time(0.3)
            for client in self.clients:
                if client.has_open_turn:
                    client.send_move()
                    client.send_request(next_type)
        for client in self.clients:
            client.send_request(next_type)

    @rule(index=CLIENT_INDEX, should_leave=st.booleans(), prefer_awaited=USUALLY_TRUE)
    def leave_or_disconnect(self, index, should_leave, prefer_awaited):
        awaited = [client for client in self.clients if prefer_awaited and is_awaited(client)]
        candidates = awaited or self.clients
        client = candidates[index % len(candidates)]
        if should_leave:
            client.send_request("leave")
        else:
            client.disconnect_client()

    @rule(indexes=st.sets(CLIENT_INDEX, min_size=1), hello=HELLO)
    def resume_clients(self, indexes, hello):
        for index in sorted(indexes):
            token = self.clients[index].get_last("welcome")["token"]
            self.clients[index] = client = self.harness.connect_player(resume=token, **hello)
            if not client.name:
                client.send_request("hello", protocol=1, **hello)

    @rule(seconds=sample_from(0.2, 1, 5, 21, GRACE_SECONDS))
    def advance_time(self, seconds):
        self.harness.advance_time(seconds)

    @rule(hello=HELLO, indexes=sample_from(range(5), range(1)))
    def restart_server(self, hello, indexes):
        expected = {table.id: get_table_state(table) for table in self.tables}
        self.harness.restart_server()
        assert {table.id: get_table_state(table) for table in self.tables} == expected
        self.resume_clients(indexes, hello)

    @property
    def tables(self):
        return self.harness.registry.tables_by_id.values()

    @invariant()
    def check_replies_are_consistent(self):
        assert not [record.fields for record in self.log_records if record.levelname == "ERROR"]
        for client in self.clients:
            self.trackers.setdefault(client, HandTracker())
        for client, tracker in self.trackers.items():
            for message in client.messages[tracker.message_count :]:
                tracker.check_message(message)
            tracker.message_count = len(client.messages)

    @invariant()
    def check_indexes_match_tables(self):
        registry = self.harness.registry
        listed_tables = [table for table in self.tables if table.is_listed]
        assert registry.tables_by_name == {table.name: table for table in listed_tables}
        assert registry.address_limit.counts.total() == len(self.tables)
        for token, table in registry.tables_by_token.items():
            assert token in [seat.token_digest for seat in table.seating.seats]
        for table in listed_tables:
            seating = table.seating
            assert (table.state is TableState.PLAYING) == bool(table.runner)
            is_joinable = not table.runner and len(seating.seats) < table.options.seat_count
            assert (table.id in registry.joinable_tables) == is_joinable
            assert seating.players
            assert all(
                registry.tables_by_token[seat.token_digest] is table for seat in seating.players
            )
            assert seating.has_connected_player == any(seat.session for seat in seating.seats)
            assert all(
                client.table is table and not client.is_closing for client in seating.sessions
            )

    @invariant()
    def check_no_table_is_stuck(self):
        for table in self.tables:
            seats, runner = table.seating.seats, table.runner
            absent = [seat for seat in seats if seat.token_digest and not seat.session]
            assert all(table.timer_deadline <= seat.grace_deadline < inf for seat in absent)
            if not (runner and table.seating.has_connected_player):
                continue
            seat, wait_reason = runner.current_seat, runner.wait_reason
            assert table.timer_deadline <= runner.deadline or runner.is_held
            if runner.game.hand.result:
                assert wait_reason is WaitReason.HAND_BREAK
                (awaited, *_) = table.seating.sessions[0].get_last("waiting")["seats"]
                assert seats[awaited].session.is_human
            elif wait_reason is WaitReason.WORKER_MOVE:
                assert seat.house_level and self.harness.context.move_jobs.is_busy
            elif seat.house_level or seat.is_away:
                assert wait_reason is WaitReason.HOUSE_DELAY
                assert runner.deadline - self.harness.timers.now < 2
            else:
                assert wait_reason is WaitReason.PLAYER_MOVE
                assert not seat.session or seat.session.has_open_turn

    def teardown(self):
        with self.resources:
            for client in self.harness.clients:
                client.disconnect_client()
            self.harness.advance_time(GRACE_SECONDS + 1)
            assert self.harness.run_jobs() == []
            assert self.harness.get_retained_state() == {}


TestRandomSessions = RandomSessions.TestCase
TestRandomSessions.settings = settings(
    max_examples=int(os.environ.get("EXAMPLES", 40)),
    derandomize="EXAMPLES" not in os.environ,
    stateful_step_count=30,
)
