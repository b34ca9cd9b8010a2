"""One handler for each admin request. A command returns a summary, and a query its rows."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import batched
from pathlib import Path

import msgspec
import trio

from crazy_eights.engine.replay import Replay
from crazy_eights.protocol.replies import NoticeReply
from crazy_eights.server.admin import messages
from crazy_eights.server.log import event_counts, log_event
from crazy_eights.server.rate_limit import LOOPBACK, normalize_address
from crazy_eights.server.server import Server
from crazy_eights.server.session import ClientSession
from crazy_eights.server.storage.database import DATABASE_NAME
from crazy_eights.server.tables.seating import Seat
from crazy_eights.server.tables.table import Table
from crazy_eights.util.errors import UserError
from crazy_eights.util.text import format_count, sanitize_text

_ROWS_PER_CHECKPOINT = 100  # A long query yields to the tables this often.
_FAULT_EVENTS = ("fault", "worker_fault", "table_set_aside")
_decode_replay: Callable[[bytes], Replay | None] = msgspec.json.Decoder(Replay | None).decode


def get_handler_name(request_type: type[messages.AdminRequest]) -> str:
    """Return, for example, "handle_list_bans" for ListBansRequest."""
    words = re.findall("[A-Z][a-z]+", request_type.__name__.removesuffix("Request"))
    return "_".join(["handle", *words]).lower()


class AdminHandlers:
    """Each handler raises UserError if its request cannot be executed."""

    def __init__(self, server: Server, data_directory: Path) -> None:
        self._server, self._data_directory, core = server, data_directory, server.core
        self._registry, self._admission, self._store = core.registry, core.admission, core.store
        self._started_at = time.monotonic()
        self.version = version("crazy-eights")  # Read now, before an upgrade can replace it.

    async def dispatch_request(self, request: messages.AdminRequest) -> object:
        return await getattr(self, get_handler_name(type(request)))(request)

    def get_status(self) -> messages.Status:
        """Return the current figures. Safe to call from any thread."""
        config, certificate = self._server.core.context.config, self._server.transport.certificate
        paths = [self._data_directory / f"{DATABASE_NAME}{suffix}" for suffix in ("", "-wal")]
        return messages.Status(
            version=self.version,
            pid=os.getpid(),
            port=self._server.port,
            fingerprint=certificate.fingerprint if certificate else None,
            uptime_seconds=int(time.monotonic() - self._started_at),
            connections=len(self._admission.sessions),
            max_connections=config.max_connections,
            tables=len(self._registry.tables_by_name),
            moves=self._store.move_count,
            games=self._store.game_count,
            faults=sum(event_counts[event] for event in _FAULT_EVENTS),
            bans=len(self._store.banned_addresses),
            database_bytes=sum(path.stat().st_size for path in paths),
            disk_free_bytes=shutil.disk_usage(self._data_directory).free,
        )

    async def handle_status(self, _: messages.StatusRequest) -> messages.Status:
        return self.get_status()

    async def handle_list_tables(self, _: messages.ListTablesRequest) -> list[messages.TableRow]:
        return await _build_rows(self._registry.tables_by_name.values(), _build_table_row)

    async def handle_list_players(self, _: messages.ListPlayersRequest) -> list[messages.PlayerRow]:
        return await _build_rows(self._list_sessions(None), self._build_player_row)

    async def handle_list_bans(self, _: messages.ListBansRequest) -> list[messages.BanRow]:
        return [
            messages.BanRow(address, _convert_timestamp(since), reason)
            for address, since, reason in self._store.list_bans()
        ]

    async def handle_list_games(self, request: messages.ListGamesRequest) -> list[messages.GameRow]:
        rows, last_id = list[messages.GameRow](), None
        while len(rows) < request.limit:
            if not (games := self._store.list_games(last_id, _ROWS_PER_CHECKPOINT)):
                break
            for game_id, end_time, table, encoded_replay in games:
                replay = _decode_replay(encoded_replay)
                names = [player.name for player in replay.players] if replay else []
                if _has_name([table], request.table) and _has_name(names, request.player):
                    scores = replay.hands[-1].scores if replay else []
                    ended = _convert_timestamp(end_time)
                    rows.append(messages.GameRow(game_id, ended, table, scores, names))
                last_id = game_id
            await trio.lowlevel.checkpoint()
        return rows[: request.limit]

    async def handle_get_replay(self, request: messages.GetReplayRequest) -> Replay:
        if not (encoded_replay := self._store.get_replay(request.id)):
            raise UserError(f"the history has no game {request.id}: `admin games` lists its games")
        if not (replay := _decode_replay(encoded_replay)):
            raise UserError(f"game {request.id} was too long for its moves to be kept")
        return replay

    async def handle_say(self, request: messages.SayRequest) -> str:
        if not (text := sanitize_text(request.text)):
            raise UserError("the text is empty, so there is nothing to say")
        sessions, batch = self._list_sessions(request.table), self._server.core.context.batch
        self._server.run_and_commit(batch.broadcast_reply, sessions, NoticeReply(text))
        log_event("notice_sent", text=text, table=request.table)
        return f"notified {format_count(len(sessions), 'connection')}"

    async def handle_kick(self, request: messages.KickRequest) -> str:
        address = request.address and _parse_address(request.address)
        name, reason, get_name = request.name, request.reason, self._registry.get_display_name
        sessions = [
            session
            for session in self._list_sessions(request.table)
            if _has_name([get_name(session)], name) and address in (None, session.address)
        ]
        if not sessions:
            raise UserError(f"nobody called {name!r} is connected: `admin players` lists who is")
        if len(sessions) > 1 and not (request.table or address):
            raise UserError(f"{len(sessions)} are called {name!r}: add --table or --address")
        for session in sessions:
            log_event("kicked", name=get_name(session), address=session.address, reason=reason)
        message = _add_reason("the operator has removed you", reason)
        self._server.run_and_commit(self._remove_clients, sessions, message)
        return f"removed {format_count(len(sessions), 'connection')}"

    async def handle_close(self, request: messages.CloseRequest) -> str:
        table = self._find_table(request.table)
        reason = _add_reason("the operator has closed the table", request.reason)
        self._server.run_and_commit(table.close, reason)
        return f"closed {table.name}"

    async def handle_ban(self, request: messages.BanRequest) -> str:
        address, reason = _parse_address(request.address), sanitize_text(request.reason)
        self._store.add_ban(address, reason)
        log_event("banned", address=address, reason=reason)
        sessions = [session for session in self._admission.sessions if session.address == address]
        message = _add_reason("the operator has banned your address", reason)
        self._server.run_and_commit(self._remove_clients, sessions, message)
        return f"banned {address}, and closed {format_count(len(sessions), 'connection')}"

    async def handle_unban(self, request: messages.UnbanRequest) -> str:
        if (address := _parse_address(request.address)) not in self._store.banned_addresses:
            raise UserError(f"{address} is not banned: `admin bans` lists the bans")
        self._store.remove_ban(address)
        log_event("unbanned", address=address)
        return f"lifted the ban on {address}"

    def _find_table(self, name: str) -> Table:
        if not (table := self._registry.find_table(name)):
            raise UserError(f"there is no table {name!r}: `admin tables` lists them")
        return table

    def _list_sessions(self, table_name: str | None) -> list[ClientSession]:
        """Return the sessions at a table, or by default all that have sent `hello`."""
        if table_name is not None:
            return self._find_table(table_name).seating.sessions
        return [session for session in self._admission.sessions if session.name]

    def _remove_clients(self, sessions: list[ClientSession], reason: str) -> None:
        for session in sessions:
            if table := self._registry.get_table(session):
                table.remove_client(session, reason)
            session.close_with_reason(reason)

    def _build_player_row(self, session: ClientSession) -> messages.PlayerRow:
        table, seat = self._registry.get_table(session), self._registry.get_seat(session)
        return messages.PlayerRow(
            address=session.address,
            seat=seat.number if seat else None,
            table=table.name if table else None,
            name=self._registry.get_display_name(session),
        )


async def _build_rows[Item, Row](
    items: Iterable[Item], build_row: Callable[[Item], Row]
) -> list[Row]:
    rows: list[Row] = []
    for chunk in batched(list(items), _ROWS_PER_CHECKPOINT, strict=False):
        rows += map(build_row, chunk)
        await trio.lowlevel.checkpoint()
    return rows


def _build_table_row(table: Table) -> messages.TableRow:
    state, scores, seating = "waiting", list[int](), table.seating
    if runner := table.runner:
        state = f"game {runner.record.number}, hand {runner.game.hand_number}"
        scores = runner.game.hand.scores
    players = [_describe_seat(seat) for seat in seating.seats]
    return messages.TableRow(table.name, state, len(seating.watchers), scores, players)


def _describe_seat(seat: Seat) -> str:
    note = seat.house_level or ("offline" if not seat.session else "away" if seat.is_away else "")
    return f"{seat.name} [{note}]" if note else seat.name


def _has_name(names: list[str], query: str | None) -> bool:
    """Return whether `query` is None or is in `names`, ignoring case."""
    return query is None or sanitize_text(query).casefold() in map(str.casefold, names)


def _parse_address(raw_text: str) -> str:
    """Return the address in the form that the log and the lists use. Raises UserError."""
    text = raw_text.strip().lower()
    if text == LOOPBACK:
        return LOOPBACK
    with suppress(ValueError):
        return normalize_address(text.removesuffix("/64").strip("[]") if ":" in text else text)
    raise UserError(f"{raw_text!r} is not one IP address: `admin players` shows each player's")


def _add_reason(message: str, raw_reason: str) -> str:
    return f"{message}: {reason}" if (reason := sanitize_text(raw_reason)) else message


def _convert_timestamp(timestamp: float) -> datetime:
    return datetime.fromtimestamp(int(timestamp), UTC)
