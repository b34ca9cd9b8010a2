"""A list with a cursor, and the forms and dialogs that consist of one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from crazy_eights.client.forms import FormField
from crazy_eights.client.tui.canvas import Canvas, Handler
from crazy_eights.client.tui.layout import Rect
from crazy_eights.client.tui.page import AppContext, Binding, Page
from crazy_eights.client.tui.text import Line, measure_text, truncate_text, wrap_lines
from crazy_eights.client.tui.widgets.controls import render_arrow, render_footer, render_header
from crazy_eights.client.tui.widgets.dialogs import Modal
from crazy_eights.client.tui.widgets.table import render_table_background


class ListItem(NamedTuple):
    label: str
    value: str = ""
    on_select: Handler | None = None
    action: str = "Choose"  # The label of the button for `on_select`.
    on_cycle: Callable[[int], object] | None = None  # 1: the next value; -1: the previous one.
    description: str = ""
    id: object = None  # Keeps the cursor on this item when others are added or removed.
    bindings: Sequence[Binding] = ()  # Active while the cursor is on this item.


def cycle_value[T](values: Sequence[T], value: T, step: int) -> T:
    """Return the item `step` positions after `value`, or the first if `value` is absent."""
    return values[(values.index(value) + step) % len(values) if value in values else 0]


def build_field_item(
    field: FormField, value: object, set_value: Callable[[str, object], object]
) -> ListItem:
    def cycle_field(step: int) -> None:
        set_value(field.key, cycle_value([*field.choices], value, step))

    return ListItem(field.label, field.format_value(value), on_cycle=cycle_field)


class ListView:
    def __init__(self, get_items: Callable[[], Sequence[ListItem]]) -> None:
        self._get_items = get_items
        self._cursor = self._offset = 0
        self._cursor_id: object = None

    def get_focused_item(self) -> ListItem:
        """Return the item under the cursor, after moving the cursor to follow its `id`."""
        items = self._get_items()
        matches = (i for i, item in enumerate(items) if item.id and item.id == self._cursor_id)
        self._cursor = next(matches, min(self._cursor, len(items) - 1))
        self._cursor_id = items[self._cursor].id
        return items[self._cursor]

    def get_bindings(self) -> list[Binding]:
        item, count = self.get_focused_item(), len(self._get_items())
        bindings = [
            Binding("up", partial(self._focus_item, (self._cursor - 1) % count)),
            Binding("down tab", partial(self._focus_item, (self._cursor + 1) % count)),
            Binding("wheel-up", partial(self._focus_item, self._cursor - 1)),
            Binding("wheel-down", partial(self._focus_item, self._cursor + 1)),
        ]
        if item.on_select:
            bindings.append(Binding("enter space", item.on_select, item.action, primary=True))
        if item.on_cycle:
            forward = partial(item.on_cycle, 1)
            bindings.append(Binding("left", partial(item.on_cycle, -1)))
            bindings.append(Binding("right enter space", forward, "Change", not item.on_select))
        return [*bindings, *item.bindings]

    def _focus_item(self, index: int, handler: Handler | None = None) -> None:
        self._cursor, self._cursor_id = max(0, index), None
        if handler:
            handler()

    def render(self, canvas: Canvas, rect: Rect) -> None:
        self.get_focused_item()
        items, cursor, x = self._get_items(), self._cursor, rect.right - 1
        step = 2 if rect.height >= 2 * len(items) - 1 else 1
        capacity = max(1, (rect.height + step - 1) // step)
        start = max(0, cursor - capacity + 1, min(self._offset, cursor, len(items) - capacity))
        self._offset, end = start, start + capacity
        label_width = max(measure_text(item.label) if item.value else 0 for item in items)
        for i, item in enumerate(items[start:end]):
            row = Rect(rect.x, rect.y + i * step, rect.width - 2, 1)
            self._render_item(canvas, row, start + i, item, min(label_width, rect.width // 2 - 1))
        if start > 0:
            render_arrow(canvas, x, rect.y, "▲", partial(self._focus_item, start - 1))
        if end < len(items):
            render_arrow(canvas, x, rect.bottom - 1, "▼", partial(self._focus_item, end))

    def _render_item(
        self, canvas: Canvas, row: Rect, index: int, item: ListItem, label_width: int
    ) -> None:
        is_focused, x = index == self._cursor, row.x + label_width + 7
        if is_focused:
            canvas.fill_rect(row, "highlight")
            canvas.draw_text(row.x + 1, row.y, "▶")
        label = truncate_text(item.label, label_width if item.value else row.width - 4)
        canvas.draw_text(row.x + 3, row.y, label, "strong")
        value = truncate_text(item.value, row.right - x - 2)
        end = canvas.draw_text(x, row.y, value, "" if is_focused else "muted")
        on_click = item.on_select or (partial(item.on_cycle, 1) if item.on_cycle else None)
        canvas.bind_click(row, partial(self._focus_item, index, on_click))
        if item.on_cycle:
            foreground = "strong" if is_focused else "faint"
            for arrow_x, arrow, step in ((x - 2, "‹", -1), (end + 1, "›", 1)):
                handler = partial(self._focus_item, index, partial(item.on_cycle, step))
                render_arrow(canvas, arrow_x, row.y, arrow, handler, foreground)

    def wrap_description(self, width: int) -> list[Line]:
        return wrap_lines(self.get_focused_item().description, width, "muted")[:2]

    def render_form(self, canvas: Canvas, get_caption: Callable[[int], list[Line]]) -> None:
        """Render the list on a panel, above the lines that `get_caption` returns for a width."""
        body, count = canvas.body, len(self._get_items())
        caption = get_caption(min(body.width, 72) - 4)
        caption_height = max(len(caption), 2) + 1
        list_height = 2 * count - 1 if 2 * count + caption_height + 6 <= body.height else count
        rect = body.center_rect(72, list_height + caption_height + 2)
        if rect.height + 5 <= body.height and rect.width + 8 <= body.width:
            table = body.center_rect(rect.width + 16, min(rect.height + 8, body.height - 2))
            render_table_background(canvas, table, radius=6)
        canvas.fill_rect(rect, "panel")
        rect = rect.inset_by(1, int(rect.height >= count + caption_height + 2))
        self.render(canvas, rect.slice_rows(0, rect.height - caption_height))
        canvas.draw_lines(rect.slice_rows(1 - caption_height).inset_by(1), caption)


class ListPage(Page):
    def __init__(self, app: AppContext, title: str = "") -> None:
        super().__init__(app, title)
        self.list_view = ListView(self.get_items)

    def get_items(self) -> list[ListItem]:
        raise NotImplementedError

    def get_caption(self, width: int) -> list[Line]:
        return self.list_view.wrap_description(width)

    def get_bindings(self) -> list[Binding]:
        return [*self.list_view.get_bindings(), Binding("escape q", self.close, "Back")]

    def render(self, canvas: Canvas) -> None:
        render_header(canvas, [self.title])
        render_footer(canvas, self.get_bindings())
        self.list_view.render_form(canvas, self.get_caption)


class ListDialog(Modal):
    """A short list of choices, each a label, a value and a handler. Selecting one closes it."""

    def __init__(
        self, app: AppContext, title: str, choices: Sequence[tuple[str, str, Handler]]
    ) -> None:
        super().__init__(app, title)
        items = [
            ListItem(label, value, partial(self.close_and_call, handler))
            for label, value, handler in choices
        ]
        self._list_view, self._height = ListView(lambda: items), len(items) + 4

    def get_bindings(self) -> list[Binding]:
        return [*self._list_view.get_bindings(), Binding("escape q", self.close, "Cancel")]

    def render(self, canvas: Canvas) -> None:
        canvas.bind_click(canvas.rect, self.close)
        rect = self.render_panel(canvas, canvas.rect.center_rect(50, self._height))
        self._list_view.render(canvas, rect.inset_by(0, 1))
