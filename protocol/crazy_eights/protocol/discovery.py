"""The LAN discovery protocol: one UDP datagram in each direction.

A query is padded to be at least as long as any answer, which prevents traffic amplification.
"""

import ipaddress
from typing import Annotated, NamedTuple

import ifaddr
import msgspec

from crazy_eights.protocol.codec import DECODE_ERRORS
from crazy_eights.protocol.requests import DEFAULT_PORT, MAX_NAME_LENGTH, PROTOCOL_VERSION
from crazy_eights.util.text import sanitize_text

DISCOVERY_PORT = DEFAULT_PORT  # UDP; independent of the server's TCP port.
QUERY_BYTES = 256


class DiscoveryQuery(msgspec.Struct, tag="discover"):
    protocol: int


class DiscoveryAnswer(msgspec.Struct, tag="server"):
    protocol: int
    id: str  # The same on every interface, so that a client lists the server once.
    name: str
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)]
    tls: bool


class Interface(NamedTuple):
    address: ipaddress.IPv4Interface | ipaddress.IPv6Interface
    scope: int  # The interface index, which is also the IPv6 scope ID.


def encode_query() -> bytes:
    return msgspec.json.encode(DiscoveryQuery(PROTOCOL_VERSION)).ljust(QUERY_BYTES)


def encode_answer(server_id: str, name: str, port: int, tls: bool) -> bytes:
    name = sanitize_text(name)[:MAX_NAME_LENGTH]
    return msgspec.json.encode(DiscoveryAnswer(PROTOCOL_VERSION, server_id, name, port, tls))


def is_query(datagram: bytes) -> bool:
    return isinstance(_decode_datagram(datagram), DiscoveryQuery)


def decode_answer(datagram: bytes) -> DiscoveryAnswer | None:
    """Return the answer in `datagram`, or None if it holds anything else."""
    message = _decode_datagram(datagram)
    return message if isinstance(message, DiscoveryAnswer) else None


def list_interfaces() -> list[Interface]:
    """Return this machine's addresses, each with its network prefix."""
    return [
        Interface(ipaddress.ip_interface((host, ip.network_prefix)), adapter.index or 0)
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
        for host in [ip.ip if isinstance(ip.ip, str) else ip.ip[0]]
    ]


def _decode_datagram(datagram: bytes) -> object:
    try:
        return msgspec.json.decode(datagram, type=DiscoveryQuery | DiscoveryAnswer)
    except DECODE_ERRORS:
        return None
