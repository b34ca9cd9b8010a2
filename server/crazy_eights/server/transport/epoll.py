"""The Linux transport: one task reads every ready socket, and then ends the batch.

A task for each connection costs more than the move itself, so this is the faster transport.
"""

import select
import socket
import ssl
import sys
from contextlib import suppress
from functools import partial
from time import perf_counter

import trio

from crazy_eights.server.connection import READ_BYTES, Connection
from crazy_eights.server.core import ServerCore
from crazy_eights.server.transport.base import Transport
from crazy_eights.server.transport.listener import send_tcp_ack
from crazy_eights.server.transport.tls import CertificateReloader

assert sys.platform == "linux"

_MAX_SOCKETS_PER_BATCH = 256
_TIME_SLICE_SECONDS = 0.05
_POLL_TIMEOUT_SECONDS = 0.003
_WOULD_BLOCK_ERRORS = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class EpollConnection(Connection):
    __slots__ = ("_event_mask", "_transport", "_unsent", "_write_mask", "read_mask", "socket")

    def __init__(self, transport: EpollTransport, peer: socket.socket, address: str) -> None:
        super().__init__(transport.core, address)
        self._transport, self.socket = transport, peer
        self._unsent = b""
        self._write_mask = select.EPOLLOUT  # The event that allows the next write.
        self._event_mask = self.read_mask = select.EPOLLIN

    def write_replies(self, data: bytes) -> bool:
        if self._unsent:
            self._unsent += data
            return self.set_backlog(len(self._unsent))
        try:
            sent_count = self.socket.send(data)
        except _WOULD_BLOCK_ERRORS as error:
            in_handshake = isinstance(error, ssl.SSLWantReadError)
            sent_count, self._write_mask = 0, select.EPOLLIN if in_handshake else select.EPOLLOUT
        except OSError:
            return False
        if sent_count == len(data) and not self.backlog and not self.is_closing:
            return True
        self._unsent = data[sent_count:]
        self.update_read_interest()
        if self.is_closing and not self._unsent:
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
        return self.set_backlog(len(self._unsent))

    def handle_events(self, events: int) -> None:
        """Handle `events` other than readable input: continue a write, or drop on an error."""
        data, self._unsent = self._unsent, b""
        if not events & self._event_mask or not self.write_replies(data):
            self.drop_connection()

    def update_read_interest(self) -> None:
        # Backpressure: a peer that does not read is not read, so it cannot grow its own backlog.
        self.read_mask = 0 if self._unsent or self.is_paused else select.EPOLLIN
        event_mask = self._write_mask if self._unsent else self.read_mask
        if event_mask != self._event_mask and self.socket.fileno() >= 0:
            self._event_mask = event_mask
            self._transport.epoll.modify(self.socket, event_mask)

    def close_socket(self) -> None:
        if self._transport.connections.pop(self.socket.fileno(), None):
            self._transport.epoll.unregister(self.socket)
            self.socket.close()
            self._unsent = b""


class EpollTransport(Transport):
    def __init__(self, core: ServerCore, certificate: CertificateReloader | None) -> None:
        super().__init__(core, certificate)
        self.epoll = select.epoll()
        self.connections: dict[int, EpollConnection] = {}  # By file descriptor.

    async def _run_batches(self, listener: socket.socket) -> None:
        wait_readable = partial(trio.lowlevel.wait_readable, self.epoll)
        self.epoll.register(listener, select.EPOLLIN | select.EPOLLET)
        try:
            while True:
                self._run_time_slice()
                await self._wait_for_work(wait_readable)
        finally:
            for connection in self.connections.values():
                connection.socket.close()
            self.epoll.close()

    def _add_connection(self, peer: socket.socket, address: str) -> None:
        if self.certificate:
            context = self.certificate.get_context()
            try:
                peer = context.wrap_socket(peer, server_side=True, do_handshake_on_connect=False)
            except OSError:  # The peer has disconnected already.
                return
        self.connections[peer.fileno()] = connection = EpollConnection(self, peer, address)
        self.epoll.register(peer, select.EPOLLIN)
        connection.handle_connect()

    def _run_time_slice(self) -> None:
        """Poll for a whole time slice, because yielding to trio costs as much as several moves.

        Returns early if no input arrives, the listener is readable, or a worker job is pending.
        """
        timers, move_jobs = self._timers, self.core.context.move_jobs
        connections, poll = self.connections, self.epoll.poll
        get_time, commit_and_flush = trio.current_time, self.core.commit_and_flush
        ready, slice_end = poll(0, _MAX_SOCKETS_PER_BATCH), perf_counter() + _TIME_SLICE_SECONDS
        while True:
            for descriptor, events in ready:
                if descriptor not in connections:  # It is the listener.
                    slice_end = 0
                    continue
                connection = connections[descriptor]
                if not events & connection.read_mask:
                    connection.handle_events(events)
                    continue
                try:
                    data = connection.socket.recv(READ_BYTES)
                except _WOULD_BLOCK_ERRORS:
                    continue
                except OSError:
                    connection.drop_connection()
                    continue
                if not data:
                    connection.handle_eof()
                elif connection.receive_data(data):
                    send_tcp_ack(connection.socket)
            commit_and_flush()
            if not ready or move_jobs.is_busy or perf_counter() > slice_end:
                return
            can_block = timers.next_deadline > timers.now + _POLL_TIMEOUT_SECONDS
            ready = poll(_POLL_TIMEOUT_SECONDS if can_block else 0, _MAX_SOCKETS_PER_BATCH)
            timers.now = get_time()
