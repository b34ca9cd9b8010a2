"""Black-box drivers for the installed `crazy-eights` command, and golden file comparison."""

import json
import os
import shutil
import socket
import sqlite3
import ssl
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import pytest

COMMAND = Path(sys.executable).with_name("crazy-eights")
SAMPLES = Path(__file__).with_name("samples")
DATABASE_NAME = "crazy-eights.sqlite3"
LOOPBACK = "127.0.0.1"
TIMEOUT_SECONDS = 100

type Message = dict[str, Any]


def assert_matches_golden(name: str, actual: object) -> None:
    """Compare `actual` with `samples/golden/<name>.json`.

    Formats may gain fields, so object keys that the golden file lacks are ignored. With
    RECORD_GOLDEN_FILES=1 a missing file is written first. An existing one is never replaced.
    """
    path = SAMPLES / "golden" / f"{name}.json"
    actual = json.loads(json.dumps(actual))
    if os.environ.get("RECORD_GOLDEN_FILES") == "1" and not path.exists():
        write_json(path, actual)
    if difference := next(_iter_differences(actual, read_json(path), "$"), None):
        pytest.fail(f"{path.name}: {difference}")


def _iter_differences(actual: Any, expected: Any, json_path: str) -> Iterator[str]:
    if isinstance(actual, dict) and isinstance(expected, dict):
        for key, value in expected.items():
            if key in actual:
                yield from _iter_differences(actual[key], value, f"{json_path}.{key}")
            else:
                yield f"{json_path} has no key {key!r}; its keys are {list(actual)}"
    elif isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        for index, (item, expected_item) in enumerate(zip(actual, expected, strict=True)):
            yield from _iter_differences(item, expected_item, f"{json_path}[{index}]")
    elif actual != expected or isinstance(actual, bool) != isinstance(expected, bool):
        yield f"{json_path} is {actual!r:.2000}, expected {expected!r:.2000}"


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_format_json(value) + "\n", encoding="utf-8")


def _format_json(value: object, indent: str = "") -> str:
    """Return JSON in which only long containers are split over several lines."""
    text = json.dumps(value, ensure_ascii=False)
    if len(text) <= 400 or not isinstance(value, dict | list):
        return text
    inner = indent + " "
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}: {_format_json(item, inner)}" for key, item in value.items()]
    else:
        items = [_format_json(item, inner) for item in value]
    return f"{text[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{text[-1]}"


def replace_with_type_names(mapping: Message, *keys: str) -> Message:
    """Return a copy in which the non-deterministic values of `keys` are their type names."""
    return mapping | {key: type(mapping[key]).__name__ for key in keys}


def query_database(path: Path, statement: str) -> list[Any]:
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def describe_database(path: Path) -> Message:
    """Return a database's version numbers, and each table's column definitions in order."""
    names = query_database(path, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {
        "application_id": query_database(path, "PRAGMA application_id")[0][0],
        "user_version": query_database(path, "PRAGMA user_version")[0][0],
        "tables": {name: query_database(path, f"PRAGMA table_info({name})") for (name,) in names},
    }


class Client:
    """A JSON-lines TCP connection. `messages` holds all that it received, except `pong`."""

    def __init__(self, port: int, tls_context: ssl.SSLContext | None = None) -> None:
        self._socket = socket.create_connection((LOOPBACK, port), TIMEOUT_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls_context:
            self._socket = tls_context.wrap_socket(self._socket, server_hostname=LOOPBACK)
        self._reader = self._socket.makefile("rb")
        self.messages: list[Message] = []
        self.open_turn: Message | None = None

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def send_line(self, line: bytes) -> None:
        self._socket.sendall(line + b"\n")

    def send_message(self, **message: object) -> None:
        self.send_line(json.dumps(message).encode())

    def receive_message(self) -> Message:
        line = self._reader.readline()
        assert line, f"connection closed after {self.messages[-3:]}"
        message = json.loads(line)
        if message.get("type") != "pong":
            self.messages.append(message)
        if message.get("type") == "turn":
            self.open_turn = message
        return message

    def receive_until(self, message_type: str) -> Message:
        """Return the next message of `message_type`. An unexpected `error` fails the test."""
        while (message := self.receive_message())["type"] != message_type:
            assert message["type"] != "error" or message["code"] == "timeout", message
        return message

    def send_request(self, reply_type: str, /, **message: object) -> Message:
        self.send_message(**message)
        return self.receive_until(reply_type)

    def drain_messages(self) -> None:
        """Receive everything that the server has queued, using `ping` as a barrier."""
        self.send_request("pong", type="ping")

    def send_move(self, move: str | None = None) -> None:
        """Answer the open turn with `move`, by default its first legal move."""
        turn, self.open_turn = self.open_turn, None
        self.send_message(type="move", turn=turn["turn"], move=move or turn["legal"][0])
        self.drain_messages()

    def get_messages(self, message_type: str) -> list[Message]:
        return [message for message in self.messages if message["type"] == message_type]


def play_until(clients: Sequence[Client], predicate: Callable[[], object]) -> None:
    """Play first legal moves, one request at a time, until `predicate` returns a true value."""
    for _ in range(5000):
        for client in clients:
            client.drain_messages()
        if predicate():
            return
        if mover := next((client for client in clients if client.open_turn), None):
            mover.send_move()
        else:
            for client in clients:
                client.send_message(type="ready")
                client.drain_messages()
    pytest.fail("predicate is still false after 5000 steps")


class Server:
    """A running `crazy-eights serve` process."""

    def __init__(self, process: subprocess.Popen[str], log_path: Path, stack: ExitStack) -> None:
        self.process, self._log_path, self._stack = process, log_path, stack
        line = process.stdout.readline()
        assert line.startswith(f"listening on {LOOPBACK}:"), log_path.read_text("utf-8")
        self.port = int(line.rpartition(":")[2])

    def open_connection(self, tls_context: ssl.SSLContext | None = None) -> Client:
        return self._stack.enter_context(closing(Client(self.port, tls_context)))

    def connect_player(self, name: str, **hello_fields: object) -> Client:
        client = self.open_connection()
        client.send_request("welcome", type="hello", protocol=1, name=name, **hello_fields)
        client.drain_messages()
        return client

    def stop(self) -> list[str]:
        """Send SIGTERM, wait for exit status 0, and return the log's lines."""
        self.process.terminate()
        assert self.process.wait(TIMEOUT_SECONDS) == 0
        return self._log_path.read_text("utf-8").splitlines()


class Sandbox:
    """A working directory with its own CRAZY_EIGHTS_HOME, in which commands run."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.config_directory = directory / "home" / "config"
        self.data_directory = directory / "home" / "data"
        self.server_directory = self.data_directory / "server"
        self.environment = {key: value for key, value in os.environ.items() if "EIGHTS_" not in key}
        self.environment |= {
            "CRAZY_EIGHTS_HOME": str(directory / "home"),
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONUTF8": "1",
        }

    def copy_sample(self, name: str, destination: Path | str) -> Path:
        """Copy a sample file or directory. A relative `destination` is in the working directory."""
        source, target = SAMPLES / name, self.directory / destination
        target.parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if source.is_dir() else shutil.copyfile
        return copy(source, target)

    def run_process(
        self, args: Sequence[object], stdin: str = "", exit_status: int = 0
    ) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            [*map(str, args)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=self.directory,
            env=self.environment,
            timeout=TIMEOUT_SECONDS,
        )
        assert result.returncode == exit_status, result.stdout[-2000:] + result.stderr
        return result

    def run_command(self, *args: object, stdin: str = "") -> str:
        """Run `crazy-eights`, require exit status 0, and return its standard output."""
        return self.run_process([COMMAND, *args], stdin).stdout

    def run_batch(self, commands: Sequence[Sequence[str]], stdin: str = "") -> list[str]:
        """Like `run_command` for each of `commands`, but start the interpreter only once."""
        runner = Path(__file__).with_name("batch_runner.py")
        request = json.dumps({"script": str(COMMAND), "commands": commands, "stdin": stdin})
        return json.loads(self.run_process([sys.executable, "-P", runner], request).stdout)

    @contextmanager
    def start_server(self, *args: str, launcher: Sequence[str] = ()) -> Iterator[Server]:
        """Run `serve` on a free loopback port. `launcher` is a prefix for its command line."""
        log_path = self.directory / "server.log"
        network_args = ["--host", LOOPBACK, "--port", "0", "--no-discovery"]
        with ExitStack() as stack:
            process = subprocess.Popen(
                [*launcher, COMMAND, "serve", *network_args, *args],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(log_path.open("wb")),
                encoding="utf-8",
                cwd=self.directory,
                env=self.environment,
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            yield Server(process, log_path, stack)

    @contextmanager
    def start_sample_server(self, *args: str) -> Iterator[Server]:
        """Run `serve` on a copy of the sample database, whose history must not expire."""
        self.copy_sample(f"server/{DATABASE_NAME}", self.server_directory / DATABASE_NAME)
        with self.start_server("--history-days", "1000000", *args) as server:
            yield server


def get_sample_tokens(table: str) -> list[str]:
    """Return the resume tokens of a table in the sample database, in seat order."""
    return read_json(SAMPLES / "server" / "tokens.json")[table]


def resume_sample_table(server: Server, table: str) -> list[Client]:
    tokens = get_sample_tokens(table)
    return [server.connect_player("", resume=token, person=True) for token in tokens]


def format_set_options(settings: Mapping[str, object]) -> list[str]:
    return [arg for key, value in settings.items() for arg in ("--set", f"{key}={value}")]
