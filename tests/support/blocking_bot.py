"""A `py:` bot that blocks in the ninth game of its process until the file `release` exists.

While blocked, it creates `blocked-PID`, where PID is the parent of the arena's worker process.
"""

import os
import time
from pathlib import Path

game_count = 0


class Bot:
    def __init__(self):
        global game_count
        game_count += 1
        while game_count == 9 and not Path("release").exists():
            Path(f"blocked-{os.getppid()}").touch()
            time.sleep(0.01)

    def play(self, turn):
        return turn.legal[0]
