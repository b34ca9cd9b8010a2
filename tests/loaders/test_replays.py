import json

import pytest

from crazy_eights.loaders.replays import load_replay, save_replay
from crazy_eights.util.errors import ReplayError
from tests.support.games import SAMPLE_REPLAY_PATH, build_replay


def test_save_replay_round_trips(tmp_path):
    replay = build_replay(3, preset="party", hands=2)
    assert load_replay(save_replay(replay)) == replay
    assert load_replay(save_replay(replay, tmp_path / "new directory" / "my game.json")) == replay


def test_save_replay_to_existing_file_raises_and_keeps_file(tmp_path):
    path = tmp_path / "essay.txt"
    path.write_text("mine")
    with pytest.raises(ReplayError, match="exists already"):
        save_replay(build_replay(hands=1), path)
    assert path.read_text() == "mine"


def test_load_replay_ignores_bom_and_crlf(tmp_path):
    path = tmp_path / "game.json"
    path.write_bytes(
        b"\xef\xbb\xbf\r\n" + SAMPLE_REPLAY_PATH.read_bytes().replace(b"\n", b"\r\n\r\n")
    )
    assert load_replay(path) == load_replay(SAMPLE_REPLAY_PATH)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format 2.*upgrade"),
        ({"secret": "0" * 64}, "the secret is not the one"),
        ({"winners": [7]}, "does not end as stated"),
        ({"hands": [{"moves": "pass", "scores": [0, 0, 0]}]}, "hand 1, move 1 is not legal"),
        ({"hands": []}, "is not a saved game"),
    ],
)
def test_load_replay_with_modified_file_names_cause(tmp_path, change, message):
    path = tmp_path / "game.json"
    path.write_text(json.dumps(json.loads(SAMPLE_REPLAY_PATH.read_bytes()) | change))
    with pytest.raises(ReplayError, match=message):
        load_replay(path)


def test_load_replay_sanitizes_names(tmp_path):
    replay = build_replay(hands=1)
    replay.players[0].name = "\x1b]0;x\x07Eve"
    assert load_replay(save_replay(replay, tmp_path)).players[0].name == "]0;xEve"
