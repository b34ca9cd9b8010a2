"""One table's lifecycle: games, the arrival and departure of clients, and its timer."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from crazy_eights.engine.game import Game
from crazy_eights.engine.replay import ReplayPlayer
from crazy_eights.engine.rules import MIN_SEATS, Rules
from crazy_eights.engine.shuffle import SECRET_BYTES
from crazy_eights.protocol import replies
from crazy_eights.server.context import ServerContext
from crazy_eights.server.game_record import GameRecord
from crazy_eights.server.log import log_event
from crazy_eights.server.session import ClientSession
from crazy_eights.server.tables.game_runner import GameRunner, WaitReason
from crazy_eights.server.tables.options import TableOptions, resolve_cached_rules
from crazy_eights.server.tables.seating import Seat, Seating
from crazy_eights.server.tables.state import TRANSITIONS, TableState
from crazy_eights.server.timers import TimerTarget
from crazy_eights.server.workers.jobs import JobResult, MoveJob, MoveResult, PendingJob

INTERNAL_ERROR_REASON = "an internal server error occurred at this table"
_LAST_GAME_OVER = "its last game is over"
_FINAL_RESULT_SECONDS = 0.01  # For the last `game_end` to be sent before its token is deleted.
_MAX_LOGGED_TIMEOUTS = 2  # Consecutive ones. A very short clock would otherwise flood the log.


@dataclass(slots=True, eq=False)
class Table(TimerTarget):
    """Drives a Seating and, for each game, a GameRunner. Only `_set_state` changes the state."""

    _context: ServerContext
    name: str
    address: str  # The creator's.
    options: TableOptions
    seating: Seating
    _state: TableState = TableState.WAITING
    runner: GameRunner | None = None
    last_game: GameRecord | None = None
    on_change: Callable[[Table], None] = lambda table: None  # Set by the registry.

    @property
    def id(self) -> int:
        return self.seating.table_id

    @property
    def state(self) -> TableState:
        return self._state

    @property
    def is_listed(self) -> bool:
        return self._state in (TableState.WAITING, TableState.PLAYING)

    @property
    def is_solo(self) -> bool:
        return len(self.seating.players) == 1

    @property
    def allows_hints(self) -> bool:
        return self.options.allows_hints or self.is_solo

    @property
    def rules(self) -> Rules:
        options = self.options
        seat_count = len(self.seating.seats) if options.has_waiting_room else options.seat_count
        return resolve_cached_rules(options.settings, max(seat_count, MIN_SEATS))

    @property
    def turn(self) -> int:
        """The current turn ID, which continues from one game to the next."""
        if self.runner:
            return self.runner.turn
        return self.last_game.hands[-1].end_turn if self.last_game else 1

    @property
    def free_seat_numbers(self) -> list[int]:
        if self._state is not TableState.WAITING:
            return []
        occupied = {seat.number for seat in self.seating.seats}
        return [number for number in range(self.options.seat_count) if number not in occupied]

    def build_summary(self) -> replies.TableSummary:
        return replies.TableSummary(
            table=self.name,
            players=self._build_player_list(),
            rules=self.rules,
            playing=self._state is TableState.PLAYING,
            password=self.options.password_digest is not None,
            watchers=len(self.seating.watchers),
        )

    def broadcast_reply(self, reply: replies.Reply) -> None:
        self._context.batch.broadcast_reply(self.seating.sessions, reply)

    def publish_changes(self) -> None:
        """Store, index and broadcast a change to the seats or options."""
        if self.runner:
            self.runner.set_paused(not self.seating.has_connected_player)
        self._mark_changed()
        self._send_table(self.seating.sessions)

    # Arrivals and departures

    def add_player(self, session: ClientSession) -> None:
        """Give `session` the lowest free seat, and start if that fills the table."""
        seat = self.seating.add_player(self.free_seat_numbers[0], session)
        seat.last_acknowledged_turn = self.turn
        self._log_seat_event("sat_down", seat, address=session.address)
        if self.free_seat_numbers or self.options.has_waiting_room:
            self.publish_changes()
        else:
            self.start_game(seat)

    def add_watcher(self, session: ClientSession) -> None:
        self.seating.attach_session(session, None)
        self._publish_watcher_count()
        self._send_table([session])
        if self.runner:
            session.send_reply(self.runner.record.build_game_start())
            self.runner.send_current_state(session, None)

    def resume_seat(self, session: ClientSession, seat: Seat) -> None:
        """Move `seat` to `session`, and send it the table, missed results and the position."""
        if old_session := seat.session:
            self.seating.detach_session(old_session)
            old_session.close_with_reason("your seat was taken up from another connection")
        self.seating.attach_session(session, seat)
        seat.event_cursor.reset()
        seat.is_away, seat.timeout_count, seat.grace_deadline = False, 0, inf
        self.publish_changes()
        self._log_seat_event("seat_resumed", seat, address=session.address)
        if self.runner:
            session.send_reply(self.runner.record.build_game_start())
        record, known_turn = self.last_game, seat.last_acknowledged_turn
        if record and (hand_ends := record.rebuild_hand_ends(known_turn, seat.number)):
            for hand_end in hand_ends:
                session.send_reply(hand_end)
            self._send_game_end(session, record)
        if self.runner:
            self.runner.send_current_state(session, seat)
            self.poll_runner()
        elif self._state is TableState.FINISHED:
            self._release_after_last_game([session])

    def clear_away_status(self, seat: Seat) -> None:
        seat.timeout_count = 0
        if seat.is_away:
            seat.is_away = False
            self.publish_changes()
            if self.runner:
                self.runner.handle_return(seat)
                self.poll_runner()

    def handle_disconnect(self, session: ClientSession) -> None:
        """Detach `session`. If it has a seat, hold that for the grace period."""
        if seat := self.seating.detach_session(session):
            self._start_grace_period(seat, self._context.config.grace_seconds)
            self._log_seat_event("player_disconnected", seat)
            self._publish_departure(seat)
        else:
            self._publish_watcher_count()

    def remove_client(self, session: ClientSession, reason: str) -> None:
        """Send `left` to a player or a watcher, and remove it permanently."""
        if seat := self.seating.find_seat(session):
            self.vacate_seat(seat, reason)
        else:
            self.handle_disconnect(session)
            session.send_reply(replies.LeftReply(self.name, reason))

    def vacate_seat(self, seat: Seat, reason: str) -> None:
        """Free `seat`, or during a game give its cards to a house player."""
        if seat.session:
            seat.session.send_reply(replies.LeftReply(self.name, reason))
        if not seat.house_level:
            self._log_seat_event("player_left", seat, reason=reason)
        self.seating.release_seat(seat)
        if self._state is TableState.PLAYING:
            self.seating.replace_with_house_player(seat)
        else:
            self.seating.remove_seats([seat])
        if self.seating.players:
            self._publish_departure(seat)
        else:
            self.close("the last player has left")

    # Lifecycle

    def start_game(self, requester: Seat) -> None:
        """Clear the away status of `requester`, renumber the seats without gaps, and deal."""
        requester.is_away, requester.timeout_count = False, 0
        for number, seat in enumerate(self.seating.seats):
            # The last game's results use the old seat numbers, so they must not be resent.
            seat.number, seat.last_acknowledged_turn = number, self.turn
        self._deal_game()
        self.poll_runner()

    def poll_runner(self) -> None:
        """End the game if it is over, or else schedule its timeout. Follows each runner call."""
        while self.runner and self.runner.wait_reason is WaitReason.GAME_OVER:
            self._end_game(self.runner.record)
        if self.runner:
            self._context.timers.schedule_timer(self, self.runner.next_timeout)

    def restart_timers(self) -> None:
        """After recovery, give each grace period and the game's wait their full duration."""
        for seat in self.seating.seats:
            if seat.token_digest:
                self._start_grace_period(seat, self._context.config.grace_seconds)
        if self.runner:
            self.runner.set_paused(True)
            self.runner.restart_wait()

    def suspend_play(self) -> None:
        """Detach every client at shutdown, without changing or announcing anything."""
        for session in self.seating.sessions:
            self.seating.detach_session(session)
        if self.runner:
            self.runner.set_paused(True)
        self._context.timers.cancel_timer(self)

    def close(self, reason: str) -> None:
        """Send `left` to every client, and delete the table."""
        if self._state is TableState.CLOSED:
            return
        if self.is_listed:
            log_event("table_closed", table=self.name, reason=reason)
        self.broadcast_reply(replies.LeftReply(self.name, reason))
        self.suspend_play()
        for seat in self.seating.seats:
            self.seating.release_seat(seat)
        self._set_state(TableState.CLOSED)
        self._mark_changed()

    def on_timer(self) -> None:
        timers, seating = self._context.timers, self.seating
        for seat in seating.players:
            if seat.grace_deadline <= timers.now and self._state is TableState.FINISHED:
                seating.release_seat(seat)
                self._mark_changed()
            elif seat.grace_deadline <= timers.now:
                self.vacate_seat(seat, "the grace period expired")
        has_token = any(seat.token_digest for seat in seating.seats)
        if self._state is TableState.FINISHED and not has_token:
            self.close(_LAST_GAME_OVER)
        if self.runner and self.runner.next_timeout <= timers.now:
            self._handle_game_timeout(self.runner)
        self.poll_runner()
        for seat in seating.seats:
            timers.schedule_timer(self, seat.grace_deadline)

    def on_timer_error(self) -> None:
        self.close(INTERNAL_ERROR_REASON)

    def _set_state(self, state: TableState, runner: GameRunner | None = None) -> None:
        if state not in TRANSITIONS[self._state]:
            raise RuntimeError(f"table {self.id}: invalid transition {self._state} -> {state}")
        self._state, self.runner = state, runner

    def _deal_game(self) -> None:
        context, was_waiting = self._context, self._state is TableState.WAITING
        number = self.last_game.number + 1 if self.last_game else 1
        record = GameRecord(number, self.rules, context.secret_source(SECRET_BYTES))
        game = Game(record.rules, len(self.seating.seats), record.secret)
        runner = GameRunner(context, self.options, self.seating, record, game, self.turn)
        self._set_state(TableState.PLAYING, runner)
        if was_waiting:
            self.publish_changes()
        self.broadcast_reply(record.build_game_start())
        runner.reset_hand_state()
        runner.advance_game()

    def _end_game(self, record: GameRecord) -> None:
        options, seating = self.options, self.seating
        record.players = [ReplayPlayer(seat.name, seat.house_level) for seat in seating.seats]
        self.last_game = record
        self._context.batch.mark_dirty(self.id)
        self._context.batch.record_finished_game(self.name, record)
        scores = record.hands[-1].scores_after
        log_event("game_over", table=self.name, game=record.number, scores=scores)
        vacated_seats = [seat for seat in seating.seats if seat.has_left]
        if record.number == options.game_count or (vacated_seats and not options.has_waiting_room):
            log_event("table_closed", table=self.name, reason=_LAST_GAME_OVER)
            self._set_state(TableState.FINISHED)
        elif options.has_waiting_room:
            self._set_state(TableState.WAITING)
        for session in seating.sessions:
            self._send_game_end(session, record)
        if self._state is TableState.FINISHED:
            self._release_after_last_game(seating.sessions)
        elif self._state is TableState.WAITING:
            seating.remove_seats(vacated_seats)
            self.publish_changes()
        else:
            self._deal_game()

    def _release_after_last_game(self, sessions: list[ClientSession]) -> None:
        for session in sessions:
            if seat := self.seating.detach_session(session):
                # The token stays in the snapshot briefly, in case a crash loses the `game_end`.
                seat.has_final_result = True
                self._start_grace_period(seat, _FINAL_RESULT_SECONDS)
        self.on_change(self)

    # Timeouts

    def _start_grace_period(self, seat: Seat, seconds: float) -> None:
        seat.grace_deadline = self._context.timers.now + seconds
        self._context.timers.schedule_timer(self, seat.grace_deadline)

    def _handle_game_timeout(self, runner: GameRunner) -> None:
        for seat in runner.expire_wait():
            seat.timeout_count += 1
            if seat.timeout_count <= _MAX_LOGGED_TIMEOUTS:
                self._log_seat_event("timeout", seat)
            if seat.timeout_count == self.options.away_after:
                seat.is_away = True
                self.publish_changes()
        if job := runner.continue_after_timeout():
            self._submit_move_job(runner, job)

    def _submit_move_job(self, runner: GameRunner, job: MoveJob) -> None:
        turn = runner.turn

        def is_current() -> bool:
            return self.runner is runner and runner.turn == turn

        def on_result(result: JobResult) -> None:
            runner.play_worker_move(result.move if isinstance(result, MoveResult) else None)
            self.poll_runner()

        self._context.move_jobs.submit_job(self.address, PendingJob(job, is_current, on_result))

    # Notifications

    def _mark_changed(self) -> None:
        self._context.batch.mark_dirty(self.id)
        self.on_change(self)

    def _publish_departure(self, seat: Seat) -> None:
        self.publish_changes()
        if self.runner:
            self.runner.handle_departure(seat)
            self.poll_runner()

    def _publish_watcher_count(self) -> None:
        self.on_change(self)
        if self._is_in_waiting_room():  # The owner may want to wait for a watcher to sit.
            self._send_table(self.seating.player_sessions)

    def _is_in_waiting_room(self) -> bool:
        return self.options.has_waiting_room and self._state is not TableState.PLAYING

    def _send_table(self, sessions: list[ClientSession]) -> None:
        options, seating = self.options, self.seating
        reply = replies.TableReply(
            table=self.name,
            seat=None,
            players=self._build_player_list(),
            rules=self.rules,
            games=options.game_count,
            time_ms=options.time_ms,
            playing=self._state is TableState.PLAYING,
            waiting_room=options.has_waiting_room,
            owner=seating.owner.number if seating.owner else None,
            pace=options.pace,
            hints=self.allows_hints,
            undo=self.is_solo,
        )
        for session in sessions:
            seat = seating.find_seat(session)
            reply.seat = seat.number if seat else None
            reply.watchers = len(seating.watchers) if seat and self._is_in_waiting_room() else 0
            session.send_reply(reply)

    def _send_game_end(self, session: ClientSession, record: GameRecord) -> None:
        seat = self.seating.find_seat(session)
        session.last_game = record, seat.number if seat else None
        if session.is_human and (replay := record.build_replay()):
            session.send_reply(replies.ReplayReply(replay))
        session.send_reply(record.build_game_end(is_last=self._state is TableState.FINISHED))

    def _build_player_list(self) -> list[replies.PlayerInfo | None]:
        """Return the players by seat number, with None for a free seat."""
        players = {seat.number: seat.build_player_info() for seat in self.seating.seats}
        seat_count = len(players) if self.runner else self.options.seat_count
        return [players.get(number) for number in range(seat_count)]

    def _log_seat_event(self, event: str, seat: Seat, **fields: str) -> None:
        log_event(event, table=self.name, seat=seat.number, name=seat.name, **fields)
