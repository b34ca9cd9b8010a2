"""The server with its defaults, through its socket: throughput, latency and memory."""

import resource
import tempfile
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

from benchmarks.load import LoadClient, LoadTable, run_server_process
from crazy_eights.engine.rules import PRESETS
from crazy_eights.protocol.replies import LEVELS
from tests.support.sockets import TlsFiles

LARGE_HAND_RULES = {"preset": "party", "decks": 2, "hand_size": 13, "draw_limit": 0}


def measure_throughput(label, table_count=100, flags=(), tls=None, **table_options):
    with run_server_process(*flags, tls=tls) as load:
        load.create_tables(table_count, **table_options)
        load.play_moves(0.7)
        initial_seconds = load.get_cpu_seconds()
        moves = load.play_moves(2)
        cpu_seconds = load.get_cpu_seconds() - initial_seconds
        print(f"{label}: {moves / cpu_seconds:,.0f} moves per CPU-second")


def measure_tls_throughput():
    with tempfile.TemporaryDirectory() as directory:
        tls = TlsFiles(Path(directory, "server.pem"))
        measure_throughput("TLS", flags=["--tls-cert", tls.pem_path], tls=tls.client_context)


def print_latency(label, tables):
    latencies_ms = [latency * 1000 for table in tables for latency in table.latencies]
    p99 = quantiles(latencies_ms, n=100)[-1]
    print(f"{label}: median {median(latencies_ms):.3f} ms, p99 {p99:.3f} ms")


def measure_latency_beside_masters():
    with run_server_process() as load:
        measured_tables = load.create_tables(1, seats=2)
        load.create_tables(20, seats=2, house=["master"])
        load.play_moves(1)
        load.play_moves(3)
        print_latency("a table beside twenty masters", measured_tables)


def measure_many_tables(count):
    """Every seat requests updates, as the interactive client does."""
    with run_server_process() as load:
        load.create_tables(1)
        initial_bytes = load.get_memory_bytes()
        tables = load.create_tables(count, updates=True)
        added_bytes = load.get_memory_bytes() - initial_bytes
        print(f"{count:,} tables: {added_bytes / count / 1024:.1f} KiB each")
        load.play_moves(1, rate=2000)
        initial_seconds = load.get_cpu_seconds()
        moves = load.play_moves(4, rate=2000)
        cpu_share = (load.get_cpu_seconds() - initial_seconds) / 4
        print_latency(
            f"{count:,} tables, {moves / 4:,.0f} moves a second, {cpu_share:.0%} of a core", tables
        )
        list_client, durations = LoadClient(load, None, {"type": "list"}), []
        for _ in range(20):
            LoadTable(load, seats=2, house=["steady"])  # Invalidates the cached list.
            start = perf_counter()
            list_client.send_and_wait({"type": "list"}, b'{"type":"tables"')
            durations.append(perf_counter() - start)
        print(f"{count:,} tables, the lobby list: {median(durations) * 1000:.1f} ms")


def main():
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard_limit, 20_000), hard_limit))
    start = perf_counter()
    with run_server_process():
        print(f"serve, until it listens: {(perf_counter() - start) * 1000:.0f} ms")
    for preset in PRESETS:
        measure_throughput(preset, rules={"preset": preset})
    measure_throughput("1,000 tables", table_count=1000)
    measure_throughput("ten seats", seats=10)
    measure_throughput("two decks, sets, hands of 13", rules=LARGE_HAND_RULES)
    measure_throughput("updates for all four", updates=True)
    measure_throughput("100 watchers a table", table_count=10, watchers=100)
    measure_tls_throughput()
    for level in LEVELS:
        measure_throughput(f"three {level} a table", house=[level] * 3)
    with run_server_process() as load:
        tables = load.create_tables(1, seats=2)
        load.play_moves(0.5)
        load.play_moves(2)
        print_latency("one table", tables)
    measure_latency_beside_masters()
    for count in (250, 2500):
        measure_many_tables(count)
