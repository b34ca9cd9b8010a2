"""Runs `crazy-eights` in a pseudo-terminal, and emulates its screen with pyte."""

import os
import re
import select
import struct
import subprocess
import sys
from time import monotonic

import pyte
import pytest

from tests.support.paths import PROJECT_ROOT

if os.name != "nt":
    import fcntl
    import pty
    import termios

ENTER, ESC, TAB, CTRL_C, BACKSPACE = "\r", "\x1b", "\t", "\x03", "\x7f"
UP, DOWN, RIGHT, LEFT, END = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[F"
CARD_PATTERN = r"(?:10|[2-9AJQK])[♣♦♥♠]"
TIMEOUT_SECONDS = 40
# Each test chooses its own colour settings, and an installed client has cached bytecode.
_EXCLUDED_VARIABLES = ("NO_COLOR", "PROMPT_TOOLKIT_COLOR_DEPTH", "PYTHONDONTWRITEBYTECODE")


class Terminal:
    def __init__(self, *args, size=(80, 24), prefix=(), seed=None, **environment):
        """Start the command after `prefix`. With a `seed`, it runs through `seeded_main`."""
        if os.name == "nt":
            pytest.skip("needs a pseudo-terminal")
        module = "crazy_eights.cli" if seed is None else "tests.support.seeded_main"
        environment |= {"TERM": "xterm-256color", "PYTHONUTF8": "1", "SEED": str(seed)}
        self.screen = pyte.Screen(*size)
        self.raw_output, self._lines = b"", {}
        self._stream = pyte.ByteStream(self.screen)
        self.fd, self._tty = pty.openpty()
        self.resize_window(*size)
        self._modes = termios.tcgetattr(self._tty)
        inherited = {
            key: value for key, value in os.environ.items() if key not in _EXCLUDED_VARIABLES
        }
        self.process = subprocess.Popen(
            [*prefix, sys.executable, "-m", module, *map(str, args)],
            stdin=self._tty,
            stdout=self._tty,
            stderr=self._tty,
            env=inherited | environment,
            cwd=PROJECT_ROOT,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)
        os.close(self._tty)

    @property
    def lines(self):
        """The screen's rows, with one character for each cell. A wide character has two cells."""
        screen, columns = self.screen, range(self.screen.columns)
        while screen.dirty:
            y = screen.dirty.pop()
            row = screen.buffer[y]
            self._lines[y] = "".join([row[x].data for x in columns])
        return [self._lines[y] for y in range(screen.lines)]

    @property
    def text(self):
        return "\n".join(self.lines)

    def resize_window(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def read_output(self, timeout=0.0):
        """Feed the client's output to the emulator. Returns False if there is none."""
        if not select.select([self.fd], [], [], timeout)[0]:
            return False
        data = os.read(self.fd, 1 << 16)
        self.raw_output += data
        self._stream.feed(data)
        return True

    def wait_until(self, predicate):
        """Return the first true value of `predicate`, which is evaluated on complete frames."""
        deadline, cursor = monotonic() + TIMEOUT_SECONDS, self.screen.cursor
        while True:
            while self.read_output():
                pass
            # The client ends each frame by moving the cursor to the origin.
            if (cursor.x, cursor.y) == (0, 0) and (result := predicate()):
                return result
            assert monotonic() < deadline, f"timed out; the screen is:\n{self.text}"
            assert self.read_output(0.1) or self.process.poll() is None, (
                f"the client exited:\n{self.text}"
            )

    def wait_for_text(self, pattern):
        return self.wait_until(lambda: re.search(pattern, self.text))

    def wait_until_absent(self, pattern):
        self.wait_until(lambda: not re.search(pattern, self.text))

    def send_keys(self, keys):
        os.write(self.fd, keys.encode())

    def press_keys(self, keys, expected=None):
        """Send `keys`, and wait for the pattern `expected` or, without one, for any change."""
        previous_text = self.text
        self.send_keys(keys)
        return (
            self.wait_for_text(expected)
            if expected
            else self.wait_until(lambda: self.text != previous_text)
        )

    def press_until_changed(self, keys):
        """Send `keys` at intervals that the debouncer accepts, until the screen changes."""
        previous_text, deadline = self.text, monotonic() + TIMEOUT_SECONDS
        while self.wait_until(lambda: self.text) == previous_text:
            assert monotonic() < deadline, f"the screen did not change:\n{previous_text}"
            self.send_keys(keys)
            retry_at = monotonic() + 0.35
            while self.text == previous_text and monotonic() < retry_at:
                self.read_output(0.05)

    def find_text(self, text):
        """Wait for `text`, and return the column and row of its last occurrence."""
        self.wait_for_text(re.escape(text))
        y, line = [(y, line) for y, line in enumerate(self.lines) if text in line][-1]
        return line.rindex(text), y

    def click_text(self, target, expected=None):
        return self.press_keys(encode_click(*self.find_text(target)), expected)

    def wait_for_exit(self):
        """Check that the client has restored the terminal, and return its exit code."""
        deadline = monotonic() + TIMEOUT_SECONDS
        while self.read_output(0.05) or self.process.poll() is None:
            assert monotonic() < deadline, f"the client did not exit:\n{self.text}"
        assert termios.tcgetattr(self.fd) == self._modes
        for mode in (b"1049", b"1000", b"2004"):  # Alternate screen, mouse, bracketed paste.
            assert self.raw_output.rfind(b"[?%bl" % mode) > self.raw_output.rfind(b"[?%bh" % mode)
        assert not self.screen.cursor.hidden
        assert b"Traceback" not in self.raw_output, self.raw_output[-3000:].decode()
        return self.process.returncode


def encode_click(x, y):
    """Return the SGR escape sequences for a left click on a cell."""
    return f"\x1b[<0;{x + 1};{y + 1}M\x1b[<0;{x + 1};{y + 1}m"
