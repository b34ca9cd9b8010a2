"""Line input and output, prompts, and numbered lists."""

import asyncio
import getpass
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, cast

from crazy_eights.client.forms import parse_password
from crazy_eights.util.errors import UserError
from crazy_eights.util.text import format_sentence, sanitize_text

QUIT_COMMANDS = ("q", "quit", "exit")


class Console:
    """Reads stdin one line at a time, on demand. A read raises EOFError at the end of input."""

    def __init__(self) -> None:
        self.is_interactive = bool(sys.stdin and sys.stdin.isatty())
        self._pending_read: asyncio.Future[bytes] | None = None

    def print_lines(self, *lines: str) -> None:
        if lines:
            print(*lines, sep="\n", flush=True)

    def ring_bell(self) -> None:
        print(end="\a", flush=True)

    @contextmanager
    def report_errors(self) -> Iterator[None]:
        """Print and suppress a UserError that the block raises."""
        try:
            yield
        except UserError as error:
            self.print_lines(format_sentence(sanitize_text(str(error))))

    async def read_line(self) -> str:
        """Return the next line, skipping a script's blank lines. Cancellation loses no input."""
        while True:
            self._pending_read = self._pending_read or _start_read()
            data = await asyncio.shield(self._pending_read)
            self._pending_read = None
            if not data:
                raise EOFError
            line = sanitize_text(data.decode(sys.stdin.encoding, "replace"))
            if line or self.is_interactive:
                return line

    async def read_line_until(self, event: asyncio.Event) -> str | None:
        """Return the next line, or None if `event` is set first."""
        reader, waiter = asyncio.create_task(self.read_line()), asyncio.create_task(event.wait())
        try:
            await asyncio.wait([reader, waiter], return_when=asyncio.FIRST_COMPLETED)
            return reader.result() if reader.done() else None
        finally:
            reader.cancel()
            waiter.cancel()

    async def prompt_value[Value](self, prompt: str, parse: Callable[[str], Value]) -> Value:
        """Return `parse(line)`. The prompt is repeated as long as `parse` raises UserError."""
        while True:
            self.print_lines(prompt)
            with self.report_errors():
                return parse(await self.read_line())

    async def prompt_choice[Key](
        self, title: str, labels: Mapping[Key, str], default_index: int = 0
    ) -> Key:
        """Print `labels` as a numbered list, and return the key of the selected one."""
        texts = [*map(sanitize_text, labels.values())]
        self.print_lines(title, *format_numbered_list(texts))
        shortcut = f", or press Enter for {default_index + 1}" if self.is_interactive else ""
        index = await self.prompt_value(
            f"Type a number{shortcut}.",
            lambda line: parse_choice(line, texts) if line else default_index,
        )
        return [*labels][index]

    async def prompt_yes_no(self, question: str) -> bool:
        return await self.prompt_value(f"{question} Type yes or no.", _parse_yes_no)

    async def prompt_password(self) -> str:
        if not self.is_interactive or self._pending_read:
            return await self.prompt_value("Type the password.", parse_password)
        # The SIGINT handler of asyncio cannot interrupt a blocking read.
        with use_interrupt_handler(signal.default_int_handler):
            return parse_password(getpass.getpass())


class StableList[Key]:
    """Numbers the entries of a list that changes while it is shown. No number is reused."""

    def __init__(self) -> None:
        self._numbers: dict[Key, int] = {}

    def format_entries(self, entries: Mapping[Key, str]) -> list[str]:
        numbers = self._numbers
        for key in entries:
            numbers.setdefault(key, len(numbers) + 1)
        return [f"{number}. {entries[key]}" for key, number in numbers.items() if key in entries]

    def format_new_entries(self, entries: Mapping[Key, str]) -> list[str]:
        new_entries = {key: text for key, text in entries.items() if key not in self._numbers}
        return self.format_entries(new_entries)

    def parse_key(self, text: str) -> Key:
        """Return the key of the entry whose number is `text`. Raises UserError."""
        return [*self._numbers][parse_number(text, len(self._numbers)) - 1]


def format_numbered_list(labels: Iterable[str]) -> list[str]:
    return [f"{number}. {label}" for number, label in enumerate(labels, 1)]


def parse_number(text: str, maximum: int) -> int:
    """Parse a number from 1 to `maximum`, with an optional full stop. Raises UserError."""
    digits = text.removesuffix(".")
    if digits.isdecimal() and len(digits) < 10 and 1 <= int(digits) <= maximum:
        return int(digits)
    special_cases = {0: "the list is empty", 1: "there is only number 1"}
    advice = special_cases.get(maximum, f"type a number from 1 to {maximum}")
    raise UserError(f"there is no number {text[:40]}: {advice}")


def parse_choice(text: str, labels: Iterable[str]) -> int:
    """Return the index of a label, given its number or a unique prefix. Raises UserError."""
    prefix, folded_labels = text.casefold(), [label.casefold() for label in labels]
    with suppress(UserError):
        return parse_number(text, len(folded_labels)) - 1
    if prefix in folded_labels:
        return folded_labels.index(prefix)
    matches = [i for i, label in enumerate(folded_labels) if label.startswith(prefix)]
    if len(matches) != 1:
        reason = "could mean several choices" if matches else "is not one of the choices"
        raise UserError(f"{text[:40]!r} {reason}")
    return matches[0]


def _parse_yes_no(text: str) -> bool:
    if text.lower() not in ("y", "yes", "n", "no"):
        raise UserError("that is neither yes nor no")
    return text.lower().startswith("y")


@contextmanager
def use_interrupt_handler(handler: Callable[..., object]) -> Iterator[None]:
    previous_handler = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def _start_read() -> asyncio.Future[bytes]:
    """Read one line of stdin in a daemon thread. The result is empty at the end of input."""
    loop, future = asyncio.get_running_loop(), asyncio.Future[bytes]()

    def read_stdin() -> None:
        data = b""
        with suppress(OSError):  # The terminal was closed.
            # Unbuffered: a daemon thread that holds the buffer's lock aborts interpreter shutdown.
            data = cast(Any, sys.stdin.buffer).raw.readline() if sys.stdin else b""
        with suppress(RuntimeError):  # The event loop is closed.
            loop.call_soon_threadsafe(future.set_result, data)

    threading.Thread(target=read_stdin, daemon=True).start()
    return future
