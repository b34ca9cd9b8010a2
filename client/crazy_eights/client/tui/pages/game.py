"""The pane for a hand in progress."""

from collections import Counter
from functools import partial
from time import monotonic

from crazy_eights.client.controller import SessionController
from crazy_eights.client.tui.canvas import Canvas
from crazy_eights.client.tui.layout import SMALL, TINY, GameLayout, Rect, arrange_hand, is_covered
from crazy_eights.client.tui.page import AppContext, Binding, SessionWidget
from crazy_eights.client.tui.pages.move_input import MoveInput
from crazy_eights.client.tui.text import truncate_text, wrap_lines
from crazy_eights.client.tui.widgets import cards, table, text_panels
from crazy_eights.engine.moves import DRAW, parts
from crazy_eights.engine.view import Draw, Play, View
from crazy_eights.protocol.replies import PlayerInfo, Reply, TurnReply, UpdateReply
from crazy_eights.util.text import format_count


class GamePane(SessionWidget):
    def __init__(self, app: AppContext, controller: SessionController) -> None:
        super().__init__(app, controller)
        self._animation: cards.CardAnimation | None = None
        self.move_input, self._previous_top = MoveInput(app, controller), ""

    def get_bindings(self) -> list[Binding]:
        return [] if self.state.seat is None else self.move_input.get_bindings()

    def on_reply(self, reply: Reply | None) -> None:
        if not isinstance(reply, UpdateReply | TurnReply):
            return
        is_paced, top = self.state.table and self.state.table.pace, self._previous_top
        match reply.events:
            case [Play(seat, move)] if is_paced and top:
                self._animation = cards.CardAnimation(seat, parts(move).cards[-1], top, monotonic())
            case [*_, Draw(seat, count)] if is_paced and count:
                self._animation = cards.CardAnimation(seat, None, reply.view.top, monotonic())
        self._previous_top = reply.view.top

    def render(self, canvas: Canvas) -> None:
        state, view, animation = self.state, self.state.view, self._animation
        assert view and state.table
        seat_count, bottom_seat = len(view.counts), view.seat or 0
        layout, players = GameLayout(canvas.body, seat_count), dict(enumerate(state.table.players))
        if animation and canvas.now >= animation.start_time + cards.ANIMATION_SECONDS:
            animation = None
        self._render_center(canvas, layout, view)
        cards.render_card(canvas, layout.pile, animation.previous_top if animation else view.top)
        for i, rect in enumerate(layout.panels):
            seat = (bottom_seat + i) % seat_count
            player = players.get(seat) or PlayerInfo("", False, None)
            table.render_player_panel(canvas, rect, view, seat, player, state.deadline)
            if i and layout.has_card_backs:
                row = rect.inset_by(1)._replace(y=rect.bottom)
                table.render_hidden_hand(canvas, row, view.counts[seat])
        log = text_panels.format_log_tail(state.formatter, state.log, layout.log)
        canvas.draw_lines(layout.log, log, centered=True)
        if layout.sidebar:
            self._render_sidebar(canvas, layout.sidebar)
        self._render_hand(canvas, layout.hand)
        self._render_message(canvas, layout, view)
        if animation:
            panel = layout.panels[(animation.seat - bottom_seat) % seat_count]
            player_rect = layout.hand if animation.seat == view.seat else panel
            animation.render(canvas, player_rect, layout.stock, layout.pile)
        if state.turn:
            self.move_input.debouncer.mark_rendered(canvas.now)

    def _render_center(self, canvas: Canvas, layout: GameLayout, view: View) -> None:
        table.render_table_background(canvas, layout.table.inset_by(2).slice_rows(1))
        table.render_stock(canvas, layout.stock, view.stock, self.move_input.selection.is_on_stock)
        canvas.bind_click(layout.stock, partial(self.move_input.submit_move, DRAW))
        table.render_suit_badge(canvas, layout.badge, view.suit)
        if layout.card_size == SMALL:  # There is no space beside the bottom panel.
            text = "▶ clockwise ▶" if view.direction > 0 else "◀ anticlockwise ◀"
            canvas.center_text(layout.panels[0]._replace(y=layout.pile.y - 1), text, "muted")
        else:
            table.render_direction(canvas, layout.panels[0], view.direction)

    def _render_hand(self, canvas: Canvas, area: Rect) -> None:
        selection, new_counts = self.move_input.selection, Counter(self.state.drawn_cards)
        if self.state.seat is None:
            text = "You are watching."
            if self.state.table and self.state.table.waiting_room:
                text += " You can sit down after this game."
            lines = wrap_lines(text, area.width, "muted", balanced=True)
            canvas.draw_lines(area.slice_rows(area.height // 2), lines, centered=True)
        rects = arrange_hand(len(selection.cards), area, selection.cursor)
        is_one_row, has_turn = len({rect.y for rect in rects.values()}) == 1, bool(selection.legal)
        for i, rect in rects.items():
            card, is_tiny = selection.cards[i], rect.height == TINY.height
            flags = cards.CardFlags(
                playable=(is_playable := selection.is_playable(i)),
                new=new_counts[card] > 0,
                covered=is_covered(rect, rects.values()),
                dimmed=has_turn and not is_playable,
                # Out of turn the cursor would suggest a move, but tiny cards need it for scrolling.
                focused=i == selection.cursor and (has_turn or is_tiny),
                selected=i in selection.indexes,
            )
            new_counts[card] -= 1
            canvas.bind_click(rect, partial(self.move_input.activate_card, i))
            if flags.selected and is_one_row and not is_tiny:
                rect = rect._replace(y=rect.y - 1)
                canvas.bind_click(rect, partial(self.move_input.activate_card, i))
            cards.render_card(canvas, rect, card, flags)
            if flags.focused and not is_tiny:
                visible_width = SMALL.width if flags.covered else rect.width
                cards.render_cursor(canvas, rect._replace(width=visible_width))

    def _render_message(self, canvas: Canvas, layout: GameLayout, view: View) -> None:
        state, move_input, rect = self.state, self.move_input, layout.message
        text, foreground = move_input.feedback or (move_input.format_prompt(view), "accent")
        if state.is_away:
            text = "You are away, so your cards are played for you. Press any key."
            foreground = "error"
        elif not text and view.to_move != view.seat:
            debt = f", who owes {format_count(view.debt, 'card')}" if view.debt else ""
            name = state.formatter.get_name(view.to_move)
            text, foreground = f"Waiting for {name}{debt}…", "muted"
        lines = wrap_lines(text, rect.width, foreground, balanced=True) or [[]]
        if len(lines) == 1 and not layout.log.height and not layout.sidebar:
            last_entry = "".join(state.formatter.format_log(state.log)[-1:])
            lines.insert(0, [(truncate_text(last_entry, rect.width), "")])
        rect = rect.slice_rows(-len(lines))  # A long hint extends upward.
        canvas.fill_rect(rect.inset_by(-1), "screen")
        canvas.draw_lines(rect, lines, centered=True)

    def _render_sidebar(self, canvas: Canvas, rect: Rect) -> None:
        canvas.fill_rect(rect, "panel")
        state, rect = self.state, rect.inset_by(2, 1)
        if state.chat:
            chat = rect.slice_rows(-(rect.height // 3))
            lines = text_panels.format_chat([*state.chat][-chat.height :], rect.width)
            canvas.draw_lines(chat, [[("Chat", "accent")], *lines[1 - chat.height :]])
            rect = rect.slice_rows(0, rect.height - chat.height - 1)
        lines = text_panels.format_log(state.formatter, state.log, rect.width)
        canvas.draw_lines(rect, [[("This hand", "accent")], *lines[1 - rect.height :]])
