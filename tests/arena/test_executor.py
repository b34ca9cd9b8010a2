import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.arena import (
    BLOCKING_RUN_ARGS,
    format_python_bot,
    format_wire_bot,
    get_blocked_parent_pids,
    get_seeded_fields,
    run_arena,
    start_command,
    wait_until,
)


def is_process_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_execution_with_any_worker_count_depends_only_on_seed():
    args = ("gentle", format_python_bot("play_randomly"), "random", "--games", 31)

    in_process = run_arena(*args, "--time-ms", 0)

    assert in_process["games"] == 31
    expected = get_seeded_fields(in_process)
    assert get_seeded_fields(run_arena(*args, "--workers", 2)) == expected
    assert get_seeded_fields(run_arena(*args, "--time-ms", 0, "--seed", 2)) != expected


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("signal_name", [None, "SIGTERM", "SIGKILL"])
def test_execution_after_exit_or_signal_leaves_no_process(signal_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (pid_path := Path("pids")).touch()
    game_count, pid_count = (1_000_000, 4) if signal_name else (4, 2)
    args = (format_wire_bot("leaks-child"), "eager", "--games", game_count, "--workers", 2)

    with start_command("arena", *args) as process:
        wait_until(lambda: len(pid_path.read_text().split()) >= pid_count)
        if signal_name:
            process.send_signal(signal.Signals[signal_name])
        process.communicate()

    wait_until(lambda: not any(map(is_process_running, pid_path.read_text().split())))


@pytest.mark.usefixtures("blocking_bot")
def test_cluster_when_a_dask_worker_is_killed_gives_the_local_result():
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **loopback) as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--nthreads=1", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
        workers = [subprocess.Popen([*command, "--no-dashboard"]) for _ in range(2)]
        try:
            wait_until(lambda: len(cluster.scheduler.workers) == 2)
            args = (*BLOCKING_RUN_ARGS, "--seed", 1, "--json", "--scheduler", address)
            with start_command("arena", *args) as process:
                wait_until(get_blocked_parent_pids)
                {worker.pid: worker for worker in workers}[get_blocked_parent_pids()[0]].kill()
                Path("release").touch()
                stdout, stderr = process.communicate()
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()

    assert process.returncode == 0, stderr
    expected = run_arena(*BLOCKING_RUN_ARGS, "--time-ms", 0)
    assert get_seeded_fields(json.loads(stdout)) == get_seeded_fields(expected)
