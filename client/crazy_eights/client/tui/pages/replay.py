"""The page that steps through a replay with all hands revealed, and the coach's review dialog."""

from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial

from crazy_eights.client.formatting import GameFormatter, sort_cards
from crazy_eights.client.replay_viewer import ReplayViewer
from crazy_eights.client.tui import layout
from crazy_eights.client.tui.canvas import Canvas
from crazy_eights.client.tui.layout import MEDIUM, SMALL, Rect, ReplayLayout
from crazy_eights.client.tui.page import AppContext, Binding, Page
from crazy_eights.client.tui.text import Line, wrap_lines
from crazy_eights.client.tui.theme import format_card
from crazy_eights.client.tui.widgets import revealed_hands, table
from crazy_eights.client.tui.widgets.cards import CardFlags, render_card
from crazy_eights.client.tui.widgets.controls import Viewport, render_footer, render_header
from crazy_eights.client.tui.widgets.dialogs import Dialog
from crazy_eights.client.tui.widgets.lists import ListDialog
from crazy_eights.client.tui.widgets.text_panels import format_log_and_scores, format_log_tail
from crazy_eights.engine.moves import DRAW, PASS, parts
from crazy_eights.engine.view import Draw
from crazy_eights.protocol.replies import PlayerInfo, ReviewReply
from crazy_eights.util.errors import UserError
from crazy_eights.util.text import format_sentence

_FetchReview = Callable[[], Awaitable[ReviewReply]]


def show_review(app: AppContext, formatter: GameFormatter, title: str, fetch: _FetchReview) -> None:
    paragraphs = ["The coach is thinking…"]

    def get_lines(width: int) -> list[Line]:
        return [line for text in paragraphs for line in ([], *wrap_lines(text, width))][1:]

    async def load_review() -> None:
        try:
            paragraphs[:] = formatter.format_review(await fetch())
        except UserError as error:
            paragraphs[:] = [format_sentence(str(error))]
        app.invalidate()

    Dialog(app, f"Review: {title}", get_lines, width=72).open()
    app.start_task(load_review())


class ReplayPage(Page):
    def __init__(self, app: AppContext, viewer: ReplayViewer) -> None:
        super().__init__(app)
        viewer.format_card = format_card
        self._viewer, self._viewport = viewer, Viewport()
        close = Binding("q escape", self.close, "Close")
        self._header_bindings = [Binding("l", self._open_log, "Log"), close]

    def get_bindings(self) -> list[Binding]:
        return self._get_footer_bindings() + self._header_bindings + self._viewport.get_bindings()

    def _get_footer_bindings(self) -> list[Binding]:
        viewer, hand_number = self._viewer, self._viewer.game.hand_number
        seek_previous = partial(viewer.seek_move, hand_number - 1, 0)
        seek_next = partial(viewer.seek_move, hand_number + 1, 0)
        has_next = hand_number < len(viewer.replay.hands)
        return [
            Binding("left backspace", viewer.step_back, "Back"),
            Binding("right enter space", viewer.step_forward, "On", primary=True),
            Binding("p pageup", seek_previous, "Previous hand", show=hand_number > 1),
            Binding("n pagedown", seek_next, "Next hand", enabled=has_next),
            Binding("r", self._prompt_seat, "Review"),
            Binding("home", partial(viewer.seek_move, hand_number, 0)),
            Binding("end", partial(viewer.seek_move, hand_number, viewer.move_count)),
        ]

    def _open_log(self) -> None:
        viewer, game = self._viewer, self._viewer.game
        count = game.hand_number if game.hand.result else game.hand_number - 1
        sheet = [hand.scores for hand in viewer.replay.hands[:count]]
        lines = partial(format_log_and_scores, viewer.formatter, viewer.get_events(), sheet, count)
        Dialog(self.app, "Log and scores", lines, width=76, follow_end=True).open()

    def _prompt_seat(self) -> None:
        viewer, formatter, choices = self._viewer, self._viewer.formatter, []
        for seat in sorted(range(len(formatter.names)), key=lambda i: i != viewer.first_human_seat):
            name, fetch = formatter.get_name(seat), partial(viewer.review_hand, seat)
            choices.append((name, "", partial(show_review, self.app, formatter, name, fetch)))
        ListDialog(self.app, "Whose play?", choices).open()

    def render(self, canvas: Canvas) -> None:
        viewer, game = self._viewer, self._viewer.game
        hand = f"Hand {game.hand_number} of {len(viewer.replay.hands)}"
        position = f"{hand}, move {viewer.move_index} of {viewer.move_count}"
        render_header(canvas, [position, "verified", viewer.rules_label], self._header_bindings)
        render_footer(canvas, self._get_footer_bindings())
        rect = layout.compute_content_rect(canvas.body, 132, 36)
        area = rect.slice_rows(0, rect.height - 1)
        # Space is reserved for each seat's largest hand, so that nothing moves between steps.
        regions = layout.arrange_replay(area, viewer.max_hand_sizes, viewer.first_human_seat)
        if regions and not game.hand.result:
            self._render_table(canvas, regions)
            rect = rect.inset_by(1)
        else:
            rect = table.render_table_panel(canvas, 6 * len(viewer.replay.players) + 9)
            self._render_list(canvas, rect)
        self._render_timeline(canvas, rect.slice_rows(-1))

    def _render_table(self, canvas: Canvas, regions: ReplayLayout) -> None:
        viewer, hand = self._viewer, self._viewer.game.hand
        view, events = hand.view(None), viewer.get_events()
        draw = events[-1] if isinstance(events[-1], Draw) else None
        new_counts = Counter(draw.cards if draw and draw.seat == view.to_move else ())
        plays = (parts(move) for move in hand.legal if move not in (DRAW, PASS))
        playable = {card for play in plays for card in play.cards}
        table.render_table_background(canvas, regions.table.inset_by(1))
        table.render_table_center(canvas, regions.center, view)
        for seat, area in enumerate(regions.seats):
            panel, player = area.slice_rows(0, 1).center_rect(34, 1), viewer.replay.players[seat]
            info = PlayerInfo(player.name, True, player.house if panel.width >= 30 else None)
            table.render_player_panel(canvas, panel, view, seat, info, deadline=None)
            if seat == viewer.first_human_seat:
                table.render_direction(canvas, panel, view.direction)
            cards = sort_cards(hand.hands[seat], self.app.preferences.sort_by_rank)
            rects = layout.arrange_seat_cards(len(cards), area, regions.max_card_size)
            for card, rect in zip(cards, rects, strict=False):
                flags = CardFlags(covered=layout.is_covered(rect, rects))
                if seat == view.to_move:
                    flags = flags._replace(playable=card in playable, new=new_counts[card] > 0)
                    new_counts[card] -= 1
                render_card(canvas, rect, card, flags)
        log = format_log_tail(viewer.formatter, events, regions.log)
        canvas.draw_lines(regions.log, log, centered=True)

    def _render_list(self, canvas: Canvas, rect: Rect) -> None:
        """Render a finished hand, or hands that are too large for the table layout."""
        game, formatter = self._viewer.game, self._viewer.formatter
        view, hands = game.hand.view(None), []
        is_large = rect.height >= 3 * len(formatter.names) + 9 and rect.width >= 70
        top = rect.slice_rows(0, MEDIUM.height + 2 if is_large else SMALL.height)
        log = table.render_table_center(canvas, top.inset_by(0, int(is_large)), view)
        lines = format_log_tail(formatter, self._viewer.get_events(), log)
        if result := game.hand.result:
            winners = "" if game.winners is None else formatter.format_game_outcome(game.winners)
            outcome = f"{formatter.format_hand_outcome(result)} {winners}"
            lines += wrap_lines(outcome, log.width, "accent")
            hands = revealed_hands.build_result_hands(formatter, result)
        else:
            for seat, cards in enumerate(game.hand.hands):
                name, score = formatter.get_name(seat), f"{view.scores[seat]} pt"
                cards = sort_cards(cards, self.app.preferences.sort_by_rank)
                marker = "▶" if seat == view.to_move else ""
                note = f"owes {view.debt}" if view.debt and marker else ""
                hands.append(revealed_hands.RevealedHand(name, cards, marker, note, note, score))
        canvas.draw_lines(log, lines[-log.height :])
        rect = rect.slice_rows(top.height, rect.height - top.height - 1)
        revealed_hands.render_revealed_hands(canvas, rect, hands, self._viewport)

    def _render_timeline(self, canvas: Canvas, rect: Rect) -> None:
        viewer, max_x = self._viewer, rect.width - 1
        progress = "━" * (max_x * viewer.move_index // viewer.move_count)
        canvas.draw_text(rect.x, rect.y, "─" * rect.width, "muted")
        canvas.draw_text(rect.x, rect.y, progress + "▮", "accent")
        for x in range(rect.width):
            move_index = round(viewer.move_count * x / max_x)
            seek = partial(viewer.seek_move, viewer.game.hand_number, move_index)
            canvas.bind_click(Rect(rect.x + x, rect.y, 1, 1), seek)
