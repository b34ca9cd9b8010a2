"""Binds listening sockets, and accepts from them even when file descriptors run out."""

import errno
import socket
from collections.abc import Callable
from contextlib import suppress
from logging import WARNING

import trio

from crazy_eights.server.log import log_event
from crazy_eights.server.rate_limit import normalize_address
from crazy_eights.util.errors import PortInUseError, UserError

_WILDCARD_HOSTS = ("0.0.0.0", "::")  # Either one binds both IPv4 and IPv6, where available.
_MAX_ACCEPTS_PER_WAKEUP = 64
_WARNING_INTERVAL_SECONDS = 60
_RESOURCE_ERRNOS = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)

# These detect a dead peer within 25 seconds. Each platform defines only some of the names.
_TCP_OPTIONS = {
    "TCP_NODELAY": 1,
    "TCP_KEEPIDLE": 10,
    "TCP_KEEPALIVE": 10,
    "TCP_KEEPINTVL": 5,
    "TCP_KEEPCNT": 3,
    "TCP_USER_TIMEOUT": 25_000,
}
_SOCKET_OPTIONS = [
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    (socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 16),  # Or a peer that never reads holds megabytes.
    *(
        (socket.IPPROTO_TCP, getattr(socket, name), value)
        for name, value in _TCP_OPTIONS.items()
        if hasattr(socket, name)
    ),
]


def create_listener(host: str, port: int) -> socket.socket:
    """Return a non-blocking listening socket. Raises PortInUseError or another UserError."""
    try:
        if dual := host in _WILDCARD_HOSTS and socket.has_dualstack_ipv6():
            family, address = socket.AF_INET6, ("::", port)
        else:
            # Prefer IPv4: for a name such as localhost, it is the one that every client tries.
            family, *_, resolved = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
            address = (str(resolved[0]), port)
        listener = socket.create_server(address, family=family, backlog=4096, dualstack_ipv6=dual)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            message = f"port {port} is in use: stop that program, or use another"
            raise PortInUseError(message) from None
        raise UserError(f"cannot listen on {host}, port {port}: {error}") from None
    listener.setblocking(False)
    return listener


async def accept_connections(
    listener: socket.socket, on_accept: Callable[[socket.socket, str], None]
) -> None:
    """Call `on_accept` with each new socket and its normalized address, until cancelled."""
    next_warning_time = 0.0
    while True:
        await trio.lowlevel.wait_readable(listener)
        for _ in range(_MAX_ACCEPTS_PER_WAKEUP):
            try:
                peer, (host, *_) = listener.accept()
            except OSError as error:  # Usually BlockingIOError.
                if error.errno in _RESOURCE_ERRNOS:
                    if trio.current_time() >= next_warning_time:
                        next_warning_time = trio.current_time() + _WARNING_INTERVAL_SECONDS
                        log_event("accept_failed", WARNING, reason=error.strerror)
                    await trio.sleep(0.1)
                break
            peer.setblocking(False)
            for option in _SOCKET_OPTIONS:
                with suppress(OSError):  # The peer may have disconnected already.
                    peer.setsockopt(*option)
            on_accept(peer, normalize_address(host))


def send_tcp_ack(peer: socket.socket | trio.SocketStream) -> None:
    """Skip the delayed ACK: under Nagle's algorithm, the rest of a partial line waits for it."""
    if hasattr(socket, "TCP_QUICKACK"):
        with suppress(OSError):
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
