import tracemalloc
from pathlib import Path

import msgspec
import pytest

from crazy_eights.engine.replay import Replay
from tests.support.arena import BLOCKING_RUN_ARGS, get_seeded_fields, interrupt_arena, run_arena


@pytest.mark.parametrize(
    ("players", "verdict"),
    [("steady random", "first"), ("random steady", "second"), ("eager eager", "close")],
)
def test_run_with_sequential_test_stops_at_verdict(players, verdict):
    summary = run_arena(*players.split(), "--until-sure")

    assert summary["test"]["verdict"] == verdict
    assert summary["games"] < 400


def test_run_with_shared_wins_counts_each_winner():
    options = ("--rules", "penalty", "--set", "hands=2", "--set", "values=simple")

    summary = run_arena(*["random"] * 4, *options, "--games", 100)

    assert sum(player["wins"] for player in summary["players"]) > summary["games"]


def test_run_with_lost_only_saves_valid_replays_of_lost_games(tmp_path):
    summary = run_arena("gentle", "steady", "--games", 12, "--save", tmp_path / "a", "--lost-only")

    replays = [msgspec.json.decode(path.read_bytes(), type=Replay) for path in tmp_path.glob("a/*")]
    assert 0 < len(replays) == 12 - summary["players"][0]["wins"] < 12
    for replay in replays:
        replay.verify()
        assert [replay.players[seat].name for seat in replay.winners] == ["steady"]


def test_run_with_more_games_uses_no_more_memory():
    def measure_peak_bytes(game_count):
        options = ("--set", "hands=1", "--set", "hand_size=2", "--games", game_count)
        tracemalloc.start()
        run_arena("random", "random", *options)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak_bytes

    measure_peak_bytes(400)  # Warms the caches.

    assert measure_peak_bytes(400) < measure_peak_bytes(100) + 30_000


@pytest.mark.usefixtures("blocking_bot")
def test_run_after_sigint_prints_partial_result_and_resumes_to_same_result():
    partial = interrupt_arena(*BLOCKING_RUN_ARGS, "--seed", 1)
    assert partial["interrupted"] and 0 < partial["games"] < 9
    for path in Path("saved").iterdir():
        path.unlink()

    resumed = run_arena(*BLOCKING_RUN_ARGS, "--save", "saved", "--resume")

    assert len(list(Path("saved").iterdir())) == 60 - partial["games"]
    expected = run_arena(*BLOCKING_RUN_ARGS, "--time-ms", 0)
    assert get_seeded_fields(resumed) == get_seeded_fields(expected)
