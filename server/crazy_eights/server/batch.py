"""The changes and replies that accumulate between two commits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable

from crazy_eights.protocol.codec import encode_message
from crazy_eights.protocol.replies import Reply
from crazy_eights.server.game_record import GameRecord


class ReplyWriter(ABC):
    __slots__ = ()

    @abstractmethod
    def write_replies(self, data: bytes) -> bool:
        """Send or buffer `data`. Returns False if the connection must be dropped."""

    @abstractmethod
    def drop_connection(self) -> None:
        """Close the connection at once, without a `bye`. A seat stays held."""


class Batch:
    """Holds each reply back until the changes that it reports are committed."""

    def __init__(self) -> None:
        self.journal: list[int | str] = []  # Flattened (table ID, turn ID, entry) triples.
        self.dirty_table_ids: set[int] = set()
        self.finished_games: list[tuple[str, GameRecord]] = []  # With the table's name.
        self._replies: dict[ReplyWriter, bytes] = {}
        # Appends one triple. Binding the list's method saves a Python call on every move.
        self.record_move: Callable[[tuple[int, int, str]], None] = self.journal.extend

    def mark_dirty(self, table_id: int) -> None:
        """Request a new snapshot of a table, for a change that the journal does not record."""
        self.dirty_table_ids.add(table_id)

    def record_finished_game(self, table_name: str, record: GameRecord) -> None:
        self.finished_games.append((table_name, record))

    def clear_changes(self) -> None:
        self.journal.clear()
        self.dirty_table_ids.clear()
        self.finished_games.clear()

    def queue_reply(self, writer: ReplyWriter, line: bytes) -> None:
        replies = self._replies
        replies[writer] = replies[writer] + line if writer in replies else line

    def broadcast_reply(self, writers: Iterable[ReplyWriter], reply: Reply) -> None:
        line = encode_message(reply)
        for writer in writers:
            self.queue_reply(writer, line)

    def count_queued_bytes(self, writer: ReplyWriter) -> int:
        return len(self._replies.get(writer, b""))

    def discard_replies(self, writer: ReplyWriter) -> None:
        self._replies.pop(writer, None)

    def discard_all_replies(self) -> None:
        self._replies.clear()

    def flush_replies(self) -> bool:
        """Write the queued replies, and drop the connections that fail. Returns whether any did."""
        replies, self._replies = self._replies, {}
        failed = [writer for writer, data in replies.items() if not writer.write_replies(data)]
        for writer in failed:
            writer.drop_connection()
        return bool(failed)
