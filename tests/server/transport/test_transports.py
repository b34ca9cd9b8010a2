"""Games and misbehaving clients over real sockets, on both transports, with and without TLS."""

import socket
import struct
from functools import partial

import pytest
import trio
import trio.testing

from crazy_eights.engine.rules import PRESETS
from crazy_eights.server.limits import DEFAULT_LIMITS
from tests.support.server_harness import encode_request, get_message_types
from tests.support.sockets import AsyncClient, TlsFiles, on_both_transports, run_server

pytestmark = on_both_transports


@pytest.fixture(params=[False, True], ids=["plain", "tls"])
def start_server(request, use_epoll, tmp_path):
    tls = TlsFiles(tmp_path / "server.pem") if request.param else None
    return partial(run_server, use_epoll=use_epoll, tls=tls)


async def wait_until(condition):
    await trio.testing.wait_all_tasks_blocked()
    while not condition():
        await trio.testing.wait_all_tasks_blocked(0.001)


async def receive_all_types(client):
    while await client.receive_message():
        pass
    return get_message_types(client.messages)


async def play_solo_game(server):
    ada = await server.connect_player()
    await ada.send_request("create", seats=2, house=["steady"], rules={"hands": 1}, time_ms=0)
    assert (await ada.play_until())["last"]
    await ada.close()


async def test_concurrent_tables_finish_their_games(start_server):
    async def play_table(preset):
        ada, bo, watcher = [await server.connect_player(name) for name in ("ada", "bo", "wes")]
        rules = {"preset": preset, "hands": 2}
        await ada.send_request("create", seats=3, table=preset, house=["sharp"], rules=rules)
        await ada.receive_until("table")
        await watcher.send_request("watch", table=preset)
        await watcher.receive_until("table")
        await bo.send_request("join", table=preset)
        async with trio.open_nursery() as players:
            for client in (ada, bo, watcher):
                players.start_soon(client.play_until)
        assert ada.messages[-1] == bo.messages[-1] == watcher.messages[-1]
        assert not any("code" in message for message in ada.messages + bo.messages)

    async with start_server() as server, trio.open_nursery() as tables:
        for preset in PRESETS:
            tables.start_soon(play_table, preset)


async def test_input_split_at_every_byte_is_reassembled(start_server, mock_clock):
    class BytewiseClient(AsyncClient):
        async def send_request(self, message_type, /, **fields):
            line = encode_request(message_type, **fields).replace(b"\\u00eb", "ë".encode())
            for byte in line[:-1] + b"\r\n":
                await self.stream.send_all(bytes([byte]))
                await trio.testing.wait_all_tasks_blocked()

    async with start_server() as server:
        zoe = await server.connect_player("Zoë", BytewiseClient)
        await zoe.send_request(
            "create", seats=2, house=["steady"], rules={"hands": 1, "hand_size": 3}
        )
        await zoe.play_until()
        assert zoe.messages[0]["name"] == "Zoë"
        assert not any("code" in message for message in zoe.messages)


async def test_move_clock_and_grace_period_follow_trio_clock(start_server, mock_clock):
    async with start_server() as server:
        ada, bo = await server.connect_player(), await server.connect_player("bo")
        await ada.send_request("create", seats=2, rules={"dealer": "fixed"}, time_ms=400_000)
        await ada.receive_until("table")
        await bo.send_request("join")
        turn = await bo.receive_until("turn")
        await bo.close()
        await ada.receive_until("game_start")
        assert not (await ada.receive_message())["players"][1]["connected"]
        mock_clock.jump(299)
        bo = await server.connect_player(resume=bo.token)
        assert await bo.receive_until("turn") == {**turn, "time_ms": 101_000}
        mock_clock.jump(101)
        assert (await bo.receive_message())["code"] == "timeout"
        await ada.receive_until("turn")
        await bo.close()
        await ada.receive_until("table")
        mock_clock.jump(300)
        assert (await ada.receive_until("table"))["players"][1]["house"] == "steady"


async def test_resume_closes_older_socket(start_server):
    async with start_server() as server:
        old_client = await server.connect_player()
        await old_client.send_request("create", seats=2, house=["steady"], rules={"hands": 1})
        await old_client.receive_until("turn")
        new_client = await server.connect_player(resume=old_client.token)
        assert (await receive_all_types(old_client))[-1] == "bye"
        assert (await new_client.play_until())["last"]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"x" * 200_000, "line_too_long"),
        (encode_request("hello", protocol=9, name="a"), "bad_protocol"),
    ],
    ids=["long", "protocol"],
)
async def test_fatal_error_is_delivered_before_close(start_server, data, code):
    async with start_server() as server:
        client = await server.open_connection()
        await client.stream.send_all(data)
        assert await receive_all_types(client) == [code]


async def test_half_closed_client_receives_every_reply(start_server, mock_clock):
    async with start_server() as server:
        client = await server.open_connection()
        await client.stream.send_all(
            encode_request("hello", protocol=1, name="a") + encode_request("ping") * 900
        )
        await client.tcp.send_eof()
        while len(client.messages) < 901:
            assert await client.receive_message()
        await wait_until(lambda: not server.core.admission.sessions)
        mock_clock.jump(2)
        assert await receive_all_types(client) == ["welcome", *["pong"] * 900]


async def test_tcp_reset_in_partial_line_keeps_seat(start_server, mock_clock):
    async with start_server() as server:
        ada = await server.connect_player()
        await ada.send_request("create", seats=2, house=["steady"])
        turn = await ada.receive_until("turn")
        await ada.stream.send_all(b'{"type":"le')
        ada.tcp.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        await ada.close()
        await wait_until(lambda: not server.core.admission.sessions)
        assert await (await server.connect_player(resume=ada.token)).receive_until("turn") == turn


async def test_flooding_non_reader_is_not_read_and_delays_nobody(start_server, mock_clock):
    async def send_flood():
        while True:
            await flooder.stream.send_all(b"?\n" * 4096)

    async with start_server() as server, trio.open_nursery() as nursery:
        flooder = await server.connect_player()
        (session,) = server.core.admission.sessions
        nursery.start_soon(send_flood)
        await play_solo_game(server)
        await wait_until(lambda: session.backlog)
        await play_solo_game(server)
        assert 0 < session.backlog < DEFAULT_LIMITS.max_backlog_bytes
        nursery.cancel_scope.cancel()


async def test_watcher_that_never_reads_is_dropped(start_server):
    async with start_server(limits={"max_backlog_bytes": 100_000}) as server:
        ada, watcher = await server.connect_player(), await server.connect_player("wes")
        await ada.send_request("create", seats=9, table="t", house=["steady"] * 8, games=0)
        await ada.receive_until("table")
        await watcher.send_request("watch", table="t")
        await watcher.receive_until("table")
        while len(server.core.admission.sessions) == 2:
            await ada.play_until(message_type="hand_end")
        await ada.play_until(message_type="hand_end")
        await wait_until(lambda: not server.core.backlog_bytes)
        assert not server.core.registry.find_table("t").seating.watchers


async def test_idle_socket_is_sent_bye_and_closed(start_server, mock_clock):
    async with start_server() as server:
        client = await server.open_connection()
        await wait_until(lambda: server.core.admission.sessions)
        mock_clock.jump(60)
        assert await receive_all_types(client) == ["bye"]


async def test_connection_to_full_server_is_sent_error_and_closed(start_server, mock_clock):
    async with start_server(max_connections=1) as server:
        ada = await server.connect_player()
        excess = await server.open_connection()
        await trio.testing.wait_all_tasks_blocked(0.01)  # No busy loop before the handshake.
        assert await receive_all_types(excess) == ["over_limit", "bye"]
        await ada.send_request("ping")
        assert await ada.receive_until("pong")


async def test_write_of_largest_tls_record_is_read_completely(start_server):
    async with start_server() as server:
        ada = await server.connect_player()
        await ada.stream.send_all(b"\n" * 16_300 + encode_request("ping"))
        assert await ada.receive_until("pong")


async def test_reset_before_accept_is_not_internal_error(start_server):
    async with start_server() as server:
        for early_bytes in (b"", b"\x16\x03"):
            with socket.create_connection(("127.0.0.1", server.port)) as peer:
                peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                peer.sendall(early_bytes)
        await play_solo_game(server)
        await wait_until(lambda: not server.core.admission.sessions)
