"""The base class of the transports, which runs a ServerCore on trio's clock."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable

import trio

from crazy_eights.server.core import ServerCore
from crazy_eights.server.log import log_internal_error
from crazy_eights.server.transport.listener import accept_connections
from crazy_eights.server.transport.tls import CertificateReloader


class Transport(ABC):
    def __init__(self, core: ServerCore, certificate: CertificateReloader | None) -> None:
        self.core, self.certificate = core, certificate
        self._timers = core.context.timers
        self._wait_scope = trio.CancelScope()

    async def serve_forever(self, listener: socket.socket) -> None:
        def on_accept(peer: socket.socket, address: str) -> None:
            self.run_in_batch(self._add_connection, peer, address)

        async with trio.open_nursery() as self._nursery:
            self._nursery.start_soon(accept_connections, listener, on_accept)
            await self._run_batches(listener)

    def run_in_batch[*Args](self, action: Callable[[*Args], object], *args: *Args) -> None:
        """Call `action` from any other task, and wake the transport to commit its changes."""
        self._timers.now = trio.current_time()
        try:
            action(*args)
        except Exception as error:
            log_internal_error(error)
        self._wait_scope.cancel()

    @abstractmethod
    def _add_connection(self, peer: socket.socket, address: str) -> None: ...

    @abstractmethod
    async def _run_batches(self, listener: socket.socket) -> None:
        """Alternate `core.commit_and_flush` and `_wait_for_work`, until cancelled."""

    async def _wait_for_work(self, wait_for_input: Callable[[], Awaitable[object]]) -> None:
        """Wait for input, the next timer, or a call of `run_in_batch`."""
        with trio.move_on_at(self._timers.next_deadline) as self._wait_scope:
            await wait_for_input()
        self._timers.now = trio.current_time()
