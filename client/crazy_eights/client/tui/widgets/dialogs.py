"""Modal overlays that show text, ask for confirmation, or read a line of input."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from prompt_toolkit.buffer import Buffer

from crazy_eights.client.tui.canvas import Canvas, Handler
from crazy_eights.client.tui.layout import Rect
from crazy_eights.client.tui.page import AppContext, Binding, Page
from crazy_eights.client.tui.text import Line, measure_text, split_glyphs, truncate_text, wrap_lines
from crazy_eights.client.tui.widgets.controls import Viewport, render_buttons
from crazy_eights.util.errors import UserError
from crazy_eights.util.text import format_sentence, sanitize_text

Content = str | Callable[[int], Sequence[Line]]  # A paragraph, or the lines for a given width.


class Modal(Page):
    is_overlay = True

    def render_panel(self, canvas: Canvas, rect: Rect) -> Rect:
        """Render the border, the title and the buttons. Returns the content's rect."""
        canvas.fill_rect(rect, "panel")
        canvas.draw_border(rect, "accent")
        canvas.center_text(rect, f" {truncate_text(self.title, rect.width - 6)} ", "accent")
        render_buttons(canvas, rect.slice_rows(-1).inset_by(1), self.get_bindings())
        return rect.inset_by(2, 1)

    def bind_outside_click(self, canvas: Canvas, rect: Rect) -> None:
        """Make a click outside `rect` close the modal."""
        canvas.bind_click(canvas.rect, self.close)
        canvas.bind_click(rect, lambda: None)


class Dialog(Modal):
    """Scrolling text. Each of `actions` closes the dialog before its handler is called."""

    def __init__(
        self,
        app: AppContext,
        title: str,
        content: Content,
        actions: Sequence[Binding] = (),
        close_label: str = "Close",
        width: int = 56,
        follow_end: bool = False,
    ) -> None:
        super().__init__(app, title)
        self._get_lines = partial(wrap_lines, content) if isinstance(content, str) else content
        self._width, self._viewport = width, Viewport(follow_end)
        self._buttons = [
            action._replace(handler=partial(self.close_and_call, action.handler))
            for action in actions
        ]
        close = Binding("escape enter space q ? l", self.close, close_label, primary=True)
        self._buttons.append(close)

    def get_bindings(self) -> list[Binding]:
        return self._buttons + self._viewport.get_bindings()

    def render(self, canvas: Canvas) -> None:
        lines = self._get_lines(min(self._width, canvas.rect.width) - 6)
        area = canvas.body if canvas.rect.height > 20 else canvas.rect
        rect = area.center_rect(self._width, len(lines) + 4)
        self.bind_outside_click(canvas, rect)
        rect = self.render_panel(canvas, rect)
        rect = rect._replace(width=rect.width - 1).inset_by(0, int(len(lines) + 2 <= rect.height))
        self._viewport.render_lines(canvas, rect, lines)


def show_error(app: AppContext, error: UserError) -> None:
    Dialog(app, "Sorry", format_sentence(str(error))).open()


@contextmanager
def report_errors(app: AppContext) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        show_error(app, error)


class InputDialog(Modal):
    """A line of input. If `on_submit` raises UserError, the dialog shows it and stays open."""

    def __init__(
        self,
        app: AppContext,
        title: str,
        prompt: Content,
        on_submit: Callable[[str], object],
        text: str = "",
        max_length: int = 100,
        masked: bool = False,
    ) -> None:
        super().__init__(app, title)
        self._get_lines = partial(wrap_lines, prompt) if isinstance(prompt, str) else prompt
        self._on_submit, self._max_length, self._is_masked = on_submit, max_length, masked
        self._buffer, self._viewport, self._error = Buffer(), Viewport(follow_end=True), ""
        self._buffer.insert_text(text)

    def get_bindings(self) -> list[Binding]:
        buffer = self._buffer
        edits: dict[str, Handler] = {
            "left": buffer.cursor_left,
            "right": buffer.cursor_right,
            "home": partial(buffer.cursor_left, len(buffer.text)),
            "end": partial(buffer.cursor_right, len(buffer.text)),
            "backspace": buffer.delete_before_cursor,
            "delete": buffer.delete,
            "c-u": buffer.reset,
        }
        return [
            Binding("enter", self._submit_text, "OK", primary=True),
            Binding("escape", self.close, "Cancel"),
            *(Binding(key, partial(self._apply_edit, edit)) for key, edit in edits.items()),
            *self._viewport.get_bindings(),
        ]

    def on_text(self, text: str) -> None:
        text = text if text == " " else sanitize_text(text)
        text = text[: self._max_length - len(self._buffer.text)]
        self._apply_edit(partial(self._buffer.insert_text, text))

    def _apply_edit(self, edit: Handler) -> None:
        edit()
        self._error = ""

    def _submit_text(self) -> None:
        try:
            self.close_and_call(self._on_submit, self._buffer.text)
        except UserError as error:
            self._error = format_sentence(str(error))
            self.open()

    def render(self, canvas: Canvas) -> None:
        width = min(64, canvas.rect.width)
        lines = [*self._get_lines(width - 6), *wrap_lines(self._error, width - 6, "error")]
        rect = self.render_panel(canvas, canvas.rect.center_rect(width, min(len(lines), 12) + 6))
        prompt = Rect(rect.x, rect.y + 1, rect.width - 1, rect.height - 4)
        self._viewport.render_lines(canvas, prompt, lines)
        field, cursor = rect.slice_rows(-2, 1), self._buffer.cursor_position
        canvas.fill_rect(field, "button")
        text = "*" * len(self._buffer.text) if self._is_masked else self._buffer.text
        before, after = text[:cursor], split_glyphs(text[cursor:] + " ")
        while measure_text(before) > field.width - 4:
            before = before[1:]
        x = canvas.draw_text(field.x, field.y, "›" + before)
        x = canvas.draw_text(x, field.y, after[0], background="highlight")
        canvas.draw_text(x, field.y, truncate_text("".join(after[1:]), field.right - x))
