import subprocess
import sys

import numpy as np
import pytest

from crazy_eights.ai.master.network import Network

MINIATURE_TRAINING_SCRIPT = """
import sys
from training import __main__ as command

command.VOID_PREDICTOR_STAGE = command.VOID_PREDICTOR_STAGE._replace(iteration_count=2, env_count=4)
for name, stage in command.STAGES.items():
    command.STAGES[name] = stage._replace(iteration_count=1, env_count=4, hidden_size=16)
for name, seed in [("first", "1"), ("same_seed", "1"), ("other_seed", "2")]:
    command.main([f"{sys.argv[1]}/{name}", "--seed", seed], standalone_mode=False)
"""


def test_training_reproduces_released_stages_only_with_same_seed(tmp_path, pytestconfig):
    command = [sys.executable, "-c", MINIATURE_TRAINING_SCRIPT, tmp_path]
    subprocess.run(command, cwd=pytestconfig.rootpath, check=True)
    for file_name in ("league.npz", "reader.npz", "table.npz"):
        first, same_seed, other_seed = (
            Network.load_weights(tmp_path / name / file_name).layers[0]
            for name in ("first", "same_seed", "other_seed")
        )
        assert np.array_equal(first, same_seed)
        assert not np.array_equal(first, other_seed)


def test_training_when_write_is_truncated_leaves_no_checkpoint(tmp_path, pytestconfig):
    pytest.importorskip("resource")
    limit_file_size = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    command = [sys.executable, "-B", "-c", limit_file_size + MINIATURE_TRAINING_SCRIPT, tmp_path]

    result = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)

    assert "File too large" in result.stderr
    assert list((tmp_path / "first").iterdir()) == []
