"""The log writer."""

import json
import logging
import os

import pytest

from crazy_eights.server.log import LogWriter, log_event, logger

FORGED_NAME = 'Zoë"\n2030-01-01T00:00:00.000Z info banned \x1b[2J\u2028\u202e\udc80'


@pytest.fixture
def add_writer():
    writers, level = [], logger.level

    def add_writer(descriptor, as_json=False, **options):
        writers.append(LogWriter(descriptor, as_json, **options))
        logger.addHandler(writers[-1])
        logger.setLevel(logging.INFO)
        return writers[-1]

    yield add_writer
    logger.setLevel(level)
    for writer in writers:
        logger.removeHandler(writer)


@pytest.fixture
def capture_lines(tmp_path, add_writer):
    def capture_lines(log_events, **options):
        with (tmp_path / "log").open("wb") as file:
            writer = add_writer(file.fileno(), **options)
            log_events()
            writer.stop_thread(timeout=60)
        return (tmp_path / "log").read_text(encoding="utf-8").splitlines()

    return capture_lines


def test_text_line_quotes_only_values_that_need_it(capture_lines):
    (line,) = capture_lines(lambda: log_event("sat", table="t-1", name="Zoë b=c", scores=[1, 2]))
    assert line.partition("Z ")[2] == 'info sat table=t-1 name="Zoë b=c" scores=[1,2]'


@pytest.mark.parametrize("as_json", [False, True])
def test_value_with_control_characters_is_escaped(capture_lines, as_json):
    (line,) = capture_lines(lambda: log_event("sat", name=FORGED_NAME), as_json=as_json)
    assert line.isprintable()
    name = json.loads(line)["name"] if as_json else json.loads(line.split("name=")[1])
    assert name == FORGED_NAME


def test_flood_of_one_event_is_counted_and_hides_no_other(capture_lines):
    def log_flood():
        for _ in range(3000):
            log_event("refused", logging.WARNING)
        log_event("wrong_password", logging.WARNING)

    *refused, other, summary = map(json.loads, capture_lines(log_flood, as_json=True))
    assert 100 <= len(refused) < 120
    assert other["event"] == "wrong_password"
    assert (summary["event"], summary["refused"]) == ("lines_left_out", 3000 - len(refused))


def test_queue_with_stalled_reader_is_bounded(capture_lines):
    *lines, summary = capture_lines(
        lambda: [log_event("sat") for _ in range(9)], max_queued_lines=5
    )
    assert len(lines) == 5
    assert summary.endswith("lines_left_out sat=4")


@pytest.mark.filterwarnings("error")
def test_writer_with_closed_pipe_stops_without_error(add_writer):
    read_end, write_end = os.pipe()
    os.close(read_end)
    writer = add_writer(write_end)
    log_event("sat")
    assert writer.stop_thread(timeout=60)
    os.close(write_end)
