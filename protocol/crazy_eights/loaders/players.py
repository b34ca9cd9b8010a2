"""Parses PLAYER arguments, and starts the bot processes that they specify."""

import os
import re
import subprocess
import sys
import threading
from collections.abc import Collection

from crazy_eights.util.errors import UserError
from crazy_eights.util.process import ProcessTree, quote_command

PYTHON_PREFIX, COMMAND_PREFIX = "py:", "cmd:"
OUTPUT_TAIL_BYTES = 2000
_STDERR_FILENO = 2


def parse_player(text: str, levels: Collection[str] = ()) -> str:
    """Return the canonical form of one of `levels`, `py:FILE[:NAME]` or `cmd:COMMAND`.

    Raises UserError for anything else.
    """
    text = text.strip()
    if text.lower() in levels:
        return text.lower()
    for prefix in (PYTHON_PREFIX, COMMAND_PREFIX):
        if text.lower().startswith(prefix) and (target := text[len(prefix) :]):
            return prefix + target
    suggestion = ""
    is_file = os.path.isfile(text)  # noqa: PTH113 (Path raises on a very long name)
    if " " in text and not is_file:
        suggestion = f' (did you mean "cmd:{text}"?)'
    elif re.search(r"\.py(:\w+)?$", text, re.IGNORECASE):
        suggestion = f" (did you mean py:{text}?)"
    elif is_file:
        suggestion = f' (to run a file, give its whole command in quotes: "cmd:PROGRAM {text}")'
    choices = ", ".join([*levels, "py:FILE[:NAME]"])
    raise UserError(f"there is no player {text!r}{suggestion}: choose {choices} or cmd:COMMAND")


def build_bot_command(player: str) -> str:
    """Return the shell command that runs a `cmd:` or `py:` player from `parse_player`."""
    if player.startswith(COMMAND_PREFIX):
        return player.removeprefix(COMMAND_PREFIX)
    file = player.removeprefix(PYTHON_PREFIX)
    return quote_command([sys.executable, "-m", "crazy_eights.cli", "bot", file])


class BotProcess(ProcessTree):
    """A bot that runs as a shell command, with the tail of its output."""

    def __init__(self, command: str, port: int, *, attached: bool = False) -> None:
        """Start `command` with EIGHTS_HOST and EIGHTS_PORT set to loopback and `port`.

        An `attached` bot inherits stdin and writes to stderr, so that a debugger works in it.
        """
        address = {"EIGHTS_HOST": "127.0.0.1", "EIGHTS_PORT": str(port)}
        super().__init__(
            command,
            # Buffered output would be lost when a hung Python bot is killed.
            env={"PYTHONUNBUFFERED": "1", **os.environ, **address},
            stdin=None if attached else subprocess.DEVNULL,
            stdout=_STDERR_FILENO if attached else subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )
        self.output_byte_count = 0
        self._output_tail = b""
        self._reader = threading.Thread(target=self._read_output, daemon=True)
        self._reader.start()

    @property
    def exit_code(self) -> int | None:
        """The exit status, or None while the process runs."""
        return self.process.poll()

    @property
    def output(self) -> str:
        """The last OUTPUT_TAIL_BYTES of stdout and stderr, not sanitized."""
        return self._output_tail.decode(errors="replace")

    def kill(self, timeout: float = 0) -> None:
        super().kill(timeout)
        self._reader.join(1)

    def _read_output(self) -> None:
        if pipe := self.process.stdout:
            with pipe:
                while chunk := pipe.read(1 << 16):
                    self.output_byte_count += len(chunk)
                    self._output_tail = (self._output_tail + chunk)[-OUTPUT_TAIL_BYTES:]
