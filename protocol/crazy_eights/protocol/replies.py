"""Messages from the server to a client.

Tags and field names are the wire format. Each class is named for its tag.
"""

from typing import Literal

from msgspec import Struct

from crazy_eights.engine.moves import Move
from crazy_eights.engine.replay import Replay
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.scoring import HandResult
from crazy_eights.engine.view import Event, Turn, View
from crazy_eights.protocol.requests import Pace

ErrorCode = Literal[
    "bad_message", "bad_protocol", "line_too_long", "bad_rules", "no_such_table", "table_full",
    "table_exists", "bad_token", "illegal_move", "stale_turn", "timeout", "bad_password",
    "not_allowed", "over_limit", "server_fault",
]  # fmt: skip

LEVELS = ("gentle", "steady", "sharp", "master")  # Offered in the menus, weakest first.
BASELINE_LEVELS = ("beginner", "eager", "random")  # For measurement.
DEFAULT_LEVEL = "steady"


class _Reply(Struct, omit_defaults=True, gc=False):
    pass


class WelcomeReply(_Reply, tag="welcome"):
    protocol: int
    name: str
    token: str
    greeting: str | None = None


class PlayerInfo(_Reply):
    name: str  # Unique at the table.
    connected: bool
    house: str | None
    away: bool = False


class TableReply(_Reply, tag="table"):
    table: str
    seat: int | None
    players: list[PlayerInfo | None]
    rules: Rules
    games: int
    time_ms: int | float  # 0: no clock.
    playing: bool = False  # A game is in progress.
    waiting_room: bool = False
    owner: int | None = None  # The seat that may send `start`, `add_house` and `remove`.
    pace: Pace | None = None
    hints: bool = False
    undo: bool = False
    watchers: int = 0  # Sent only to the players in a waiting room.


class GameStartReply(_Reply, tag="game_start"):
    """Sent before a game's first deal, and again on `resume` and `watch`."""

    game: int  # The game number at this table, from 1.
    commitment: str
    sheet: list[list[int]] = []  # The totals after each finished hand, for the last 100 hands.


class TurnReply(Turn, tag="turn", gc=False):
    turn: int
    time_ms: int | None


class UpdateReply(_Reply, tag="update"):
    view: View
    events: list[Event]
    time_ms: int | None = None  # Remaining for the player to move.


class HandEndReply(HandResult, tag="hand_end", omit_defaults=True, gc=False):
    events: list[Event]
    game: int = 0  # With `hand`, identifies a result that is resent on `resume`.
    hand: int = 0


class WaitingReply(_Reply, tag="waiting"):
    """The next hand is dealt when these seats are `ready`, or after `time_ms`."""

    seats: list[int]
    time_ms: int | None


class GameEndReply(_Reply, tag="game_end"):
    winners: list[int]
    scores: list[int]
    last: bool
    game: int = 0
    secret: str | None = None


class LeftReply(_Reply, tag="left"):
    table: str
    reason: str


class ErrorReply(_Reply, tag="error"):
    code: ErrorCode
    message: str


class TableSummary(_Reply):
    table: str
    players: list[PlayerInfo | None]
    rules: Rules
    playing: bool
    password: bool
    watchers: int


class TablesReply(_Reply, tag="tables"):
    tables: list[TableSummary]  # Joinable tables first, oldest first; at most 100.
    total: int


class HintReply(_Reply, tag="hint"):
    turn: int
    move: Move
    reason: str


class ReviewItem(_Reply):
    number: int  # The move number in the hand, from 1, excluding undone plays.
    played: Move
    better: Move
    cost: float  # In points.
    reason: str


class ReviewReply(_Reply, tag="review"):
    remarks: list[ReviewItem]  # Costliest first; only those of statistical significance.


class ReplayReply(_Reply, tag="replay"):
    replay: Replay


class ChatReply(_Reply, tag="chat"):
    name: str
    seat: int | None
    text: str


class NoticeReply(_Reply, tag="notice"):
    """A message from the server or its operator."""

    text: str


class ByeReply(_Reply, tag="bye"):
    """Sent before the server closes the connection."""

    reason: str
    retry: bool  # Whether the client should reconnect automatically.


class PongReply(_Reply, tag="pong"):
    pass


Reply = (
    WelcomeReply | TableReply | GameStartReply | TurnReply | UpdateReply | HandEndReply
    | WaitingReply | GameEndReply | LeftReply | ErrorReply | TablesReply | HintReply | ReviewReply
    | ReplayReply | ChatReply | NoticeReply | ByeReply | PongReply
)  # fmt: skip
