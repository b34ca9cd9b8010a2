"""A ServerCore with fake connections and a clock that only the test advances."""

import json
import logging
from contextlib import contextmanager
from random import Random

from msgspec.structs import replace

from crazy_eights.server.config import ServerConfig
from crazy_eights.server.connection import READ_BYTES, Connection
from crazy_eights.server.context import ServerContext
from crazy_eights.server.core import ServerCore
from crazy_eights.server.limits import DEFAULT_LIMITS
from crazy_eights.server.log import logger
from crazy_eights.server.rate_limit import LOOPBACK
from crazy_eights.server.storage.store import Store
from crazy_eights.server.timers import TimerQueue
from crazy_eights.server.workers import jobs

# Reserved for documentation. They are only labels: the harness opens no socket.
REMOTE_ADDRESS, OTHER_REMOTE_ADDRESS = "192.0.2.1", "192.0.2.2"


def encode_request(message_type, /, **fields):
    return json.dumps({"type": message_type, **fields}).encode() + b"\n"


def get_message_types(messages):
    """Return the type of each message, or for an error its code."""
    return [message.get("code", message["type"]) for message in messages]


def get_player_names(table_message):
    return [player and player["name"] for player in table_message["players"]]


def get_position(turn_message):
    return turn_message["turn"], turn_message["legal"], turn_message["view"]


def run_stub_job(job):
    """Stand in for a worker: return an empty review, or the first legal move."""
    if isinstance(job, jobs.ReviewJob):
        return jobs.ReviewResult([])
    return jobs.MoveResult(job.turn.legal[0], "a reason")


def build_context_options(seed=8, limits=None, **overrides):
    """Return seeded keyword arguments for ServerContext. `limits` maps names to new values."""
    random_bytes = Random(seed).randbytes
    return {
        "limits": replace(DEFAULT_LIMITS, **limits or {}),
        "secret_source": random_bytes,
        "token_source": random_bytes,
        "house_rng": Random(1),
    } | overrides


@contextmanager
def capture_log():
    """Yield the list of the server's log records. Fails if one is an internal error."""
    records, handler, level = [], logging.Handler(), logger.level
    handler.emit = records.append
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield records
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
    assert [record.fields for record in records if record.msg == "fault"] == []


class FakeConnection(Connection):
    """Both ends of one connection. `messages` has every reply that reached the client."""

    def __init__(self, harness, address):
        super().__init__(harness.core, address)
        self.harness = harness
        self.received_bytes = b""
        self.messages = []
        self.is_closed = False
        self.is_reading = True
        self._read_count = 0
        self._undelivered = b""

    # The server's end

    def write_replies(self, data):
        if not self.is_reading:
            return self.set_backlog(self.backlog + len(data))
        self.received_bytes += data
        self.messages += map(json.loads, data.splitlines())
        return True

    def update_read_interest(self):
        pass

    def close_socket(self):
        self.is_closed = True

    @property
    def table(self):
        return self.harness.registry.get_table(self)

    @property
    def seat(self):
        return self.harness.registry.get_seat(self)

    @property
    def is_readable(self):
        return bool(self._undelivered) and not self.is_paused and not self.is_closed

    def deliver_input(self):
        data, self._undelivered = self._undelivered[:READ_BYTES], self._undelivered[READ_BYTES:]
        self.receive_data(data)

    # The client's end

    def send_bytes(self, data):
        """Send `data`, and return the replies that it caused."""
        self.read_new_messages()
        self._undelivered += data
        self.harness.run_until_idle()
        return self.read_new_messages()

    def send_request(self, message_type, /, **fields):
        return self.send_bytes(encode_request(message_type, **fields))

    def get_error_code(self, message_type, /, **fields):
        """Send a request, and return the code of the error that must be its only reply."""
        (error,) = self.send_request(message_type, **fields)
        return error["code"]

    def send_move(self, move=None):
        """Answer the last `turn`, by default with its first legal move."""
        turn = self.get_last("turn")
        move = turn["legal"][0] if move is None else move
        return self.send_request("move", turn=turn["turn"], move=move)

    def read_new_messages(self):
        """Return the replies since the last call or the last request."""
        messages, self._read_count = self.messages[self._read_count :], len(self.messages)
        return messages

    def get_messages(self, message_type):
        return [message for message in self.messages if message["type"] == message_type]

    def get_last(self, message_type):
        matches = (item for item in reversed(self.messages) if item["type"] == message_type)
        return next(matches, None)

    @property
    def has_open_turn(self):
        turn = self.get_last("turn")
        return bool(turn and self.seat and self.table.runner and turn["turn"] == self.table.turn)

    def disconnect_client(self):
        self.drop_connection()
        self.harness.run_until_idle()


class ServerHarness:
    def __init__(self, data_directory=None, *, limits=None, core_options=None, **settings):
        """Without `data_directory`, the database is in memory and does not survive a restart.

        `limits` and `core_options` go to `build_context_options`, and `settings` to ServerConfig.
        """
        self._data_directory = data_directory
        self._config = ServerConfig(discovery=False, **settings)
        self._context_options = build_context_options(limits=limits, **core_options or {})
        self._start_core(now=1000.0)

    def restart_server(self):
        """Simulate `kill -9` and a new start: connections and uncommitted changes are lost."""
        self.close()
        for client in self.clients:
            client.is_closed = True
            client.detach_from_table()
        self._start_core(now=self.timers.now + 7)

    def close(self):
        self.store.close()

    def open_connection(self, address=LOOPBACK):
        self.clients = [client for client in self.clients if not client.is_closed]
        self.clients.append(client := FakeConnection(self, address))
        client.handle_connect()
        self.run_until_idle()
        return client

    def connect_player(self, name="ada", address=LOOPBACK, **fields):
        client = self.open_connection(address)
        client.send_request("hello", protocol=1, name=name, **fields)
        return client

    def resume_session(self, client, **fields):
        """Return a new connection that has sent the token of `client`."""
        return self.connect_player("", resume=client.get_last("welcome")["token"], **fields)

    def create_table(self, *clients, **fields):
        """Seat `clients` at table "t", in order. It is full unless `seats` is given."""
        fields = {"table": "t", "seats": len(clients) + len(fields.get("house", ())), **fields}
        assert clients[0].send_request("create", **fields)[0]["type"] == "table"
        for client in clients[1:]:
            assert client.send_request("join", table=fields["table"])[0]["type"] == "table"
        return clients[0].table

    def play_until(self, *clients, message_type="game_end"):
        """Play first legal moves until the first client receives another `message_type`."""
        initial_count = len(clients[0].get_messages(message_type))
        while len(clients[0].get_messages(message_type)) == initial_count:
            next(client for client in clients if client.has_open_turn).send_move()
        return clients[0].get_last(message_type)

    def advance_time(self, seconds):
        end_time = self.timers.now + seconds
        while self.timers.now < end_time:
            self.timers.now = min(self.timers.next_deadline, end_time)
            self.run_until_idle()

    def run_until_idle(self):
        """Run batches until no input is deliverable and no timer is due."""
        while True:
            for client in self.clients:
                if client.is_readable:
                    client.deliver_input()
            self.core.commit_and_flush()
            assert not self.core.storage_error
            has_input = any(client.is_readable for client in self.clients)
            if not has_input and self.timers.next_deadline > self.timers.now:
                return

    def run_jobs(self, run_job=run_stub_job):
        """Stand in for the workers: deliver `run_job(job)` for each job, and return the jobs."""
        completed_jobs = []
        for queue in (self.context.move_jobs, self.context.review_jobs):
            while pending_job := queue.take_job():
                completed_jobs.append(pending_job.job)
                pending_job.deliver_result(run_job(pending_job.job))
                self.run_until_idle()
        return completed_jobs

    def query_column(self, statement):
        return [value for (value,) in self.store.database.execute(statement)]

    def get_retained_state(self):
        """Return the server's non-empty collections. None remain once every client has gone."""
        core, registry = self.core, self.registry
        state = {
            "tables_by_id": registry.tables_by_id,
            "tables_by_name": registry.tables_by_name,
            "tables_by_token": registry.tables_by_token,
            "joinable_tables": registry.joinable_tables,
            "table_counts": registry.address_limit.counts,
            "backlog_bytes": core.backlog_bytes,
            "sessions": core.admission.sessions,
            "snapshots": self.query_column("SELECT id FROM tables"),
        }
        return {name: value for name, value in state.items() if value}

    def _start_core(self, now):
        self.timers = TimerQueue(now)
        self.context = ServerContext(self._config, self.timers, **self._context_options)
        self.store = Store(self._data_directory, self.context.limits)
        try:
            self.core = ServerCore(self.context, self.store)
        except BaseException:
            self.store.close()
            raise
        self.registry = self.core.registry
        self.clients = []
