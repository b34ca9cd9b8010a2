from random import Random

import pytest

from crazy_eights.ai.registry import PLAYER_FACTORIES
from crazy_eights.arena.executor import execute_rounds
from crazy_eights.engine.hand import EventCursor
from crazy_eights.engine.rules import PRESETS
from tests.support.arena import (
    build_config,
    format_python_bot,
    format_wire_bot,
    get_seeded_fields,
    run_arena,
    run_command,
)


@pytest.mark.parametrize("preset", PRESETS)
def test_match_with_python_or_subprocess_bot_has_same_result(preset):
    args = ("gentle", "sharp", "--games", 3, "--rules", preset, "--time-ms", 0)

    expected = run_arena(format_python_bot("mutate_turn"), *args)
    actual = run_arena(format_wire_bot("updates"), *args)

    assert get_seeded_fields(actual) == get_seeded_fields(expected)


@pytest.mark.parametrize("level", ["random", "gentle", "sharp"])
def test_match_with_fast_paths_makes_same_moves_as_asking_every_turn(level):
    config = build_config(f"{level} {level} {level}", 1, replay_filter="all", preset="party")
    [[replay]] = [result.replays.values() for result in execute_rounds(config)]
    rng = Random(config.derive_rng_seed(0, 0))
    players = [PLAYER_FACTORIES[level](config.rules, rng) for _ in range(3)]

    for game, log in replay.iter_hands():
        hand, cursors = game.hand, [EventCursor() for _ in players]
        for move in log:
            seat = hand.to_move
            assert players[seat](cursors[seat].read_turn(hand)) == hand.play(move)


def test_match_when_forfeited_seat_wins_awards_game_to_opponent(tmp_path):
    (path := tmp_path / "bot.py").write_text("def play(turn): return 'pass'")

    players = run_arena(f"py:{path}", "random", "--games", 10, "--time-ms", 0)["players"]

    assert [player["wins"] for player in players] == [0, 10]


def test_match_when_bot_cannot_start_stops_run_and_shows_its_output():
    result = run_command("arena", format_wire_bot("exits-at-start"), "steady", "--workers", 2)

    assert result.exit_code == 1
    assert "never connected" in result.stderr and "no model file" in result.stderr
