"""The configuration of a run, from which each game's deals, seating and seeds are derived."""

from hashlib import sha256
from typing import Literal, NamedTuple

from msgspec import Struct

from crazy_eights.engine.rules import Rules


class BotLimits(Struct, frozen=True):
    move_timeout_ms: int  # 0 disables both timeouts.
    start_timeout_ms: int  # For loading or connecting.
    trace: bool = False

    @property
    def is_debugging(self) -> bool:
        return self.trace or not self.move_timeout_ms

    def get_timeout_seconds(self, starting: bool = False) -> float:
        timeout_ms = self.start_timeout_ms if starting else self.move_timeout_ms
        return timeout_ms / 1000 if self.move_timeout_ms else 1e9


class SequentialTest(NamedTuple):
    """The parameters of the test between the first two players."""

    error_rate: float
    margin: float


class RunConfig(Struct, frozen=True, kw_only=True):
    """A run is a sequence of rounds, which are assigned to the tables round-robin.

    In a *round*, each player of one table plays one game from every seat. A player's *slot* is
    its index in that table's tuple, whichever seat it has.
    """

    players: tuple[str, ...]
    tables: tuple[tuple[int, ...], ...]  # Indices into `players`.
    rules: Rules
    limits: BotLimits
    seed: int
    games: range  # The indices of the games to play at each table.
    paired: bool = True  # The games of a round share their deals.
    rated: bool = False
    sequential_test: SequentialTest | None = None
    replay_filter: Literal["all", "lost"] | None = None  # "lost": by the player in slot 0.

    @property
    def seat_count(self) -> int:
        return len(self.tables[0])

    @property
    def round_count(self) -> int:
        first, last = self.games[0] // self.seat_count, self.games[-1] // self.seat_count
        return (last - first + 1) * len(self.tables)

    def get_round(self, round_index: int) -> tuple[int, range]:
        """Return the indices of a round's table and games."""
        cycle, table = divmod(round_index, len(self.tables))
        start = (self.games.start // self.seat_count + cycle) * self.seat_count
        stop = start + self.seat_count
        return table, range(max(start, self.games.start), min(stop, self.games.stop))

    def get_table_seed(self, table: int) -> int:
        """Return the seed with which a run of this table alone plays the same games."""
        return self.seed + table

    def derive_secret(self, table: int, game: int) -> bytes:
        deal_index = game - game % self.seat_count if self.paired else game
        return self._derive_bytes(table, "deal", deal_index)

    def derive_rng_seed(self, table: int, game: int) -> int:
        """Return the seed for the players' own random choices."""
        return int.from_bytes(self._derive_bytes(table, "luck", game)[:8])

    def derive_seating(self, table: int, game: int) -> list[int]:
        """Return each seat's slot. The order is shuffled for each round, and rotates within it."""
        cycle, rotation = divmod(game, self.seat_count)
        slots = list(range(self.seat_count))
        slots.sort(key=lambda slot: self._derive_bytes(table, f"order {slot}", cycle))
        return slots[rotation:] + slots[:rotation]

    def _derive_bytes(self, table: int, label: str, index: int) -> bytes:
        # Changing a label would change the result of every seeded run.
        return sha256(f"{self.get_table_seed(table)} {label} {index}".encode()).digest()
