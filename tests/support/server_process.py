"""`crazy-eights serve` in a subprocess, and a client on a blocking socket."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from click.testing import CliRunner

from crazy_eights.cli.main import main

COMMAND = [sys.executable, "-m", "crazy_eights.cli"]
_LOOPBACK_FLAGS = ["--host", "127.0.0.1", "--port", "0", "--no-discovery"]


def build_serve_command(data_directory, *flags):
    return [*COMMAND, "serve", *_LOOPBACK_FLAGS, "--data-dir", *map(str, (data_directory, *flags))]


def invoke_admin(data_directory, *args):
    return CliRunner().invoke(main, ["admin", "--data-dir", *map(str, (data_directory, *args))])


class ServerProcess:
    def __init__(self, data_directory, *flags, launcher=(), env=None, stderr=subprocess.PIPE):
        """Start the server, through the command `launcher` if given, and wait until it listens."""
        self.data_directory = Path(data_directory)
        self.process = subprocess.Popen(
            [*launcher, *build_serve_command(data_directory, *flags)],
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=os.environ | (env or {}),
        )
        self.first_line = self.process.stdout.readline().decode()
        assert self.first_line.startswith("listening on "), self.process.communicate()
        self.port = int(self.first_line.rpartition(":")[2])
        self.clients = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill_process()

    def kill_process(self):
        self.process.kill()
        self.wait_for_exit()

    def wait_for_exit(self):
        """Wait for the process, close its clients, and return the unread part of its log."""
        log = b"" if self.process.stdout.closed else self.process.communicate(timeout=60)[1]
        for client in self.clients:
            client.close()
        return (log or b"").decode()

    def run_admin(self, *args):
        """Return the output of an `admin` command that must succeed, parsed if it is JSON."""
        result = invoke_admin(self.data_directory, *args)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in args else result.stdout

    def wait_for_log(self, text):
        """Return the next log line that contains `text`."""
        return next(line for line in map(bytes.decode, self.process.stderr) if text in line)

    def open_connection(self, tls=None):
        self.clients.append(BlockingClient(self.port, tls))
        return self.clients[-1]

    def connect_player(self, name="ada", tls=None, **fields):
        client = self.open_connection(tls)
        client.send_request("hello", protocol=1, name=name, **fields)
        client.token = client.receive_until("welcome")["token"]
        return client


class BlockingClient:
    def __init__(self, port, tls=None):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="127.0.0.1")
        self._reader = self.socket.makefile("rb")
        self.messages = []
        self.token = None

    def send_request(self, message_type, /, **fields):
        self.socket.sendall(json.dumps({"type": message_type, **fields}).encode() + b"\n")

    def receive_message(self):
        """Return the next message, or None once the connection has closed."""
        with suppress(ConnectionError):
            if (line := self._reader.readline()).endswith(b"\n"):
                self.messages.append(json.loads(line))
                return self.messages[-1]
        return None

    def receive_until(self, *message_types):
        while message := self.receive_message():
            if message["type"] in message_types:
                return message
        raise ConnectionError(f"closed before any {message_types}, after {self.messages[-3:]}")

    def receive_until_closed(self):
        return list(iter(self.receive_message, None))

    def start_solo_game(self, **fields):
        """Create a table with a house player, and return the first `turn`."""
        self.send_request("create", **{"seats": 2, "house": ["steady"], **fields})
        return self.receive_until("turn")

    def send_move(self, turn):
        self.send_request("move", turn=turn["turn"], move=turn["legal"][0])

    def play_until(self, turn, message_type="game_end"):
        """Play first legal moves from `turn` on, and return the next `message_type`."""
        message = turn
        while message["type"] == "turn":
            self.send_move(message)
            message = self.receive_until("turn", message_type)
        return message

    def close(self):
        self._reader.close()
        self.socket.close()
