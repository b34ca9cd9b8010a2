"""Moves of each house level under a seed, and the coach's hints and reviews.

`master`'s moves pin the order of its networks' input columns. The seeds are chosen so that its two
best moves always differ in score by far more than float32 rounding, which varies by processor.
"""

import pytest

from tests.compatibility.support import (
    SAMPLES,
    Sandbox,
    assert_matches_golden,
    play_until,
    read_json,
    replace_with_type_names,
    resume_sample_table,
)

# Name: the players, the rule options and the seed.
MASTER_GAMES = {
    "2_classic": ("master sharp", "--set hands=3", 1),
    "2_party": ("master master", "--rules party --set queen_of_spades=true --set hands=4", 8),
    "2_penalty": ("master steady", "--rules penalty --set hands=3", 3),
    "3_penalty": ("master master sharp", "--rules penalty --set hands=3", 4),
    "4_classic": ("master master sharp steady", "--set hands=3", 12),
    "4_party": ("master " * 4, "--rules party --set queen_of_spades=true --set hands=3", 12),
    "4_family": ("master master sharp gentle", "--rules family --set hands=3", 12),
    "7_party": ("master " * 5 + "sharp eager", "--rules party --set hands=2", 4),
    "10_classic": ("master sharp " * 5, "--set hands=2", 4),
}
HEURISTIC_LEVELS = ["gentle", "steady", "sharp", "beginner", "eager", "random"]
PRESETS = ["classic", "family", "strict", "penalty", "party"]


def play_games(sandbox, games):
    """Play game 1 of each entry's seed, and return its moves as one string for each hand."""
    common_args = ["--games", "1", "--workers", "1", "--json"]
    sandbox.run_batch(
        [
            ["arena", *f"{players} {options} --seed {seed} --save {name}".split(), *common_args]
            for name, (players, options, seed) in games.items()
        ]
    )
    replays = {name: read_json(*(sandbox.directory / name).iterdir()) for name in games}
    return {name: [hand["moves"] for hand in replay["hands"]] for name, replay in replays.items()}


def test_master_with_seed_plays_golden_moves(sandbox):
    assert_matches_golden("moves_master", play_games(sandbox, MASTER_GAMES))


def test_heuristic_levels_with_seed_play_golden_moves(sandbox):
    games = {
        f"{level}_{preset}": (f"{level} " * seat_count, f"--rules {preset} --set hands=2", 1)
        for level in HEURISTIC_LEVELS
        for seat_count, preset in enumerate(PRESETS, 2)
    }

    assert_matches_golden("moves_heuristic", play_games(sandbox, games))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("coach")).start_sample_server() as server:
        yield server


def test_hints_in_sample_game_match_golden(server):
    [client] = resume_sample_table(server, "house")
    hints = []

    for _ in range(18):  # The next position has two moves with tied scores.
        play_until([client], lambda: client.open_turn and len(client.open_turn["legal"]) > 2)
        hint = client.send_request("hint", type="hint", turn=client.open_turn["turn"])
        hints.append(replace_with_type_names(hint, "reason"))
        client.send_move(client.open_turn["legal"][-1])  # A draw or a pass keeps the game going.

    assert_matches_golden("hints", hints)


def test_review_of_sample_hand_matches_golden(server):
    hand = read_json(SAMPLES / "reviewed_hand.json")

    review = server.connect_player("Ada").send_request("review", type="review", hand=hand)

    assert review["remarks"]
    remarks = [replace_with_type_names(remark, "reason") for remark in review["remarks"]]
    assert_matches_golden("review", remarks)
