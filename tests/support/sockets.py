"""A server on loopback in the test's own trio run, and a client that shares no code with it."""

import json
import ssl
import sys
from contextlib import asynccontextmanager, closing

import pytest
import trio
import trustme

from crazy_eights.server.config import ServerConfig
from crazy_eights.server.context import ServerContext
from crazy_eights.server.core import ServerCore
from crazy_eights.server.server import Server
from crazy_eights.server.storage.store import Store
from crazy_eights.server.timers import TimerQueue
from crazy_eights.server.transport.tls import CertificateReloader
from tests.support.server_harness import build_context_options, capture_log, encode_request

on_both_transports = pytest.mark.parametrize(
    "use_epoll",
    [
        pytest.param(True, marks=pytest.mark.skipif(sys.platform != "linux", reason="epoll")),
        False,
    ],
    ids=["epoll", "streams"],
)


class TlsFiles:
    """Writes a certificate for 127.0.0.1 and its key to `pem_path`, which clients can trust."""

    def __init__(self, pem_path):
        authority = trustme.CA()
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem_path)
        self.pem_path = pem_path
        self.client_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        authority.configure_trust(self.client_context)


class LoopbackServer(Server):
    """A seeded server on a free port. With `tls`, a TlsFiles, it and its clients use TLS."""

    def __init__(self, data_directory=None, *, use_epoll=False, tls=None, limits=None, **settings):
        certificate = CertificateReloader(tls.pem_path, None) if tls else None
        self._client_tls = tls.client_context if tls else None
        config = ServerConfig(host="127.0.0.1", port=0, discovery=False, **settings)
        options = build_context_options(limits=limits)
        context = ServerContext(config, TimerQueue(trio.current_time()), **options)
        store = Store(data_directory, context.limits)
        super().__init__(ServerCore(context, store), certificate, use_epoll)

    async def serve_until_shutdown(self):
        with closing(self.core.store):
            await super().serve_until_shutdown()

    async def open_connection(self, client_class=None):
        tcp = await trio.open_tcp_stream("127.0.0.1", self.port)
        return (client_class or AsyncClient)(tcp, self._client_tls)

    async def connect_player(self, name="ada", client_class=None, **fields):
        client = await self.open_connection(client_class)
        await client.send_request("hello", protocol=1, name=name, **fields)
        client.token = (await client.receive_until("welcome"))["token"]
        return client


@asynccontextmanager
async def run_server(*args, **kwargs):
    """Yield a running LoopbackServer. Fails if it logs an internal error."""
    server = LoopbackServer(*args, **kwargs)
    with capture_log():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(server.serve_until_shutdown)
            yield server
            nursery.cancel_scope.cancel()


class AsyncClient:
    def __init__(self, tcp, tls):
        self.stream = self.tcp = tcp
        if tls:
            self.stream = trio.SSLStream(
                tcp, tls, server_hostname="127.0.0.1", https_compatible=True
            )
        self.messages = []
        self.token = None
        self._buffer = b""

    async def send_request(self, message_type, /, **fields):
        await self.stream.send_all(encode_request(message_type, **fields))

    async def receive_message(self):
        """Return the next message, or None once the server has closed the connection."""
        while b"\n" not in self._buffer:
            try:
                data = await self.stream.receive_some()
            except trio.BrokenResourceError:
                return None
            if not data:
                return None
            self._buffer += data
        line, self._buffer = self._buffer.split(b"\n", 1)
        self.messages.append(json.loads(line))
        return self.messages[-1]

    async def receive_until(self, *message_types):
        while message := await self.receive_message():
            if message["type"] in message_types:
                return message
        raise AssertionError(f"closed before any {message_types}, after {self.messages[-3:]}")

    async def play_until(self, message_type="game_end"):
        """Play first legal moves, and return the next `message_type`."""
        while (message := await self.receive_until("turn", message_type))["type"] == "turn":
            await self.send_request("move", turn=message["turn"], move=message["legal"][0])
        return message

    async def close(self):
        await self.stream.aclose()
