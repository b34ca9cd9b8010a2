"""The entry points, and the prompt_toolkit application that renders pages and dispatches input."""

import asyncio
import gc
import signal
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from time import monotonic

from prompt_toolkit.application import Application
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import Layout, Window
from prompt_toolkit.layout.mouse_handlers import MouseHandlers
from prompt_toolkit.layout.screen import Screen, WritePosition
from prompt_toolkit.mouse_events import MouseButton, MouseEvent, MouseEventType
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.styles import DynamicStyle

from crazy_eights.client.connect import JoinOptions, SessionContext
from crazy_eights.client.replay_viewer import ReplayViewer
from crazy_eights.client.storage.preferences import Preferences
from crazy_eights.client.tui.canvas import Canvas, Handler
from crazy_eights.client.tui.page import AppContext, Binding, Page
from crazy_eights.client.tui.pages.menu import MenuPage, select_and_join_game
from crazy_eights.client.tui.pages.replay import ReplayPage
from crazy_eights.client.tui.pages.session import show_session
from crazy_eights.client.tui.text import wrap_lines
from crazy_eights.client.tui.theme import Theme, build_style
from crazy_eights.client.tui.widgets.dialogs import Dialog, report_errors

MIN_WIDTH, MIN_HEIGHT = 50, 16
_NAMED_KEYS = "enter escape tab backspace delete left right up down home end pageup pagedown c-u"
_WHEEL_KEYS = {MouseEventType.SCROLL_UP: "wheel-up", MouseEventType.SCROLL_DOWN: "wheel-down"}


def run_menu(preferences: Preferences) -> None:
    _run_application(preferences, lambda app: MenuPage(app).show_until_closed())


def run_session(context: SessionContext, preferences: Preferences) -> None:
    _run_application(preferences, lambda app: show_session(app, context))


def run_server_list(options: JoinOptions, preferences: Preferences) -> None:
    _run_application(preferences, lambda app: select_and_join_game(app, options))


def run_replay(viewer: ReplayViewer, preferences: Preferences) -> None:
    _run_application(preferences, lambda app: ReplayPage(app, viewer).show_until_closed())


def _run_application(
    preferences: Preferences, main: Callable[[AppContext], Awaitable[None]]
) -> None:
    gc.freeze()  # A collection that scans every imported module would take several frames.
    asyncio.run(_RootWindow(preferences).run_main(main))


class _RootWindow(Window):
    """Owns the application, and is its only window: nested windows cannot show moving cards."""

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._application = application = Application[None](
            Layout(self),
            style=DynamicStyle(lambda: build_style(self._get_theme())),
            include_default_pygments_style=False,
            key_bindings=self._build_key_bindings(),
            full_screen=True,
            mouse_support=True,
            erase_when_done=True,
            max_render_postpone_time=None,
        )
        application.ttimeoutlen = 0.05  # Seconds to distinguish Esc from an escape sequence.
        invalidate, ring_bell = application.invalidate, application.output.bell
        self._app = AppContext(preferences, invalidate, ring_bell, self._start_task, [], [])
        self._last_frame: tuple[Page, Canvas] | None = None  # With the top page that it shows.
        self._frame_timer: asyncio.TimerHandle | None = None
        self._quit_dialog: Page | None = None

    async def run_main(self, main: Callable[[AppContext], Awaitable[None]]) -> None:
        """Run until `main` ends or the player quits. Restores the terminal, even on an error."""
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(self._on_loop_error)
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(self._exit_application))

        async def run_then_exit() -> None:
            try:
                await main(self._app)
            except Exception as error:
                self._exit_application(error)
            self._exit_application()

        with suppress(EOFError):  # The terminal was closed.
            await self._application.run_async(
                lambda: self._start_task(run_then_exit()), set_exception_handler=False
            )
            for message in self._app.exit_messages:
                print(message)

    def _exit_application(self, error: Exception | None = None) -> None:
        if self._application.future and not self._application.is_done:
            self._application.exit(exception=error) if error else self._application.exit()

    def _on_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, object]) -> None:
        """Exit, so that the traceback is printed on a restored terminal."""
        if isinstance(error := context.get("exception"), Exception):
            self._exit_application(error)

    def _start_task(self, awaitable: Awaitable[None]) -> None:
        async def run_task() -> None:
            with report_errors(self._app):
                await awaitable

        self._application.create_background_task(run_task())

    def _get_theme(self) -> Theme:
        preferences = self._app.preferences
        has_unicode = "utf" in self._application.output.encoding().lower()
        has_colour = self._application.color_depth != ColorDepth.DEPTH_1_BIT
        return Theme(has_colour, preferences.four_colours, preferences.ascii or not has_unicode)

    def write_to_screen(
        self,
        screen: Screen,
        mouse_handlers: MouseHandlers,
        write_position: WritePosition,
        parent_style: str,
        erase_bg: bool,
        z_index: int | None,
    ) -> None:
        screen.width, screen.height = write_position.width, write_position.height
        mouse_handlers.mouse_handlers.default_factory = lambda: defaultdict(lambda: self._on_mouse)
        self._render_frame(Canvas(screen, self._get_theme(), monotonic()))

    def _render_frame(self, canvas: Canvas) -> None:
        pages, rect = self._app.pages, canvas.rect
        canvas.fill_rect(rect, "screen")
        self._last_frame = None
        if rect.width < MIN_WIDTH or rect.height < MIN_HEIGHT:
            message = f"Make the window larger: at least {MIN_WIDTH} by {MIN_HEIGHT}."
            lines = wrap_lines(message, rect.width)
            canvas.draw_lines(rect.slice_rows(rect.height // 3), lines, centered=True)
            return
        first_visible = max((i for i, page in enumerate(pages) if not page.is_overlay), default=0)
        for page in pages[first_visible:]:
            # The click targets and the footer of a covered page are inactive.
            canvas.click_targets.clear()
            canvas.fill_rect(rect.slice_rows(-1), "screen")
            page.render(canvas)
            self._last_frame = page, canvas
        if self._frame_timer:
            self._frame_timer.cancel()
        loop = asyncio.get_running_loop()
        self._frame_timer = loop.call_later(canvas.next_frame_delay, self._app.invalidate)

    def _build_key_bindings(self) -> KeyBindings:
        def on_character(event: KeyPressEvent) -> None:
            if event.data.isprintable():
                self._on_key("space" if event.data == " " else event.data.lower(), event.data)

        bindings = KeyBindings()
        for key in _NAMED_KEYS.split():
            bindings.add(key, eager=True)(partial(lambda key, _: self._on_key(key), key))
        bindings.add("c-j")(lambda _: self._on_key("enter"))
        bindings.add(Keys.Any)(on_character)
        bindings.add(Keys.BracketedPaste)(lambda event: self._on_key("paste", event.data))
        bindings.add("c-l")(lambda event: event.app.renderer.clear())
        for key in (Keys.ControlC, Keys.SIGINT):
            bindings.add(key, eager=True)(self._on_interrupt)
        return bindings

    def _on_key(self, key: str, text: str = "") -> None:
        if self._app.pages and self._last_frame:
            page = self._app.pages[-1]
            matches = (item.handler for item in page.get_bindings() if item.has_key(key))
            self._dispatch_input(next(matches, partial(page.on_text, text)))

    def _on_mouse(self, event: MouseEvent) -> object:
        if event.event_type in _WHEEL_KEYS:
            self._on_key(_WHEEL_KEYS[event.event_type])
            return None
        is_click = (event.event_type, event.button) == (MouseEventType.MOUSE_DOWN, MouseButton.LEFT)
        if not is_click or not self._last_frame or self._last_frame[0] not in self._app.pages[-1:]:
            return NotImplemented  # prompt_toolkit then renders no frame.
        self._dispatch_input(partial(self._last_frame[1].dispatch_click, *event.position))
        return None

    def _dispatch_input(self, handler: Handler) -> None:
        for page in self._app.pages:
            page.on_input()
        with report_errors(self._app):
            handler()
        for page in self._app.pages[:]:
            page.update_state()

    def _on_interrupt(self, event: KeyPressEvent) -> None:
        warning = next(filter(None, (page.get_quit_warning() for page in self._app.pages)), None)
        if not warning or self._quit_dialog in self._app.pages:
            self._exit_application()
        else:
            message = f"{warning} Ctrl-C again quits."
            actions = [Binding("q", self._exit_application, "Quit")]
            self._quit_dialog = Dialog(self._app, "Quit?", message, actions, "Stay").open()
