"""The seats and watchers of one table."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, count
from math import inf

from crazy_eights.ai.registry import FALLBACK_LEVEL
from crazy_eights.engine.hand import EventCursor
from crazy_eights.engine.view import Player
from crazy_eights.protocol.replies import PlayerInfo
from crazy_eights.server.session import ClientSession

_HOUSE_NAMES = (
    "Otter", "Heron", "Badger", "Finch", "Lynx", "Wren", "Marten", "Puffin", "Hare", "Newt",
)  # fmt: skip


@dataclass(slots=True, eq=False)
class Seat:
    number: int
    name: str  # Unique at the table.
    house_level: str | None
    client_name: str  # As sent in `welcome`.
    token_digest: bytes = b""  # Empty for a house player, and once the seat is released.
    has_left: bool = False  # A house player is finishing the game in this seat.
    is_away: bool = False
    # ID of the last turn this client answered. Results of later hands are resent on resume.
    last_acknowledged_turn: int = 0

    # The remaining fields are not stored.
    session: ClientSession | None = None
    grace_deadline: float = inf
    has_final_result: bool = False  # It was sent the last `game_end`, so it cannot be resumed.
    timeout_count: int = 0  # Consecutive timeouts.
    is_ready: bool = False  # For the next hand.
    event_cursor: EventCursor = field(default_factory=EventCursor)
    strategy: Player | None = None

    def build_player_info(self) -> PlayerInfo:
        is_connected = bool(self.session or self.house_level)
        return PlayerInfo(self.name, is_connected, self.house_level, self.is_away)


class Seating:
    """Owns the lists of seats and watchers, and the links between them and their sessions."""

    __slots__ = ("has_connected_player", "needs_updates", "owner", "seats", "table_id", "watchers")

    def __init__(self, table_id: int, seats: Iterable[Seat] = (), owner: int | None = None) -> None:
        self.table_id = table_id
        self.seats = list(seats)  # Occupied seats in order. In a game, the index is the number.
        self.owner = next((seat for seat in self.seats if seat.number == owner), None)
        self.watchers: list[ClientSession] = []
        self.has_connected_player = False
        self.needs_updates = False  # Some session is sent an `update` after each move.

    @property
    def players(self) -> list[Seat]:
        """The seats of clients, connected or not, as opposed to house players."""
        return [seat for seat in self.seats if not seat.house_level]

    @property
    def player_sessions(self) -> list[ClientSession]:
        return [seat.session for seat in self.seats if seat.session]

    @property
    def sessions(self) -> list[ClientSession]:
        return self.player_sessions + self.watchers

    def find_seat(self, session: ClientSession) -> Seat | None:
        return next((seat for seat in self.seats if seat.session is session), None)

    def add_house_player(self, number: int, level: str) -> None:
        name = self._find_unused_name(_HOUSE_NAMES)
        self._insert_seat(Seat(number, name, level, name))

    def add_player(self, number: int, session: ClientSession) -> Seat:
        """Seat `session`, which may have been watching. The first player becomes the owner."""
        numbered_names = (f"{session.name} ({suffix})" for suffix in count(2))
        name = self._find_unused_name(chain([session.name], numbered_names))
        seat = Seat(number, name, None, session.name, session.token_digest)
        if session in self.watchers:
            self.watchers.remove(session)
        if not self.players:
            self.owner = seat
        self._insert_seat(seat)
        self.attach_session(session, seat)
        return seat

    def attach_session(self, session: ClientSession, seat: Seat | None) -> None:
        """Connect `session` to `seat`, or make it a watcher if `seat` is None."""
        if seat:
            seat.session = session
        else:
            self.watchers.append(session)
        session.table_id = self.table_id
        self._update_derived_state()

    def detach_session(self, session: ClientSession) -> Seat | None:
        """Disconnect `session`. Returns its seat, which stays occupied, or None for a watcher."""
        if seat := self.find_seat(session):
            seat.session = None
        else:
            self.watchers.remove(session)
        session.detach_from_table()
        self._update_derived_state()
        return seat

    def release_seat(self, seat: Seat) -> None:
        """Detach the session of `seat`, and invalidate its token."""
        if seat.session:
            self.detach_session(seat.session)
        seat.token_digest, seat.grace_deadline = b"", inf

    def remove_seats(self, seats: list[Seat]) -> None:
        self.seats = [seat for seat in self.seats if seat not in seats]
        self._update_derived_state()

    def replace_with_house_player(self, seat: Seat) -> None:
        seat.name, seat.house_level = self._find_unused_name(_HOUSE_NAMES), FALLBACK_LEVEL
        seat.has_left, seat.is_away, seat.strategy = True, False, None
        self._update_derived_state()

    def _insert_seat(self, seat: Seat) -> None:
        self.seats.append(seat)
        self.seats.sort(key=lambda seat: seat.number)

    def _find_unused_name(self, candidates: Iterable[str]) -> str:
        used_names = {seat.name.casefold() for seat in self.seats}
        return next((name for name in candidates if name.casefold() not in used_names), "House")

    def _update_derived_state(self) -> None:
        sessions = self.player_sessions
        self.has_connected_player = bool(sessions)
        self.needs_updates = bool(self.watchers) or any(player.wants_updates for player in sessions)
        if self.owner not in self.players:
            # Never choose a bot, which may not send `start`. Without an owner, any player may.
            human_seats = (seat for seat in self.seats if seat.session and seat.session.is_human)
            self.owner = next(human_seats, None)
