"""Runs `crazy-eights` in a subprocess, with line I/O over pipes or a pseudo-terminal."""

import os
import queue
import re
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from tests.support.paths import PROJECT_ROOT

COMMAND = [sys.executable, "-m", "crazy_eights.cli"]
SEEDED_COMMAND = [sys.executable, "-m", "tests.support.seeded_main"]
TIMEOUT_SECONDS = 60
# With this many cards, the hand does not end within a test's moves.
LONG_GAME_ARGS = ("play", "--players", 2, "--set", "hand_size=13")

requires_pty = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")


def run_command(*args, stdin="", exit_code=0, **environment):
    """Run the command to its end, check `exit_code`, and return its stdout and stderr."""
    result = subprocess.run(
        [*COMMAND, *map(str, args)],
        input=stdin.encode(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
        timeout=TIMEOUT_SECONDS,
    )
    output = result.stdout.decode().replace("\r\n", "\n")
    assert result.returncode == exit_code and "Traceback" not in output, output
    return output


class PlainClientProcess:
    def __init__(self, *args, use_pty=False, prefix=(), seed=None, **environment):
        """Start the command after `prefix`. With a `seed`, it runs through `seeded_main`."""
        parent_fd, child_fd = os.openpty() if use_pty else (None, subprocess.PIPE)
        self.process = subprocess.Popen(
            [*prefix, *(COMMAND if seed is None else SEEDED_COMMAND), *map(str, args)],
            stdin=child_fd,
            stdout=child_fd,
            stderr=subprocess.STDOUT,
            env={**os.environ, "PYTHONIOENCODING": "utf-8", "SEED": str(seed), **environment},
            cwd=PROJECT_ROOT,
            start_new_session=True,
        )
        self._stdin, self._stdout = self.process.stdin, self.process.stdout
        if use_pty:
            os.close(child_fd)
            self._stdin = os.fdopen(os.dup(parent_fd), "wb")
            self._stdout = os.fdopen(parent_fd, "rb")
        self.lines = []  # The output that has been consumed so far.
        self._unread_lines = queue.Queue()
        threading.Thread(target=self._read_output, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self._stdin.close()

    def send_lines(self, *lines):
        self._stdin.write("".join(f"{line}\n" for line in lines).encode())
        self._stdin.flush()

    def send_password(self, password):
        """Send `password` once echo is off, because getpass discards earlier input."""
        import termios

        while termios.tcgetattr(self._stdin)[3] & termios.ECHO:
            with suppress(subprocess.TimeoutExpired):
                raise AssertionError(f"the process exited with code {self.process.wait(0.01)}")
        self.send_lines(password)

    def wait_for_line(self, pattern):
        """Consume output up to the first line that matches `pattern`, and return the match."""
        with suppress(queue.Empty):
            while (line := self._unread_lines.get(timeout=TIMEOUT_SECONDS)) is not None:
                self.lines.append(line)
                if match := re.search(pattern, line):
                    return match
        raise AssertionError("\n".join([f"no line matches {pattern!r}:", *self.lines[-60:]]))

    def play_until(self, pattern):
        """Make the first legal move at each turn until a line matches, and return the match."""
        while (match := self.wait_for_line(f"{pattern}|Your move"))[0] == "Your move":
            self.send_lines("1")
        return match

    def wait_for_exit(self, exit_code=0):
        """Check `exit_code`, and return the whole output."""
        while (line := self._unread_lines.get(timeout=TIMEOUT_SECONDS)) is not None:
            self.lines.append(line)
        output = "\n".join(self.lines)
        assert self.process.wait(TIMEOUT_SECONDS) == exit_code and "Traceback" not in output, output
        return output

    def _read_output(self):
        with self._stdout, suppress(OSError):  # A pseudo-terminal reports EOF as EIO.
            for line in self._stdout:
                self._unread_lines.put(line.decode().strip("\a\r\n"))
        self._unread_lines.put(None)
