"""Discovers servers on the LAN, and keeps their table lists current."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any, NamedTuple

from crazy_eights.client.connect import JoinOptions, find_saved_table
from crazy_eights.client.net.endpoint import Address, TlsConfig
from crazy_eights.client.net.protocol import ClientProtocol
from crazy_eights.client.session import Session
from crazy_eights.protocol.discovery import (
    DISCOVERY_PORT,
    Interface,
    decode_answer,
    encode_query,
    list_interfaces,
)
from crazy_eights.protocol.replies import Reply, TablesReply, TableSummary
from crazy_eights.protocol.requests import ListRequest
from crazy_eights.util.errors import ServerPasswordError, UserError
from crazy_eights.util.text import sanitize_text

QUERY_INTERVAL_SECONDS = 1.0
SEARCH_SECONDS = 2.5  # Three queries, in case Wi-Fi drops two.
_IPV6_DELAY_SECONDS = 0.3  # A dual-stack server is listed under its IPv4 address.
_RETRY_DELAY_SECONDS = 10.0
_MAX_SERVERS = 32

JoinTarget = tuple[Address, JoinOptions]  # The arguments of `join_game`.


class DiscoveredServer(NamedTuple):
    address: Address
    name: str
    options: JoinOptions  # The browser's options, with TLS if this server requires it.
    tables: list[TableSummary]
    status: str = "no tables yet"  # Shown if `tables` is empty. An error replaces it.


class ServerBrowser:
    def __init__(self, options: JoinOptions) -> None:
        self.listeners: list[Callable[[], None]] = []
        self.search_complete = False  # SEARCH_SECONDS have passed. Queries continue.
        self._options = options
        self._servers: dict[str, DiscoveredServer | None] = {}  # By ID; None while connecting.
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def servers(self) -> list[DiscoveredServer]:
        return [server for server in self._servers.values() if server]

    def find_requested_table(self) -> JoinTarget | None:
        """Return the server that has the named table or a saved seat, which needs no prompt."""
        for server in self.servers:
            name = server.options.table or find_saved_table(server.address, server.options)
            if name and name.casefold() in (table.table.casefold() for table in server.tables):
                return server.address, server.options
        return None

    @asynccontextmanager
    async def run_search(self) -> AsyncIterator[ServerBrowser]:
        """Broadcast queries and update `servers` until the block exits."""
        with ExitStack() as sockets:
            for family, delay in ((socket.AF_INET, 0), (socket.AF_INET6, _IPV6_DELAY_SECONDS)):
                with suppress(OSError):  # The machine may lack either family.
                    sock = sockets.enter_context(socket.socket(family, socket.SOCK_DGRAM))
                    sock.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
                    sock.setblocking(False)
                    sock.bind(("", 0))
                    self._start_task(_send_queries(sock, delay))
                    self._start_task(self._receive_answers(sock))
            self._start_task(self._mark_search_complete())
            try:
                yield self
            finally:
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)

    def _start_task(self, coroutine: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _notify_listeners(self) -> None:
        for listener in self.listeners[:]:
            listener()

    async def _mark_search_complete(self) -> None:
        await asyncio.sleep(SEARCH_SECONDS)
        self.search_complete = True
        self._notify_listeners()

    async def _receive_answers(self, sock: socket.socket) -> None:
        while True:
            with suppress(OSError):  # Windows reports an undeliverable query on the next read.
                datagram, source = await asyncio.get_running_loop().sock_recvfrom(sock, 1024)
                answer = decode_answer(datagram)
                if answer and answer.id not in self._servers and len(self._servers) < _MAX_SERVERS:
                    host, scope = source[0].partition("%")[0], source[3:] and source[3]
                    address = Address(f"{host}%{scope}" if scope else host, answer.port)
                    tls = self._options.tls or (TlsConfig() if answer.tls else None)
                    options = self._options._replace(tls=tls)
                    server = DiscoveredServer(address, sanitize_text(answer.name), options, [])
                    self._servers[answer.id] = None
                    self._start_task(self._monitor_server(answer.id, server))
            await asyncio.sleep(0)

    async def _monitor_server(self, server_id: str, server: DiscoveredServer) -> None:
        def update_tables(reply: Reply | None) -> None:
            if isinstance(reply, TablesReply):
                self._servers[server_id] = server._replace(tables=reply.tables)
                self._notify_listeners()

        # Any machine can answer a broadcast, so no password is sent.
        session = Session(server.address, ClientProtocol(server.options.name), server.options.tls)
        session.listeners.append(update_tables)
        try:
            async with session.open_connection():
                session.send_nowait(ListRequest(follow=True))
                await session.wait_until(lambda: not session.is_connected)
        except UserError as error:
            text = "it needs a password" if isinstance(error, ServerPasswordError) else str(error)
            self._servers[server_id] = server._replace(status=text)
            self._notify_listeners()
            await asyncio.sleep(_RETRY_DELAY_SECONDS)
        del self._servers[server_id]  # If it is still running, its next answer lists it again.
        self._notify_listeners()


def iter_broadcast_addresses(
    interfaces: Iterable[Interface], family: int
) -> Iterator[tuple[Any, ...]]:
    """Yield the IPv4 broadcast or IPv6 all-nodes socket address of each interface."""
    for address, scope in interfaces:
        if family == socket.AF_INET6 and address.version == 6 and address.is_link_local:
            yield "ff02::1", DISCOVERY_PORT, 0, scope
        elif family == socket.AF_INET and address.version == 4:
            yield str(address.network.broadcast_address), DISCOVERY_PORT


async def _send_queries(sock: socket.socket, initial_delay: float) -> None:
    await asyncio.sleep(initial_delay)
    while True:
        for address in dict.fromkeys(iter_broadcast_addresses(list_interfaces(), sock.family)):
            with suppress(OSError):  # The interface is down, or does not support broadcast.
                sock.sendto(encode_query(), address)
        await asyncio.sleep(QUERY_INTERVAL_SECONDS)
