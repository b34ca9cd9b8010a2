"""Limits that operators cannot change. PROTOCOL.md lists those that affect clients."""

from msgspec import Struct

from crazy_eights.protocol import requests


class Limits(Struct, frozen=True, kw_only=True):
    request_tokens_per_second: int = 2000  # The token bucket of each connection.
    request_token_capacity: int = 10_000
    chat_burst: int = 8  # Messages; the bucket refills at one a second.
    max_backlog_bytes: int = 2 << 20  # Unsent bytes of one connection.
    max_total_backlog_bytes: int = 64 << 20  # Above this, any growing backlog drops its connection.
    max_password_failures_per_connection: int = 5
    max_password_failures_per_address: int = 10  # In a minute.
    history_quota_bytes: int = 4 << 20  # For each address and window; about 0.1 s of CPU time.
    history_quota_seconds: float = 10
    max_listed_tables: int = 100
    max_undos_per_hand: int = 100
    max_game_record_bytes: int = 256 << 10  # Over a thousand hands.
    max_journal_entries: int = 100_000  # Replaying these takes a fraction of a second.
    compaction_tables_per_batch: int = 4
    compaction_rows_per_batch: int = 200
    sync_interval_seconds: float = 1  # Bounds what a power failure can lose.


DEFAULT_LIMITS = Limits()

# Costs are in tokens. A request that is not listed costs 1.
REQUEST_COSTS: dict[type[requests.Request], int] = {
    requests.HelloRequest: 8,
    requests.CreateRequest: 8,
    requests.JoinRequest: 8,
    requests.WatchRequest: 40,
    requests.PaceRequest: 40,
    requests.ListRequest: 20,
    requests.UndoRequest: 40,
    requests.HintRequest: 10,
    requests.ReviewRequest: 400,
    requests.ReplayRequest: 200,
}
PASSWORD_COST = 40  # Password hashing is deliberately slow.
BYTES_PER_TOKEN = 256  # Input is also charged by size, so that blank lines are not free.
