"""A connected client, as handlers and tables see it."""

from abc import abstractmethod
from dataclasses import dataclass

from crazy_eights.protocol.codec import encode_message
from crazy_eights.protocol.replies import Reply
from crazy_eights.server.batch import ReplyWriter
from crazy_eights.server.context import ServerContext
from crazy_eights.server.game_record import GameRecord
from crazy_eights.server.rate_limit import TokenBucket
from crazy_eights.server.timers import TimerTarget
from crazy_eights.server.workers.jobs import Job


@dataclass(slots=True, eq=False)
class ClientSession(TimerTarget, ReplyWriter):
    """The protocol state of one client. Connection adds framing, rate limiting and timeouts."""

    _context: ServerContext
    address: str
    last_active_at: float
    name: str = ""  # Empty until `hello`.
    token_digest: bytes = b""
    wants_updates: bool = False
    is_human: bool = False
    is_closing: bool = False
    table_id: int = 0  # The table at which it sits or watches, or 0.
    last_game: tuple[GameRecord, int | None] | None = None  # With its seat number.
    coach_job: Job | None = None  # The latest hint or review that it requested.
    chat_bucket: TokenBucket | None = None  # Created on first use, because most clients never chat.
    password_failure_count: int = 0

    def send_reply(self, reply: Reply) -> None:
        """Queue `reply`. It is sent after the current batch is committed."""
        self._context.batch.queue_reply(self, encode_message(reply))

    def detach_from_table(self) -> None:
        self.table_id = 0
        self.last_active_at = self._context.timers.now

    @abstractmethod
    def close_with_reason(self, reason: str, retry: bool = False) -> None:
        """Send `bye` and close the connection. A seat stays held."""
