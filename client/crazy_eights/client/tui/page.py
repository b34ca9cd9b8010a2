"""The base classes of widgets and pages, key bindings, and input debouncing."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from math import inf
from typing import NamedTuple, Self

from crazy_eights.client.controller import SessionController
from crazy_eights.client.storage.preferences import Preferences
from crazy_eights.client.tui.canvas import Canvas, Handler
from crazy_eights.protocol.replies import Reply

REACTION_SECONDS = 0.3  # Nobody responds to a new prompt in less time.
KEY_REPEAT_SECONDS = 0.12  # Presses with a shorter interval are auto-repeat.
BURST_SECONDS = 1.0  # Presses with a shorter interval are one burst.


class Binding(NamedTuple):
    """A key binding. With a `label` it is also a button, unless `show` is False."""

    keys: str  # Such as "enter space". The button shows the first.
    handler: Handler
    label: str = ""
    primary: bool = False  # The button is highlighted as the default action.
    show: bool = True
    enabled: bool = True

    def has_key(self, key: str) -> bool:
        return self.enabled and key in self.keys.split()


class AppContext(NamedTuple):
    preferences: Preferences
    invalidate: Callable[[], None]  # Schedules a frame.
    ring_bell: Callable[[], None]
    start_task: Callable[[Awaitable[None]], None]  # A UserError is shown in a dialog.
    pages: list[Page]  # A stack. The last page has the focus.
    exit_messages: list[str]  # Printed after the terminal is restored.


class Widget:
    def render(self, canvas: Canvas) -> None:
        """Draw the widget. This must not send a request or change the session's state."""

    def get_bindings(self) -> list[Binding]:
        """Return the current bindings. The first that has a key handles it."""
        return []

    def on_input(self) -> None:
        """Called before each key or click is handled, even without the focus."""

    def update_state(self) -> None:
        """Called on opening and after each input, even without the focus. It may send requests."""


class Page(Widget):
    is_overlay = False  # The page below stays visible.

    def __init__(self, app: AppContext, title: str = "") -> None:
        self.app, self.title = app, title
        self._closed = asyncio.Event()

    def on_text(self, text: str) -> None:
        """Called with typed or pasted `text` that matches no binding."""

    def get_quit_warning(self) -> str | None:
        """Return a warning to confirm before Ctrl-C exits."""
        return None

    def open(self) -> Self:
        self.app.pages.append(self)
        self.update_state()
        self.app.invalidate()
        return self

    def close(self) -> None:
        """Close this page and the pages above it."""
        while self in self.app.pages:
            self.app.pages.pop()._closed.set()
        self.app.invalidate()

    def close_and_call[*Args](self, handler: Callable[[*Args], object], *args: *Args) -> None:
        self.close()
        handler(*args)

    async def show_until_closed(self) -> None:
        with closing(self.open()):
            await self._closed.wait()


class SessionWidget(Widget):
    """A child of `SessionPage`, which forwards its events."""

    def __init__(self, app: AppContext, controller: SessionController) -> None:
        self.app, self.controller = app, controller
        self.session, self.state = controller.session, controller.state

    def on_reply(self, reply: Reply | None) -> None:
        """Called before `update_state`. `reply` is None after a request or a disconnection."""


class InputDebouncer:
    """Rejects a key that was pressed before the player could have seen the current prompt."""

    def __init__(self) -> None:
        self._rendered_at, self._rejected_at = inf, -inf

    def start_prompt(self) -> None:
        self._rendered_at = inf

    def mark_rendered(self, now: float) -> None:
        self._rendered_at = min(self._rendered_at, now)

    def accept_key(self, now: float, strict: bool = False) -> bool:
        """With `strict`, for a key that needs no confirmation, reject even a single early press."""
        interval = now - self._rejected_at
        is_early = now - self._rendered_at < REACTION_SECONDS and (
            strict or interval < BURST_SECONDS
        )
        if now < self._rendered_at or interval < KEY_REPEAT_SECONDS or is_early:
            self._rejected_at = now
            return False
        return True
