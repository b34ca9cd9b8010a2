"""The client side of the protocol, without I/O. One instance spans all reconnections.

protocol.start_handshake(now)               for each new socket
socket.sendall(protocol.pop_output())       after every other call
replies = protocol.receive_data(data, now)  when data arrives
protocol.check_deadline(now)                when none has arrived by `protocol.deadline`
sleep(protocol.handle_disconnect())         on OSError or EOF; then reconnect
"""

import math
import random

from crazy_eights.protocol import codec, replies
from crazy_eights.protocol.replies import Reply
from crazy_eights.protocol.requests import PROTOCOL_VERSION, HelloRequest, PingRequest, Request
from crazy_eights.util.errors import (
    ConnectionClosedError,
    RequestRejectedError,
    ServerPasswordError,
)
from crazy_eights.util.text import sanitize_text

PING_INTERVAL_SECONDS = 10.0
RESPONSE_TIMEOUT_SECONDS = 10.0  # For `welcome` and `pong`.
MAX_BACKOFF_SECONDS = 4.0
SEAT_EXPIRED_REASON = "while you were away, your game ended or went on without you"


class ClientProtocol:
    """Handles the handshake, keepalive pings, reconnection backoff and resumption of a seat."""

    def __init__(
        self,
        name: str,
        token: str | None = None,
        password: str | None = None,
        *,
        is_human: bool = False,
    ) -> None:
        """With `is_human`, the server sends `update` and waits for `ready` between hands."""
        self.token = token
        self.initial_backoff = 0.25  # In seconds. It doubles with each failed attempt.
        self.handshake_complete = False  # On the current socket. Requests may be sent.
        self.is_resumed = False  # The last `welcome` restored a seat, so a `table` follows it.
        self.table_name: str | None = None  # Of the table at which this client has a seat.
        self.close_message: replies.ByeReply | None = None  # Cleared by the next `welcome`.
        self.deadline = math.inf
        self._name, self._password, self._is_human = name, password, is_human
        # The password may be meant for another server, so it is sent only on demand.
        self._password_required = False
        self._input = codec.LineBuffer(codec.MAX_REPLY_BYTES)
        self._output = b""
        self._response_pending = False
        self._backoff = 0.0
        self._is_resynchronizing = False  # The server may be resending results.
        self._last_result_id = (0, 0.0)  # The game and hand numbers.

    @property
    def disconnect_reason(self) -> str:
        return self.close_message.reason if self.close_message else "the connection was lost"

    def start_handshake(self, now: float) -> None:
        self._input, self._output = codec.LineBuffer(codec.MAX_REPLY_BYTES), b""
        self._send_hello(now)

    def queue_request(self, request: Request) -> bool:
        """Queue `request` and return True, or drop it if the handshake is incomplete."""
        if self.handshake_complete:
            self._output += codec.encode_message(request)
        return self.handshake_complete

    def pop_output(self) -> bytes:
        data, self._output = self._output, b""
        return data

    def receive_data(self, data: bytes, now: float) -> list[Reply]:
        """Return the replies that `data` completes, without pongs and duplicate results.

        A seat that expired during a disconnection is reported as a `left`. Raises
        ConnectionClosedError for malformed data, and RequestRejectedError if `hello` is rejected,
        or ConnectionError if that rejection is temporary.
        """
        if self.handshake_complete:
            self._schedule_ping(now)
        try:
            decoded = [codec.decode_reply(line) for line in self._input.feed(data)]
        except codec.DECODE_ERRORS:
            decoded = None
        if decoded is None or self._input.overflowed:
            raise ConnectionClosedError(
                "what answers there is not a Crazy Eights server: check the port"
            )
        return [result for reply in decoded if reply and (result := self._handle_reply(reply, now))]

    def check_deadline(self, now: float) -> None:
        """Ping an idle server. Raises TimeoutError if a `pong` or `welcome` is overdue."""
        if now < self.deadline:
            return
        if self._response_pending:
            raise TimeoutError("the server does not answer")
        self.queue_request(PingRequest())
        self._response_pending, self.deadline = True, now + RESPONSE_TIMEOUT_SECONDS

    def handle_disconnect(self) -> float:
        """Return the backoff in seconds. Raises ConnectionClosedError if `bye` forbade a retry."""
        self.handshake_complete, self.deadline = False, math.inf
        if self.close_message and not self.close_message.retry:
            raise ConnectionClosedError(self.close_message.reason)
        self._backoff = min(2 * self._backoff or self.initial_backoff, MAX_BACKOFF_SECONDS)
        return self._backoff * random.uniform(0.5, 1)  # Jitter spreads the load after a restart.

    def _send_hello(self, now: float) -> None:
        is_human = self._is_human or None
        password = self._password if self._password_required else None
        hello = HelloRequest(PROTOCOL_VERSION, self._name, is_human, self.token, password, is_human)
        self._output += codec.encode_message(hello)
        self.handshake_complete = False
        self._response_pending, self.deadline = True, now + RESPONSE_TIMEOUT_SECONDS

    def _schedule_ping(self, now: float) -> None:
        self._response_pending, self.deadline = False, now + PING_INTERVAL_SECONDS

    def _handle_reply(self, reply: Reply, now: float) -> Reply | None:
        match reply:
            case replies.TurnReply() | replies.UpdateReply():
                self._is_resynchronizing = False
            case replies.HandEndReply() | replies.GameEndReply():
                return self._deduplicate_result(reply)
            case replies.TableReply():
                if reply.table != self.table_name:
                    self._last_result_id = (0, 0)
                self.table_name = None if reply.seat is None else reply.table
            case replies.LeftReply():
                self.table_name = None
            case replies.WelcomeReply():
                self.is_resumed = self._is_resynchronizing = reply.token == self.token
                self.token, self.handshake_complete = reply.token, True
                self.close_message, self._backoff = None, 0
                self._schedule_ping(now)
            case replies.ErrorReply() if not self.handshake_complete:
                return self._handle_handshake_error(reply, now)
            case replies.ByeReply():
                reply.reason = sanitize_text(reply.reason)
                self.close_message = reply
            case replies.PongReply():
                return None
        return reply

    def _handle_handshake_error(self, error: replies.ErrorReply, now: float) -> Reply | None:
        if error.code == "bad_token" and self.token:
            table_name, self.table_name, self.token = self.table_name, None, None
            self._send_hello(now)
            return replies.LeftReply(table_name, SEAT_EXPIRED_REASON) if table_name else None
        if error.code == "bad_password" and self._password and not self._password_required:
            self._password_required = True
            self._send_hello(now)
            return None
        if error.code == "over_limit" and self.table_name:
            raise ConnectionError(error.message)  # Retry, because the seat is still reserved.
        error_type = ServerPasswordError if error.code == "bad_password" else RequestRejectedError
        raise error_type(error.code, sanitize_text(error.message))

    def _deduplicate_result(
        self, result: replies.HandEndReply | replies.GameEndReply
    ) -> Reply | None:
        result_id = result.game, result.hand if type(result) is replies.HandEndReply else math.inf
        if self._is_resynchronizing and result.game and result_id <= self._last_result_id:
            return None
        self._last_result_id = result_id
        if isinstance(result, replies.GameEndReply) and result.last:
            self.table_name = None
        return result
