"""The full screen's start-up time, key-to-paint latency and idle CPU use."""

import os
import select
import statistics
import subprocess
import sys
import time
from contextlib import closing

import psutil

from crazy_eights.engine.cards import DECK
from tests.support.stub_server import StubServer, build_hand
from tests.support.terminal import RIGHT, Terminal

START_COUNT = 9
KEY_COUNT = 200
IDLE_SECONDS = 4
_FRAME_END = b"\x1b[0m"


def read_until(terminal, predicate):
    """Read raw output until `predicate` accepts it. Bypassing pyte keeps its time out."""
    data = b""
    while not predicate(data):
        assert select.select([terminal.fd], [], [], 30)[0], data
        data += os.read(terminal.fd, 1 << 16)


def get_cpu_seconds(terminal):
    return sum(psutil.Process(terminal.process.pid).cpu_times()[:2])


def measure_import_time():
    start = time.perf_counter()
    script = "import os, trio, msgspec, prompt_toolkit; os._exit(0)"  # Excludes finalization.
    subprocess.run([sys.executable, "-c", script], check=True)
    return time.perf_counter() - start


def measure_start_time():
    start = time.perf_counter()
    with Terminal("play") as terminal:
        read_until(terminal, lambda data: b"Sort" in data)  # The last row of the screen.
        return time.perf_counter() - start


def measure_key_latency(size):
    """Return the seconds from each arrow key to the end of its frame, and the mean CPU seconds."""
    with (
        closing(StubServer()) as server,
        Terminal("join", server.address, "--table", "t", size=size) as terminal,
    ):
        server.accept_client()
        server.send_position(build_hand(" ".join(DECK[:30]), "9H", seat_count=10))
        terminal.wait_for_text("Your turn")
        times, initial_cpu = [], get_cpu_seconds(terminal)
        for _ in range(KEY_COUNT):
            start = time.perf_counter()
            terminal.send_keys(RIGHT)
            read_until(terminal, lambda data: "▲".encode() in data and data.endswith(_FRAME_END))
            times.append(time.perf_counter() - start)
        return times, (get_cpu_seconds(terminal) - initial_cpu) / KEY_COUNT


def measure_idle_cpu():
    """Return the fraction of a core that is used at the player's turn, including the server."""
    with Terminal("play", "--players", 10, seed=1) as terminal:
        terminal.wait_for_text("Your turn")
        initial_cpu = get_cpu_seconds(terminal)
        time.sleep(IDLE_SECONDS)
        return (get_cpu_seconds(terminal) - initial_cpu) / IDLE_SECONDS


def main():
    pairs = [(measure_import_time(), measure_start_time()) for _ in range(START_COUNT)]
    import_ms, start_ms = (1000 * statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"import trio, msgspec and prompt_toolkit: {import_ms:.0f} ms (median of {START_COUNT})")
    ratio = start_ms / import_ms
    print(f"`play` to cards on screen: {start_ms:.0f} ms, {ratio:.2f} times that (target 2)")
    for size in ((80, 24), (200, 60)):
        times, cpu = measure_key_latency(size)
        percentiles = statistics.quantiles([1000 * seconds for seconds in times], n=100)
        print(
            f"key to paint, ten seats and thirty cards, {size[0]}x{size[1]}: "
            f"median {percentiles[49]:.1f} ms, p99 {percentiles[98]:.1f} ms of {KEY_COUNT} "
            f"(target 16); {1000 * cpu:.1f} ms of CPU each"
        )
    print(f"an idle table of ten: {measure_idle_cpu():.2%} of a core over {IDLE_SECONDS} s")
