"""The client's model of its table and game, built from replies, and the fairness check."""

from collections import deque
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct, field

from crazy_eights.client.formatting import CardFormatter, GameFormatter, format_spoken_card
from crazy_eights.engine.cards import Card
from crazy_eights.engine.replay import Replay
from crazy_eights.engine.view import Deal, Draw, Event, Play, Undo, View
from crazy_eights.protocol import replies, requests
from crazy_eights.util.errors import ReplayError
from crazy_eights.util.text import sanitize_text

Phase = Literal["lobby", "waiting_room", "playing", "hand_over", "game_over"]


class ShuffleCommitment(Struct, frozen=True):
    """The first commitment received for a game. The encoded names are stored in `ticket.json`."""

    game_number: int = field(name="game")
    digest: str = field(name="commitment")
    before_deal: bool = field(name="before_deal")


class FairnessResult(NamedTuple):
    is_fair: bool | None  # None: the commitment or the replay is missing.
    text: str


class ClientState:
    """Everything that one client knows. Text from the server is sanitized as it is stored."""

    def __init__(self) -> None:
        self.name = ""  # This player's name, from `welcome`.
        self.tables: list[replies.TableSummary] | None = None  # The lobby's list, once received.
        self.chat: deque[replies.ChatReply | replies.NoticeReply] = deque(maxlen=200)
        self.error: replies.ErrorReply | None = None  # Cleared by the next request.
        self.table: replies.TableReply | None = None
        self.game_table: replies.TableReply | None = None  # The seating of the latest game.
        self.commitment: ShuffleCommitment | None = None
        self.format_card: CardFormatter = format_spoken_card  # A front end may replace it.
        self._joined_late = False  # The next `game_start` may be for a game already dealt.
        self._reset_game()

    def _reset_game(self) -> None:
        self.view: View | None = None  # The latest view. It remains after the hand ends.
        self.turn: replies.TurnReply | None = None  # The turn that has not been answered yet.
        self.deadline: float | None = None  # Of the move or the next deal; monotonic time.
        self.log: list[Event] = []  # This hand's events, without undone plays.
        self.drawn_cards: tuple[Card, ...] = ()  # This seat's last draw, until it plays.
        self.score_sheet: list[list[int]] = []  # The totals after each hand.
        self.hand_number = 1
        self.result: replies.HandEndReply | None = None  # Cleared by the next deal.
        self.unready_seats: list[int] = []  # The next deal waits for their `ready`.
        self.game_end: replies.GameEndReply | None = None  # Until the next game or `dismiss_game`.
        self.replay: Replay | None = None  # Of the finished game.
        self.fairness: FairnessResult | None = None
        self.hint: replies.HintReply | None = None  # For `turn`.
        self._last_event_is_undo = False
        self._is_following_hand = False  # `log` belongs to the hand of the next `hand_end`.
        self._observed_logs: dict[int, list[Event]] = {}  # By hand number.

    @property
    def phase(self) -> Phase:
        if self.game_end:
            return "game_over"
        if not self.table:
            return "lobby"
        return "hand_over" if self.result else "playing" if self.view else "waiting_room"

    @property
    def seat(self) -> int | None:
        """This player's seat, or None for a watcher and in the lobby."""
        return self.table.seat if self.table else None

    @property
    def is_playing(self) -> bool:
        """Whether a game is in progress at this table."""
        return bool(self.table and self.table.playing)

    @property
    def owner(self) -> replies.PlayerInfo | None:
        table = self.table
        return table.players[table.owner] if table and table.owner is not None else None

    @property
    def is_owner(self) -> bool:
        """Whether this player has the owner's rights. While the owner is absent, all players do."""
        table = self.table
        if not table or not table.waiting_room or self.seat is None:
            return False
        owner = self.owner
        return table.owner == self.seat or not owner or not owner.connected or owner.away

    @property
    def is_away(self) -> bool:
        player = self.table.players[self.seat] if self.table and self.seat is not None else None
        return bool(player and player.away)

    @property
    def is_solo(self) -> bool:
        """Whether all opponents are house players."""
        players = self.table.players if self.table and self.seat is not None else []
        return sum(not player.house for player in players if player) == 1

    @property
    def can_manage(self) -> bool:
        """Whether this player may start a game, add a house player or remove a player."""
        return self.is_owner and not self.is_playing

    @property
    def can_hint(self) -> bool:
        return bool(self.turn and self.table and self.table.hints)

    @property
    def can_undo(self) -> bool:
        if self.phase != "playing" or self._last_event_is_undo or not self.log:
            return False
        is_own_play = isinstance(self.log[-1], Play) and self.log[-1].seat == self.seat
        return is_own_play and bool(self.table and self.table.undo)

    @property
    def formatter(self) -> GameFormatter:
        """A formatter for the current game, or for the one that has just ended."""
        table = self.game_table or self.table
        assert table, "the client has not been at a table"
        players = self.replay.players if self.replay else table.players
        names = [player.name if player else "" for player in players]
        return GameFormatter(names, table.seat, (self.replay or table).rules, self.format_card)

    def dismiss_game(self) -> None:
        """Discard the finished game, which returns the phase to the waiting room or the lobby."""
        if self.game_end:
            self._reset_game()

    def apply_request(self, request: requests.Request) -> None:
        self.error = None
        match request:
            case requests.MoveRequest():
                self.turn = self.hint = None
            case requests.ReadyRequest():
                self.unready_seats = [seat for seat in self.unready_seats if seat != self.seat]
            case requests.CreateRequest() | requests.JoinRequest() | requests.WatchRequest():
                self.commitment = None
                self._joined_late = isinstance(request, requests.WatchRequest)

    def handle_disconnect(self) -> None:
        self.turn = self.hint = self.deadline = None
        self._is_following_hand = False

    def apply_reply(self, reply: replies.Reply, now: float) -> None:
        _sanitize_fields(reply)
        match reply:
            case replies.TurnReply() | replies.UpdateReply():
                self._apply_update(reply, now)
            case replies.HandEndReply():
                self._apply_hand_end(reply)
            case replies.WaitingReply():
                self.unready_seats = reply.seats
                self._set_deadline(reply.time_ms, now)
            case replies.GameStartReply():
                self._apply_game_start(reply)
            case replies.GameEndReply():
                self._apply_game_end(reply)
            case replies.TableReply():
                self._apply_table(reply)
            case replies.LeftReply():
                self.table = None
                self._reset_game()
            case replies.WelcomeReply():
                if reply.greeting and not self.name:
                    self.chat.append(replies.NoticeReply(reply.greeting))
                self.name, self._joined_late = reply.name, True
            case replies.ErrorReply():
                self.error = reply
                if reply.code == "timeout":
                    self.turn = self.hint = None
            case replies.HintReply() if self.turn and self.turn.turn == reply.turn:
                self.hint = reply
            case replies.ReplayReply():
                self.replay = reply.replay
            case replies.TablesReply():
                self.tables = reply.tables
            case replies.ChatReply() | replies.NoticeReply():
                self.chat.append(reply)

    def _set_deadline(self, time_ms: int | None, now: float) -> None:
        self.deadline = None if time_ms is None else now + time_ms / 1000

    def _apply_table(self, table: replies.TableReply) -> None:
        if not self.table:
            self._reset_game()
            self.game_table = self.tables = None  # The server has ended the list subscription.
        self.table = table
        if table.playing:
            self.game_table = table
        else:
            self._joined_late = False

    def _apply_game_start(self, start: replies.GameStartReply) -> None:
        # A later commitment for the same game is ignored, so that the server cannot change it.
        if not self.commitment or self.commitment.game_number != start.game:
            self.commitment = ShuffleCommitment(start.game, start.commitment, not self._joined_late)
            self._reset_game()
            self.game_table = self.table
        self._joined_late = self._is_following_hand = False
        self.score_sheet = list(start.sheet)
        hand_number = len(start.sheet) if self.result else len(start.sheet) + 1
        self.hand_number = max(self.hand_number, hand_number)

    def _apply_update(self, reply: replies.TurnReply | replies.UpdateReply, now: float) -> None:
        if self.game_end:  # It was resent on resuming, and belongs to the previous game.
            self.game_end = self.result = self.replay = self.fairness = None
            self.hand_number = len(self.score_sheet) + 1
        if self.result:
            self.hand_number = max(self.hand_number, len(self.score_sheet)) + 1
            self.result, self.unready_seats = None, []
        self._apply_events(reply.events, reply.view.seat)
        self._set_deadline(reply.time_ms, now)
        self.view, self._is_following_hand = reply.view, True
        self.turn = reply if isinstance(reply, replies.TurnReply) else None
        if self.hint and not (self.turn and self.turn.turn == self.hint.turn):
            self.hint = None

    def _apply_events(self, events: Sequence[Event], seat: int | None) -> None:
        for event in events:
            self._last_event_is_undo = isinstance(event, Undo)
            match event:
                case Undo():
                    del self.log[-1:]
                    continue
                case Deal():
                    self.log, self.drawn_cards = [], ()
                case Draw() if event.seat == seat:
                    self.drawn_cards = event.cards or ()
                case Play() if event.seat == seat:
                    self.drawn_cards = ()
            self.log.append(event)

    def _apply_hand_end(self, result: replies.HandEndReply) -> None:
        if not self._is_following_hand:  # It ended offline, and `game_start` had its scores.
            self.log = []
        self._apply_events(result.events, self.seat)
        if self._is_following_hand:
            self.score_sheet.append(result.scores)
            self._observed_logs[result.hand] = self.log[:]
        self.result, self.hand_number = result, result.hand or self.hand_number
        self.turn = self.hint = self.deadline = None
        self._is_following_hand = False

    def _apply_game_end(self, end: replies.GameEndReply) -> None:
        self.game_table = self.game_table or self.table
        self.game_end, self.unready_seats, self.turn, self.deadline = end, [], None, None
        self.fairness = self._verify_fairness(end)
        if self.replay:
            self.score_sheet = [hand.scores for hand in self.replay.hands]
        if end.last:
            self.table = None

    def _verify_fairness(self, end: replies.GameEndReply) -> FairnessResult:
        """Check the replay against the commitment, `end`, and the events that were received."""
        commitment, replay, logs = self.commitment, self.replay, self._observed_logs
        seat = self.game_table.seat if self.game_table else None
        if not commitment or not replay or commitment.game_number != end.game:
            text = "The shuffle was not checked: the proof of this game is missing."
            return FairnessResult(None, text)
        try:
            if replay.commitment.lower() != commitment.digest.lower():
                raise ReplayError("the server changed its commitment")
            replay.verify()
            if (replay.winners, replay.hands[-1].scores) != (end.winners, end.scores):
                raise ReplayError("the result is not the one that its moves give")
            if max(logs, default=0) > len(replay.hands) or (seat or 0) >= len(replay.players):
                raise ReplayError("its record is of another game")
            for number, (game, moves) in enumerate(replay.iter_hands(), 1):
                game.apply_log(moves)
                if number in logs and logs[number] != game.hand.events(seat):
                    raise ReplayError(f"hand {number} was not dealt and played as recorded")
        except ReplayError as error:
            return FairnessResult(False, f"Warning: this game failed the fairness check: {error}.")
        timing = "before the deal" if commitment.before_deal else "by the time you arrived"
        return FairnessResult(True, f"Fair shuffle, checked: every card was fixed {timing}.")


def _sanitize_fields(message: object) -> None:
    """Sanitize, in place, each field that holds free text. The server is not trusted."""
    for name in getattr(message, "__struct_fields__", ()):
        value = getattr(message, name)
        if isinstance(value, str) and name != "token":
            setattr(message, name, sanitize_text(value))
        elif name == "replay":
            _sanitize_fields(value)
        elif name in ("players", "tables", "remarks"):
            for item in value:
                _sanitize_fields(item)
