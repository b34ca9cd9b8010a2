"""The handler of each request. A handler that raises RequestError has changed nothing."""

from collections.abc import Callable

from crazy_eights.ai.registry import PLAYER_FACTORIES
from crazy_eights.engine.rules import MIN_SEATS, build_settings
from crazy_eights.protocol import replies, requests
from crazy_eights.protocol.codec import RequestError, build_protocol_error
from crazy_eights.protocol.requests import MAX_CHAT_LENGTH, MAX_TABLE_NAME_LENGTH, PROTOCOL_VERSION
from crazy_eights.server.auth import TOKEN_BYTES, AdmissionControl, hash_token
from crazy_eights.server.context import ServerContext
from crazy_eights.server.log import log_event
from crazy_eights.server.rate_limit import FixedWindow, TokenBucket
from crazy_eights.server.session import ClientSession
from crazy_eights.server.tables.options import build_table_options
from crazy_eights.server.tables.registry import TableRegistry
from crazy_eights.server.tables.seating import Seat
from crazy_eights.server.tables.state import TableState
from crazy_eights.server.tables.table import Table
from crazy_eights.server.workers import jobs
from crazy_eights.util.errors import RulesError
from crazy_eights.util.text import sanitize_text

_NO_GAME = "no game is in progress at this table"


class RequestHandlers:
    """A request with the tag `chat` goes to `handle_chat`, and so on.

    A request that is expensive to handle also needs an entry in `limits.REQUEST_COSTS`.
    """

    def __init__(
        self, context: ServerContext, registry: TableRegistry, admission: AdmissionControl
    ) -> None:
        self._context, self._registry, self._admission = context, registry, admission
        limits = context.limits
        self._history_quota = FixedWindow(limits.history_quota_bytes, limits.history_quota_seconds)

    def dispatch_request(self, session: ClientSession, request: requests.Request) -> None:
        if not session.name and not isinstance(request, requests.HelloRequest):
            example = f'{{"type":"hello","protocol":{PROTOCOL_VERSION},"name":"ada"}}'
            raise RequestError("bad_message", f"send hello first: {example}")
        handler = getattr(self, f"handle_{request.__struct_config__.tag}")
        try:
            handler(session, request)
        except RulesError as error:
            raise RequestError("bad_rules", str(error)) from None
        if table := self._registry.get_table(session):
            self._registry.table_list.remove_subscriber(session)
            table.poll_runner()

    # The lobby

    def handle_hello(self, session: ClientSession, request: requests.HelloRequest) -> None:
        if request.protocol != PROTOCOL_VERSION:
            raise build_protocol_error(request.protocol)
        if session.name:
            raise RequestError("bad_message", "this connection has sent hello already")
        name = sanitize_text(request.name)[: requests.MAX_NAME_LENGTH].strip()
        if not name and request.resume is None:
            raise RequestError("bad_message", "a name needs at least one printable character")
        self._admission.check_server_password(session, request.password)
        context, resume = self._context, request.resume
        token = context.token_source(TOKEN_BYTES).hex() if resume is None else resume
        digest = hash_token(token)
        if table := self._registry.tables_by_token.get(digest):
            self._charge_history_quota(session, table)
            seat = next(seat for seat in table.seating.seats if seat.token_digest == digest)
            name = seat.client_name
        elif resume is not None:
            cause = "its table has closed, or the seat was given up. Send hello without it"
            raise RequestError("bad_token", f"no seat is held for that token: {cause}")
        session.name, session.token_digest = name, digest
        session.wants_updates, session.is_human = bool(request.updates), bool(request.person)
        greeting = context.config.greeting
        session.send_reply(replies.WelcomeReply(PROTOCOL_VERSION, name, token, greeting))
        if table:
            table.resume_seat(session, seat)
            resent_bytes = context.batch.count_queued_bytes(session)
            self._history_quota.charge_cost(session.address, resent_bytes)

    def handle_ping(self, session: ClientSession, _: requests.PingRequest) -> None:
        session.send_reply(replies.PongReply())

    def handle_list(self, session: ClientSession, request: requests.ListRequest) -> None:
        self._registry.table_list.send_list(session, subscribe=bool(request.follow))

    def handle_create(self, session: ClientSession, request: requests.CreateRequest) -> None:
        self._require_no_table(session)
        levels = [_parse_house_level(level) for level in request.house or ()]
        if len(levels) >= request.seats:
            message = f"house must leave seat 0 to you: list {request.seats - 1} at most"
            raise RequestError("bad_message", message)
        options = build_table_options(request, self._context.config)
        table = self._registry.create_table(request.table, session.address, options)
        log_event("table_opened", table=table.name, seats=request.seats, house=levels)
        for number, level in enumerate(levels, request.seats - len(levels)):
            table.seating.add_house_player(number, level)
        table.add_player(session)

    def handle_join(self, session: ClientSession, request: requests.JoinRequest) -> None:
        self._seat_player(session, self._find_table(session, request.table, request.password))

    def handle_watch(self, session: ClientSession, request: requests.WatchRequest) -> None:
        table = self._find_table(session, request.table, request.password)
        if len(table.seating.watchers) >= (limit := self._context.config.max_watchers):
            raise RequestError("over_limit", f"a table may have {limit} watchers: try again later")
        table.add_watcher(session)

    # At a table

    def handle_sit(self, session: ClientSession, _: requests.SitRequest) -> None:
        if self._registry.get_seat(session):
            raise RequestError("bad_message", "you have a seat already")
        self._seat_player(session, self._require_table(session))

    def handle_leave(self, session: ClientSession, _: requests.LeaveRequest) -> None:
        self._require_table(session).remove_client(session, "you have left the table")

    def handle_chat(self, session: ClientSession, request: requests.ChatRequest) -> None:
        table, text = self._require_table(session), sanitize_text(request.text)
        if not 0 < len(text) <= MAX_CHAT_LENGTH:
            message = f"a chat message has 1 to {MAX_CHAT_LENGTH} characters"
            raise RequestError("bad_message", message)
        if not session.chat_bucket:
            session.chat_bucket = TokenBucket(rate=1, capacity=self._context.limits.chat_burst)
        if not session.chat_bucket.try_acquire(1, self._context.timers.now):
            message = "you may chat once a second: that message was not sent"
            raise RequestError("over_limit", message)
        seat, name = self._registry.get_seat(session), self._registry.get_display_name(session)
        table.broadcast_reply(replies.ChatReply(name, seat.number if seat else None, text))

    def handle_add_house(self, session: ClientSession, request: requests.AddHouseRequest) -> None:
        table, _ = self._require_waiting_room_owner(session)
        _check_free_seat(table)
        level = _parse_house_level(request.level)
        table.seating.add_house_player(table.free_seat_numbers[-1], level)
        table.publish_changes()

    def handle_remove(self, session: ClientSession, request: requests.RemoveRequest) -> None:
        table, requester = self._require_waiting_room_owner(session)
        seat = next((seat for seat in table.seating.seats if seat.number == request.seat), None)
        if not seat or seat is requester:
            message = f"seat {request.seat} is {'your own' if seat else 'empty'}"
            raise RequestError("not_allowed", message)
        table.vacate_seat(seat, f"{requester.name} has removed you from the table")

    def handle_start(self, session: ClientSession, _: requests.StartRequest) -> None:
        table, requester = self._require_waiting_room_owner(session)
        if len(table.seating.seats) < MIN_SEATS:
            message = "a game needs two players: wait for another, or add a house player"
            raise RequestError("not_allowed", message)
        table.start_game(requester)

    def handle_pace(self, session: ClientSession, request: requests.PaceRequest) -> None:
        self._charge_history_quota(session, self._require_table(session))
        table, seat = self._require_seat(session)
        _check_owner(table, seat)
        table.options.pace = request.pace
        table.publish_changes()

    # During a game

    def handle_move(self, session: ClientSession, request: requests.MoveRequest) -> bool:
        """Return whether the move was accepted. For speed, connections call this directly."""
        table = self._registry.tables_by_id.get(session.table_id)
        if table and (runner := table.runner) and runner.is_open_turn(session, request.turn):
            is_legal = runner.play_move(request.move)
            if runner.deadline < table.timer_deadline:  # A typical move only extends the deadline.
                table.poll_runner()
            return is_legal
        table, seat = self._require_seat(session)
        if not (table.runner and seat.is_away):
            raise _build_stale_turn_error(table, session, request.turn)
        self._charge_history_quota(session, table)
        message = "that came too late, but you are back in play"
        session.send_reply(replies.ErrorReply("stale_turn", message))
        table.clear_away_status(seat)
        return False

    def handle_back(self, session: ClientSession, _: requests.BackRequest) -> None:
        table, seat = self._require_seat(session)
        if seat.is_away:
            self._charge_history_quota(session, table)
        table.clear_away_status(seat)

    def handle_ready(self, session: ClientSession, _: requests.ReadyRequest) -> None:
        table, seat = self._require_seat(session)
        self.handle_back(session, requests.BackRequest())
        if table.runner:
            table.runner.mark_ready(seat)

    def handle_hold(self, session: ClientSession, request: requests.HoldRequest) -> None:
        table, _ = self._require_solo_seat(session, "stop the house players")
        if table.runner:
            table.runner.is_held = request.on

    def handle_undo(self, session: ClientSession, _: requests.UndoRequest) -> None:
        table, seat = self._require_solo_seat(session, "take a card back")
        if not table.runner:
            raise RequestError("not_allowed", _NO_GAME)
        table.runner.undo_play(seat)

    def handle_hint(self, session: ClientSession, request: requests.HintRequest) -> None:
        table, _ = self._require_seat(session)
        runner, turn = table.runner, request.turn
        if runner and not table.allows_hints:
            raise RequestError("not_allowed", "hints are off at this table")
        if not (runner and runner.is_open_turn(session, turn)):
            raise _build_stale_turn_error(table, session, turn)
        job = jobs.HintJob(runner.game.rules, runner.game.hand.get_turn())
        _submit_coach_job(
            self._context.move_jobs, session, job, lambda: runner.is_open_turn(session, turn), turn
        )

    def handle_review(self, session: ClientSession, request: requests.ReviewRequest) -> None:
        if request.hand:
            job = _build_saved_hand_job(request.hand)
        else:
            job = _build_last_hand_job(session, self._registry.get_table(session))
        queue = self._context.review_jobs
        _submit_coach_job(queue, session, job, lambda: not session.is_closing)

    def handle_replay(self, session: ClientSession, _: requests.ReplayRequest) -> None:
        if not session.last_game:
            raise RequestError("not_allowed", "there is no replay until you have seen a game end")
        if not (replay := session.last_game[0].build_replay()):
            raise RequestError("over_limit", "that game was too long to keep")
        session.send_reply(replies.ReplayReply(replay))

    # Shared steps. Each raises RequestError.

    def _require_no_table(self, session: ClientSession) -> None:
        if table := self._registry.get_table(session):
            raise RequestError("bad_message", f"you are at table {table.name}: leave it first")

    def _require_table(self, session: ClientSession) -> Table:
        if not (table := self._registry.get_table(session)):
            raise RequestError("bad_message", "you are at no table: create or join one first")
        return table

    def _require_seat(self, session: ClientSession) -> tuple[Table, Seat]:
        table = self._require_table(session)
        if not (seat := table.seating.find_seat(session)):
            raise RequestError("bad_message", "you are watching: only a player can do that")
        return table, seat

    def _require_solo_seat(self, session: ClientSession, action: str) -> tuple[Table, Seat]:
        table, seat = self._require_seat(session)
        if not table.is_solo:
            message = f"you can {action} only where all the others are house players"
            raise RequestError("not_allowed", message)
        return table, seat

    def _require_waiting_room_owner(self, session: ClientSession) -> tuple[Table, Seat]:
        self._charge_history_quota(session, self._require_table(session))
        table, seat = self._require_seat(session)
        if not table.options.has_waiting_room:
            message = "this table has no waiting room: it starts when it is full"
            raise RequestError("not_allowed", message)
        _check_owner(table, seat)
        if table.state is TableState.PLAYING:
            raise RequestError("not_allowed", "a game is in progress: wait until it is over")
        return table, seat

    def _find_table(self, session: ClientSession, name: str | None, password: str | None) -> Table:
        """Return the table `name`, or by default the public table that has waited longest."""
        self._require_no_table(session)
        if name is None:
            for candidate in self._registry.joinable_tables.values():
                if candidate.seating.has_connected_player and not candidate.options.password_digest:
                    return candidate
            raise RequestError("no_such_table", "no table is waiting for a player: create one")
        if not (table := self._registry.find_table(name)):
            message = f"there is no table {name[:MAX_TABLE_NAME_LENGTH]!r}"
            raise RequestError("no_such_table", message)
        digest = table.options.password_digest
        self._admission.check_password(session, password, digest, f"table {table.name}")
        return table

    def _seat_player(self, session: ClientSession, table: Table) -> None:
        _check_free_seat(table)  # First, so that a rejected request uses no quota.
        self._charge_history_quota(session, table)
        table.add_player(session)

    def _charge_history_quota(self, session: ClientSession, table: Table) -> None:
        """Charge the address of `session` for a change to `table`.

        Each change rewrites the snapshot with its game records, which can be large. The request
        bucket cannot limit that: it counts messages, and a new connection starts with it full.
        """
        if self._history_quota.is_exhausted(session.address, self._context.timers.now):
            advice = f"try again in {self._context.limits.history_quota_seconds:g} seconds"
            raise RequestError("over_limit", f"your address has changed seats too often: {advice}")
        records = table.runner.record if table.runner else None, table.last_game
        byte_count = sum(record.byte_count for record in records if record)
        self._history_quota.charge_cost(session.address, byte_count)


def _parse_house_level(text: str) -> str:
    if (level := text.strip().lower()) not in PLAYER_FACTORIES:
        message = f"there is no house player {text[:40]!r}: choose {', '.join(PLAYER_FACTORIES)}"
        raise RequestError("bad_message", message)
    return level


def _check_owner(table: Table, seat: Seat) -> None:
    owner = table.seating.owner
    # An owner who is disconnected or away must not block the others.
    if owner and owner is not seat and owner.session and not owner.is_away:
        raise RequestError("not_allowed", f"only {owner.name}, who owns the table, may do that")


def _check_free_seat(table: Table) -> None:
    if table.state is TableState.PLAYING:
        raise RequestError("table_full", f"{table.name} is in the middle of a game: you may watch")
    if not table.free_seat_numbers:
        raise RequestError("table_full", f"every seat at {table.name} is taken: you may watch")


def _build_stale_turn_error(table: Table, session: ClientSession, turn: int) -> RequestError:
    if not table.runner:
        return RequestError("stale_turn", _NO_GAME)
    if table.runner.is_open_turn(session, table.turn):
        return RequestError("stale_turn", f"the open turn is {table.turn}, not {turn}")
    return RequestError("stale_turn", "it is not your turn: wait for the next `turn`")


# Hints and reviews


def _build_last_hand_job(session: ClientSession, table: Table | None) -> jobs.ReviewJob:
    """Return a review of the last hand that `session` finished. Raises RequestError."""
    record, seat_number = session.last_game or (None, None)
    seat = table.seating.find_seat(session) if table else None
    if table and seat and table.runner and table.runner.record.hands:
        record, seat_number = table.runner.record, seat.number
    if not record or seat_number is None:
        raise RequestError("not_allowed", "there is no hand to review until you have finished one")
    hand = record.hands[-1]
    return jobs.ReviewJob(
        record.rules, record.secret, hand.number, hand.scores_before, hand.log, seat_number
    )


def _build_saved_hand_job(hand: requests.SavedHand) -> jobs.ReviewJob:
    """Return a review of a hand that the client supplied. Raises RequestError or RulesError."""
    seat_count = len(hand.scores)
    rules = build_settings(hand.rules).resolve_rules(seat_count)
    if hand.seat >= seat_count:
        raise RequestError("bad_message", f"seat is {hand.seat}, but scores has {seat_count} seats")
    secret = bytes.fromhex(hand.secret)
    return jobs.ReviewJob(rules, secret, hand.number, hand.scores, hand.moves, hand.seat)


def _submit_coach_job(
    queue: jobs.FairJobQueue,
    session: ClientSession,
    job: jobs.Job,
    is_current: Callable[[], bool],
    turn: int = 0,
) -> None:
    """Queue `job`, which supersedes any unanswered one of `session`. A hint echoes `turn`."""

    def send_result(result: jobs.JobResult) -> None:
        match result:
            case jobs.MoveResult():
                session.send_reply(replies.HintReply(turn, result.move, result.reason))
            case jobs.ReviewResult():
                session.send_reply(replies.ReviewReply(result.items))
            case jobs.InvalidJob():
                session.send_reply(RequestError("bad_message", result.reason).reply)
            case jobs.FailedJob():
                message = "the coach could not work that out"
                session.send_reply(replies.ErrorReply("server_fault", message))

    session.coach_job = job
    pending = jobs.PendingJob(job, lambda: session.coach_job is job and is_current(), send_result)
    queue.submit_job(session.address, pending)
