"""One connection without I/O: framing, rate limiting, backpressure and idle timeouts."""

from abc import abstractmethod
from logging import WARNING

from crazy_eights.protocol.codec import MAX_REQUEST_BYTES, LineBuffer, RequestError, decode_request
from crazy_eights.protocol.replies import ByeReply, ErrorReply, NoticeReply
from crazy_eights.protocol.requests import MoveRequest
from crazy_eights.server.core import ServerCore
from crazy_eights.server.limits import BYTES_PER_TOKEN, PASSWORD_COST, REQUEST_COSTS
from crazy_eights.server.log import log_event, log_internal_error
from crazy_eights.server.rate_limit import LOOPBACK, TokenBucket
from crazy_eights.server.session import ClientSession
from crazy_eights.server.tables.table import INTERNAL_ERROR_REASON

READ_BYTES = 16384  # A whole TLS record. A remainder buffered by OpenSSL would not wake the poll.
_MAX_COST_PER_BATCH = 16  # So that other connections are served in between.
# Drain input before closing: unread data causes a TCP RST, which can discard the final `bye`.
_LINGER_SECONDS = 1.0
_FATAL_ERROR_CODES = ("bad_protocol", "line_too_long")
_UNTERMINATED_LINE = "the last line was not read: end each with a newline"
_THROTTLE_NOTICE = "You are sending too fast, so your messages are read more slowly."


class Connection(ClientSession):
    """The base class of each transport's connections.

    A transport calls `handle_connect`, `receive_data`, `handle_eof` and `drop_connection`, and
    implements `write_replies`, `update_read_interest` and `close_socket`.
    """

    __slots__ = (
        "_bucket", "_buffer", "_core", "_pending_lines", "_was_warned", "backlog", "is_paused",
    )  # fmt: skip

    def __init__(self, core: ServerCore, address: str) -> None:
        super().__init__(core.context, address, last_active_at=core.context.timers.now)
        self._core, limits = core, core.context.limits
        self._bucket = TokenBucket(limits.request_tokens_per_second, limits.request_token_capacity)
        self._buffer = LineBuffer(MAX_REQUEST_BYTES)
        self._pending_lines: list[bytes] | None = None  # In reverse order; set while throttled.
        self._was_warned = False
        self.is_paused = False  # The transport must not read.
        self.backlog = 0  # Bytes that the socket has not accepted yet.

    @abstractmethod
    def update_read_interest(self) -> None:
        """Start or stop reading, after `is_paused` changed."""

    @abstractmethod
    def close_socket(self) -> None: ...

    def handle_connect(self) -> None:
        self._context.timers.schedule_after(self, self._context.config.hello_seconds)
        try:
            self._core.admission.admit_connection(self)
        except RequestError as error:
            reason = error.reply.message
            log_event("connection_refused", WARNING, address=self.address, reason=reason)
            self.send_reply(error.reply)
            self.close_with_reason(reason, retry=error.reply.code == "over_limit")

    def receive_data(self, data: bytes) -> bytes:
        """Handle the lines that `data` completes, and return the partial line that remains."""
        if self.is_closing:
            return b""
        lines = self._buffer.feed(data)
        if len(lines) == 1 and not self._buffer.overflowed:
            if cost := self._handle_line(lines[0]):
                now = self._context.timers.now
                self._bucket.charge_cost(cost + len(data) // BYTES_PER_TOKEN, now)
                if self._bucket.ready_at > now:
                    self._handle_lines([])  # Starts throttling.
        else:
            self._bucket.charge_cost(len(data) // BYTES_PER_TOKEN, self._context.timers.now)
            self._handle_lines(lines[::-1])
        return self._buffer.partial_line

    def handle_eof(self) -> None:
        """Close after the peer's half-close, allowing it to read the remaining replies."""
        if self._buffer.partial_line.strip() and not self.is_closing:
            message = f"the input ended, and {_UNTERMINATED_LINE}"
            self.send_reply(ErrorReply("bad_message", message))
        if self._context.batch.count_queued_bytes(self) or self.backlog:
            self._begin_close()
            self._set_paused(True)
        else:
            self.drop_connection()

    def drop_connection(self) -> None:
        self._begin_close()
        self._context.batch.discard_replies(self)
        self.set_backlog(0)
        self._context.timers.cancel_timer(self)
        self.close_socket()

    def close_with_reason(self, reason: str, retry: bool = False) -> None:
        if not self.is_closing:
            self.send_reply(ByeReply(reason, retry))
            self._begin_close()

    def set_backlog(self, byte_count: int) -> bool:
        """Record the unsent bytes. Returns False if the connection must be dropped."""
        core, limits = self._core, self._context.limits
        growth, self.backlog = byte_count - self.backlog, byte_count
        core.backlog_bytes += growth
        exceeds_total = growth > 0 and core.backlog_bytes > limits.max_total_backlog_bytes
        if exceeds_total or byte_count > limits.max_backlog_bytes:
            log_event("backlog_exceeded", WARNING, address=self.address, name=self.name)
            return False
        return True

    def on_timer(self) -> None:
        timers, config = self._context.timers, self._context.config
        if self.is_closing:
            self.drop_connection()
            return
        if self._pending_lines is not None:
            self._handle_lines(self._pending_lines)
        timeout = config.idle_seconds if self.name else config.hello_seconds
        if self.table_id:
            timers.schedule_after(self, timeout)
        elif timers.now < self.last_active_at + timeout:
            timers.schedule_timer(self, self.last_active_at + timeout)
        else:
            reason = f"no {'message' if self.name else 'hello'} arrived for {timeout:g} seconds"
            if self._buffer.partial_line.strip():
                reason += f", and {_UNTERMINATED_LINE}"
            self.close_with_reason(reason)

    def on_timer_error(self) -> None:
        self.drop_connection()

    def _begin_close(self) -> None:
        if self.is_closing:
            return
        self.is_closing, self._pending_lines = True, None
        self._core.admission.release_connection(self)
        self._core.registry.table_list.remove_subscriber(self)
        if table := self._core.registry.get_table(self):
            table.handle_disconnect(self)
        self._context.timers.cancel_timer(self)
        self._context.timers.schedule_after(self, _LINGER_SECONDS)
        self._set_paused(False)

    def _handle_lines(self, lines: list[bytes]) -> None:
        """Pop and handle `lines` within the rate limit, and schedule the rest."""
        bucket, now, total_cost = self._bucket, self._context.timers.now, 0
        while lines and total_cost < _MAX_COST_PER_BATCH and not self.is_closing:
            if bucket.ready_at > now:
                break
            cost = self._handle_line(lines.pop())
            bucket.charge_cost(cost, now)
            total_cost += cost or 1
        if self.is_closing:
            return
        if self._buffer.overflowed and not lines:
            message = f"a line may have {MAX_REQUEST_BYTES} bytes before its newline"
            self._send_error(ErrorReply("line_too_long", message))
            return
        is_throttled = bucket.ready_at > now
        if is_throttled and not self._was_warned:
            self._was_warned = True
            log_event("rate_limited", WARNING, address=self.address, name=self.name)
            self.send_reply(NoticeReply(_THROTTLE_NOTICE))
        self._pending_lines = lines if lines or is_throttled else None
        self._set_paused(self._pending_lines is not None)
        if self.is_paused:
            # A throttled client waits for a full batch of tokens, which means fewer wake-ups.
            deadline = bucket.ready_at + _MAX_COST_PER_BATCH / bucket.rate if is_throttled else now
            self._context.timers.schedule_timer(self, deadline)

    def _handle_line(self, line: bytes) -> int:
        """Decode and dispatch one request, and return its cost in tokens."""
        cost, request = 1, None
        try:
            request = decode_request(line)
            if type(request) is MoveRequest and self.table_id:  # The fast path.
                is_accepted = self._core.handlers.handle_move(self, request)
                return 0 if is_accepted and self.address == LOOPBACK else 1
            cost = REQUEST_COSTS.get(type(request), 1)
            if getattr(request, "password", None):
                cost += PASSWORD_COST
            self._core.handlers.dispatch_request(self, request)
        except RequestError as error:
            self._send_error(error.reply)
        except Exception as error:
            log_internal_error(error, address=self.address, name=self.name)
            request_type = request.__struct_config__.tag if request else "a line"
            message = f"internal server error while handling {request_type}; see the server log"
            self.send_reply(ErrorReply("server_fault", message))
            if table := self._core.registry.get_table(self):
                table.close(INTERNAL_ERROR_REASON)
        if self.name:
            self.last_active_at = self._context.timers.now
        return cost

    def _send_error(self, error: ErrorReply) -> None:
        self.send_reply(error)
        if error.code in _FATAL_ERROR_CODES:
            self._begin_close()

    def _set_paused(self, is_paused: bool) -> None:
        if is_paused != self.is_paused:
            self.is_paused = is_paused
            self.update_read_interest()
