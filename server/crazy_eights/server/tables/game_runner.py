"""Runs one game: prompts, house moves, the end of each hand, and the journal entries of each."""

from enum import Enum, auto
from math import ceil, inf

from crazy_eights.ai.registry import FALLBACK_LEVEL, PLAYER_FACTORIES, WORKER_LEVELS
from crazy_eights.engine.game import UNDO, Game
from crazy_eights.engine.moves import Move
from crazy_eights.engine.view import Undo
from crazy_eights.protocol.codec import RequestError, encode_message
from crazy_eights.protocol.replies import ErrorReply, TurnReply, WaitingReply
from crazy_eights.server.context import ServerContext
from crazy_eights.server.game_record import GameRecord
from crazy_eights.server.session import ClientSession
from crazy_eights.server.tables.options import TableOptions
from crazy_eights.server.tables.seating import Seat, Seating
from crazy_eights.server.tables.updates import UpdateBroadcaster
from crazy_eights.server.workers.jobs import MoveJob
from crazy_eights.util.errors import IllegalMoveError

# These two are part of the journal format.
_DEAL = "deal"  # The entry for dealing the next hand.
_UNACKNOWLEDGED = "~"  # Prefixes a move that the server made for a player who did not answer.

_MIN_BREAK_SECONDS = 20.0  # Time to read a result, however short the move clock.
_HOUSE_DELAY_SECONDS = {None: 0.0, "relaxed": 1.6, "normal": 0.9, "fast": 0.3}
_DRAW_DELAY_FACTOR = 0.25  # Applies between the draws of one turn.


class WaitReason(Enum):
    PLAYER_MOVE = auto()  # Times out when the move clock expires.
    HOUSE_DELAY = auto()  # Times out when the server moves for a house player or an away seat.
    WORKER_MOVE = auto()  # No timeout: the worker's supervisor has one.
    HAND_BREAK = auto()  # Times out when the next hand is dealt without every `ready`.
    GAME_OVER = auto()  # Due at once: the table must end the game.


_PLAYER_MOVE = WaitReason.PLAYER_MOVE  # A global is faster than an enum attribute on the move path.


class GameRunner:
    """A state machine without timers or callbacks.

    Each method advances the game until it blocks, and sets `wait_reason`, `current_seat` and
    `deadline`. `Table.poll_runner` then schedules the table's timer, or ends the game.
    """

    __slots__ = (
        "_batch", "_context", "_move_seconds", "_move_time_ms", "_options", "_paused_at",
        "_seating", "_timers", "_updates", "current_seat", "deadline", "game", "is_held", "record",
        "turn", "wait_reason",
    )  # fmt: skip

    def __init__(
        self,
        context: ServerContext,
        options: TableOptions,
        seating: Seating,
        record: GameRecord,
        game: Game,
        turn: int,
    ) -> None:
        self._context, self._options, self._seating = context, options, seating
        self._batch, self._timers = context.batch, context.timers  # Saves lookups on each move.
        self.record, self.game = record, game
        self.turn = turn  # The current turn ID. Each journal entry increments it.
        self.wait_reason, self.deadline = WaitReason.PLAYER_MOVE, inf
        self.current_seat = seating.seats[game.hand.to_move]
        self.is_held = False  # A solo player has paused the house players.
        self._paused_at: float | None = None  # Set while no player is connected.
        self._move_time_ms = ceil(options.time_ms) or None
        self._move_seconds = ceil(options.time_ms) / 1000 or inf
        self._updates = UpdateBroadcaster(context.batch, seating, game)

    @property
    def next_timeout(self) -> float:
        """`deadline`, or infinity while the game is paused or held."""
        is_held = self.is_held and self.wait_reason is WaitReason.HOUSE_DELAY
        return inf if is_held or self._paused_at is not None else self.deadline

    # Requests

    def is_open_turn(self, session: ClientSession, turn: int) -> bool:
        return (
            turn == self.turn
            and self.wait_reason is _PLAYER_MOVE
            and self.current_seat.session is session
        )

    def play_move(self, move: Move) -> bool:
        """Answer the open turn, and return whether `move` was legal. If not, prompt again."""
        seat, turn = self.current_seat, self.turn
        try:
            move = self.game.hand.play(move)
        except IllegalMoveError as error:
            assert seat.session
            seat.session.send_reply(RequestError("illegal_move", str(error)).reply)
            self._send_turn(seat, self._get_remaining_ms())
            return False
        self._batch.record_move((self._seating.table_id, turn, move))
        self.turn = turn + 1
        seat.last_acknowledged_turn, seat.timeout_count = turn, 0
        self.advance_game()
        return True

    def undo_play(self, seat: Seat) -> None:
        """Undo the play that `seat` has just made, and prompt it again. Raises RequestError."""
        game, max_undos = self.game, self._context.limits.max_undos_per_hand
        if seat.is_away:
            raise RequestError("not_allowed", "you are marked as away: send `back` first")
        [last_event] = game.hand.events(None, game.hand.event_count - 1)
        if getattr(last_event, "seat", None) != seat.number:
            message = "you can take a card back only just after you play it"
            raise RequestError("not_allowed", message)
        if game.undo_count >= max_undos:
            raise RequestError("over_limit", f"a hand allows {max_undos} cards to be taken back")
        unread_events = game.hand.events(seat.number, seat.event_cursor.index)
        try:
            undo = Undo(seat.number, game.undo_play())
        except IllegalMoveError as error:
            raise RequestError("not_allowed", str(error)) from None
        self._append_to_journal(UNDO)
        self.restart_wait()
        hand, events, time_ms = game.hand, [*unread_events, undo], self._move_time_ms
        seat.event_cursor.index = hand.event_count
        assert seat.session
        reply = TurnReply(hand.legal, hand.view(seat.number), events, self.turn, time_ms)
        seat.session.send_reply(reply)
        self._updates.broadcast_undo(undo, time_ms)

    def mark_ready(self, seat: Seat) -> None:
        if self.wait_reason is WaitReason.HAND_BREAK and not seat.is_ready:
            seat.is_ready, seat.last_acknowledged_turn, seat.timeout_count = True, self.turn, 0
            self._deal_if_ready()

    # Seating changes

    def send_current_state(self, session: ClientSession, seat: Seat | None) -> None:
        """Send missed results and the position to a player who resumed, or to a new watcher."""
        is_break = self.wait_reason is WaitReason.HAND_BREAK
        has_clock = self.wait_reason is WaitReason.PLAYER_MOVE
        # During a break, the hand that has just ended is always sent.
        known_turn = self.turn - 1 if is_break else self.turn
        if seat:
            known_turn = min(known_turn, seat.last_acknowledged_turn)
            self.is_held = False  # A hold ends with the connection that requested it.
        for reply in self.record.rebuild_hand_ends(known_turn, seat.number if seat else None):
            session.send_reply(reply)
        if is_break and not seat:
            session.send_reply(self._build_waiting_reply())
        elif is_break:
            self._deal_if_ready()
        elif seat is self.current_seat and has_clock:
            self._send_turn(seat, self._get_remaining_ms())
        elif seat is self.current_seat:  # It was away, so the server was about to move for it.
            self.advance_game()
        elif session.wants_updates or not seat:
            time_ms = self._get_remaining_ms() if has_clock else None
            self._updates.send_full_update(session, seat, time_ms)

    def handle_return(self, seat: Seat) -> None:
        """Continue after `seat` ceased to be away."""
        if self.wait_reason is WaitReason.HAND_BREAK:
            self._deal_if_ready()
        elif seat is self.current_seat:
            self.advance_game()

    def handle_departure(self, seat: Seat) -> None:
        """Continue after the player in `seat` disconnected or left."""
        self.is_held = False
        if self.wait_reason is WaitReason.HAND_BREAK:
            if self._seating.has_connected_player:
                self._deal_if_ready()
        elif seat.has_left and seat is self.current_seat:
            self.restart_wait()

    def set_paused(self, is_paused: bool) -> None:
        """Stop the game's clock, or restart it and postpone the deadline by the time stopped."""
        now = self._timers.now
        if is_paused and self._paused_at is None:
            self._paused_at = now
        elif not is_paused and self._paused_at is not None:
            self.deadline += now - self._paused_at
            self._paused_at = None

    # Game flow

    def reset_hand_state(self) -> None:
        self._updates.watcher_cursor.reset()
        for seat in self._seating.seats:
            seat.event_cursor.reset()
            seat.is_ready, seat.strategy = False, None

    def advance_game(self) -> None:
        """Announce the position, and play house moves and deal hands until the game must wait."""
        seating = self._seating
        while True:
            hand = self.game.hand
            if hand.result:
                if not self._end_hand():
                    return
                continue
            seat = self.current_seat = seating.seats[hand.to_move]
            if not (seat.house_level or seat.is_away):
                self.wait_reason = _PLAYER_MOVE
                self.deadline = self._timers.now + self._move_seconds
                self._send_turn(seat, self._move_time_ms)
                if seating.needs_updates:
                    self._updates.broadcast_update(self._get_remaining_ms(), seat)
                return
            if seating.needs_updates:
                self._updates.broadcast_update(None)
            has_delay = self._options.pace or seat.is_away or self.is_held
            if has_delay or seat.house_level in WORKER_LEVELS:
                self.restart_wait()
                return
            self._append_to_journal(hand.play(self._choose_house_move(seat)))

    def restart_wait(self) -> None:
        """Set `wait_reason` from the position, and give the wait its full duration."""
        hand = self.game.hand
        seat = self.current_seat = self._seating.seats[hand.to_move]
        if hand.result:
            reason, seconds = WaitReason.HAND_BREAK, max(self._move_seconds, _MIN_BREAK_SECONDS)
        elif seat.house_level or seat.is_away:
            # Without a delay, a game in which everyone is away would end before anyone returned.
            pace = self._options.pace or ("fast" if seat.is_away else None)
            factor = _DRAW_DELAY_FACTOR if hand.drawn else 1
            reason, seconds = WaitReason.HOUSE_DELAY, _HOUSE_DELAY_SECONDS[pace] * factor
        else:
            reason, seconds = WaitReason.PLAYER_MOVE, self._move_seconds
        self.wait_reason, self.deadline = reason, self._get_game_time() + seconds

    def expire_wait(self) -> list[Seat]:
        """Return the seats that missed the deadline. Follow with `continue_after_timeout`."""
        if self.wait_reason is WaitReason.HOUSE_DELAY:
            return []
        if self.wait_reason is WaitReason.HAND_BREAK:
            return self._get_unready_seats()
        if session := self.current_seat.session:
            message = f"your {self._options.time_ms} ms ran out, and the server finished your turn"
            session.send_reply(ErrorReply("timeout", message))
        return [self.current_seat]

    def continue_after_timeout(self) -> MoveJob | None:
        """Make the deal or move that is due. If a worker must choose it, return the job instead."""
        hand, seat = self.game.hand, self.current_seat
        if self.wait_reason is WaitReason.HAND_BREAK:
            self._deal_hand()
        elif self.wait_reason is WaitReason.PLAYER_MOVE:
            self._append_to_journal(_UNACKNOWLEDGED + hand.play(hand.legal[0]))
            while hand.drawn and not hand.result:
                if self._seating.needs_updates:
                    self._updates.broadcast_update(None)
                self._append_to_journal(_UNACKNOWLEDGED + hand.play(hand.legal[0]))
        elif seat.house_level in WORKER_LEVELS:
            # Forced moves go to the worker too, or their speed would reveal that they were forced.
            self.wait_reason, self.deadline = WaitReason.WORKER_MOVE, inf
            return MoveJob(seat.house_level, hand.rules, hand.get_turn())
        else:
            move = hand.play(self._choose_house_move(seat))
            self._append_to_journal(_UNACKNOWLEDGED + move if seat.is_away else move)
        self.advance_game()
        return None

    def play_worker_move(self, move: Move | None) -> None:
        """Play the worker's `move`, or the fallback level's if `move` is None or illegal."""
        hand = self.game.hand
        if move is None or move not in hand.legal:
            move = self._choose_fallback_move()
        if self.is_held or self._paused_at is not None:
            self.restart_wait()  # The job is submitted again when play continues.
        else:
            self._append_to_journal(hand.play(move))
            self.advance_game()

    def replay_journal_entry(self, entry: str) -> None:
        """Apply `entry` during recovery, without replies. Raises IllegalMoveError."""
        game = self.game
        if entry == _DEAL:
            game.deal_next_hand()
        elif entry.startswith(_UNACKNOWLEDGED):
            game.hand.play(entry.removeprefix(_UNACKNOWLEDGED))
        else:
            self._seating.seats[game.hand.to_move].last_acknowledged_turn = self.turn
            game.apply_log([entry])
        self.turn += 1
        if game.hand.result:
            self.record.add_hand(game, self.turn, self._context.limits.max_game_record_bytes)

    def _end_hand(self) -> bool:
        """Record and broadcast the result. Returns whether the next hand was dealt."""
        self.record.add_hand(self.game, self.turn, self._context.limits.max_game_record_bytes)
        self._updates.broadcast_hand_end(self.record)
        self.record.winners = self.game.winners
        if self.record.winners is not None:
            self.wait_reason, self.deadline = WaitReason.GAME_OVER, -inf
        elif self._get_unready_seats():
            self.restart_wait()
            self._batch.broadcast_reply(self._seating.sessions, self._build_waiting_reply())
        else:
            self._deal_hand()
            return True
        return False

    def _deal_if_ready(self) -> None:
        if self._get_unready_seats():
            self._batch.broadcast_reply(self._seating.sessions, self._build_waiting_reply())
        else:
            self._deal_hand()
            self.advance_game()

    def _get_unready_seats(self) -> list[Seat]:
        return [
            seat
            for seat in self._seating.seats
            if seat.session and seat.session.is_human and not seat.is_ready and not seat.is_away
        ]

    def _deal_hand(self) -> None:
        self.game.deal_next_hand()
        self._append_to_journal(_DEAL)
        self.reset_hand_state()

    def _choose_house_move(self, seat: Seat) -> Move:
        hand = self.game.hand
        if len(hand.legal) == 1:
            return hand.legal[0]
        if not seat.house_level:  # The player is away.
            return self._choose_fallback_move()
        if not seat.strategy:
            seat.strategy = PLAYER_FACTORIES[seat.house_level](hand.rules, self._context.house_rng)
            seat.event_cursor.reset()
        return seat.strategy(seat.event_cursor.read_turn(hand))

    def _choose_fallback_move(self) -> Move:
        strategy = PLAYER_FACTORIES[FALLBACK_LEVEL](self.game.rules, self._context.house_rng)
        return strategy(self.game.hand.get_turn())

    def _append_to_journal(self, entry: str) -> None:
        self._batch.record_move((self._seating.table_id, self.turn, entry))
        self.turn += 1

    def _send_turn(self, seat: Seat, time_ms: int | None) -> None:
        if session := seat.session:
            hand, number = self.game.hand, seat.number
            events = seat.event_cursor.read_events(hand, number)
            reply = TurnReply(hand.legal, hand.view(number), events, self.turn, time_ms)
            self._batch.queue_reply(session, encode_message(reply))

    def _build_waiting_reply(self) -> WaitingReply:
        seat_numbers = [seat.number for seat in self._get_unready_seats()]
        return WaitingReply(seat_numbers, self._get_remaining_ms())

    def _get_game_time(self) -> float:
        return self._timers.now if self._paused_at is None else self._paused_at

    def _get_remaining_ms(self) -> int | None:
        seconds = self.deadline - self._get_game_time()
        return None if seconds == inf else max(round(seconds * 1000), 1)
