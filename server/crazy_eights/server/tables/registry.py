"""The indexes of all tables, and the table list that clients request or follow."""

from collections.abc import Callable
from itertools import chain, count, islice

from crazy_eights.protocol.codec import RequestError, encode_message
from crazy_eights.protocol.replies import TablesReply
from crazy_eights.protocol.requests import MAX_TABLE_NAME_LENGTH
from crazy_eights.server.context import ServerContext
from crazy_eights.server.rate_limit import ConcurrencyLimit
from crazy_eights.server.session import ClientSession
from crazy_eights.server.tables.options import TableOptions
from crazy_eights.server.tables.seating import Seat, Seating
from crazy_eights.server.tables.state import TableState
from crazy_eights.server.tables.table import Table
from crazy_eights.server.timers import TimerTarget
from crazy_eights.util.text import sanitize_text

_DEBOUNCE_SECONDS = 0.1
_MAX_SUBSCRIBERS_PER_BATCH = 16  # So that many subscribers do not delay the games.


class TableRegistry:
    """Derives each index from the tables, which report their changes through `on_change`."""

    def __init__(self, context: ServerContext, last_table_id: int) -> None:
        self._context, self._last_table_id = context, last_table_id
        self.tables_by_id: dict[int, Table] = {}  # Includes FINISHED tables.
        self.tables_by_name: dict[str, Table] = {}  # Listed tables, by case-folded name.
        self.tables_by_token: dict[bytes, Table] = {}  # By the digest of each resumable seat.
        self.joinable_tables: dict[int, Table] = {}  # Longest waiting first.
        self.address_limit = ConcurrencyLimit(context.config.max_tables_per_address)
        self.table_list = TableListPublisher(context, self._build_table_list)
        self._tokens_by_id: dict[int, tuple[bytes, ...]] = {}
        self._on_table_change = self._update_indexes  # One bound method, shared by all tables.

    def find_table(self, name: str) -> Table | None:
        return self.tables_by_name.get(sanitize_text(name).casefold())

    def get_table(self, session: ClientSession) -> Table | None:
        return self.tables_by_id.get(session.table_id)

    def get_seat(self, session: ClientSession) -> Seat | None:
        table = self.get_table(session)
        return table.seating.find_seat(session) if table else None

    def get_display_name(self, session: ClientSession) -> str:
        seat = self.get_seat(session)
        return seat.name if seat else session.name

    def create_table(self, raw_name: str | None, address: str, options: TableOptions) -> Table:
        """Register an empty table, by default with a generated name. Raises RequestError."""
        name = self._generate_table_name() if raw_name is None else sanitize_text(raw_name)
        if not 0 < len(name) <= MAX_TABLE_NAME_LENGTH:
            message = f"a table's name has 1 to {MAX_TABLE_NAME_LENGTH} characters"
            raise RequestError("bad_message", message)
        if self.find_table(name):
            message = f"there is a table {name} already: join it, or rename"
            raise RequestError("table_exists", message)
        if len(self.tables_by_id) >= (max_tables := self._context.config.max_tables):
            raise RequestError("over_limit", f"the server allows {max_tables} tables: join one")
        if self.address_limit.is_exhausted(address):
            message = f"one address may have {self.address_limit.limit} tables open: join one"
            raise RequestError("over_limit", message)
        self._last_table_id += 1
        table = Table(self._context, name, address, options, Seating(self._last_table_id))
        self.register_table(table)
        return table

    def register_table(self, table: Table) -> None:
        self.tables_by_id[table.id] = table
        self.address_limit.acquire_slot(table.address)
        table.on_change = self._on_table_change
        self._update_indexes(table)

    def _generate_table_name(self) -> str:
        names = (f"table-{number}" for number in count(self._last_table_id + 1))
        return next(name for name in names if name not in self.tables_by_name)

    def _update_indexes(self, table: Table) -> None:
        if table.is_listed:
            self.tables_by_name[table.name.casefold()] = table
        elif self.tables_by_name.get(table.name.casefold()) is table:
            del self.tables_by_name[table.name.casefold()]
        if table.free_seat_numbers:
            self.joinable_tables[table.id] = table
        else:
            self.joinable_tables.pop(table.id, None)
        self._index_tokens(table)
        if table.state is TableState.CLOSED:
            del self.tables_by_id[table.id], self._tokens_by_id[table.id]
            self.address_limit.release_slot(table.address)
        self.table_list.invalidate_list()

    def _index_tokens(self, table: Table) -> None:
        seats = (seat for seat in table.seating.seats if not seat.has_final_result)
        tokens = tuple(seat.token_digest for seat in seats if seat.token_digest)
        for token in self._tokens_by_id.get(table.id, ()):
            if token not in tokens and self.tables_by_token.get(token) is table:
                del self.tables_by_token[token]
        self._tokens_by_id[table.id] = tokens
        for token in tokens:
            # After a restart, a token can be at a FINISHED table and at the one joined next.
            if table.is_listed or token not in self.tables_by_token:
                self.tables_by_token[token] = table

    def _build_table_list(self) -> TablesReply:
        joinable, listed = self.joinable_tables, self.tables_by_name
        others = (table for table in listed.values() if table.id not in joinable)
        tables = islice(chain(joinable.values(), others), self._context.limits.max_listed_tables)
        return TablesReply([table.build_summary() for table in tables], len(listed))


class TableListPublisher(TimerTarget):
    """Caches the encoded table list, and resends it to subscribers when it changes."""

    def __init__(self, context: ServerContext, build_reply: Callable[[], TablesReply]) -> None:
        super().__init__()
        self._context, self._build_reply = context, build_reply
        self._line: bytes | None = None
        # The hash of the line that each was last sent, least recently served first.
        self._subscribers: dict[ClientSession, int] = {}

    def send_list(self, session: ClientSession, subscribe: bool) -> None:
        self.remove_subscriber(session)
        self._context.batch.queue_reply(session, line := self._get_line())
        if subscribe:
            self._subscribers[session] = hash(line)

    def remove_subscriber(self, session: ClientSession) -> None:
        self._subscribers.pop(session, None)

    def invalidate_list(self) -> None:
        self._line = None
        if self._subscribers:
            self._context.timers.schedule_after(self, _DEBOUNCE_SECONDS)

    def on_timer(self) -> None:
        current_hash = hash(self._get_line())
        stale = (session for session, sent in self._subscribers.items() if sent != current_hash)
        for session in list(islice(stale, _MAX_SUBSCRIBERS_PER_BATCH)):
            self.send_list(session, subscribe=True)
            self._context.timers.schedule_after(self, _DEBOUNCE_SECONDS)

    def _get_line(self) -> bytes:
        self._line = self._line or encode_message(self._build_reply())
        return self._line
