"""Formats the help, the log, the chat and the scores as lines of a given width."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from crazy_eights.client.formatting import GameFormatter
from crazy_eights.client.help_text import HOW_TO_PLAY, build_rule_sheet
from crazy_eights.client.tui.layout import Rect
from crazy_eights.client.tui.text import Line, pad_text, truncate_name, wrap_lines, wrap_text
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import Event
from crazy_eights.protocol.replies import ChatReply, NoticeReply

_KEY_HELP = (
    ("← →", "Move along your cards. Tab finds the next that fits."),
    ("Enter", "Pick a card, and again to play it. Space does the same."),
    ("D", "Draw. Or go ↑ to the stock, or click it."),
    ("P", "Pass, or keep the card that you drew."),
    ("A", "Pick all of a rank, as a set. The cursor's card ends on top."),
    ("C", 'Call "last card", before you play your last but one.'),
    ("H  U", "Hint and undo, where the table allows them."),
    ("S", "Sort by suit or by rank."),
    ("N", "Deal the next hand."),
    ("R  O", "Review your moves after a hand, and the settings."),
    ("L  T", "The log with the score sheet, and chat."),
    ("Esc  Q", "Close or put back, and leave. The mouse does it all too."),
)
_SYMBOL_HELP = (
    ("▶  ◀◀◀", "Whose turn it is, and which way play goes."),
    ("D  1  +2", "The dealer, a last card, and cards that are owed."),
)


def format_definitions(entries: Sequence[tuple[str, str]], width: int) -> list[Line]:
    """Return a column of terms beside a column of their wrapped descriptions."""
    indent = max(len(term) for term, _ in entries) + 2
    return [
        [(pad_text("" if i else term, indent), "accent"), (line, "")]
        for term, description in entries
        for i, line in enumerate(wrap_text(description, width - indent))
    ]


def format_help(rules: Rules | None, width: int) -> list[Line]:
    lines = [*format_definitions(_KEY_HELP, width), [], *format_definitions(_SYMBOL_HELP, width)]
    if rules:
        sheet = format_definitions(build_rule_sheet(rules), width)
        lines += [[], [("This table's rules", "strong")], *sheet]
    return lines


def format_guide(width: int) -> list[Line]:
    lines: list[Line] = []
    for heading, text in HOW_TO_PLAY:
        lines += [[(heading, "accent")], *wrap_lines(text, width), []]
    return [*lines, [("The keys", "accent")], *format_help(None, width)]


def format_log(formatter: GameFormatter, events: Iterable[Event], width: int) -> list[Line]:
    return [line for text in formatter.format_log(events) for line in _wrap_hanging(text, width)]


def format_log_tail(formatter: GameFormatter, events: Sequence[Event], rect: Rect) -> list[Line]:
    """Return the last entries that fit completely in `rect`, with all but the newest muted."""
    lines: list[Line] = []
    for text in reversed(formatter.format_log(events[-60:]) if rect.height else []):
        entry = wrap_lines(text, rect.width, "muted" if lines else "")
        if lines and len(lines) + len(entry) > rect.height:
            break
        lines = entry + lines
    return lines


def format_message(message: ChatReply | NoticeReply) -> str:
    return f"{message.name}: {message.text}" if isinstance(message, ChatReply) else message.text


def format_chat(messages: Iterable[ChatReply | NoticeReply], width: int) -> list[Line]:
    lines: list[Line] = []
    for message in messages:
        foreground = "" if isinstance(message, ChatReply) else "success"
        lines += _wrap_hanging(format_message(message), width, foreground)
    return lines


def _wrap_hanging(text: str, width: int, foreground: str = "") -> list[Line]:
    lines = wrap_text(text, width - 2)
    return [[(f"  {line}" if i else line, foreground)] for i, line in enumerate(lines)]


def format_score_sheet(
    formatter: GameFormatter, sheet: list[list[int]], last_hand: int, width: int
) -> list[Line]:
    """Tabulate each hand's points. `sheet` has the totals after the hands up to `last_hand`."""
    seat_count = len(formatter.names)
    cell_width = min(12, (width - 5) // seat_count)

    def format_row(heading: str, values: Iterable[object], foreground: str = "") -> Line:
        texts = (truncate_name(str(value), cell_width - 1) for value in values)
        cells = (pad_text(text, cell_width, align_right=True) for text in texts)
        return [(f"{heading:<5}", "muted"), ("".join(cells), foreground)]

    totals = [[0] * seat_count, *sheet] if len(sheet) >= last_hand else sheet
    lines = [format_row("Hand", map(formatter.get_name, range(seat_count)), "accent")]
    for number, (before, after) in enumerate(pairwise(totals), last_hand - len(totals) + 2):
        points = (new - old or "·" for old, new in zip(before, after, strict=False))
        lines.append(format_row(str(number), points))
    lines.append([("─" * (5 + cell_width * seat_count), "muted")])
    return [*lines, format_row("Total", totals[-1] if totals else (), "strong")]


def format_standings(formatter: GameFormatter, scores: Sequence[int], width: int) -> list[Line]:
    """Return a bar chart of `scores`, best first. A full bar is the target score."""
    rules, bar_width = formatter.rules, width - 18
    maximum = max(1, *scores, 0 if rules.hands else rules.target)
    seats = sorted(range(len(scores)), key=scores.__getitem__, reverse=rules.scoring == "winner")
    lines: list[Line] = []
    for seat in seats:
        filled = bar_width * scores[seat] // maximum
        foreground = "accent" if scores[seat] == scores[seats[0]] else ""
        name = pad_text(truncate_name(formatter.get_name(seat), 11), 12)
        bar = [("▮" * filled, foreground), ("·" * (bar_width - filled), "muted")]
        lines.append([(name, foreground), *bar, (f"{scores[seat]:>6}", foreground)])
    return [*lines, []]


def format_log_and_scores(
    formatter: GameFormatter, log: list[Event], sheet: list[list[int]], last_hand: int, width: int
) -> list[Line]:
    scores = format_score_sheet(formatter, sheet, last_hand, width)
    return [*format_log(formatter, log, width), [], *scores]
