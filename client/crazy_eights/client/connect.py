"""Opens local, hosted and remote sessions, as context managers without a user interface."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    ExitStack,
    asynccontextmanager,
    closing,
    suppress,
)
from typing import NamedTuple

from crazy_eights.client.embedded_server import start_embedded_server
from crazy_eights.client.net.endpoint import LOOPBACK, Address, TlsConfig, select_advertised_hosts
from crazy_eights.client.net.protocol import SEAT_EXPIRED_REASON, ClientProtocol
from crazy_eights.client.session import Session, SessionMode
from crazy_eights.client.storage.preferences import Preferences
from crazy_eights.client.storage.saved_sessions import (
    Predicate,
    SessionDirectory,
    SessionRecorder,
    create_session_directory,
    find_saved_session,
    open_saved_session,
)
from crazy_eights.engine.rules import MAX_SEATS, MIN_SEATS, RuleOverrides, build_settings
from crazy_eights.loaders.players import BotProcess, build_bot_command
from crazy_eights.loaders.rules import load_overrides
from crazy_eights.protocol import replies, requests
from crazy_eights.protocol.discovery import list_interfaces
from crazy_eights.util.errors import PortInUseError, RulesError, UserError
from crazy_eights.util.process import quote_command
from crazy_eights.util.text import format_sentence, sanitize_text

SessionContext = AbstractAsyncContextManager[Session]

AWAY_AFTER_TIMEOUTS = 2
BOT_JOIN_TIMEOUT_SECONDS = 60  # Long enough to load a model.
_POLL_INTERVAL_SECONDS = 0.1
_SHUTDOWN_TIMEOUT_SECONDS = 2  # Quitting must not wait long for an unresponsive server.


class TableSetup(NamedTuple):
    """The options of a table to create, and the name of its owner."""

    name: str
    rules: RuleOverrides
    house: Sequence[str] = ()
    pace: requests.Pace | None = None
    seats: int | None = None  # None: as many as the rules allow.
    table: str | None = None
    password: str | None = None
    hints: bool = False
    time_ms: float | None = None

    @classmethod
    def from_preferences(cls, preferences: Preferences, *, solo: bool = False) -> TableSetup:
        """With `solo`, the preferred house players fill the other seats."""
        setup = cls(preferences.name, load_overrides(preferences.rules), pace=preferences.pace)
        house = [preferences.level] * preferences.opponents
        return setup._replace(house=house, seats=len(house) + 1) if solo else setup

    def validate_rules(self) -> None:
        """Raise RulesError if the rules allow no deal for the number of seats."""
        build_settings(self.rules).resolve_rules(self.seats or MIN_SEATS)

    def build_request(self) -> requests.CreateRequest:
        return requests.CreateRequest(
            self.seats or self._find_max_seats(),
            self.table,
            self.rules,
            list(self.house),
            games=0,
            time_ms=self.time_ms,
            password=self.password,
            waiting_room=True,
            pace=self.pace,
            hints=self.hints,
            away_after=AWAY_AFTER_TIMEOUTS,
        )

    def _find_max_seats(self) -> int:
        for seat_count in range(MAX_SEATS, MIN_SEATS, -1):
            with suppress(RulesError):
                self._replace(seats=seat_count).validate_rules()
                return seat_count
        return MIN_SEATS


class JoinOptions(NamedTuple):
    name: str
    table: str | None = None
    watch: bool = False
    password: str | None = None  # The table's password.
    server_password: str | None = None
    tls: TlsConfig | None = None


@asynccontextmanager
async def open_local_game(setup: TableSetup, bots: Sequence[str] = ()) -> AsyncIterator[Session]:
    """Start a game on a private server. `bots` are the PLAYER arguments for the free seats."""
    setup.validate_rules()  # First, because a new directory may displace the oldest saved game.
    async with AsyncExitStack() as stack:
        directory = stack.enter_context(closing(create_session_directory(SessionMode.LOCAL)))
        port = stack.enter_context(start_embedded_server(None if bots else directory.server_path))
        address, options = Address(LOOPBACK, port), JoinOptions(setup.name)
        context = _open_session(SessionMode.LOCAL, directory, address, options)
        session = await stack.enter_async_context(context)
        await session.send_request(setup.build_request(), replies.TableReply)
        if bots:
            stack.callback(directory.save_session, None)  # Bot processes cannot be resumed.
            await _start_bots(session, bots, stack)
        await session.send_request(requests.StartRequest(), replies.GameStartReply)
        await session.wait_for_position()
        yield session


@asynccontextmanager
async def resume_local_game() -> AsyncIterator[Session]:
    """Resume the newest unfinished local game. Raises UserError if there is none."""
    directory = open_saved_session(SessionMode.LOCAL)
    if not directory or not directory.saved:
        raise UserError("there is no unfinished game to continue")
    with closing(directory), start_embedded_server(directory.server_path) as port:
        address, options = Address(LOOPBACK, port), JoinOptions(directory.saved.name)
        async with _open_session(SessionMode.LOCAL, directory, address, options) as session:
            if not session.protocol.is_resumed:
                raise UserError("that game could not be resumed")
            yield session


def describe_unfinished_game() -> str | None:
    """Describe the game that `resume_local_game` would resume, if there is one."""
    saved = find_saved_session(SessionMode.LOCAL)
    return saved.description if saved else None


async def _start_bots(session: Session, players: Sequence[str], stack: AsyncExitStack) -> None:
    """Start and seat each bot, until `stack` exits. If one disconnects, the session ends."""
    processes: list[BotProcess] = []

    def check_bots(reply: replies.Reply | None) -> None:
        if isinstance(reply, replies.TableReply) and not session.state.game_end:
            for seat, process in enumerate(processes, 1):
                occupant = reply.players[seat] if seat < len(reply.players) else None
                if not occupant or occupant.house or not occupant.connected:
                    process.kill(timeout=1)
                    raise _build_bot_error(players[seat - 1], process, "left the table")

    for seat, player in enumerate(players, 1):  # Each bot takes the lowest free seat.
        process = BotProcess(build_bot_command(player), session.address.port)
        stack.callback(process.kill)
        if failure := await _wait_for_bot(session, seat, process):
            raise _build_bot_error(player, process, failure)
        processes.append(process)
    session.listeners.append(check_bots)
    stack.callback(session.listeners.remove, check_bots)


async def _wait_for_bot(session: Session, seat: int, process: BotProcess) -> str | None:
    """Return None once `seat` is taken, or else a description of the failure."""
    state = session.state
    for _ in range(round(BOT_JOIN_TIMEOUT_SECONDS / _POLL_INTERVAL_SECONDS)):
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL_INTERVAL_SECONDS):
                await session.wait_until(lambda: state.table and state.table.players[seat])
                return None
        if process.exit_code is not None:
            return f"ended with exit code {process.exit_code} before it sat down"
    return "did not connect to EIGHTS_HOST and EIGHTS_PORT and send `join`"


def _build_bot_error(player: str, process: BotProcess, failure: str) -> UserError:
    output = "".join(f"\n  {sanitize_text(line)}" for line in process.output.splitlines())
    return UserError(f"{player} {failure}" + (f". Its last output:{output}" if output else ""))


@asynccontextmanager
async def host_game(
    setup: TableSetup, port: int = requests.DEFAULT_PORT, discard_saved: bool = False
) -> AsyncIterator[Session]:
    """Serve the LAN, and resume the game that was interrupted on `port` or create a table.

    With `discard_saved`, the interrupted game is deleted, but only once the new table exists.
    """
    setup.validate_rules()  # First, because a new directory may displace the oldest saved game.
    with ExitStack() as stack, ExitStack() as server_stack:
        directory = previous = open_saved_session(SessionMode.HOSTED, _match_port(port))
        if previous:
            stack.callback(previous.close)
        if not directory or discard_saved:
            directory = stack.enter_context(closing(create_session_directory(SessionMode.HOSTED)))
        server = start_embedded_server(directory.server_path, lan=True, port=port)
        try:
            port = server_stack.enter_context(server)
        except PortInUseError:
            raise UserError(
                f"port {port} is in use on this machine. If a game is being hosted there, enter it "
                f"with: crazy-eights join {Address('localhost', port)}. To host another: "
                f"crazy-eights host --port {port % 65535 + 1}"
            ) from None
        address, options = Address(LOOPBACK, port), JoinOptions(setup.name)
        async with _open_session(SessionMode.HOSTED, directory, address, options) as session:
            hosts = select_advertised_hosts(item.address.ip for item in list_interfaces())
            for host in hosts or ["localhost"]:
                session.join_commands.append(f"crazy-eights join {Address(host, port)}")
            try:
                await _resume_or_create_table(session, setup)
                if previous and discard_saved:
                    previous.save_session(None)
                yield session
            finally:
                if not await _may_have_live_game(session):
                    stack.callback(directory.save_session, None)
                # Stop the server first, or the guests would see the host disconnect before `bye`.
                server_stack.close()


def describe_interrupted_game() -> str | None:
    """Describe the game that `host_game` would resume on the default port, if there is one."""
    saved = find_saved_session(SessionMode.HOSTED, _match_port(requests.DEFAULT_PORT))
    return saved.description if saved else None


def _match_port(port: int) -> Predicate:
    return lambda saved: saved.server == str(Address(LOOPBACK, port))


async def _resume_or_create_table(session: Session, setup: TableSetup) -> None:
    table = session.state.table
    if table and (table.playing or not session.state.is_solo):
        session.add_notice("Your last table is back. For a fresh one, use host --new.")
        return
    if table:
        await session.send_request(requests.LeaveRequest(), replies.LeftReply)
    await session.send_request(setup.build_request(), replies.TableReply)


async def _may_have_live_game(session: Session) -> bool:
    with suppress(UserError, TimeoutError):
        async with asyncio.timeout(_SHUTDOWN_TIMEOUT_SECONDS):
            reply = await session.send_request(requests.ListRequest(), replies.TablesReply)
            return any(table.playing for table in reply.tables)
    return True


@asynccontextmanager
async def join_game(address: Address, options: JoinOptions) -> AsyncIterator[Session]:
    """Resume a saved seat, or enter the named table, the only suitable table or the lobby."""
    previous = open_saved_session(SessionMode.REMOTE, _match_seat(address, options))
    with closing(previous or create_session_directory(SessionMode.REMOTE)) as directory:
        async with _open_session(SessionMode.REMOTE, directory, address, options) as session:
            if not session.protocol.is_resumed:
                await _enter_table(session, options)
                if previous and not session.state.table:
                    session.add_notice(format_sentence(SEAT_EXPIRED_REASON))
            try:
                yield session
            finally:
                # A player who quits between games must not be dealt into the next one.
                if session.state.table and not session.state.is_playing:
                    with suppress(UserError, TimeoutError):
                        async with asyncio.timeout(_SHUTDOWN_TIMEOUT_SECONDS):
                            await session.send_request(requests.LeaveRequest(), replies.LeftReply)


def find_saved_table(address: Address, options: JoinOptions) -> str | None:
    """Return the name of the table at which `join_game` would resume a seat."""
    saved = find_saved_session(SessionMode.REMOTE, _match_seat(address, options))
    return saved.table if saved else None


def is_joinable(table: replies.TableSummary) -> bool:
    return not table.playing and None in table.players


def _match_seat(address: Address, options: JoinOptions) -> Predicate:
    return lambda saved: (
        not options.watch
        and (saved.server, saved.name) == (str(address), options.name)
        and (options.table or saved.table).casefold() == saved.table.casefold()
    )


async def _enter_table(session: Session, options: JoinOptions) -> None:
    name = options.table
    if name is None:
        reply = await session.send_request(requests.ListRequest(follow=True), replies.TablesReply)
        _suggest_saved_seat(session, reply.tables)
        candidates = reply.tables if options.watch else [*filter(is_joinable, reply.tables)]
        if len(candidates) != 1 or (candidates[0].password and not options.password):
            return
        name = candidates[0].table
    request_type = requests.WatchRequest if options.watch else requests.JoinRequest
    await session.send_request(request_type(name, options.password), replies.TableReply)


def _suggest_saved_seat(session: Session, tables: list[replies.TableSummary]) -> None:
    """Add a notice if one of `tables` may be a saved seat, reached through another address."""
    # A token is sent only to the address that issued it, but one machine may have several.
    offline = {
        (table.table, player.name)
        for table in tables
        for player in table.players
        if player and not player.connected
    }
    saved = find_saved_session(SessionMode.REMOTE, lambda item: (item.table, item.name) in offline)
    if saved:
        command = quote_command(["crazy-eights", "join", saved.server, "--name", saved.name])
        session.add_notice(f"To take back your seat at {saved.table}, quit and type: {command}")


def _open_session(
    mode: SessionMode, directory: SessionDirectory, address: Address, options: JoinOptions
) -> SessionContext:
    token = directory.saved.token if directory.saved else None
    protocol = ClientProtocol(options.name, token, options.server_password, is_human=True)
    session = Session(address, protocol, options.tls, mode)
    SessionRecorder(session, directory, options.name)
    return session.open_connection()
