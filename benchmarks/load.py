"""A real server in its own process, and lightweight clients that load it over loopback."""

import json
import re
import selectors
import socket
import subprocess
import sys
import tempfile
from collections import deque
from contextlib import ExitStack, contextmanager
from time import perf_counter

import psutil

# Parsing each turn as JSON would make the clients slower than the server.
_TURN_PATTERN = re.compile(rb'"legal":\[("[^"]+").*"turn":(\d+)')


class LoadClient:
    """Plays the first legal move. Its latency is the time until the table's next prompt."""

    def __init__(self, load, table, request, updates=False):
        self.load, self.table, self.partial_line = load, table, b""
        self.socket = socket.create_connection(("127.0.0.1", load.port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if load.tls:
            self.socket = load.tls.wrap_socket(self.socket, server_hostname="127.0.0.1")
        self.send_request({"type": "hello", "protocol": 1, "name": "bot", "updates": updates})
        self.first_reply = self.send_and_wait(request, b'{"type":"table')
        load.selector.register(self.socket, selectors.EVENT_READ, self)

    def send_request(self, message):
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def send_and_wait(self, request, prefix):
        self.send_request(request)
        while True:
            for line in self.read_lines():
                if line.startswith(prefix):
                    return line

    def read_lines(self):
        data = self.socket.recv(1 << 17)
        assert data, "the server closed a connection"
        *lines, self.partial_line = (self.partial_line + data).split(b"\n")
        for line in lines:
            assert not line.startswith(b'{"type":"error"'), line
            if line.startswith(b'{"type":"turn"'):
                self.table.on_turn(self, *_TURN_PATTERN.search(line).groups())
        return lines


class LoadTable:
    def __init__(self, load, seats=4, house=(), rules=None, updates=False, watchers=0):
        self.load, self.turn, self.sent_at, self.latencies = load, 1, None, []
        create = {"type": "create", "seats": seats, "house": house, "rules": rules, "games": 0}
        self.clients = [LoadClient(load, self, create, updates)]
        name = json.loads(self.clients[0].first_reply)["table"]
        for message_type in ["join"] * (seats - len(house) - 1) + ["watch"] * watchers:
            self.clients.append(
                LoadClient(load, self, {"type": message_type, "table": name}, updates)
            )

    def on_turn(self, client, move, turn):
        if self.sent_at:
            self.latencies.append(perf_counter() - self.sent_at)
        self.turn = int(turn)
        self.load.pending_moves.append(
            (client, b'{"type":"move","turn":%s,"move":%s}\n' % (turn, move))
        )


class LoadGenerator:
    def __init__(self, process, port, tls):
        self.process, self.port, self.tls = psutil.Process(process.pid), port, tls
        self.selector = selectors.DefaultSelector()
        self.pending_moves = deque()
        self.tables = []

    def create_tables(self, count, **table_options):
        self.tables += [LoadTable(self, **table_options) for _ in range(count)]
        return self.tables[-count:]

    def play_moves(self, seconds, rate=None):
        """Answer at once, or at `rate` moves a second. Returns the count, with house moves."""
        for table in self.tables:
            table.latencies.clear()
        initial_total = sum(table.turn for table in self.tables)
        sent_count = 0
        start = perf_counter()
        while (elapsed := perf_counter() - start) < seconds:
            while self.pending_moves and (not rate or sent_count < elapsed * rate):
                client, line = self.pending_moves.popleft()
                client.table.sent_at, sent_count = perf_counter(), sent_count + 1
                client.socket.sendall(line)
            for key, _ in self.selector.select(0 if rate else 0.1):
                key.data.read_lines()
        return sum(table.turn for table in self.tables) - initial_total

    def get_cpu_seconds(self):
        processes = [self.process, *self.process.children()]
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    def get_memory_bytes(self):
        return self.process.memory_info().rss


@contextmanager
def run_server_process(*flags, tls=None):
    with ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory())
        command = [sys.executable, "-m", "crazy_eights.cli", "serve", "--no-discovery"]
        command += ["--host", "127.0.0.1", "--port", "0", "--data-dir", directory, *flags]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        stack.enter_context(process)
        stack.callback(process.terminate)
        load = LoadGenerator(process, int(process.stdout.readline().rpartition(b":")[2]), tls)
        try:
            yield load
        finally:
            for key in list(load.selector.get_map().values()):
                key.fileobj.close()
            load.selector.close()
