"""The log events that the operator's guide names, and the Prometheus metric names."""

import json
import re
from contextlib import closing
from http.client import HTTPConnection

import psutil

from tests.compatibility.support import (
    COMMAND,
    DATABASE_NAME,
    LOOPBACK,
    TIMEOUT_SECONDS,
    assert_matches_golden,
    play_until,
    query_database,
    read_json,
)

TIMESTAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"


def play_game(server):
    """Play one game at table `friday`, and return its final scores."""
    client = server.connect_player("Zoë")
    client.send_message(type="create", table="friday", seats=2, house=["eager"], rules={"hands": 1})
    play_until([client], lambda: client.get_messages("game_end"))
    return client.get_messages("game_end")[0]["scores"]


def find_events(log_lines, name):
    return [entry for entry in map(json.loads, log_lines) if entry["event"] == name]


def test_text_log_after_a_game_has_documented_lines(sandbox):
    with sandbox.start_server() as server:
        scores = play_game(server)
        log_lines = server.stop()

    entries = [re.sub(f"^{TIMESTAMP} ", "", line) for line in log_lines]
    assert 'info sat_down table=friday seat=0 name="Zoë" address=loopback' in entries
    assert f"info game_over table=friday game=1 scores=[{scores[0]},{scores[1]}]" in entries


def test_json_log_after_a_game_has_documented_fields(sandbox):
    with sandbox.start_server("--log-format", "json") as server:
        scores = play_game(server)
        log_lines = server.stop()

    [sat_down], [game_over] = (
        find_events(log_lines, "sat_down"),
        find_events(log_lines, "game_over"),
    )
    common = {"level": "info", "table": "friday"}
    assert re.fullmatch(TIMESTAMP, sat_down["time"])
    assert sat_down.items() >= (common | {"seat": 0, "name": "Zoë", "address": "loopback"}).items()
    assert game_over.items() >= (common | {"game": 1, "scores": scores}).items()


def test_log_with_damaged_snapshot_has_table_set_aside(sandbox):
    path = sandbox.copy_sample(f"server/{DATABASE_NAME}", sandbox.server_directory / DATABASE_NAME)
    query_database(path, "UPDATE tables SET saved = x'0123456789' WHERE id = 2")

    with sandbox.start_server("--log-format", "json") as server:
        log_lines = server.stop()

    assert [entry["level"] for entry in find_events(log_lines, "table_set_aside")] == ["error"]
    assert query_database(path, "SELECT id, hex(saved) FROM set_aside") == [(2, "0123456789")]


def test_log_with_unusable_database_has_failed(sandbox):
    path = sandbox.copy_sample(f"server/{DATABASE_NAME}", sandbox.server_directory / DATABASE_NAME)
    query_database(path, "PRAGMA user_version = 1000000")
    args = f"serve --host {LOOPBACK} --port 0 --no-discovery --log-format json".split()

    result = sandbox.run_process([COMMAND, *args], exit_status=1)

    events = find_events(result.stderr.splitlines(), "failed")
    assert [entry["level"] for entry in events] == ["error"]


def test_log_with_low_file_limit_has_few_open_files(sandbox):
    launcher = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh"]

    with sandbox.start_server("--log-format", "json", launcher=launcher) as server:
        log_lines = server.stop()

    assert [entry["level"] for entry in find_events(log_lines, "few_open_files")] == ["warning"]


def test_log_over_its_rate_limit_has_lines_left_out(sandbox):
    with sandbox.start_server("--log-format", "json", "--max-connections", "1") as server:
        server.connect_player("Ada")
        for _ in range(150):  # Each rejection is a warning, and the limit is a burst of 100.
            with closing(server.open_connection()) as client:
                client.receive_until("error")
        log_lines = server.stop()

    assert find_events(log_lines, "lines_left_out")


def fetch_metrics(sandbox, server):
    """Return the text of `/metrics`, from the server's one otherwise unknown listening port."""
    sockets = psutil.Process(server.process.pid).net_connections("tcp")
    ports = {entry.laddr.port for entry in sockets if entry.status == psutil.CONN_LISTEN}
    [port] = ports - {server.port, read_json(sandbox.server_directory / "admin.json")["port"]}
    with closing(HTTPConnection(LOOPBACK, port, timeout=TIMEOUT_SECONDS)) as connection:
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()


def test_metrics_after_a_game_have_released_names_and_labels(sandbox):
    with sandbox.start_server("--metrics-port", "0") as server:
        play_game(server)
        text = fetch_metrics(sandbox, server)

    types = dict(re.findall(r"^# TYPE (crazy_eights_\w+) (\w+)$", text, re.MULTILINE))
    assert_matches_golden("metric_types", types)
    for event in ("sat_down", "game_over"):
        assert f'crazy_eights_events_total{{event="{event}"}} 1.0' in text.splitlines()
