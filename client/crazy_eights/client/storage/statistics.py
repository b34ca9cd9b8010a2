"""The player's game results, stored in `record.sqlite3`."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from crazy_eights.client.rule_labels import format_rules_label
from crazy_eights.protocol.replies import TableReply
from crazy_eights.util.errors import UserError
from crazy_eights.util.files import get_data_directory

SCHEMA_VERSION = 1

# `by_kind` is a covering index, so `load_statistics` needs no table scan and no sort.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS games (
    commitment TEXT NOT NULL, seat INTEGER NOT NULL, ended TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    rules TEXT NOT NULL, opponents TEXT NOT NULL, players INTEGER NOT NULL,
    won INTEGER NOT NULL, left_early INTEGER NOT NULL,
    PRIMARY KEY (commitment, seat)
);
CREATE INDEX IF NOT EXISTS by_kind ON games (rules, opponents, players, won, left_early);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class GameTotals(NamedTuple):
    rules: str
    opponents: str  # Stored text: a level, "mixed levels" or "people".
    player_count: int
    game_count: int
    win_count: int
    left_early_count: int


def record_game(table: TableReply, commitment: str, winners: list[int] | None) -> None:
    """Record a game, unless it is already recorded. `winners` is None if the player left early."""
    others = [player for seat, player in enumerate(table.players) if player and seat != table.seat]
    levels = {player.house for player in others}
    opponents = "people" if None in levels else "mixed levels" if len(levels) != 1 else levels.pop()
    player_count = len(others) + 1
    label, won = format_rules_label(table.rules, player_count), table.seat in (winners or ())
    with _open_database() as database, database:
        database.execute(
            "INSERT OR IGNORE INTO games (commitment, seat, rules, opponents, players, won, "
            "left_early) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (commitment, table.seat, label, opponents, player_count, won, winners is None),
        )


def load_statistics() -> list[GameTotals]:
    """Return the totals for each combination of rules, opponents and player count."""
    if not _get_path().exists():
        return []
    with _open_database() as database:
        rows = database.execute(
            "SELECT rules, opponents, players, count(*), sum(won), sum(left_early) FROM games "
            "GROUP BY rules, opponents, players ORDER BY rules, opponents, players"
        )
        return [GameTotals(*row) for row in rows]


@contextmanager
def _open_database() -> Iterator[sqlite3.Connection]:
    path = _get_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as database:
            [(version,)] = database.execute("PRAGMA user_version")
            if version > SCHEMA_VERSION:
                raise UserError(
                    f"your record, {path}, is from a newer release: upgrade crazy-eights"
                )
            if not version:
                database.executescript(_SCHEMA)
            yield database
    except (OSError, sqlite3.Error) as error:
        raise UserError(f"cannot use your record, {path}: {error}") from None


def _get_path() -> Path:
    return get_data_directory() / "record.sqlite3"
