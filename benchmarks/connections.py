"""Measures the memory and the shutdown time of a memory-limited server with 10,000 players."""

import resource
import subprocess
import tempfile
from pathlib import Path
from time import perf_counter

import psutil

from tests.support.server_process import ServerProcess
from tests.support.sockets import TlsFiles

PLAYER_COUNT, SEAT_COUNT, MAX_DATA_BYTES = 10_000, 4, 500_000_000


def measure_capacity(label, directory, *flags, tls=None):
    launcher = ["prlimit", f"--data={MAX_DATA_BYTES}", "--nofile=1024:"]
    with ServerProcess(
        directory / label, *flags, launcher=launcher, stderr=subprocess.DEVNULL
    ) as server:
        for table in range(PLAYER_COUNT // SEAT_COUNT):
            for seat in range(SEAT_COUNT):
                player = server.connect_player(f"player {seat}", tls)
                if seat:
                    player.send_request("join", table=f"t{table}")
                else:
                    player.send_request("create", table=f"t{table}", seats=SEAT_COUNT, time_ms=0)
                player.receive_until("table")
        for player in server.clients:
            player.send_request("ping")
            player.receive_until("pong")
        for player in server.clients:
            if player.messages[-2]["type"] == "turn":
                player.send_move(player.messages[-2])
        status = server.run_admin("status", "--json")
        assert (status["connections"], status["faults"]) == (PLAYER_COUNT, 0), status
        memory = psutil.Process(server.process.pid).memory_info().rss
        start = perf_counter()
        server.process.terminate()
        assert server.process.wait() == 0
        shutdown_seconds = perf_counter() - start
        assert all(player.receive_until("bye")["retry"] for player in server.clients)
        print(
            f"{label}: {PLAYER_COUNT:,} at {status['tables']:,} tables in {memory / 1e6:.0f} MB;",
            f"all notified, and the server exited, {shutdown_seconds:.2f} s after SIGTERM",
        )


def main():
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (PLAYER_COUNT + 100, hard_limit))
    with tempfile.TemporaryDirectory() as name:
        measure_capacity("plain", directory := Path(name))
        tls = TlsFiles(directory / "server.pem")
        measure_capacity("TLS", directory, "--tls-cert", tls.pem_path, tls=tls.client_context)


if __name__ == "__main__":
    main()
