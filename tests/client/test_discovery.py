"""All datagrams in these tests stay on loopback."""

import ipaddress
import socket

import pytest
import trio

from crazy_eights.client.discovery import iter_broadcast_addresses
from crazy_eights.protocol.discovery import Interface, decode_answer, encode_answer, encode_query
from crazy_eights.server.transport.discovery import answer_queries, is_local_peer

INTERFACES = [
    Interface(ipaddress.ip_interface(address), scope)
    for address, scope in [
        ("127.0.0.1/8", 1), ("172.17.0.1/16", 2), ("fd00::5/64", 3), ("fe80::5/64", 3),
        ("192.168.1.5/24", 3), ("fe80::6/64", 4),
    ]
]  # fmt: skip


def test_iter_broadcast_addresses_covers_every_interface():
    hosts = [address[0] for address in iter_broadcast_addresses(INTERFACES, socket.AF_INET)]
    assert hosts == ["127.255.255.255", "172.17.255.255", "192.168.1.255"]
    scopes = [address[3] for address in iter_broadcast_addresses(INTERFACES, socket.AF_INET6)]
    assert scopes == [3, 4]


@pytest.mark.parametrize(
    ("host", "expected"),
    [("192.168.1.9", True), ("fe80::9%eth0", True), ("192.168.2.9", False), ("2001:db8::1", False)],
)
def test_is_local_peer_accepts_only_local_networks(host, expected):
    assert is_local_peer(host, INTERFACES) is expected


def test_encode_answer_is_no_longer_than_query():
    assert len(encode_answer("f" * 16, "🂡" * 99, 65535, False)) <= len(encode_query())


async def test_answer_queries_ignores_short_malformed_and_answer_datagrams():
    reply = encode_answer("id", "attic", 9000, False)
    with (
        trio.socket.socket(type=socket.SOCK_DGRAM) as server,
        trio.socket.socket(type=socket.SOCK_DGRAM) as invalid_client,
        trio.socket.socket(type=socket.SOCK_DGRAM) as client,
    ):
        await server.bind(("127.0.0.1", 0))
        async with trio.open_nursery() as nursery:
            nursery.start_soon(answer_queries, server, reply)
            for datagram in (encode_query().strip(), b"\xff" * 300, b"[" * 1000, reply.ljust(300)):
                await invalid_client.sendto(datagram, server.getsockname())
            await client.sendto(encode_query(), server.getsockname())
            assert decode_answer(await client.recv(1024)).port == 9000
            assert not invalid_client.is_readable()
            nursery.cancel_scope.cancel()
