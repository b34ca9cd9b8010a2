"""`crazy-eights serve` as a subprocess."""

import json
import shutil
import signal
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support.paths import PROJECT_ROOT
from tests.support.server_process import BlockingClient, build_serve_command, invoke_admin

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="signals, modes and limits")


@posix_only
@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
def test_serve_on_stop_signal_sends_bye_and_next_start_resumes(
    start_server_process, data_directory, stop_signal
):
    server = start_server_process()
    assert server.first_line == f"listening on 127.0.0.1:{server.port}\n"
    turn = (ada := server.connect_player()).start_solo_game()
    server.process.send_signal(stop_signal)
    (bye,) = ada.receive_until_closed()
    assert (bye["type"], bye["retry"]) == ("bye", True)
    events = [line.split()[2] for line in server.wait_for_exit().splitlines()]
    assert events == ["started", "table_opened", "sat_down", "stopping", "stopped"]
    assert server.process.returncode == 0
    assert [path.name for path in data_directory.iterdir()] == ["crazy-eights.sqlite3"]
    resumed_turn = start_server_process().connect_player(resume=ada.token).receive_until("turn")
    assert resumed_turn | {"time_ms": 0} == turn | {"time_ms": 0}


def test_serve_applies_settings_and_writes_no_secret(
    start_server_process, data_directory, tmp_path
):
    (file := tmp_path / "a b.toml").write_text('greeting = "Hi\\u001b all"\nrules = "party"')
    env = {"CRAZY_EIGHTS_SERVE_PASSWORD": "sesame-1", "CRAZY_EIGHTS_SERVE_LOG_FORMAT": "json"}
    server = start_server_process(
        "--config", file, "--set", "hands=1", "--time-ms", "77000", env=env
    )
    eve = server.open_connection()
    eve.send_request("hello", protocol=1, name="eve", password="sesame-2")
    assert eve.receive_message()["code"] == "bad_password"
    ada = server.connect_player(password="sesame-1")
    end = ada.play_until(ada.start_solo_game(password="sesame-3"))
    welcome, table, *_ = ada.messages
    assert welcome["greeting"] == "Hi all"
    assert (table["rules"]["skip"], table["rules"]["hands"], table["time_ms"]) == ("Q", 1, 77000)
    stored = b"".join(path.read_bytes() for path in data_directory.iterdir())
    assert b"sesame" not in stored and ada.token.encode() not in stored
    server.run_admin("stop")
    log = server.wait_for_exit()
    assert {"wrong_password", "game_over"} <= {
        json.loads(line)["event"] for line in log.splitlines()
    }
    assert not any(secret in log for secret in ("sesame", ada.token, end["secret"]))


def test_serve_with_unread_log_blocks_neither_play_nor_exit(start_server_process):
    server = start_server_process()
    ada = server.connect_player("a" * 32)
    for _ in range(400):  # About 250 KB of log; a pipe holds 64 KB.
        ada.send_request("create", seats=2, table="t" * 64)
        ada.send_request("leave")
        ada.receive_until("left")
    assert ada.play_until(ada.start_solo_game(rules={"hands": 1}))["last"]
    server.run_admin("stop")
    assert server.process.wait(60) == 0


def test_serve_with_port_in_use_reports_it(data_directory):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        result = subprocess.run(
            build_serve_command(data_directory, "--port", port), capture_output=True, text=True
        )
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == f"Error: port {port} is in use: stop that program, or use another\n"


def test_serve_with_directory_in_use_fails_and_first_server_continues(
    start_server_process, data_directory
):
    first = start_server_process()
    result = subprocess.run(
        build_serve_command(data_directory, "--log-format", "json"), capture_output=True
    )
    assert (
        result.returncode == 1 and "another server is using" in json.loads(result.stderr)["reason"]
    )
    assert first.run_admin("status", "--json")["port"] == first.port


@pytest.mark.skipif(not shutil.which("prlimit"), reason="needs prlimit")
def test_serve_raises_file_limit_and_survives_exhausting_it(start_server_process):
    server = start_server_process(launcher=["prlimit", "--nofile=40:100"])
    assert (
        "rlimit_nofile=100 configured_max_connections=12000 max_connections=50"
        in server.wait_for_log("few_open_files")
    )
    ada = server.connect_player()
    turn = ada.start_solo_game(rules={"hands": 1})
    extra_clients = [BlockingClient(server.port) for _ in range(200)]
    assert extra_clients[60].receive_message()["code"] == "over_limit"
    server.wait_for_log("accept_failed")
    assert ada.play_until(turn)["last"]
    for player in extra_clients:
        player.close()
    assert server.run_admin("status", "--json")["faults"] == 0


def test_metrics_count_events_and_contain_no_names(start_server_process):
    server = start_server_process("--metrics-port", "0")
    port = server.wait_for_log("started").rpartition("metrics_port=")[2].strip()
    ada = server.connect_player("Adalind")
    ada.play_until(ada.start_solo_game(rules={"hands": 1}))
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as response:
        lines = response.read().decode().splitlines()
    assert "crazy_eights_connections 1.0" in lines
    assert "crazy_eights_games_total 1.0" in lines
    assert 'crazy_eights_events_total{event="sat_down"} 1.0' in lines
    assert not any("Adalind" in line for line in lines)


def test_bans_survive_kill_and_can_be_lifted(start_server_process, data_directory):
    server = start_server_process()
    (ada := server.connect_player()).start_solo_game()
    server.run_admin("ban", "2001:DB8::1")
    assert "closed 1 connection" in server.run_admin("ban", "127.0.0.1", "--reason", "spam")
    left, bye = ada.receive_until_closed()
    assert left["reason"] == bye["reason"] == "the operator has banned your address: spam"
    server.kill_process()
    assert invoke_admin(data_directory, "status").exit_code == 1
    server = start_server_process()
    error, bye = server.open_connection().receive_until_closed()
    assert (error["code"], bye["retry"]) == ("not_allowed", False)
    bans = [(ban["address"], ban["reason"]) for ban in server.run_admin("bans", "--json")]
    assert bans == [("2001:db8::/64", ""), ("loopback", "spam")]
    server.run_admin("unban", "2001:db8::/64")
    server.run_admin("unban", "loopback")
    assert server.connect_player().token
    assert server.run_admin("bans") == "no bans\n"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_unit_passes_verification():
    unit = PROJECT_ROOT / "docs/crazy-eights.service"
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0 and unit.name not in result.stderr, result.stderr
