"""Messages from a client to the server. An optional field that is null counts as absent.

Tags and field names are the wire format. Each class is named for its tag.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from crazy_eights.engine.replay import Hex256
from crazy_eights.engine.rules import MAX_NUMBER, MAX_SEATS, MIN_SEATS

PROTOCOL_VERSION = 1
DEFAULT_PORT = 8808
MAX_NAME_LENGTH = 32  # These limits count characters.
MAX_TABLE_NAME_LENGTH = 64
MAX_CHAT_LENGTH = 300

Pace = Literal["relaxed", "normal", "fast"]
SeatNumber = Annotated[int, Meta(ge=0, lt=MAX_SEATS)]
Number = Annotated[int, Meta(ge=0, le=MAX_NUMBER)]


class _Request(Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    pass


class HelloRequest(_Request, tag="hello"):
    protocol: int
    name: str
    updates: bool | None = None
    resume: str | None = None
    password: str | None = None  # The server's password.
    person: bool | None = None  # Wait for this client's `ready` between hands.


class CreateRequest(_Request, tag="create"):
    seats: Annotated[int, Meta(ge=MIN_SEATS, le=MAX_SEATS)]
    table: str | None = None
    rules: dict[str, Any] | None = None
    house: list[str] | None = None
    games: Number | None = None
    time_ms: Annotated[float, Meta(ge=0)] | None = None
    password: str | None = None
    # Each game begins on `start` with the seats taken so far, and returns to the waiting room.
    waiting_room: bool | None = None
    pace: Pace | None = None  # Absent: house players move without delay.
    hints: bool | None = None  # Hints are always on for a solo player.
    away_after: Number | None = None  # Consecutive timeouts that mark a seat as away.


class JoinRequest(_Request, tag="join"):
    table: str | None = None
    password: str | None = None


class WatchRequest(_Request, tag="watch"):
    table: str
    password: str | None = None


class MoveRequest(_Request, tag="move"):
    turn: int
    move: str


class LeaveRequest(_Request, tag="leave"):
    pass


class ListRequest(_Request, tag="list"):
    follow: bool | None = None  # Resend the list on changes, until the client is at a table.


class AddHouseRequest(_Request, tag="add_house"):
    """Seat a house player. Owner only, in the waiting room."""

    level: str


class RemoveRequest(_Request, tag="remove"):
    """Free the seat of a player or a house player. Owner only, in the waiting room."""

    seat: SeatNumber


class StartRequest(_Request, tag="start"):
    """Remove the empty seats and deal. Owner only, in the waiting room."""


class SitRequest(_Request, tag="sit"):
    """Take a free seat. Watchers only, between games."""


class ReadyRequest(_Request, tag="ready"):
    """Acknowledge the result of a hand."""


class BackRequest(_Request, tag="back"):
    """Clear the sender's away status."""


class HoldRequest(_Request, tag="hold"):
    """Pause or resume the house players. Solo players only."""

    on: bool


class PaceRequest(_Request, tag="pace"):
    """Set the delay of the house players' moves. Owner only."""

    pace: Pace


class UndoRequest(_Request, tag="undo"):
    pass


class HintRequest(_Request, tag="hint"):
    turn: int


class SavedHand(Struct, forbid_unknown_fields=True, gc=False):
    """One hand of a saved game, and the seat to review."""

    rules: dict[str, Any]
    secret: Hex256
    number: Annotated[int, Meta(ge=1, le=MAX_NUMBER)]
    # Totals before the hand.
    scores: Annotated[list[Number], Meta(min_length=MIN_SEATS, max_length=MAX_SEATS)]
    moves: str
    seat: SeatNumber


class ReviewRequest(_Request, tag="review"):
    hand: SavedHand | None = None  # Absent: the last hand that the sender finished at this table.


class ReplayRequest(_Request, tag="replay"):
    """Request the last game whose `game_end` this connection was sent."""


class ChatRequest(_Request, tag="chat"):
    text: str


class PingRequest(_Request, tag="ping"):
    pass


Request = (
    HelloRequest | CreateRequest | JoinRequest | WatchRequest | MoveRequest | LeaveRequest
    | ListRequest | AddHouseRequest | RemoveRequest | StartRequest | SitRequest | ReadyRequest
    | BackRequest | HoldRequest | PaceRequest | UndoRequest | HintRequest | ReviewRequest
    | ReplayRequest | ChatRequest | PingRequest
)  # fmt: skip
