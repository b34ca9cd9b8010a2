"""Converts keys and clicks into a move. The turn's `legal` determines what can be selected."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from time import monotonic

from crazy_eights.client.controller import SessionController
from crazy_eights.client.formatting import SUIT_ORDER, sort_cards
from crazy_eights.client.tui.canvas import Canvas, Handler
from crazy_eights.client.tui.layout import Rect
from crazy_eights.client.tui.page import AppContext, Binding, InputDebouncer, SessionWidget
from crazy_eights.client.tui.theme import format_card
from crazy_eights.client.tui.widgets.cards import render_cursor, render_large_suit
from crazy_eights.client.tui.widgets.dialogs import Modal
from crazy_eights.client.tui.widgets.lists import cycle_value
from crazy_eights.engine.cards import EIGHT, RANK_NAMES, SUIT_NAMES, Card, Suit
from crazy_eights.engine.moves import DRAW, PASS, Move, parts
from crazy_eights.engine.validation import resolve_move
from crazy_eights.engine.view import View
from crazy_eights.protocol.replies import HintReply, TurnReply
from crazy_eights.protocol.requests import HintRequest, UndoRequest
from crazy_eights.util.errors import IllegalMoveError
from crazy_eights.util.text import format_count, format_sentence

STOCK = -1  # The value of the cursor while it is on the stock.
AUTO_PASS_SECONDS = 1.2  # The delay before a pass that is the only legal move.
_CARD_CODE = re.compile(r"\b[A2-9TJQK][CDHS]\b")

_SuitHandlers = Mapping[Suit | None, Handler]


class CardSelection:
    def __init__(self) -> None:
        self.cards: list[Card] = []  # In display order.
        self.cursor = 0
        self.start_turn(())

    def start_turn(self, legal: Sequence[Move]) -> None:
        """Focus a playable card or else the stock, so that Enter is valid. Out of turn, pass ()."""
        self.legal, self.is_calling = legal, False
        self.indexes: list[int] = []  # Of the selected cards.
        self._plays: dict[tuple[Card, ...], list[Move]] = {}  # By their sorted cards.
        for move in legal:
            if move not in (DRAW, PASS):
                self._plays.setdefault(tuple(sorted(parts(move).cards)), []).append(move)
        if legal:
            self.cursor = min(filter(self.is_playable, range(len(self.cards))), default=STOCK)

    def set_cards(self, cards: list[Card]) -> None:
        """If only the order changes, the cursor and the selection follow their cards."""
        if sorted(cards) == sorted(self.cards):
            old_order = sorted(range(len(cards)), key=self.cards.__getitem__)
            new_order = sorted(range(len(cards)), key=cards.__getitem__)
            new_indexes = dict(zip(old_order, new_order, strict=True))
            self.indexes = [new_indexes[index] for index in self.indexes]
            self.cursor = new_indexes.get(self.cursor, self.cursor)
        else:
            self.indexes, self.cursor = [], min(self.cursor, len(cards) - 1)
        self.cards = cards

    @property
    def is_on_stock(self) -> bool:
        return self.cursor == STOCK and DRAW in self.legal

    @property
    def can_call(self) -> bool:
        return any(move.endswith("!") for move in self.legal)

    @property
    def leaves_one_card(self) -> bool:
        return len(self.cards) - len(self.indexes) == 1

    def is_playable(self, index: int) -> bool:
        """Return whether the card is playable alone or with the selected cards."""
        return bool(self._get_plays({*self.indexes, index}) or self._get_plays([index]))

    def find_additions(self) -> list[int]:
        """Return the indexes of the cards that would extend the selection to a larger set."""
        others = (i for i in range(len(self.cards)) if self.indexes and i not in self.indexes)
        return [index for index in others if self._get_plays([*self.indexes, index])]

    def select_card(self, index: int) -> None:
        """Add a playable card to the selection if they form a set, or else select it alone."""
        self.indexes = [*self.indexes, index] if index in self.find_additions() else [index]

    def select_rank(self) -> None:
        self.indexes += self.find_additions()
        if self.cursor not in self.indexes:
            self.cursor = self.indexes[-1]

    def select_move(self, move: Move) -> None:
        self.indexes, self.cursor = [], STOCK
        if move not in (DRAW, PASS):
            for card in parts(move).cards:
                matches = {i for i, candidate in enumerate(self.cards) if candidate == card}
                self.cursor = min(matches.difference(self.indexes))
                self.indexes.append(self.cursor)
            self.is_calling = parts(move).called

    def deselect_all(self) -> None:
        self.indexes, self.cursor = [], max(0, self.cursor)

    def toggle_call(self) -> None:
        self.is_calling = not self.is_calling

    def move_cursor(self, step: int, playable_only: bool = False) -> None:
        """Move to the next (1) or previous (-1) card or to the stock, wrapping around."""
        order = [*range(len(self.cards)), *([STOCK] if DRAW in self.legal else [])][::step]
        start = order.index(self.cursor) + 1 if self.cursor in order else 0
        candidates = order[start:] + order[:start]
        matches = (i for i in candidates if not playable_only or i == STOCK or self.is_playable(i))
        self.cursor = next(matches, self.cursor)

    def get_moves_by_suit(self) -> dict[Suit | None, Move]:
        """Return the plays of the selection with the focused card on top, by the named suit."""
        expected = self.cards[self.cursor], self.is_calling and self.leaves_one_card
        return {
            parts(move).named: move
            for move in self._get_plays(self.indexes)
            if (parts(move).cards[-1], parts(move).called) == expected
        }

    def _get_plays(self, indexes: Iterable[int]) -> list[Move]:
        return self._plays.get(tuple(sorted(self.cards[index] for index in indexes)), [])


class MoveInput(SessionWidget):
    """The key bindings and the prompt of the player's turn."""

    def __init__(self, app: AppContext, controller: SessionController) -> None:
        super().__init__(app, controller)
        self.selection, self.debouncer = CardSelection(), InputDebouncer()
        self.feedback: tuple[str, str] | None = None  # For the last input, with its foreground.
        self._turn: TurnReply | None = None
        self._hint: HintReply | None = None
        self._pass_timer: asyncio.TimerHandle | None = None
        self._suit_picker: SuitPicker | None = None

    def update_state(self) -> None:
        state, selection = self.state, self.selection
        hand = state.view.hand if state.view else []
        selection.set_cards(sort_cards(hand, self.app.preferences.sort_by_rank))
        if state.turn is not self._turn:
            self._turn, self.feedback = state.turn, None
            selection.start_turn(state.turn.legal if state.turn else ())
            self.debouncer.start_prompt()
            if self._pass_timer:
                self._pass_timer.cancel()
            if selection.legal == [PASS]:
                loop = asyncio.get_running_loop()
                self._pass_timer = loop.call_later(AUTO_PASS_SECONDS, self.session.send_move, PASS)
            if self._suit_picker:
                self._suit_picker.close()
        if state.error:
            self.feedback = None
        if state.hint is not self._hint:
            self._hint = state.hint
            if state.hint and state.hint.move in selection.legal:
                selection.select_move(state.hint.move)
                self.feedback = state.formatter.format_hint(state.hint), "success"

    def on_input(self) -> None:
        self.feedback = None

    def get_bindings(self) -> list[Binding]:
        selection, state, legal = self.selection, self.state, self.selection.legal
        call_label = "Called!" if selection.is_calling else "Last card"
        draw_label = f"Draw {state.view.debt}" if state.view and state.view.debt else "Draw"
        pass_label = "Pass" if legal == [PASS] else "Keep"
        undo = partial(self.session.send_nowait, UndoRequest())
        by_rank = self.app.preferences.sort_by_rank
        sort = partial(self.controller.set_preference, "sort_by_rank", not by_rank)
        return [
            Binding("enter space", self._activate_cursor, self._get_enter_label(), primary=True),
            Binding("c !", selection.toggle_call, call_label, True, enabled=selection.can_call),
            Binding("d", partial(self.submit_move, DRAW), draw_label, show=DRAW in legal),
            Binding("p", partial(self.submit_move, PASS), pass_label, show=PASS in legal),
            Binding("a", selection.select_rank, "All", enabled=bool(selection.find_additions())),
            Binding("h", self._request_hint, "Hint", enabled=state.can_hint),
            Binding("u", undo, "Undo", enabled=state.can_undo),
            Binding("escape down", selection.deselect_all, "Put back" if selection.indexes else ""),
            Binding("s", sort, "Sort"),
            Binding("left wheel-up", partial(selection.move_cursor, -1)),
            Binding("right wheel-down", partial(selection.move_cursor, 1)),
            Binding("tab", partial(selection.move_cursor, 1, playable_only=bool(legal))),
            Binding("up", partial(selection.select_move, DRAW), enabled=DRAW in legal),
        ]

    def format_prompt(self, view: View) -> str:
        """Return the instruction for the player, or "" out of turn."""
        legal = self.selection.legal
        if not legal:
            return ""
        if self._suit_picker in self.app.pages:
            return "Which suit comes after your eight?"
        if self.selection.indexes:
            return self._describe_selection()
        alternative = " or draw" if DRAW in legal else ""
        if view.debt:
            action = "draw" if legal[0] == DRAW else f"answer with a two{alternative}"
            return f"You owe {format_count(view.debt, 'card')}: {action}."
        if legal in ([DRAW], [PASS]):
            return f"Your turn. Nothing fits, so {'draw a card' if DRAW in legal else 'you pass'}."
        if PASS in legal:
            return "Your turn: play the card you drew or keep it."
        return f"Your turn: play a card{alternative}."

    def _describe_selection(self) -> str:
        selection, additions = self.selection, self.selection.find_additions()
        cards = [selection.cards[index] for index in selection.indexes]
        text = " ".join(map(format_card, cards))
        if selection.cursor not in selection.indexes:
            suffix = " Enter adds this one." if selection.cursor in additions else ""
            return f"Picked: {text}{suffix}"
        if len(cards) > 1:
            text += f" with {format_card(selection.cards[selection.cursor])} on top"
        if additions:
            text += f", or add another {RANK_NAMES[cards[0][0]]}"
        needs_call = selection.can_call and selection.leaves_one_card and not selection.is_calling
        return f"Enter again plays {text}." + (' Call "last card" first!' if needs_call else "")

    def _get_enter_label(self) -> str:
        selection, cursor = self.selection, self.selection.cursor
        if not selection.legal or cursor == STOCK:
            return ""
        if cursor in selection.indexes:
            return "Play"
        if cursor in selection.find_additions():
            return "Add"
        label = "Play" if self.app.preferences.one_press else "Pick"
        return label if selection.is_playable(cursor) else ""

    def _activate_cursor(self) -> None:
        if self.selection.cursor == STOCK:
            self.submit_move(DRAW if DRAW in self.selection.legal else PASS)
        else:
            self.activate_card(self.selection.cursor)

    def activate_card(self, index: int) -> None:
        """Select the card, or play the selection if it already includes the card."""
        selection, one_press = self.selection, self.app.preferences.one_press
        selection.cursor = min(index, len(selection.cards) - 1)
        if not self.debouncer.accept_key(monotonic(), strict=one_press) or not self.state.turn:
            return
        if index in selection.indexes:
            self._play_selection()
        elif selection.is_playable(index):
            selection.select_card(index)
            if one_press and len(selection.indexes) == 1 and not selection.find_additions():
                self._play_selection()
        else:
            self._explain_move(selection.cards[index])

    def submit_move(self, move: Move) -> None:
        handler = self.session.send_move if move in self.selection.legal else self._explain_move
        if self.debouncer.accept_key(monotonic()):
            handler(move)

    def _play_selection(self) -> None:
        moves, hint = self.selection.get_moves_by_suit(), self.state.hint
        handlers = {suit: partial(self.session.send_move, move) for suit, move in moves.items()}
        if None in handlers:
            handlers[None]()
            return
        hinted_suit = parts(hint.move).named if hint and hint.move.startswith(EIGHT) else None
        self.selection.indexes = []
        self._suit_picker = SuitPicker(self.app, self.selection.cards, handlers, hinted_suit).open()

    def _explain_move(self, move: Move) -> None:
        """Show why `move` is illegal."""
        if turn := self.state.turn:
            try:
                resolve_move(move, turn.legal, turn.view, self.state.formatter.rules)
            except IllegalMoveError as error:
                text = _CARD_CODE.sub(lambda match: format_card(match[0]), str(error))
                self.feedback = format_sentence(text), "error"

    def _request_hint(self) -> None:
        if self.state.hint:
            self._hint = None  # `update_state` then shows it again.
        elif self._turn and self.session.send_nowait(HintRequest(self._turn.turn)):
            self.feedback = "The coach is thinking…", "muted"


class SuitPicker(Modal):
    def __init__(
        self, app: AppContext, hand: list[Card], handlers: _SuitHandlers, default: Suit | None
    ) -> None:
        super().__init__(app, "Name a suit")
        # Eights are not counted, because they are playable on any suit.
        self._counts = Counter(card[1] for card in hand if card[0] != EIGHT)
        self._suit = default or max(SUIT_ORDER, key=self._counts.__getitem__)
        self._handlers = {suit: partial(self.close_and_call, handlers[suit]) for suit in SUIT_ORDER}

    def get_bindings(self) -> list[Binding]:
        return [
            Binding("enter space", self._handlers[self._suit], SUIT_NAMES[self._suit], True),
            Binding("escape", self.close, "Put the eight back"),
            Binding("left", partial(self._move_cursor, -1)),
            Binding("right tab", partial(self._move_cursor, 1)),
            *(Binding(suit.lower(), handler) for suit, handler in self._handlers.items()),
        ]

    def _move_cursor(self, step: int) -> None:
        self._suit = cycle_value(SUIT_ORDER, self._suit, step)

    def render(self, canvas: Canvas) -> None:
        is_large = canvas.rect.width >= 72 and canvas.rect.height >= 22
        width, gap, margin = (15, 2, 1) if is_large else (11, 1, 0)
        table_area = canvas.rect.slice_rows(1, max(10, canvas.rect.height * 5 // 8))
        panel = table_area.center_rect(4 * width + 3 * gap + 2 + 4 * margin, 10 + 2 * margin)
        self.bind_outside_click(canvas, panel)
        x, y, _, _ = self.render_panel(canvas, panel).inset_by(2 * margin - 1, margin)
        for i, suit in enumerate(SUIT_ORDER):
            rect, is_focused = Rect(x + i * (width + gap), y, width, 8), suit == self._suit
            canvas.fill_rect(rect, "card-highlight" if is_focused else "card")
            if is_large:
                canvas.draw_border(rect, "playable" if is_focused else "border", heavy=is_focused)
            render_large_suit(canvas, rect.slice_rows(1), suit)
            canvas.center_text(rect.slice_rows(5), f"{suit} {SUIT_NAMES[suit]}", suit)
            canvas.center_text(rect.slice_rows(6), f"{self._counts[suit]} held")
            if is_focused:
                render_cursor(canvas, rect)
            canvas.bind_click(rect, self._handlers[suit])
