"""The portable transport: trio streams, with a reader task and a writer task per connection."""

import socket
from contextlib import suppress

import trio

from crazy_eights.server.connection import READ_BYTES, Connection
from crazy_eights.server.transport.base import Transport
from crazy_eights.server.transport.listener import send_tcp_ack


class StreamConnection(Connection):
    __slots__ = ("_reader", "_scope", "_stream", "_tcp", "_transport", "_unsent", "_writer")

    def __init__(self, transport: StreamTransport, peer: socket.socket, address: str) -> None:
        super().__init__(transport.core, address)
        self._transport = transport
        self._tcp = trio.SocketStream(trio.socket.from_stdlib_socket(peer))
        self._stream: trio.abc.Stream = self._tcp
        if transport.certificate:
            tls = transport.certificate.get_context()
            self._stream = trio.SSLStream(self._tcp, tls, server_side=True, https_compatible=True)
        self._unsent = b""
        self._scope = trio.CancelScope()
        self._reader, self._writer = trio.lowlevel.ParkingLot(), trio.lowlevel.ParkingLot()

    async def run_tasks(self) -> None:
        with self._tcp.socket, self._scope:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._run_writer)
                await self._run_reader()

    def write_replies(self, data: bytes) -> bool:
        if self._scope.cancel_called:
            return True
        self._unsent += data
        self._writer.unpark()
        return self.set_backlog(self.backlog + len(data))

    def update_read_interest(self) -> None:
        self._reader.unpark()

    def close_socket(self) -> None:
        self._scope.cancel()

    async def _run_reader(self) -> None:
        try:
            while data := await self._stream.receive_some(READ_BYTES):
                self._transport.run_in_batch(self._receive_and_acknowledge, bytes(data))
                # Backpressure: a peer that does not read is not read.
                while self.is_paused or self.backlog > READ_BYTES:
                    await self._reader.park()
        except trio.BrokenResourceError:
            self._transport.run_in_batch(self.drop_connection)
        else:
            self._transport.run_in_batch(self.handle_eof)

    def _receive_and_acknowledge(self, data: bytes) -> None:
        if self.receive_data(data):
            send_tcp_ack(self._tcp)

    async def _run_writer(self) -> None:
        batch = self._context.batch
        try:
            while self._unsent or batch.count_queued_bytes(self) or not self.is_closing:
                if not self._unsent:
                    await self._writer.park()
                data, self._unsent = self._unsent, b""
                await self._stream.send_all(data)
                self.set_backlog(len(self._unsent) if self.backlog else 0)
                self.update_read_interest()
            with suppress(OSError):
                self._tcp.socket.shutdown(socket.SHUT_WR)
        except trio.BrokenResourceError:
            self._transport.run_in_batch(self.drop_connection)


class StreamTransport(Transport):
    async def _run_batches(self, listener: socket.socket) -> None:
        while True:
            self.core.commit_and_flush()
            await self._wait_for_work(trio.sleep_forever)

    def _add_connection(self, peer: socket.socket, address: str) -> None:
        connection = StreamConnection(self, peer, address)
        connection.handle_connect()
        self._nursery.start_soon(connection.run_tasks)
