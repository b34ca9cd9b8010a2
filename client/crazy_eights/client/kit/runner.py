"""Runs a Python bot on a server, and writes the starter bot."""

import os
from bdb import BdbQuit
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from crazy_eights.client.embedded_server import start_embedded_server
from crazy_eights.client.net.blocking import BlockingConnection
from crazy_eights.client.net.endpoint import LOOPBACK, Address, TlsConfig, parse_address
from crazy_eights.client.net.protocol import ClientProtocol
from crazy_eights.engine.moves import Move
from crazy_eights.engine.rules import MIN_SEATS, RuleOverrides, Rules
from crazy_eights.engine.validation import resolve_move
from crazy_eights.engine.view import Deal, Event, Player, Turn
from crazy_eights.loaders.bots import BotFactory, format_bot_traceback, load_bot
from crazy_eights.protocol import replies
from crazy_eights.protocol.requests import MAX_NAME_LENGTH, CreateRequest, JoinRequest, MoveRequest
from crazy_eights.util.errors import IllegalMoveError, RequestRejectedError, UserError
from crazy_eights.util.text import sanitize_text

RENDEZVOUS_TABLE = "bots"
_RETRYABLE_CODES = ("no_such_table", "table_exists", "table_full")

Logger = Callable[[str], None]
JoinAttempts = list[CreateRequest | JoinRequest]  # Sent in order, until one gives a seat.


class BotOptions(NamedTuple):
    """The parsed arguments of `crazy-eights bot`."""

    file: str
    address: Address | None  # None: start a private server.
    is_subprocess: bool  # Run as a `cmd:` bot: join the parent's table, and log nothing.
    tls: TlsConfig | None
    overrides: RuleOverrides
    name: str | None
    table: str | None
    games: int | None
    house: Sequence[str]
    players: int | None
    time_ms: int | None
    password: str | None
    server_password: str | None
    trace: bool


def run_bot(options: BotOptions, log: Logger) -> None:
    """Play games, and `log` their results. Raises UserError."""
    if options.is_subprocess:
        options, log = options._replace(games=None), lambda _: None
    # Load the bot before connecting, while no clock is running.
    runner = BotRunner(load_bot(options.file), options, log)
    with ExitStack() as stack:
        if not (address := options.address):
            address = Address(LOOPBACK, stack.enter_context(start_embedded_server(None)))
        connection = BlockingConnection(address, runner.protocol, options.tls, options.trace)
        try:
            if options.is_subprocess:
                return connection.run_once(runner.handle_reply)
            return connection.run_with_reconnection(runner.handle_reply)
        finally:
            if runner.game_count > 1:
                log(f"Won {runner.win_count} of {runner.game_count} games.")


def get_parent_address() -> Address | None:
    """Return the address in EIGHTS_HOST and EIGHTS_PORT, which are set for a `cmd:` bot."""
    host, port = os.environ.get("EIGHTS_HOST"), os.environ.get("EIGHTS_PORT")
    if not (host and port):
        return None
    return parse_address(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")


def write_starter(path: Path) -> str:
    """Copy the starter bot to a new file, and return usage instructions. Raises UserError."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write((files("crazy_eights.client.kit") / "starter.py").read_bytes())
    except OSError as error:
        reason = "it exists already: choose another name" if path.exists() else error.strerror
        raise UserError(f"cannot write {path}: {reason}") from None
    argument = f'"{path}"' if " " in str(path) else path
    return (
        f"Wrote {path}.\nPlay a game:  crazy-eights bot {argument}\n"
        f"Measure it:   crazy-eights arena py:{argument} {replies.DEFAULT_LEVEL}"
    )


def _build_join_attempts(options: BotOptions) -> JoinAttempts:
    if options.is_subprocess:
        return [JoinRequest()]
    house, seat_count = [*options.house], options.players or max(len(options.house) + 1, MIN_SEATS)
    if not options.address:
        house += [replies.DEFAULT_LEVEL] * (seat_count - 1 - len(house))
    table, rules, time_ms = options.table, options.overrides or None, options.time_ms
    join = JoinRequest(table, options.password)
    create = CreateRequest(
        seat_count, table, rules, house or None, options.games, time_ms, options.password
    )
    if house or options.players or rules or time_ms is not None:  # These need a new table.
        return [create, join] if table else [create]
    if table:
        return [join, create, join]
    # Two bots that start at the same time must share one table, not wait at one each.
    return [join, replace(create, table=RENDEZVOUS_TABLE), join, create]


class BotRunner:
    """Finds a table, plays its games and logs their results. It performs no network I/O."""

    def __init__(self, factory: BotFactory, options: BotOptions, log: Logger) -> None:
        name = options.name or Path(options.file).stem[:MAX_NAME_LENGTH]
        self.protocol = ClientProtocol(name, password=options.server_password)
        self.game_count = self.win_count = 0
        self._bot, self._options, self._log = BotAdapter(factory), options, log
        self._join_attempts: JoinAttempts = []
        self._table: replies.TableReply | None = None

    def handle_reply(self, reply: replies.Reply) -> bool:
        """Return False after the table's last game or `options.games` games. Raises UserError."""
        if move_request := self._bot.handle_reply(reply):
            self.protocol.queue_request(move_request)
        match reply:
            case replies.WelcomeReply() if not self.protocol.is_resumed:
                self._join_attempts = _build_join_attempts(self._options)
                self.protocol.queue_request(self._join_attempts.pop(0))
            case replies.ErrorReply():
                self._handle_error(reply)
            case replies.TableReply():
                if not self._table:
                    status = "" if reply.playing or all(reply.players) else " Waiting for players."
                    self._log(f"At table {sanitize_text(reply.table)}, seat {reply.seat}.{status}")
                self._table = reply
            case replies.GameEndReply():
                self._record_result(reply)
                return not reply.last and self.game_count != self._options.games
            case replies.LeftReply() if not self.protocol.handshake_complete:
                cause = "its table has closed, or it was away for too long"
                raise UserError(f"the bot's seat is no longer held: {cause}")
            case replies.LeftReply():
                self._log(f"Left the table: {sanitize_text(reply.reason)}")
                return False
            case replies.NoticeReply():
                self._log(f"The server says: {sanitize_text(reply.text)}")
        return True

    def _handle_error(self, error: replies.ErrorReply) -> None:
        if self._table and error.code != "illegal_move":
            if error.code != "stale_turn":  # It follows a `timeout`, which is already logged.
                self._log(f"The server says: {sanitize_text(error.message)}")
        elif self._join_attempts and error.code in _RETRYABLE_CODES:
            if error.code == "table_exists":
                self._log("That table is open already: joining it, under its own rules and clock.")
            self.protocol.queue_request(self._join_attempts.pop(0))
        else:
            raise RequestRejectedError(error.code, sanitize_text(error.message))

    def _record_result(self, end: replies.GameEndReply) -> None:
        assert self._table
        is_winner = self._table.seat in end.winners
        self.game_count += 1
        self.win_count += is_winner
        names = [sanitize_text(player.name) for player in self._table.players if player]
        scores = ", ".join(map("{} {}".format, names, end.scores, strict=False))
        self._log(f"Game {self.game_count}: {'won' if is_winner else 'lost'} ({scores})")


class BotAdapter:
    """Creates a bot for each game, and gives it each turn and event once, across reconnections."""

    def __init__(self, factory: BotFactory) -> None:
        self._factory, self._game_number = factory, 0
        self._rules: Rules | None = None
        self._player: Player | None = None
        self._delivered_events: list[Event] = []  # Of the current hand.
        self._last_request: MoveRequest | None = None

    def handle_reply(self, reply: replies.Reply) -> MoveRequest | None:
        """Return the move for a `turn`. Raises UserError if the bot raises or moves illegally."""
        match reply:
            case replies.TurnReply():
                if not self._last_request or self._last_request.turn != reply.turn:
                    self._last_request = MoveRequest(reply.turn, self._choose_move(reply))
                return self._last_request
            case replies.HandEndReply():
                self._delivered_events = []
            case replies.GameEndReply():
                self._player = None
            case replies.GameStartReply() if reply.game != self._game_number:
                self._game_number, self._player = reply.game, None
            case replies.TableReply() if reply.rules != self._rules:
                self._rules, self._player = reply.rules, None
        return None

    def _choose_move(self, turn: Turn) -> Move:
        assert self._rules, "the server sent `turn` before `table`"
        if not self._player:
            self._player, self._delivered_events = _call_bot(self._factory, self._rules), []
        events, delivered = turn.events, self._delivered_events
        if events[: len(delivered)] == delivered:  # On resuming, the whole hand is resent.
            events = events[len(delivered) :]
        if events and isinstance(events[0], Deal):
            delivered.clear()
        delivered += events
        move: object = _call_bot(self._player, Turn(turn.legal[:], turn.view, events))
        try:
            if not isinstance(move, str):
                raise IllegalMoveError(f"it returned {move!r:.60}, which is no string")
            return resolve_move(move, turn.legal, turn.view, self._rules)
        except IllegalMoveError as error:
            raise UserError(f"your bot's move was illegal: {error}\nlegal: {turn.legal}") from None


def _call_bot[Input, Output](function: Callable[[Input], Output], argument: Input) -> Output:
    try:
        return function(argument)
    except BdbQuit:  # The user quit a debugger.
        raise KeyboardInterrupt from None
    except Exception as error:
        raise UserError(f"your bot raised an exception:\n{format_bot_traceback(error)}") from None
