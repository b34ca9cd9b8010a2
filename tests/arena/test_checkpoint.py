import json
import os
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from crazy_eights.arena import checkpoint
from crazy_eights.arena.checkpoint import CheckpointFile
from crazy_eights.arena.config import SequentialTest
from crazy_eights.arena.executor import execute_rounds
from crazy_eights.arena.totals import PlayerTotals, RunTotals
from crazy_eights.util.errors import UserError
from tests.support.arena import (
    BLOCKING_RUN_ARGS,
    build_config,
    format_python_bot,
    get_seeded_fields,
    interrupt_arena,
    run_arena,
    run_command,
)
from tests.support.paths import PROJECT_ROOT

PICKLE_SAMPLE = PROJECT_ROOT / "tests/compatibility/samples/arena/checkpoint.pickle"
PICKLE_SAMPLE_ARGS = ("steady", "beginner", "--games", 1_000_000, "--seed", 1, "--workers", 1)


@pytest.fixture
def directory(home_directory):
    (path := home_directory / "data" / "arena").mkdir(parents=True)
    return path


@pytest.fixture
def config():
    return build_config("steady gentle", 12)


def save_empty_checkpoint(config):
    totals = RunTotals([PlayerTotals() for _ in config.players])
    CheckpointFile(config, has_random_seed=False).save_totals(config, totals)


def test_checkpoint_with_every_field_set_loads_equal_totals(config):
    config = replace(
        config,
        players=(format_python_bot("return_none"), "gentle"),
        seed=10**30,  # Too large for a MessagePack integer.
        rated=True,
        sequential_test=SequentialTest(0.5, 0.9),
    )
    totals = RunTotals([PlayerTotals(), PlayerTotals()])
    for result in execute_rounds(config):
        totals.add_round(config, result)
    assert totals.verdict and totals.players[0].first_forfeits and totals.players[0].rating

    CheckpointFile(config, has_random_seed=False).save_totals(config, totals)

    assert CheckpointFile(config, has_random_seed=False).load_totals(config) == (config, totals)


@pytest.mark.usefixtures("blocking_bot")
def test_resume_without_seed_option_uses_saved_seed_and_deletes_checkpoint(directory):
    seed = interrupt_arena(*BLOCKING_RUN_ARGS)["seed"]

    result = run_command("arena", *BLOCKING_RUN_ARGS, "--save", "saved", "--json", "--resume")

    resumed = json.loads(result.stdout)
    assert resumed["seed"] == seed
    assert not any(directory.iterdir())
    expected = run_arena(*BLOCKING_RUN_ARGS, "--seed", seed)
    assert get_seeded_fields(resumed) == get_seeded_fields(expected)


@pytest.mark.usefixtures("blocking_bot")
def test_resume_with_modified_bot_file_is_refused():
    args = (*BLOCKING_RUN_ARGS, "--seed", 1)
    interrupt_arena(*args)
    later_time = Path("release").stat().st_mtime + 10
    os.utime("bot.py", (later_time, later_time))

    result = run_command("arena", *args, "--save", "saved", "--resume")

    assert "bot.py has changed" in result.stderr


def test_resume_with_pickled_checkpoint_names_cause_and_keeps_file(directory):
    path = shutil.copyfile(PICKLE_SAMPLE, directory / "0123456789abcdef")

    result = run_command("arena", *PICKLE_SAMPLE_ARGS, "--resume")

    assert result.exit_code == 1
    assert f"another release of crazy-eights wrote {path}" in result.stderr
    assert "omit --resume" in result.stderr
    assert path.read_bytes() == PICKLE_SAMPLE.read_bytes()


@pytest.mark.parametrize(
    ("name", "value"), [("version", lambda _: "0.9"), ("CHECKPOINT_FORMAT", 99)]
)
def test_checkpoint_of_other_release_or_format_is_refused_and_kept(name, value, config, directory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoint, name, value)
        save_empty_checkpoint(config)
    [path] = directory.iterdir()
    checkpoint_file = CheckpointFile(config, has_random_seed=False)

    with pytest.raises(UserError, match="another release"):
        checkpoint_file.load_totals(config)
    checkpoint_file.delete()

    assert path.exists()


def test_checkpoint_of_other_command_is_not_attributed_to_another_release(config, directory):
    save_empty_checkpoint(replace(config, paired=False))
    (directory / "notes.txt").write_text("not a checkpoint")
    (directory / "subdirectory").mkdir()

    with pytest.raises(UserError, match="there is no unfinished run"):
        CheckpointFile(config, has_random_seed=False).load_totals(config)


@pytest.mark.parametrize("length", [0, 40])
def test_checkpoint_when_truncated_is_refused_and_kept(length, config, directory):
    save_empty_checkpoint(config)
    [path] = directory.iterdir()
    os.truncate(path, length)

    with pytest.raises(UserError, match="cannot read the checkpoint"):
        CheckpointFile(config, has_random_seed=False).load_totals(config)

    assert path.exists()
