"""Answers UDP discovery queries from the local network."""

import ipaddress
import secrets
import socket
from collections.abc import Iterable
from contextlib import suppress
from logging import WARNING

import trio

from crazy_eights.protocol import discovery
from crazy_eights.server.log import log_event

_DATAGRAM_DELAY_SECONDS = 0.005  # So that a flood takes little time from the tables.
_BIND_RETRY_SECONDS = 30.0
_INTERFACE_CACHE_SECONDS = 2.0  # Short, because a laptop changes networks.


async def serve_discovery(port: int, tls: bool) -> None:
    """Advertise the TCP `port` under this machine's name, until cancelled."""
    reply = discovery.encode_answer(secrets.token_hex(8), socket.gethostname(), port, tls)
    async with trio.open_nursery() as nursery:
        for family in (socket.AF_INET, socket.AF_INET6):
            nursery.start_soon(_serve_family, family, reply)


async def answer_queries(listener: trio.socket.SocketType, reply: bytes) -> None:
    interfaces: list[discovery.Interface] = []
    cache_expiry = trio.current_time()
    while True:
        with suppress(OSError):  # It affects one peer only, such as one with no return route.
            datagram, peer = await listener.recvfrom(4 * discovery.QUERY_BYTES)
            if len(datagram) >= len(reply) and discovery.is_query(datagram):
                if trio.current_time() >= cache_expiry:
                    interfaces = discovery.list_interfaces()
                    cache_expiry = trio.current_time() + _INTERFACE_CACHE_SECONDS
                if is_local_peer(peer[0], interfaces):
                    await listener.sendto(reply, peer)
        await trio.sleep(_DATAGRAM_DELAY_SECONDS)


def is_local_peer(host: str, interfaces: Iterable[discovery.Interface]) -> bool:
    """Return whether `host` is on the network of one of `interfaces`."""
    address = ipaddress.ip_address(host.partition("%")[0])
    return any(address in interface.address.network for interface in interfaces)


async def _serve_family(family: socket.AddressFamily, reply: bytes) -> None:
    port, is_ipv6 = discovery.DISCOVERY_PORT, family == socket.AF_INET6
    should_warn = not is_ipv6  # Many machines lack IPv6.
    while True:
        try:
            with trio.socket.socket(family, socket.SOCK_DGRAM) as listener:
                # All servers on this machine share the port, and each receives every broadcast.
                for option in {"SO_REUSEADDR", "SO_REUSEPORT"}.intersection(dir(socket)):
                    listener.setsockopt(socket.SOL_SOCKET, getattr(socket, option), 1)
                if is_ipv6:
                    listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
                await listener.bind(("::" if is_ipv6 else "", port))
                await answer_queries(listener, reply)
        except OSError as error:
            if should_warn:
                log_event("discovery_unavailable", WARNING, port=port, reason=error.strerror)
            should_warn = False
        await trio.sleep(_BIND_RETRY_SECONDS)
