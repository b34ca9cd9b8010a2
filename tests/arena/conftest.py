import os
import shutil
import time

import pytest

from crazy_eights.arena import subprocess_player, worker
from tests.support.arena import SUPPORT_DIRECTORY


@pytest.fixture
def jumping_clock(tmp_path, monkeypatch):
    """Advance the arena's clock an hour when a bot creates $CLOCK_JUMP_FILE.

    Tests can then use long timeouts, which a busy machine cannot trigger.
    """
    path, jump_count = tmp_path / "clock-jump", 0

    def read_clock():
        nonlocal jump_count
        if path.exists():
            jump_count += 1
            if jump_count % 2 == 0:  # Jump twice: the first reading may only have set a deadline.
                path.unlink()
        return time.monotonic() + 1800 * jump_count

    monkeypatch.setenv("CLOCK_JUMP_FILE", str(path))
    for module in (subprocess_player, worker):
        monkeypatch.setattr(module, "monotonic", read_clock)


@pytest.fixture
def blocking_bot(tmp_path, monkeypatch):
    """Change to a directory with blocking_bot.py as `bot.py`, for a test that sends signals."""
    if os.name == "nt":
        pytest.skip("sends POSIX signals")
    monkeypatch.chdir(tmp_path)
    shutil.copyfile(SUPPORT_DIRECTORY / "blocking_bot.py", "bot.py")
