"""Reads and writes the journal, table snapshots, finished games and bans.

Each batch is one transaction, and its moves are one journal row. A table gets a new snapshot when
anything else about it changes, and periodically so that the journal can be truncated.
"""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import batched
from pathlib import Path
from typing import Any

import msgspec

from crazy_eights.server.batch import Batch
from crazy_eights.server.game_record import GameRecord
from crazy_eights.server.limits import Limits
from crazy_eights.server.storage import database
from crazy_eights.server.storage.snapshot import StoredTable, serialize_table
from crazy_eights.server.tables.table import Table

_MAX_PRUNED_GAMES = 100  # In one statement.
_GAME_ROW_OVERHEAD_BYTES = 24
_APPEND_JOURNAL_ROW = "INSERT INTO journal (moves) VALUES (?)"
_encode_msgpack = msgspec.msgpack.Encoder().encode


class Store:
    """The database of one server. Every method raises UserError if SQLite or the disk fails."""

    def __init__(self, data_directory: Path | None, limits: Limits) -> None:
        self.path = data_directory / database.DATABASE_NAME if data_directory else None
        self.move_count = self.game_count = 0  # Committed since start-up.
        self.needs_sync = True
        self._limits = limits
        self._next_compaction = limits.max_journal_entries  # A value of `move_count`.
        self._uncompacted_table_ids: list[int] = []
        self._first_kept_row: int | None = None  # One row is kept, so that row IDs never repeat.
        self._backup_count = 0
        with ExitStack() as resources, database.translate_errors(self.path):
            self.database = resources.enter_context(closing(database.open_database(self.path)))
            # An open cursor would keep the lock even after its connection is closed.
            self._execute = resources.enter_context(closing(self.database.cursor())).execute
            [(self._last_game_id,)] = self._execute("SELECT coalesce(max(id), 0) FROM games")
            self.banned_addresses = {address for address, *_ in self.list_bans()}
            # Opened now, as descriptors may run out later. SQLite's locks are not on this file.
            self._wal = self.path and resources.enter_context(Path(f"{self.path}-wal").open("rb+"))
            self.close = resources.pop_all().close

    # Recovery

    def load_tables(self) -> tuple[list[StoredTable], int]:
        """Return the stored tables, and the highest table ID that occurs in the database."""
        journals = defaultdict[int, list[tuple[int, str]]](list)
        for (row,) in self._run_query("SELECT moves FROM journal ORDER BY id"):
            try:
                values = msgspec.msgpack.decode(row, type=list[int | str])
                for table_id, turn, entry in batched(values, 3, strict=True):
                    journals[int(table_id)].append((int(turn), str(entry)))
            except msgspec.DecodeError, ValueError, TypeError:
                cause = "its journal cannot be decoded"
                raise database.build_corruption_error(self.path, cause) from None
        rows = self._run_query("SELECT id, saved FROM tables ORDER BY id")
        tables = [StoredTable(table_id, data, journals[table_id]) for table_id, data in rows]
        [(last_quarantined_id,)] = self._run_query("SELECT coalesce(max(id), 0) FROM set_aside")
        return tables, max([last_quarantined_id, *journals, *(table.id for table in tables)])

    def commit_recovery(self, tables: Iterable[Table], damaged_tables: list[StoredTable]) -> None:
        """Write a snapshot of each of `tables`, quarantine the rest, and empty the journal."""
        with database.translate_errors(self.path):
            self._execute("BEGIN")
            for table_id, snapshot, journal in damaged_tables:
                row = table_id, snapshot, _encode_msgpack(journal)
                self._execute("INSERT INTO set_aside VALUES (?, ?, ?)", row)
                self._write_snapshot(table_id, None)
            for table in tables:
                self._write_snapshot(table.id, table)
            self._execute("DELETE FROM journal")
            self._execute(database.WRITE_VERSION)
            self._execute("COMMIT")

    # Batches

    def commit_batch(self, batch: Batch, tables: Mapping[int, Table]) -> None:
        """Commit all of `batch` or none of it. A dirty table absent from `tables` is deleted."""
        try:
            if batch.dirty_table_ids or self.move_count >= self._next_compaction:
                self._write_transaction(batch, tables)
            else:
                self._execute(_APPEND_JOURNAL_ROW, (_encode_msgpack(batch.journal),))
        except sqlite3.Error as error:
            with suppress(sqlite3.Error):
                self.database.rollback()
            raise database.translate_error(error, self.path) from None
        self.move_count += len(batch.journal) // 3
        self.needs_sync = True

    def sync_to_disk(self) -> None:
        """Make every commit so far durable. Safe to call from any thread."""
        self.needs_sync = False
        if self._wal:
            with database.translate_errors(self.path):
                database.sync_file(self._wal.fileno())

    @contextmanager
    def suspend_checkpoints(self) -> Iterator[None]:
        """Keep the database file unchanged, and its write-ahead log append-only, for a backup."""
        self._backup_count += 1
        try:
            self._run_update("PRAGMA wal_autocheckpoint = 0")
            self._run_update(database.WRITE_VERSION)  # A log that is due to restart does so now.
            yield
        finally:
            self._backup_count -= 1
            if not self._backup_count:
                self._run_update(database.ENABLE_CHECKPOINTS)

    # Finished games

    def list_games(self, before_id: int | None, limit: int) -> list[tuple[int, float, str, bytes]]:
        """Return the ID, end time, table name and JSON replay of each game, latest first."""
        query = "SELECT * FROM games WHERE id < ? ORDER BY id DESC LIMIT ?"
        return self._run_query(query, before_id or self._last_game_id + 1, limit)

    def get_replay(self, game_id: int) -> bytes | None:
        rows = self._run_query("SELECT replay FROM games WHERE id = ?", game_id)
        return rows[0][0] if rows else None

    def prune_history(self, max_days: int, max_megabytes: int) -> bool:
        """Delete a few of the games beyond either limit, and return whether more may remain."""
        last_excess_id = self._last_game_id - max_megabytes * 1_000_000
        with database.translate_errors(self.path):
            cursor = self._execute(
                "DELETE FROM games WHERE id IN (SELECT id FROM games ORDER BY id LIMIT ?) "
                "AND (id <= ? OR ended < ?)",
                (_MAX_PRUNED_GAMES, last_excess_id, time.time() - max_days * 86400),
            )
        return cursor.rowcount == _MAX_PRUNED_GAMES

    # Bans

    def list_bans(self) -> list[tuple[str, float, str]]:
        """Return the address, start time and reason of each ban, oldest first."""
        return self._run_query("SELECT * FROM bans ORDER BY since")

    def add_ban(self, address: str, reason: str) -> None:
        self._run_update("REPLACE INTO bans VALUES (?, ?, ?)", address, time.time(), reason)
        self.banned_addresses.add(address)

    def remove_ban(self, address: str) -> None:
        self._run_update("DELETE FROM bans WHERE address = ?", address)
        self.banned_addresses.remove(address)

    def _run_query(self, statement: str, *parameters: object) -> list[Any]:
        with database.translate_errors(self.path):
            return self._execute(statement, parameters).fetchall()

    def _run_update(self, statement: str, *parameters: object) -> None:
        self._run_query(statement, *parameters)
        self.needs_sync = True

    def _write_transaction(self, batch: Batch, tables: Mapping[int, Table]) -> None:
        self._execute("BEGIN")
        if batch.journal:
            self._execute(_APPEND_JOURNAL_ROW, (_encode_msgpack(batch.journal),))
        if self.move_count >= self._next_compaction:
            self._compact_journal(tables, entry_count=len(batch.journal) // 3)
        for table_id in batch.dirty_table_ids:
            self._write_snapshot(table_id, tables.get(table_id))
        for table_name, record in batch.finished_games:
            self._write_game(table_name, record)
        self._execute("COMMIT")
        self.game_count += len(batch.finished_games)

    def _write_snapshot(self, table_id: int, table: Table | None) -> None:
        if table:
            self._execute("REPLACE INTO tables VALUES (?, ?)", (table_id, serialize_table(table)))
        else:
            self._execute("DELETE FROM tables WHERE id = ?", (table_id,))

    def _write_game(self, table_name: str, record: GameRecord) -> None:
        replay = msgspec.json.encode(record.build_replay())
        self._last_game_id += len(replay) + len(table_name) + _GAME_ROW_OVERHEAD_BYTES
        row = self._last_game_id, time.time(), table_name, replay
        self._execute("INSERT INTO games VALUES (?, ?, ?, ?)", row)

    def _compact_journal(self, tables: Mapping[int, Table], entry_count: int) -> None:
        """Do one step: snapshot a few tables, or once all are done, delete some older rows."""
        limits = self._limits
        if self._first_kept_row is None:
            [(self._first_kept_row,)] = self._execute("SELECT coalesce(max(id), 0) FROM journal")
            self._uncompacted_table_ids = list(tables)
        # A large batch does more, or the journal would grow faster than it is compacted.
        table_count = limits.compaction_tables_per_batch + entry_count // 10
        for table_id in self._uncompacted_table_ids[-table_count:]:
            self._write_snapshot(table_id, tables.get(table_id))
        del self._uncompacted_table_ids[-table_count:]
        if not self._uncompacted_table_ids:
            cursor = self._execute(
                "DELETE FROM journal WHERE id IN (SELECT id FROM journal WHERE id < ? LIMIT ?)",
                (self._first_kept_row, limits.compaction_rows_per_batch),
            )
            if cursor.rowcount < limits.compaction_rows_per_batch:
                self._first_kept_row = None
                self._next_compaction = self.move_count + limits.max_journal_entries
