"""The snapshot format of a table: MessagePack, followed by a CRC-32.

The encoded field names, and the field order of SeatSnapshot, must not change.
"""

from operator import attrgetter
from typing import NamedTuple
from zlib import crc32

import msgspec
from msgspec import Struct, field

from crazy_eights.engine.game import Game
from crazy_eights.server.context import ServerContext
from crazy_eights.server.game_record import GameRecord
from crazy_eights.server.tables.game_runner import GameRunner
from crazy_eights.server.tables.options import TableOptions
from crazy_eights.server.tables.seating import Seat, Seating
from crazy_eights.server.tables.state import TableState
from crazy_eights.server.tables.table import Table

_CRC_BYTES = 4  # SQLite has no checksums, and one flipped bit could change the cards.


class SeatSnapshot(Struct, array_like=True, gc=False):
    """The stored attributes of a Seat, under the same names."""

    number: int
    name: str
    house_level: str | None
    client_name: str
    token_digest: bytes
    has_left: bool
    is_away: bool
    last_acknowledged_turn: int


class GameSnapshot(Struct, gc=False):
    record: GameRecord = field(name="book")
    hand_number: int = field(name="hand")
    scores: list[int]
    log: str


class TableSnapshot(Struct, gc=False):
    name: str
    address: str
    options: TableOptions
    seats: list[SeatSnapshot]
    owner: int | None
    turn: int
    is_finished: bool = field(name="over")
    game: GameSnapshot | None = field(name="play")
    last_game: GameRecord | None


class StoredTable(NamedTuple):
    id: int
    snapshot: bytes
    journal: list[tuple[int, str]]  # Turn IDs and entries; some may precede the snapshot.


_get_seat_fields = attrgetter(*SeatSnapshot.__struct_fields__)
_encode_snapshot = msgspec.msgpack.Encoder().encode
_decode_snapshot = msgspec.msgpack.Decoder(TableSnapshot).decode


def serialize_table(table: Table) -> bytes:
    seating, game_snapshot = table.seating, None
    if table.runner:
        record, game = table.runner.record, table.runner.game
        game_snapshot = GameSnapshot(record, game.hand_number, game.hand.scores, " ".join(game.log))
    snapshot = TableSnapshot(
        name=table.name,
        address=table.address,
        options=table.options,
        seats=[SeatSnapshot(*_get_seat_fields(seat)) for seat in seating.seats],
        owner=seating.owner.number if seating.owner else None,
        turn=table.turn,
        is_finished=table.state is TableState.FINISHED,
        game=game_snapshot,
        last_game=table.last_game,
    )
    data = _encode_snapshot(snapshot)
    return data + crc32(data).to_bytes(_CRC_BYTES)


def deserialize_table(context: ServerContext, stored: StoredTable) -> Table:
    """Return the table as of its last journal entry, unregistered and with no timers.

    Raises ValueError, or another exception, if the snapshot or the journal is corrupt.
    """
    data = stored.snapshot[:-_CRC_BYTES]
    actual, expected = crc32(data), int.from_bytes(stored.snapshot[-_CRC_BYTES:])
    if actual != expected:
        raise ValueError(f"table {stored.id}: CRC is {actual:08x}, expected {expected:08x}")
    snapshot = _decode_snapshot(data)
    seats = [Seat(**msgspec.structs.asdict(seat)) for seat in snapshot.seats]
    seating, options = Seating(stored.id, seats, snapshot.owner), snapshot.options
    state, runner = TableState.FINISHED if snapshot.is_finished else TableState.WAITING, None
    if game_snapshot := snapshot.game:
        record, scores = game_snapshot.record, game_snapshot.scores
        game = Game(record.rules, len(seats), record.secret, game_snapshot.hand_number, scores)
        game.apply_log(game_snapshot.log.split())
        runner = GameRunner(context, options, seating, record, game, snapshot.turn)
        state = TableState.PLAYING
    name, address, last_game = snapshot.name, snapshot.address, snapshot.last_game
    table = Table(context, name, address, options, seating, state, runner, last_game)
    for turn, entry in stored.journal:
        if turn >= snapshot.turn:
            if not runner or turn != runner.turn:
                raise ValueError(f"table {table.id}: journal has turn {turn}, not {table.turn}")
            runner.replay_journal_entry(entry)
    return table
