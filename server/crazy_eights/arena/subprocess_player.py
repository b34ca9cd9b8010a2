"""Runs a `cmd:` bot, and sends it the messages that a server would, without any seed or secret."""

import socket
from collections import deque
from contextlib import suppress
from subprocess import TimeoutExpired
from time import monotonic, perf_counter

from msgspec.structs import asdict

from crazy_eights.arena.config import BotLimits
from crazy_eights.arena.player import (
    FLOOD_REASON,
    MAX_OUTPUT_BYTES,
    ArenaPlayer,
    ForfeitError,
    ForfeitKind,
    GameSetup,
    describe_timeout,
    validate_move,
    write_trace,
)
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.moves import Move
from crazy_eights.loaders.players import BotProcess, build_bot_command
from crazy_eights.protocol import codec, replies, requests
from crazy_eights.protocol.replies import ErrorReply, GameEndReply, PlayerInfo, TurnReply
from crazy_eights.protocol.requests import MAX_NAME_LENGTH, PROTOCOL_VERSION, Request
from crazy_eights.util.errors import IllegalMoveError
from crazy_eights.util.text import sanitize_text

TABLE_NAME = "arena"
MAX_UNEXPECTED_LINES = 100  # While waiting for one message.
POLL_INTERVAL_SECONDS = 0.05  # Between checks of the process while the socket blocks.
EXIT_TIMEOUT_SECONDS = 0.5  # Before the bot is killed.
_TCP_QUICKACK = getattr(socket, "TCP_QUICKACK", None)


class BotConnection:
    """A bot's process and its loopback socket. A ForfeitError closes both until `open`."""

    def __init__(self, name: str, limits: BotLimits) -> None:
        self.name = name
        self.limits = limits
        self._socket: socket.socket | None = None

    @property
    def is_open(self) -> bool:
        return self._socket is not None

    def open(self) -> None:
        """Start the bot, and wait for it to connect."""
        self._line_buffer = codec.LineBuffer(codec.MAX_REQUEST_BYTES)
        self._received_lines: deque[bytes] = deque()
        self._queued_lines: list[bytes] = []
        with socket.create_server(("127.0.0.1", 0)) as listener:
            command, port = build_bot_command(self.name), listener.getsockname()[1]
            self._bot = BotProcess(command, port, attached=self.limits.is_debugging)
            self.reset_limits("a connection", starting=True)
            listener.settimeout(POLL_INTERVAL_SECONDS)
            while not self._socket:
                try:
                    self._socket = listener.accept()[0]
                except TimeoutError:
                    self._poll_process()
        self._socket.settimeout(POLL_INTERVAL_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def reset_limits(self, expected: str, starting: bool = False) -> None:
        """Restart the timeout and the flood limits. `expected` describes the awaited event."""
        self._expected = expected
        self._timeout_seconds = self.limits.get_timeout_seconds(starting)
        self._deadline = monotonic() + self._timeout_seconds
        self._max_output_byte_count = self._bot.output_byte_count + MAX_OUTPUT_BYTES
        self._line_count = 0
        self._last_error_note = ""

    def queue_reply(self, reply: replies.Reply) -> None:
        self._queue_line(codec.encode_message(reply))

    def reject_request(self, error: ErrorReply) -> None:
        """Reply with `error`, and keep the connection open."""
        self._last_error_note = f"; the last error sent was {error.code}: {error.message}"
        self.queue_reply(error)

    def flush(self) -> None:
        data = b"".join(self._queued_lines)
        self._queued_lines.clear()
        self._write_bytes(data)

    def receive_request[Expected: Request](self, request_type: type[Expected]) -> Expected:
        """Flush, and return the next request of `request_type`. Others are answered or ignored."""
        while not isinstance(request := self._read_request(), request_type):
            if isinstance(request, requests.PingRequest):
                self.queue_reply(replies.PongReply())
            elif isinstance(request, requests.LeaveRequest):
                raise self._kill_bot("crash", "the bot left the table")
            elif not isinstance(request, requests.ChatRequest | requests.ReadyRequest):
                actual, expected = request.__struct_config__.tag, request_type.__struct_config__.tag
                advice = "a bot sends hello, then one join, then a move for each turn"
                message = f"received {actual}, expected {expected}: {advice}"
                self.reject_request(ErrorReply("bad_message", message))
        return request

    def close_with_error(self, kind: ForfeitKind, error: ErrorReply) -> ForfeitError:
        """Send `error`, close, and return the exception to raise."""
        self.queue_reply(error)
        self.flush()
        self.close()
        return ForfeitError(kind, error.message, self._bot.output)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None
        self._bot.kill(EXIT_TIMEOUT_SECONDS)

    def _queue_line(self, line: bytes) -> None:
        self._log_line("<", line)
        self._queued_lines.append(line)

    def _log_line(self, direction: str, line: bytes) -> None:
        if self.limits.trace:
            write_trace(self.name, f"{direction} {line.decode(errors='replace')}")

    def _write_bytes(self, data: bytes) -> None:
        assert self._socket
        while data:
            try:
                data = data[self._socket.send(data) :]
            except TimeoutError:
                self._poll_process()
            except OSError:
                return  # The next read reports the cause.

    def _read_request(self) -> Request:
        while True:
            self.flush()
            while not self._received_lines:
                self._read_lines()
            line = self._received_lines.popleft()
            self._log_line(">", line)
            self._line_count += 1
            if self._line_count > MAX_UNEXPECTED_LINES:
                reason = f"the bot sent over {MAX_UNEXPECTED_LINES} lines without {self._expected}"
                raise self._kill_bot("flood", reason + self._last_error_note)
            try:
                return codec.decode_request(line)
            except codec.RequestError as error:
                self.reject_request(error.reply)

    def _read_lines(self) -> None:
        assert self._socket
        if self._line_buffer.overflowed:
            message = f"a line must end with a newline within {codec.MAX_REQUEST_BYTES:,} bytes"
            raise self.close_with_error("flood", ErrorReply("line_too_long", message))
        try:
            data = self._socket.recv(1 << 16)
        except TimeoutError:
            self._poll_process()
            return
        except OSError:
            data = b""
        if not data:
            raise self._diagnose_disconnect()
        self._received_lines += self._line_buffer.feed(data)
        if self._line_buffer.partial_line and _TCP_QUICKACK:
            # A bot that writes the newline separately would wait 40 ms for the delayed ACK.
            with suppress(OSError):
                self._socket.setsockopt(socket.IPPROTO_TCP, _TCP_QUICKACK, 1)
        self._enforce_limits()

    def _poll_process(self) -> None:
        if self._bot.exit_code is not None:
            raise self._diagnose_disconnect()
        self._enforce_limits()

    def _enforce_limits(self) -> None:
        if self._bot.output_byte_count > self._max_output_byte_count:
            raise self._kill_bot("flood", FLOOD_REASON)
        if monotonic() > self._deadline:
            reason = describe_timeout(self._expected, self._timeout_seconds)
            raise self._kill_bot("hang", reason + self._explain_timeout())

    def _explain_timeout(self) -> str:
        if not self._socket:
            return ": the bot must connect to the address in EIGHTS_HOST and EIGHTS_PORT"
        if partial_line := self._line_buffer.partial_line:
            return f": the bot sent {partial_line[:80]!r} without a terminating newline"
        return self._last_error_note or (
            ": the bot is blocked or did not flush. It must write each line to the socket, "
            "not to standard output, and flush after each"
        )

    def _diagnose_disconnect(self) -> ForfeitError:
        with suppress(TimeoutExpired):
            self._bot.process.wait(EXIT_TIMEOUT_SECONDS)  # For its exit status and final output.
        status = self._bot.exit_code
        cause = "closed its connection" if status is None else f"exited with status {status}"
        stage = f"; expected {self._expected}" if self._socket else " and never connected"
        return self._kill_bot("crash", f"the bot {cause}{stage}")

    def _kill_bot(self, kind: ForfeitKind, reason: str) -> ForfeitError:
        self._bot.kill()
        self.close()
        return ForfeitError(kind, reason, self._bot.output)


class SubprocessPlayer(ArenaPlayer):
    """A `cmd:` bot. After a forfeit, it is restarted for the next game."""

    def __init__(self, connection: BotConnection) -> None:
        super().__init__(connection.name)
        self._connection = connection
        self._time_ms = connection.limits.move_timeout_ms
        self._turn_id = self._game_number = 0

    def start(self) -> None:
        """Start the bot, and receive its `hello` and `join`."""
        connection = self._connection
        connection.open()
        connection.reset_limits("its `hello`", starting=True)
        hello = connection.receive_request(requests.HelloRequest)
        if hello.protocol != PROTOCOL_VERSION:
            error = codec.build_protocol_error(hello.protocol).reply
            raise connection.close_with_error("illegal", error)
        self.needs_updates = bool(hello.updates)
        self._display_name = sanitize_text(hello.name)[:MAX_NAME_LENGTH] or "bot"
        token = "no-resuming-in-the-arena"
        connection.queue_reply(replies.WelcomeReply(PROTOCOL_VERSION, self._display_name, token))
        connection.reset_limits("its `join`", starting=True)
        while connection.receive_request(requests.JoinRequest).table not in (None, TABLE_NAME):
            message = 'send {"type":"join"}, with no table name'
            connection.reject_request(ErrorReply("no_such_table", message))

    def start_game(self, setup: GameSetup) -> None:
        if not self._connection.is_open:
            self.start()
        self._seat = setup.players.index(self)
        self._game_number += 1
        self._hand_number = 0
        players: list[PlayerInfo | None] = [
            PlayerInfo(self._display_name if player is self else f"Seat {seat}", True, player.level)
            for seat, player in enumerate(setup.players)
        ]
        fields = TABLE_NAME, self._seat, players, setup.rules, 0, self._time_ms
        self._connection.queue_reply(replies.TableReply(*fields, playing=True))

    def choose_move(self, hand: Hand) -> Move:
        connection = self._connection
        self._turn_id = turn_id = self._turn_id + 1
        view, events = hand.view(self._seat), self.event_cursor.read_events(hand, self._seat)
        connection.queue_reply(TurnReply(hand.legal, view, events, turn_id, self._time_ms or None))
        connection.reset_limits("a move")
        start_time = perf_counter()
        while (request := connection.receive_request(requests.MoveRequest)).turn != turn_id:
            message = f"move has turn {request.turn}, expected {turn_id} as in the last `turn`"
            connection.reject_request(ErrorReply("stale_turn", message))
        self.move_seconds += perf_counter() - start_time
        self.timed_move_count += 1
        try:
            return validate_move(request.move, hand)
        except IllegalMoveError as error:
            reply = ErrorReply("illegal_move", sanitize_text(str(error)))
            raise connection.close_with_error("illegal", reply) from None

    def send_update(self, hand: Hand) -> None:
        events = self.event_cursor.read_events(hand, self._seat)
        self._connection.queue_reply(replies.UpdateReply(hand.view(self._seat), events))

    def end_hand(self, hand: Hand) -> None:
        assert hand.result
        self._hand_number += 1
        events, fields = self.event_cursor.read_events(hand, self._seat), asdict(hand.result)
        fields.update(events=events, game=self._game_number, hand=self._hand_number)
        self._connection.queue_reply(replies.HandEndReply(**fields))

    def end_game(self, winners: list[int], scores: list[int]) -> None:
        self._connection.queue_reply(GameEndReply(winners, scores, False, self._game_number))
        self._connection.reset_limits("a read of its socket")
        with suppress(ForfeitError):  # The bot has made all its moves, so the result stands.
            self._connection.flush()

    def close(self) -> None:
        self._connection.close()
