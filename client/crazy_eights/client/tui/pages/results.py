"""The pane after a hand: first the revealed cards, then the score sheet and the game's winners."""

from functools import partial
from time import monotonic

from crazy_eights.client.controller import SessionController
from crazy_eights.client.tui.canvas import Canvas, Handler
from crazy_eights.client.tui.layout import Rect
from crazy_eights.client.tui.page import AppContext, Binding, InputDebouncer, SessionWidget
from crazy_eights.client.tui.pages.replay import ReplayPage, show_review
from crazy_eights.client.tui.text import Line, measure_line, measure_text, truncate_text, wrap_lines
from crazy_eights.client.tui.widgets.controls import Viewport
from crazy_eights.client.tui.widgets.dialogs import Dialog
from crazy_eights.client.tui.widgets.revealed_hands import build_result_hands, render_revealed_hands
from crazy_eights.client.tui.widgets.table import render_table_panel
from crazy_eights.client.tui.widgets.text_panels import format_score_sheet, format_standings
from crazy_eights.engine.scoring import HandResult
from crazy_eights.protocol.replies import HandEndReply, Reply, ReviewReply
from crazy_eights.protocol.requests import ReadyRequest, ReviewRequest
from crazy_eights.util.text import format_list


class ResultsPane(SessionWidget):
    def __init__(self, app: AppContext, controller: SessionController) -> None:
        super().__init__(app, controller)
        self._load_result()

    def on_reply(self, reply: Reply | None) -> None:
        if isinstance(reply, HandEndReply):
            self._load_result()

    def _load_result(self) -> None:
        self._result, self._is_ready, self._debouncer = self.state.result, False, InputDebouncer()
        self._switch_view(show_sheet=self._result is None)

    def _switch_view(self, show_sheet: bool) -> None:
        self._shows_sheet, self._viewport = show_sheet, Viewport(follow_end=show_sheet)
        self._debouncer.start_prompt()

    def get_bindings(self) -> list[Binding]:
        state, shows_sheet = self.state, self._shows_sheet
        is_seated, is_over = state.seat is not None, bool(state.game_end)
        can_deal = is_seated and (state.seat in state.unready_seats or not self._is_ready)
        show_sheet, show_cards = partial(self._switch_view, True), partial(self._switch_view, False)
        if not is_over:
            advance = Binding("n", self._send_ready, "Next hand", shows_sheet, enabled=can_deal)
        elif shows_sheet:
            label = "Rematch" if state.table else "Lobby"
            advance = Binding("n", self.controller.start_rematch, label, primary=True)
        else:
            advance = Binding("n", show_sheet)
        step = Binding("", show_sheet, "Who won?" if is_over else "Scores", primary=True)
        step = advance._replace(show=False) if shows_sheet else step
        has_replay = is_over and bool(state.replay)
        return [
            step._replace(keys="enter space", handler=partial(self._call_debounced, step.handler)),
            advance,
            Binding("s", self._save_replay, "Save", show=shows_sheet, enabled=has_replay),
            Binding("v", self._open_replay, "Replay", show=shows_sheet, enabled=has_replay),
            Binding("r", self._open_review, "Review", enabled=is_seated),
            Binding("escape left", show_cards, "Cards", enabled=shows_sheet and bool(self._result)),
            *self._viewport.get_bindings(),
        ]

    def _call_debounced(self, handler: Handler) -> None:
        """Call `handler`, unless the key was intended for the previous screen."""
        if self._debouncer.accept_key(monotonic(), strict=True):
            handler()

    def _send_ready(self) -> None:
        self._is_ready = self.session.send_nowait(ReadyRequest())

    def _save_replay(self) -> None:
        intro, command = "Step through it again with:", self.controller.save_replay()
        Dialog(
            self.app,
            "Game saved",
            lambda width: wrap_lines(intro, width) + wrap_lines(command, width),
            width=max(len(intro), measure_text(command)) + 6,
        ).open()

    def _open_replay(self) -> None:
        ReplayPage(self.app, self.controller.open_replay()).open()

    def _open_review(self) -> None:
        fetch_review = partial(self.session.send_request, ReviewRequest(), ReviewReply)
        show_review(self.app, self.state.formatter, "Your hand", fetch_review)

    def render(self, canvas: Canvas) -> None:
        if self._result and not self._shows_sheet:
            self._render_hands(canvas, self._result)
        else:
            self._render_sheet(canvas)
        self._debouncer.mark_rendered(canvas.now)

    def _render_hands(self, canvas: Canvas, result: HandResult) -> None:
        formatter = self.state.formatter
        rect = render_table_panel(canvas, 6 * len(result.hands) + 6)
        outcome = formatter.format_hand_outcome(result)
        last_move = [(f"{text} ", "") for text in formatter.format_log(self.state.log[-1:])]
        heading: list[Line] = [[*last_move, (outcome, "accent")]]
        if measure_line(heading[0]) > rect.width:
            heading = wrap_lines(outcome, rect.width, "accent")
        caption = wrap_lines(" ".join(formatter.format_points(result)), rect.width, balanced=True)
        caption += self._format_waiting(canvas, rect.width)
        rect = _render_captions(canvas, rect, heading, caption[: rect.height // 3])
        render_revealed_hands(canvas, rect, build_result_hands(formatter, result), self._viewport)

    def _render_sheet(self, canvas: Canvas) -> None:
        state, formatter, sheet = self.state, self.state.formatter, self.state.score_sheet
        rect = render_table_panel(canvas, max(len(sheet) + len(formatter.names) + 14, 19))
        heading: list[Line] = [] if state.game_end else [[("Score sheet", "accent")]]
        caption = self._format_waiting(canvas, rect.width)
        if state.game_end:
            outcome = formatter.format_game_outcome(state.game_end.winners)
            rect = _render_winners(canvas, rect, outcome)
        if state.fairness:
            foreground = {True: "success", False: "error", None: "muted"}[state.fairness.is_fair]
            caption = wrap_lines(state.fairness.text, rect.width, foreground, balanced=True)
        rect = _render_captions(canvas, rect, heading, caption)
        header, *rows = format_score_sheet(formatter, sheet, state.hand_number, rect.width - 1)
        width = min(rect.width - 1, max(40, measure_line(header)))
        standings = format_standings(formatter, sheet[-1], width) if sheet else []
        fixed = [*standings, header] if len(standings) + len(rows) + 3 <= rect.height else [header]
        rect = rect.center_rect(width, len(fixed) + len(rows))
        canvas.draw_lines(rect, fixed)
        self._viewport.render_lines(canvas, rect.slice_rows(len(fixed)), rows)

    def _format_waiting(self, canvas: Canvas, width: int) -> list[Line]:
        state, seats = self.state, self.state.unready_seats
        names = [state.formatter.get_name(seat) for seat in seats if seat != state.seat]
        if not names and not (seats and state.deadline):
            return []
        clock = "" if state.deadline is None else canvas.format_countdown(state.deadline)
        text = f"Waiting for {format_list([*names, 'you'] if state.seat in seats else names)}"
        return [[(truncate_text(text, width - 6), "muted"), (f" {clock}", "strong")]]


def _render_captions(canvas: Canvas, rect: Rect, top: list[Line], bottom: list[Line]) -> Rect:
    """Render centered lines at the top and the bottom of `rect`, and return the rest of it."""
    canvas.draw_lines(rect, top, centered=True)
    canvas.draw_lines(rect.slice_rows(rect.height - len(bottom)), bottom, centered=True)
    return rect.slice_rows(len(top), rect.height - len(top) - len(bottom))


def _render_winners(canvas: Canvas, rect: Rect, outcome: str) -> Rect:
    """Render `outcome` in a banner at the top of `rect`, and return the rest of it."""
    lines = wrap_lines(f"★ {outcome} ★", rect.width - 4, "strong")
    height = len(lines) + (2 if rect.height >= 14 else 0)
    banner = rect.slice_rows(0, height).center_rect(max(map(measure_line, lines)) + 8, height)
    canvas.fill_rect(banner, "highlight")
    canvas.draw_lines(banner.center_rect(banner.width, len(lines)), lines, centered=True)
    return rect.slice_rows(height)
