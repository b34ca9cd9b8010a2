"""The player's own files: `ticket.json` with its saved game, and `record.sqlite3`."""

import re

import pytest

from tests.compatibility.record_cases import CASES, play_record_cases
from tests.compatibility.support import (
    LOOPBACK,
    SAMPLES,
    assert_matches_golden,
    describe_database,
    get_sample_tokens,
    query_database,
    read_json,
    write_json,
)

TICKET = read_json(SAMPLES / "saved_game" / "ticket.json")
RECORD_NAME = "record.sqlite3"


def install_saved_game(sandbox, category="games", **ticket_changes):
    """Copy the saved game into the data directory, and return the path of its ticket."""
    directory = sandbox.copy_sample("saved_game", sandbox.data_directory / category / "seat-sample")
    if ticket_changes:
        write_json(directory / "ticket.json", TICKET | ticket_changes)
    return directory / "ticket.json"


def test_saved_game_when_continued_to_its_end_matches_golden(sandbox):
    install_saved_game(sandbox)

    sandbox.run_command("play", "--continue", stdin="1\n" * 1000)

    rows = query_database(
        sandbox.data_directory / RECORD_NAME,
        "SELECT commitment, seat, rules, opponents, players, won, left_early FROM games",
    )
    assert [row[0] for row in rows] == [TICKET["promise"]["commitment"]]
    assert_matches_golden("saved_game_result", rows)


@pytest.mark.parametrize(
    "promise",
    # The server cannot supply the second value again, so it must have come from the file.
    [TICKET["promise"], {"game": 1, "commitment": "ab" * 32, "before_deal": False}],
    ids=["released", "modified"],
)
def test_ticket_when_loaded_and_saved_again_keeps_every_field(sandbox, promise):
    path = install_saved_game(sandbox, server=f"{LOOPBACK}:1", promise=promise)

    sandbox.run_command("play", "--continue")

    saved = read_json(path)
    assert saved["server"] != f"{LOOPBACK}:1", "the ticket was not saved again"
    expected = TICKET | {"server": saved["server"], "promise": promise}
    assert {key: saved.get(key) for key in expected} == expected


def test_ticket_in_games_directory_is_offered_by_menu(sandbox):
    install_saved_game(sandbox)

    assert TICKET["about"] in sandbox.run_command("--plain")


def test_ticket_in_hosted_directory_is_offered_by_menu(sandbox):
    install_saved_game(sandbox, "hosted", server=LOOPBACK)  # The default port is omitted.

    # The input ends at the confirmation prompt, so no server starts.
    assert TICKET["about"] in sandbox.run_command("--plain", stdin="host\n")


def test_ticket_in_seats_directory_resumes_seat_on_join(sandbox):
    with sandbox.start_sample_server() as server:
        address = f"{LOOPBACK}:{server.port}"
        [token] = get_sample_tokens("house")
        install_saved_game(
            sandbox, "seats", server=address, name="Ada", token=token, table="house", promise=None
        )
        watcher = server.connect_player("Watcher")
        watcher.send_request("table", type="watch", table="house")

        sandbox.run_command("join", address, "--name", "Ada", stdin="quit\n")

        watcher.drain_messages()
    assert any(table["players"][0]["connected"] for table in watcher.get_messages("table"))


def test_record_after_new_games_under_the_same_rules_uses_the_same_groups(sandbox):
    sample = sandbox.copy_sample(f"record/{RECORD_NAME}", sandbox.data_directory / RECORD_NAME)
    query = "SELECT rules, opponents, players, won, left_early FROM games ORDER BY rowid"
    released_rows = query_database(sample, query)

    play_record_cases(sandbox)

    new_rows = query_database(sample, query)[len(released_rows) :]
    assert new_rows == released_rows[: len(CASES)]
    labels = {case: row[:3] for case, row in zip(CASES, new_rows, strict=True)}
    assert_matches_golden("record_labels", labels)


def test_stats_with_sample_record_prints_every_group(sandbox):
    sample = sandbox.copy_sample(f"record/{RECORD_NAME}", sandbox.data_directory / RECORD_NAME)
    sandbox.environment["COLUMNS"] = "1000"
    groups = query_database(
        sample,
        "SELECT rules, opponents, players, count(*), sum(won) FROM games GROUP BY 1, 2, 3",
    )

    output = sandbox.run_command("stats")

    for group in groups:
        cells = r"\W+".join(re.escape(str(cell)) for cell in group)
        assert re.search(rf"^\W*{cells}\b", output, re.MULTILINE), group


def test_new_record_when_created_has_the_released_schema(sandbox):
    sandbox.run_command("play", stdin="leave\nyes\n")

    assert_matches_golden("record_schema", describe_database(sandbox.data_directory / RECORD_NAME))
