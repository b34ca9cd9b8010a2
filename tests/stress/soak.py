"""Twenty minutes of misbehaving clients, while one well-behaved table measures its latency."""

import json
import multiprocessing
import os
import socket
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from random import Random
from statistics import median, quantiles

import psutil
import trio

from tests.support.server_process import ServerProcess

HELLO = b'{"type":"hello","protocol":1,"name":"load","updates":true}\n'
CREATE = b'{"type":"create","seats":3,"house":["steady","sharp"],"rules":{"hands":1}}\n'
WATCH = b'{"type":"watch","table":"measured"}\n'
rng = Random(1)


async def play_moves(stream, move_count):
    await stream.send_all(HELLO + CREATE)
    partial_line = b""
    async for data in stream:
        *lines, partial_line = (partial_line + data).split(b"\n")
        for message in map(json.loads, lines):
            if message["type"] == "game_end" or not move_count:
                return
            if message["type"] == "turn":
                move = {"type": "move", "turn": message["turn"], "move": message["legal"][0]}
                await stream.send_all(json.dumps(move).encode() + b"\n")
                move_count -= 1
        await trio.sleep(0.05)


async def play_and_leave(stream):
    await play_moves(stream, rng.randint(1, 40))
    await stream.send_all(b'{"type":"leave"}\n')


async def reset_connection(stream):
    """Send a TCP reset during a game, after a partial line. The seat stays held."""
    await play_moves(stream, rng.randint(1, 5))
    await stream.send_all(b'{"type":"mo')
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


async def stay_idle(stream):
    await stream.send_all(rng.choice([b"", HELLO, HELLO + CREATE]))
    await trio.sleep_forever()


async def never_read(stream):
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    await stream.send_all(HELLO + rng.choice([WATCH, b'{"type":"list"}\n' * 200]))
    await trio.sleep_forever()


async def send_slowly(stream):
    for byte in HELLO + CREATE + b"x" * 1000:
        await stream.send_all(bytes([byte]))
        await trio.sleep(0.4)


async def send_flood(stream):
    payloads = [b'{"type":"ping"}\n', b"junk\n", b"\n" * 50, CREATE + b'{"type":"leave"}\n']
    lines = rng.choice([*payloads, b'{"type":"chat","text":"spam"}\n', b"x" * 50]) * 500

    async def write_forever():
        await stream.send_all(HELLO)
        while True:
            await stream.send_all(lines)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(write_forever)
        async for _ in stream:
            await trio.sleep(0.02)
        nursery.cancel_scope.cancel()


# For each behavior: the number of concurrent clients, and the maximum seconds per connection.
BEHAVIORS = {
    play_and_leave: (8, 30),
    reset_connection: (3, 30),
    stay_idle: (200, 180),
    never_read: (20, 60),
    send_slowly: (40, 120),
    send_flood: (3, 20),
}


async def reconnect_forever(port, run_behavior, max_seconds, connection_count):
    while True:
        await trio.sleep(rng.uniform(0, 2))
        connection_count.value += 1
        with trio.move_on_after(rng.uniform(0.2, 1) * max_seconds):
            try:
                async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
                    await run_behavior(stream)
            except* trio.BrokenResourceError:
                pass


async def run_clients(port, connection_count):
    async with trio.open_nursery() as nursery:
        for run_behavior, (count, max_seconds) in BEHAVIORS.items():
            for _ in range(count):
                nursery.start_soon(
                    reconnect_forever, port, run_behavior, max_seconds, connection_count
                )


def run_client_process(port, connection_count):
    os.nice(10)  # Real clients would run on other machines.
    with suppress(KeyboardInterrupt):
        trio.run(run_clients, port, connection_count)


def main():
    minutes = int(sys.argv[1]) if sys.argv[1:] else 20
    connection_count = multiprocessing.Value("q")
    with (
        tempfile.TemporaryDirectory() as directory,
        ServerProcess(directory, stderr=subprocess.DEVNULL) as server,
    ):
        process = psutil.Process(server.process.pid)
        client_process = multiprocessing.Process(
            target=run_client_process, args=(server.port, connection_count), daemon=True
        )
        client_process.start()
        player = server.connect_player()
        turn = player.start_solo_game(table="measured", games=0)
        print("minute  opened  connections  tables  open files    MB  median ms  p99 ms  worst ms")
        for minute in range(1, minutes + 1):
            latencies, end = [], time.monotonic() + 60
            while time.monotonic() < end:
                time.sleep(0.02)
                start = time.perf_counter()
                player.send_move(turn)
                turn = player.receive_until("turn")
                latencies.append((time.perf_counter() - start) * 1000)
                player.messages.clear()
            status = server.run_admin("status", "--json")
            assert client_process.is_alive() and not status["faults"]
            print(
                f"{minute:6} {connection_count.value:7} {status['connections']:12}",
                f"{status['tables']:7} {process.num_fds():11}",
                f"{process.memory_info().rss / 1e6:5.1f} {median(latencies):10.2f}",
                f"{quantiles(latencies, n=100)[-1]:7.2f} {max(latencies):9.1f}",
                flush=True,
            )
        client_process.terminate()


if __name__ == "__main__":
    main()
