"""The line mode's state in one session, and the prompt that results from it."""

from collections.abc import Iterator

from crazy_eights.client.controller import SessionController
from crazy_eights.client.plain import output
from crazy_eights.client.plain.console import Console, StableList, format_numbered_list
from crazy_eights.client.session import Session
from crazy_eights.client.storage.preferences import Preferences
from crazy_eights.engine.view import Turn
from crazy_eights.protocol.replies import TableReply
from crazy_eights.util.text import format_list


class PromptContext:
    def __init__(self, console: Console, session: Session, preferences: Preferences) -> None:
        self.console, self.session, self.state = console, session, session.state
        self.controller = SessionController(
            session, preferences, console.ring_bell, is_interactive=console.is_interactive
        )
        self.reply_formatter = output.ReplyFormatter(session)
        self.table_list = StableList[str]()  # The lobby's tables, by name.
        self.should_exit = False
        self.should_pause = False  # Hold the house players after each of this player's turns.
        self.auto_start_count: int | None = None  # Start the game once this many are seated.
        # A script that always answers 1 must stop after one game. A human who does must not quit.
        commands = ("again", "save", "review")
        self.game_over_menu = (*commands, "quit") if console.is_interactive else ("quit", *commands)
        self._printed_prompt_key: object = None

    @property
    def is_input_expected(self) -> bool:
        """Whether the player must act. A script's next line is read only then."""
        state = self.state
        return self.session.is_connected and (
            state.phase in ("lobby", "game_over")
            or (state.phase == "waiting_room" and state.is_owner and self._is_start_needed)
            or (state.phase == "playing" and (bool(state.turn) or self.controller.is_holding))
        )

    @property
    def can_continue(self) -> bool:
        """Whether the next deal or the house players are waiting for `next`."""
        is_paused = self.controller.is_holding and not self.state.turn
        return is_paused or self.state.seat in self.state.unready_seats

    @property
    def _is_start_needed(self) -> bool:
        return not (self.auto_start_count or self.state.is_playing)

    @property
    def prompt_key(self) -> object:
        """A value that changes whenever a new prompt is due."""
        state, unready_seats = self.state, self.state.unready_seats
        phase_details = {
            "lobby": state.tables is None,
            "waiting_room": (state.is_owner, state.seat is None),
            "hand_over": (bool(unready_seats), state.seat in unready_seats),
        }
        return state.phase, state.turn and state.turn.turn, phase_details.get(state.phase)

    def print_updates(self) -> None:
        """Print the buffered replies, and then the prompt if it has changed."""
        lines, turn = self.reply_formatter.pop_lines(), self.state.turn
        if self.prompt_key != self._printed_prompt_key:
            self._printed_prompt_key = self.prompt_key
            if turn:
                # If the only event is this player's draw, the position has just been printed.
                lines += self._format_turn(turn, turn.view.drawn > 0 and len(turn.events) == 1)
            lines += self.format_prompt(verbose=True)
        elif self.state.phase == "lobby":
            lines += self.table_list.format_new_entries(self._build_table_entries())
        self.console.print_lines(*lines)

    def format_status(self) -> list[str]:
        """Return the position, the hand's result, the seats or the lobby, whichever is current."""
        state = self.state
        if state.turn:
            return self._format_turn(state.turn, brief=False)
        if state.result:
            return output.format_hand_result(state.result, state.formatter)
        if state.view:
            by_rank = self.controller.preferences.sort_by_rank
            position = output.format_position(state.view, state.formatter, by_rank)
            subject = state.formatter.format_clause([state.view.to_move], "are")
            time_left = output.format_time_left(", and has {}", state.deadline)
            return [*position, f"{subject} to move{time_left}."]
        if state.table:
            return [*output.format_seats(state.table)]
        lines = self.table_list.format_entries(self._build_table_entries())
        return lines or ["No table is open here."]

    def format_prompt(self, verbose: bool = False) -> Iterator[str]:
        """Yield the current prompt, if any. With `verbose`, its introduction comes first."""
        state, is_interactive = self.state, self.console.is_interactive
        match state.phase:
            case _ if state.turn:
                yield f"Your move?{output.format_time_left(' You have {}.', state.deadline)}"
            case "lobby" if state.tables is not None:
                if verbose:
                    yield from ["This is the lobby.", *self.format_status()]
                yield "Type a table's number to join it, watch and a number, or create."
            case "waiting_room" if state.table and self._is_start_needed:
                if verbose and (commands := self.session.join_commands):
                    yield "Friends on your network type: crazy-eights join"
                    yield f"If that finds nothing, they type: {', or: '.join(commands)}"
                yield self._format_waiting_room_prompt(state.table)
            case "playing" if self.controller.is_holding:
                action = "Press Enter" if is_interactive else "Type next"
                yield f"{action} to let them move{', or type undo' if state.can_undo else ''}."
            case "hand_over" if is_interactive and state.seat in state.unready_seats:
                yield "Press Enter for the next hand, or type review."
            case "hand_over" if is_interactive and state.unready_seats:
                names = map(state.formatter.get_name, state.unready_seats)
                yield f"Waiting for {format_list(names)}."
            case "game_over":
                if verbose:
                    yield from format_numbered_list(self.game_over_menu)
                yield "What now?"

    def _format_waiting_room_prompt(self, table: TableReply) -> str:
        if self.state.is_owner:
            return "Type start when everyone is here, or add for a house player."
        if table.seat is None and None in table.players:
            return "Type sit to take a seat."
        owner = self.state.owner
        return f"Waiting for {owner.name} to start." if owner else "Waiting for the seats to fill."

    def _format_turn(self, turn: Turn, brief: bool) -> list[str]:
        formatter, by_rank = self.state.formatter, self.controller.preferences.sort_by_rank
        moves = output.format_moves(turn, formatter)
        if brief:
            return [output.format_pile(turn.view), *moves]
        return ["It is your turn.", *output.format_position(turn.view, formatter, by_rank), *moves]

    def _build_table_entries(self) -> dict[str, str]:
        tables = self.state.tables or []
        return {table.table: output.format_table_summary(table) for table in tables}
