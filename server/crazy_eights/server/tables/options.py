"""The options of a table. The encoded field names are part of the snapshot format."""

from functools import lru_cache

from msgspec import Struct, field

from crazy_eights.engine.rules import Settings, build_settings
from crazy_eights.protocol.requests import CreateRequest, Pace
from crazy_eights.server.auth import hash_password
from crazy_eights.server.config import ServerConfig

_MAX_TIME_MS = 10**15  # Still an exact integer in every language's JSON parser.

resolve_cached_rules = lru_cache(maxsize=256)(Settings.resolve_rules)


class TableOptions(Struct, gc=False):
    settings: Settings
    seat_count: int = field(name="seats")  # With a waiting room, the maximum.
    game_count: int = field(name="games")  # 0: no limit.
    time_ms: int | float
    password_digest: bytes | None = field(name="password")
    has_waiting_room: bool = field(name="waiting_room")
    pace: Pace | None
    allows_hints: bool = field(name="hints")
    away_after: int


def build_table_options(request: CreateRequest, config: ServerConfig) -> TableOptions:
    """Apply the server's defaults to `request`. Raises RulesError if its rules are invalid."""
    settings = build_settings(config.rules if request.rules is None else request.rules)
    resolve_cached_rules(settings, request.seats)
    time_ms = min(config.time_ms if request.time_ms is None else request.time_ms, _MAX_TIME_MS)
    return TableOptions(
        settings=settings,
        seat_count=request.seats,
        game_count=1 if request.games is None else request.games,
        time_ms=int(time_ms) if time_ms == int(time_ms) else time_ms,
        password_digest=hash_password(request.password) if request.password else None,
        has_waiting_room=bool(request.waiting_room),
        pace=request.pace,
        allows_hints=bool(request.hints),
        away_after=request.away_after or 0,
    )
