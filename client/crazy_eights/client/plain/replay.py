"""The commands that step through a replay."""

from crazy_eights.client.plain import output
from crazy_eights.client.plain.console import QUIT_COMMANDS, Console, parse_choice, parse_number
from crazy_eights.client.replay_viewer import ReplayViewer
from crazy_eights.util.errors import UserError
from crazy_eights.util.text import format_count, format_list

_HELP_LINES = (
    "next: one move on. Enter does the same.",
    "back: one move back.",
    "move NUMBER: go to that move of this hand.",
    "hand NUMBER: go to that hand's deal.",
    "end: hear the rest of this hand.",
    "look: hear the position, with all hands open.",
    "log: hear this hand so far.",
    "review NAME: hear which of that player's moves in this hand cost the most.",
    "scores: hear the score sheet.",
    "rules: hear the rules.",
    "quit: stop.",
)


async def run_replay_loop(console: Console, viewer: ReplayViewer) -> None:
    replay, formatter = viewer.replay, viewer.formatter
    console.print_lines(
        "Verified: every deal follows from the game's secret, and every move is legal.",
        f"{format_list(formatter.names)} played {format_count(len(replay.hands), 'hand')}. "
        f"The rules were {viewer.rules_label}.",
        f"{formatter.format_game_outcome(replay.winners)} "
        f"{output.format_totals(replay.hands[-1].scores, formatter)}",
        *_format_position(viewer),
        "Type next for each move, or help.",
    )
    while (line := await console.read_line()).lower() not in QUIT_COMMANDS:
        name, _, argument = line.partition(" ")
        with console.report_errors():
            console.print_lines(*await _execute_command(viewer, name.lower(), argument))


async def _execute_command(viewer: ReplayViewer, name: str, argument: str) -> list[str]:
    """Execute the command `name`, and return its output. Raises UserError."""
    replay, formatter, hand = viewer.replay, viewer.formatter, viewer.game.hand
    match name:
        case "" | "n" | "next" | "end":
            event_index = hand.event_count
            if not viewer.step_forward():
                return [f"That was the last move. {formatter.format_game_outcome(replay.winners)}"]
            if not (move_number := viewer.move_index):
                return _format_position(viewer)
            while name == "end" and not hand.result:
                viewer.step_forward()
            first_line, *other_lines = formatter.format_log(viewer.get_events()[event_index:])
            result = output.format_hand_result(hand.result, formatter) if hand.result else []
            return [f"Move {move_number}. {first_line}", *other_lines, *result]
        case "b" | "back":
            return _format_position(viewer) if viewer.step_back() else ["This is the first deal."]
        case "move" | "hand" if not argument:
            raise UserError(f"say which, as in: {name} 1")
        case "move":
            viewer.seek_move(viewer.game.hand_number, parse_number(argument, viewer.move_count))
        case "hand":
            viewer.seek_move(parse_number(argument, len(replay.hands)), 0)
        case "l" | "look":
            pass
        case "log":
            return formatter.format_log(viewer.get_events())
        case "review":
            seat = parse_choice(argument, formatter.names) if argument else viewer.first_human_seat
            review = formatter.format_review(await viewer.review_hand(seat))
            return [f"A review for {formatter.get_name(seat)}.", *review]
        case "scores":
            return output.format_score_sheet([saved.scores for saved in replay.hands], formatter)
        case "rules":
            return output.format_rule_sheet(viewer.rules_label, replay.rules)
        case "?" | "help":
            return [*_HELP_LINES]
        case _:
            raise UserError(f"{name[:40]!r} is not a command: type next, back or help")
    return _format_position(viewer)


def _format_position(viewer: ReplayViewer) -> list[str]:
    hand, formatter, index = viewer.game.hand, viewer.formatter, viewer.move_index
    progress = f"after move {index} of {viewer.move_count}" if index else "as dealt"
    last_event = formatter.format_event(viewer.get_events()[-1])
    lines = [f"Hand {viewer.game.hand_number}, {progress}.", last_event]
    if hand.result:
        return lines + output.format_hand_result(hand.result, formatter)
    for seat, cards in enumerate(hand.hands):
        lines.append(f"{formatter.format_clause([seat], 'hold')} {output.format_hand(cards)}.")
    view = hand.view(None)
    turn = f"The stock has {view.stock}. {formatter.format_clause([view.to_move], 'are')} to move."
    return [*lines, output.format_pile(view), turn, *output.format_debt(view, formatter)]
