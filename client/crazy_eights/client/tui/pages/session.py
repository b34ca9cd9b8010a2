"""The page for a session. It shows the pane for the current phase, and the notification banner."""

from contextlib import closing
from functools import partial
from time import monotonic

from crazy_eights.client.connect import SessionContext
from crazy_eights.client.controller import SessionController
from crazy_eights.client.rule_labels import format_rules_label, format_table_rules
from crazy_eights.client.session import CONNECTION_DOWN_MESSAGE, SessionMode
from crazy_eights.client.tui.canvas import Canvas
from crazy_eights.client.tui.layout import Rect, compute_content_rect
from crazy_eights.client.tui.page import AppContext, Binding, Page, SessionWidget
from crazy_eights.client.tui.pages.forms import SettingsForm
from crazy_eights.client.tui.pages.game import GamePane
from crazy_eights.client.tui.pages.lobby import LobbyPane, WaitingRoomPane
from crazy_eights.client.tui.pages.results import ResultsPane
from crazy_eights.client.tui.text import Line, truncate_text, wrap_text
from crazy_eights.client.tui.theme import format_card
from crazy_eights.client.tui.widgets import text_panels
from crazy_eights.client.tui.widgets.controls import render_footer, render_header
from crazy_eights.client.tui.widgets.dialogs import Dialog, InputDialog
from crazy_eights.protocol import replies, requests
from crazy_eights.util.errors import UserError
from crazy_eights.util.text import format_sentence

NOTIFICATION_SECONDS = 8.0
_PHASES_BEFORE_GAME = ("lobby", "waiting_room")


async def show_session(app: AppContext, context: SessionContext) -> None:
    """Open the session, and show it until the player leaves. Raises UserError if it fails."""
    with closing(LoadingPage(app).open()):
        async with context as session:
            controller = SessionController(session, app.preferences, app.ring_bell)
            try:
                await SessionPage(app, controller).show_until_closed()
            finally:
                app.exit_messages[:] = controller.get_resume_advice()
            if session.close_error and not session.state.game_end:
                raise session.close_error


class LoadingPage(Page):
    """Discards input while a session is opened or closed."""

    def render(self, canvas: Canvas) -> None:
        row = canvas.rect.slice_rows(canvas.rect.height // 2)
        canvas.center_text(row, "♣ ♦  One moment…  ♠ ♥", "accent")


class SessionPage(Page):
    def __init__(self, app: AppContext, controller: SessionController) -> None:
        super().__init__(app)
        self._controller = controller
        self._session, self._state = controller.session, controller.state
        self._state.format_card = format_card
        self._banner = NotificationBanner(app, controller)
        lobby, waiting_room = LobbyPane(app, controller), WaitingRoomPane(app, controller)
        game, results = GamePane(app, controller), ResultsPane(app, controller)
        self._children = [game, game.move_input, lobby, waiting_room, results, self._banner]
        self._panes = {"lobby": lobby, "waiting_room": waiting_room, "playing": game}
        self._panes |= {"hand_over": results, "game_over": results}
        self._session.listeners.append(self._on_reply)

    def _on_reply(self, reply: replies.Reply | None) -> None:
        for child in self._children:
            child.on_reply(reply)
        self.update_state()
        if self._session.close_error and not self._state.game_end:
            self.close()
        self.app.invalidate()

    def on_input(self) -> None:
        for child in self._children:
            child.on_input()
        self._controller.record_input()

    def update_state(self) -> None:
        for child in self._children:
            child.update_state()
        self._controller.set_hold(self in self.app.pages[:-1] and self._state.phase == "playing")

    def get_quit_warning(self) -> str | None:
        return self._controller.get_quit_warning()

    def get_bindings(self) -> list[Binding]:
        return self._get_pane_bindings() + self._get_header_bindings()

    def _get_pane_bindings(self) -> list[Binding]:
        if self._state.phase in _PHASES_BEFORE_GAME and not self._session.is_connected:
            return []  # All of their actions need the server.
        return self._panes[self._state.phase].get_bindings()

    def _get_header_bindings(self) -> list[Binding]:
        state, unread, can_chat = self._state, self._banner.unread_count, self._controller.can_chat
        return [
            Binding("l", self._open_log, "Log", enabled=state.phase not in _PHASES_BEFORE_GAME),
            Binding("t", self._open_chat, f"Chat {unread}" if unread else "Chat", enabled=can_chat),
            Binding("?", self._open_help, "Help"),
            Binding("o", self._open_settings),
            Binding("q", self._confirm_leave, "Leave"),
        ]

    def _build_title(self) -> list[str]:
        state = self._state
        if state.phase == "lobby":
            return [f"Tables on {self._session.address}"]
        if state.phase == "waiting_room" and state.table:
            return [state.table.table, format_table_rules(state.table)]
        names, _, rules, _ = state.formatter
        hand, label = f"Hand {state.hand_number}", format_rules_label(rules, len(names))
        if rules.hands:
            return [f"{hand} of {rules.hands}", label]
        return [hand, f"to {rules.target}", label]

    def render(self, canvas: Canvas) -> None:
        render_header(canvas, self._build_title(), self._get_header_bindings())
        render_footer(canvas, self._get_pane_bindings())
        self._panes[self._state.phase].render(canvas)
        self._banner.render(canvas)

    def _open_log(self) -> None:
        def get_lines(width: int) -> list[Line]:
            state = self._state
            if not (state.game_table or state.table):
                return []
            last_hand = state.hand_number if state.result else state.hand_number - 1
            return text_panels.format_log_and_scores(
                state.formatter, state.log, state.score_sheet, last_hand, width
            )

        Dialog(self.app, "Log and scores", get_lines, width=76, follow_end=True).open()

    def _open_help(self) -> None:
        table = self._state.table or self._state.game_table
        content = partial(text_panels.format_help, table.rules if table else None)
        actions = [Binding("o", self._open_settings, "Settings")]
        Dialog(self.app, "Help", content, actions, width=88).open()

    def _open_settings(self) -> None:
        SettingsForm(self.app, self._controller.set_preference).open()

    def _open_chat(self) -> None:
        def get_lines(width: int) -> list[Line]:
            self._banner.unread_count = 0
            return text_panels.format_chat(self._state.chat, width) or [[("Say hello.", "muted")]]

        def send_chat(text: str) -> None:
            if text.strip() and not self._session.send_nowait(requests.ChatRequest(text)):
                raise UserError(CONNECTION_DOWN_MESSAGE)

        InputDialog(self.app, "Chat", get_lines, send_chat, "", requests.MAX_CHAT_LENGTH).open()

    def _confirm_leave(self) -> None:
        session, table = self._session, self._state.table
        message, actions = self.get_quit_warning(), [Binding("q", self.close, "Quit")]
        if table and session.mode is SessionMode.REMOTE and session.is_connected:
            leave_table = partial(session.send_nowait, requests.LeaveRequest())
            if table.playing and table.seat is not None:
                message = (
                    "If you quit, your seat is held for a while, and joining again takes it back. "
                    "If you give it up, a house player takes your cards."
                )
                actions.append(Binding("g", leave_table, "Give up my seat"))
            else:
                message = "You can go to this server's other tables, or quit."
                actions.append(Binding("l", leave_table, "Lobby"))
        if message:
            Dialog(self.app, "Leave?", message, actions, "Stay").open()
        else:
            self.close()


class NotificationBanner(SessionWidget):
    """Shows a connection failure, or else the latest error, notice or chat message."""

    def __init__(self, app: AppContext, controller: SessionController) -> None:
        super().__init__(app, controller)
        self.unread_count = 0
        self._reply: replies.Reply | None = None
        self._text, self._expires_at = "", 0.0
        for message in self.state.chat:  # Such as the server's greeting.
            self.on_reply(message)

    def on_reply(self, reply: replies.Reply | None) -> None:
        match reply:
            case replies.ChatReply() | replies.NoticeReply():
                self._text = text_panels.format_message(reply)
                if isinstance(reply, replies.ChatReply) and reply.seat != self.state.seat:
                    self.unread_count += 1
            case replies.ErrorReply() if reply.code != "stale_turn":
                self._text = format_sentence(reply.message)
            case replies.LeftReply():
                self._text = format_sentence(reply.reason)
            case _:
                return
        self._reply, self._expires_at = reply, monotonic() + NOTIFICATION_SECONDS

    def on_input(self) -> None:
        if isinstance(self._reply, replies.ErrorReply):
            self._dismiss_message()

    def _dismiss_message(self) -> None:
        self._expires_at = 0.0

    def render(self, canvas: Canvas) -> None:
        session, text = self.session, self._text
        if session.close_error:
            _render_banner(canvas, format_sentence(str(session.close_error)), "alert", y=1)
        elif session.connection_error:
            # A server that has sent `bye` may stay down for a long time.
            status = "Waiting for it…" if session.protocol.close_message else "Reconnecting…"
            text = f"{format_sentence(session.connection_error)} {status}"
            _render_banner(canvas, text, "alert", y=1)  # It persists, so it must hide no button.
        elif canvas.now < self._expires_at:
            canvas.request_frame(self._expires_at - canvas.now)
            if isinstance(self._reply, replies.ChatReply):  # Chat must not obscure the table.
                text = truncate_text(text, canvas.body.width - 2)
            background = "alert" if isinstance(self._reply, replies.ErrorReply) else "notice"
            canvas.bind_click(_render_banner(canvas, text, background, y=0), self._dismiss_message)


def _render_banner(canvas: Canvas, text: str, background: str, y: int) -> Rect:
    """Render `text` in the reserved row or else from row `y`, never over the player's cards."""
    body, lines = canvas.body, wrap_text(text, canvas.body.width - 2)[:3]
    is_reserved = len(lines) == 1 and compute_content_rect(body).bottom < body.bottom
    rect = body.slice_rows(-1) if is_reserved else canvas.rect.slice_rows(y, len(lines))
    canvas.fill_rect(rect, background)
    for i, line in enumerate(lines):
        canvas.center_text(rect.slice_rows(i), line, "strong")
    return rect
