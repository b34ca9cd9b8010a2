"""Drives a ClientProtocol on asyncio: reconnects, updates the state and notifies listeners."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from enum import Enum, auto
from time import monotonic

from crazy_eights.client.net import endpoint
from crazy_eights.client.net.protocol import ClientProtocol
from crazy_eights.client.state import ClientState
from crazy_eights.engine.moves import Move
from crazy_eights.protocol.replies import ErrorReply, LeftReply, NoticeReply, Reply, WelcomeReply
from crazy_eights.protocol.requests import ListRequest, MoveRequest, Request, WatchRequest
from crazy_eights.util.errors import ConnectionClosedError, RequestRejectedError, UserError

CONNECTION_DOWN_MESSAGE = "the connection is down: try again in a moment"


class SessionMode(Enum):
    LOCAL = auto()  # The server runs in this process, and has no other human player.
    HOSTED = auto()  # The server runs in this process, and accepts players from the LAN.
    REMOTE = auto()  # The server is another process.


class Session:
    def __init__(
        self,
        address: endpoint.Address,
        protocol: ClientProtocol,
        tls: endpoint.TlsConfig | None = None,
        mode: SessionMode = SessionMode.REMOTE,
    ) -> None:
        self.address, self.protocol, self.tls, self.mode = address, protocol, tls, mode
        self.state = ClientState()
        # Called after each change, with the reply that caused it, or None for any other cause.
        self.listeners: list[Callable[[Reply | None], None]] = []
        self.request_listeners: list[Callable[[Request], None]] = []
        self.transport: asyncio.WriteTransport | None = None
        self.connection_error: str | None = None  # Set while reconnecting.
        self.close_error: UserError | None = None  # Set once the session has ended permanently.
        self.join_commands: list[str] = []  # In HOSTED mode: one for each advertised address.
        self._changed = asyncio.Event()
        # A token restores only a seat, so this request is resent after a reconnection.
        self._subscription: WatchRequest | ListRequest | None = None

    @property
    def is_connected(self) -> bool:
        return self.protocol.handshake_complete

    @property
    def is_local(self) -> bool:
        return self.mode is SessionMode.LOCAL

    @asynccontextmanager
    async def open_connection(self) -> AsyncIterator[Session]:
        """Connect, and restore any seat and position. On exit, disconnect but keep the seat."""
        task = asyncio.create_task(self._run_reconnect_loop())
        try:
            await self.wait_until(
                lambda: self.state.table if self.protocol.is_resumed else self.is_connected
            )
            await self.wait_for_position()
            yield self
        finally:
            task.cancel()
            await asyncio.wait([task])
            if not task.cancelled():
                task.result()

    def send_nowait(self, request: Request) -> bool:
        """Send `request` and return True, or drop it if the session is disconnected."""
        if not self.protocol.queue_request(request):
            return False
        if isinstance(request, WatchRequest | ListRequest):
            self._subscription = request
        for listener in self.request_listeners:
            listener(request)
        self.state.apply_request(request)
        self._flush_output()
        self._notify_listeners(None)
        return True

    def send_move(self, move: Move) -> None:
        """Answer the open turn, if there is one."""
        if turn := self.state.turn:
            self.send_nowait(MoveRequest(turn.turn, move))

    async def send_request[T: Reply](self, request: Request, reply_type: type[T]) -> T:
        """Send `request`, and return the next reply of `reply_type`.

        Raises RequestRejectedError for an `error` reply, and UserError on disconnection.
        """
        replies: list[T | ErrorReply] = []

        def collect_reply(reply: Reply | None) -> None:
            if isinstance(reply, reply_type | ErrorReply):
                replies.append(reply)

        self.listeners.append(collect_reply)
        try:
            if self.send_nowait(request):
                await self.wait_until(lambda: replies or not self.is_connected)
        finally:
            self.listeners.remove(collect_reply)
        if not replies:
            raise self.close_error or UserError(CONNECTION_DOWN_MESSAGE)
        if isinstance(replies[0], ErrorReply):
            raise RequestRejectedError(replies[0].code, replies[0].message)
        return replies[0]

    async def wait_until(self, predicate: Callable[[], object]) -> None:
        """Wait until `predicate` is true. Raises `close_error` if the session ends first."""
        while not predicate():
            if self.close_error:
                raise self.close_error
            await self._changed.wait()

    async def wait_for_effect(self, predicate: Callable[[], object]) -> None:
        """Wait until `predicate` is true, the last request is rejected or the connection drops."""
        await self.wait_until(lambda: predicate() or self.state.error or not self.is_connected)

    async def wait_for_position(self) -> None:
        """Wait for the cards of a game in progress, so that no waiting room is shown before it."""
        state = self.state
        await self.wait_until(lambda: not state.is_playing or state.view or state.result)

    def add_notice(self, text: str) -> None:
        """Deliver the client's own `text` as if it were a `notice` from the server."""
        self.handle_reply(NoticeReply(text))

    def handle_reply(self, reply: Reply) -> None:
        table = self.state.table
        if isinstance(reply, ErrorReply) and table and self.connection_error:
            reply = LeftReply(table.table, reply.message)  # The resent `watch` was rejected.
        self.state.apply_reply(reply, monotonic())
        if self.is_connected:
            self.connection_error = None
        if isinstance(reply, WelcomeReply) and self._subscription and not self.protocol.is_resumed:
            is_watching = self.state.table is not None
            if is_watching == isinstance(self._subscription, WatchRequest):
                self.protocol.queue_request(self._subscription)
                self.connection_error = self.protocol.disconnect_reason if is_watching else None
        self._notify_listeners(reply)

    async def _run_reconnect_loop(self) -> None:
        try:
            while True:
                try:
                    await self._run_connection()
                except OSError as error:
                    if not self.state.name:  # No handshake has ever completed.
                        raise endpoint.build_connection_error(
                            self.address, self.tls, error, self.protocol.close_message
                        ) from None
                backoff = self.protocol.handle_disconnect()
                self._report_disconnect(self.protocol.disconnect_reason)
                await asyncio.sleep(backoff)
        except UserError as error:
            self.close_error = error
        finally:
            self.close_error = self.close_error or ConnectionClosedError(
                "the connection was closed"
            )
            self.protocol.handshake_complete = False
            self._report_disconnect(None)

    async def _run_connection(self) -> None:
        """Exchange data over one socket. Ends only by raising."""
        try:
            async with asyncio.timeout(endpoint.CONNECT_TIMEOUT_SECONDS):
                context = self.tls.create_context() if self.tls else None
                reader, writer = await asyncio.open_connection(*self.address, ssl=context)
        except ssl.SSLCertVerificationError as error:
            raise endpoint.build_certificate_error(error) from None
        try:
            if self.tls:
                self.tls.verify_peer(writer.get_extra_info("ssl_object"))
            self.transport = writer.transport
            self.protocol.start_handshake(monotonic())
            while True:
                self._flush_output()
                data = None
                with suppress(TimeoutError):
                    async with asyncio.timeout(self.protocol.deadline - monotonic()):
                        data = await reader.read(1 << 16)
                if data is None:
                    self.protocol.check_deadline(monotonic())
                elif not data:
                    raise ConnectionResetError
                else:
                    for reply in self.protocol.receive_data(data, monotonic()):
                        self.handle_reply(reply)
        finally:
            self.transport = None
            writer.transport.abort()

    def _report_disconnect(self, connection_error: str | None) -> None:
        self.connection_error = connection_error
        self.state.handle_disconnect()
        self._notify_listeners(None)

    def _flush_output(self) -> None:
        if self.transport and (data := self.protocol.pop_output()):
            self.transport.write(data)

    def _notify_listeners(self, reply: Reply | None) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        for listener in self.listeners[:]:
            listener(reply)
