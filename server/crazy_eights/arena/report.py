"""Prints a run's progress, and its summary as JSON, CSV or text. rich is imported on first use."""

import csv
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from time import monotonic
from typing import TYPE_CHECKING

import msgspec

from crazy_eights.arena.config import RunConfig
from crazy_eights.arena.statistics import count_wins_and_games
from crazy_eights.arena.summary import PlayerSummary, RunSummary, SequentialTestResult, WinRate
from crazy_eights.arena.totals import RunTotals
from crazy_eights.util.text import format_count, sanitize_text

if TYPE_CHECKING:
    from rich.table import Table

_CELL_WIDTH = len("100% 96-100")
_MAX_NAME_WIDTH = 16


@contextmanager
def show_progress(config: RunConfig, totals: RunTotals) -> Iterator[Callable[[], None]]:
    """Show a progress bar if the output is a terminal. Yield a function that updates it."""
    if not (sys.stderr.isatty() and sys.stdout.isatty()) or config.limits.is_debugging:
        yield lambda: None
        return
    from rich import console, progress

    bar = progress.Progress(
        progress.BarColumn(20),
        progress.TextColumn("{task.completed:,} games"),
        progress.TimeElapsedColumn() if config.sequential_test else progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
    )
    total = None if config.sequential_test else len(config.games) * len(config.tables)
    task = bar.add_task("starting", total=total, completed=totals.game_count)
    update_time = monotonic()

    def update_bar() -> None:
        nonlocal update_time
        if monotonic() - update_time > 0.1:
            update_time = monotonic()
            description = _format_leaders(config, totals)
            bar.update(task, completed=totals.game_count, description=description)

    with bar:
        yield update_bar


def _format_leaders(config: RunConfig, totals: RunTotals) -> str:
    rates = []
    for name, player in zip(config.players, totals.players, strict=True):
        wins, games = count_wins_and_games(player.overall_histogram)
        rates.append((wins / (games or 1), _shorten_name(name)))
    leaders = ", ".join(f"{name} {rate:.1%}" for rate, name in sorted(rates, reverse=True)[:4])
    forfeit_count = sum(sum(player.forfeit_counts.values()) for player in totals.players)
    return f"{forfeit_count:,} forfeited, {leaders}" if forfeit_count else leaders


def print_json(summary: RunSummary) -> None:
    print(json.dumps(msgspec.to_builtins(summary), indent=2))


def print_csv(summary: RunSummary) -> None:
    # A name is quoted and starts with a level, `py:` or `cmd:`, so it is never read as a formula.
    keys = [*WinRate.__struct_fields__, "points", "ms_a_move"]
    rows = []
    for player in msgspec.to_builtins(summary.players):
        row = {"name": sanitize_text(player["name"])} | {key: player[key] for key in keys}
        rows.append(row | player["forfeits"] | player.get("rating", {}))
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(max(rows, key=len).keys())  # A player without games has no rating.
    writer.writerows(row.values() for row in rows)


def print_text(summary: RunSummary) -> None:
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000
    glyphs = "-o|" if console.options.ascii_only else "─●│"
    games, hands = format_count(summary.games, "game"), format_count(summary.hands, "hand")
    print(f"{games}, {hands} ({summary.blocked:,} blocked), seed {summary.seed}\n", flush=True)
    ratings = [player.rating.mu if player.rating else 0 for player in summary.players]
    ranking = sorted(range(len(ratings)), key=lambda index: -ratings[index])
    players = [summary.players[index] for index in ranking]
    console.print(_build_standings(players, summary.confidence, glyphs))
    if players[0].against:
        for table in _build_cross_tables(players, ranking, glyphs, console.width):
            console.print("\nWins of the row against the column:", table)
    if summary.pairing_gain:
        count = round(summary.games * summary.pairing_gain, -1)
        print(f"\nWith each deal played from every seat, that is like {count:,.0f} unpaired games.")
    if summary.test:
        print(f"\n{_describe_verdict(summary.test, summary.players)}")
    for player in players:
        _print_forfeits(player)


def _build_standings(players: list[PlayerSummary], confidence: float, glyphs: str) -> Table:
    is_tournament = bool(players[0].against)
    headings = ["wins", "rate", f"{confidence * 100:g}% interval"]
    headings = ["rating", *headings] if is_tournament else [*headings, ""]
    table = _create_table([*headings, "points", "ms/move"])
    draw_interval = _create_interval_plotter(players, 1 / len(players), glyphs, 13)
    for rank, player in enumerate(players, 1):
        name, interval = sanitize_text(player.name), f"{player.low:.1%}-{player.high:.1%}"
        cells = [f"{player.wins:,}", f"{player.win_rate:.1%}", interval]
        if is_tournament:  # Its intervals are plotted in the cross table.
            rating, sign = player.rating, "+/-" if glyphs.isascii() else "±"
            rating_text = f"{rating.mu:.1f} {sign}{2 * rating.sigma:.1f}" if rating else ""
            cells = [f"{rank} {name}", rating_text, *cells]
        else:
            cells = [name, *cells, draw_interval(player)]
        table.add_row(*cells, f"{player.points:.1f}", f"{player.ms_per_move:.3f}")
    return table


def _build_cross_tables(
    players: list[PlayerSummary], ranking: list[int], glyphs: str, width: int
) -> Iterator[Table]:
    """Yield the cross table in parts that fit `width`. `ranking` has the indices of `players`."""
    import wcwidth

    labels = [f"{rank} {_shorten_name(player.name)}" for rank, player in enumerate(players, 1)]
    rows = [player.against or [] for player in players]
    rates = [rate for row in rows for rate in row if rate]
    draw_interval = _create_interval_plotter(rates, 0.5, glyphs, _CELL_WIDTH)

    def format_cell(rate: WinRate | None) -> str:
        if not rate:
            return ""
        interval = f"{rate.low * 100:.0f}-{rate.high * 100:.0f}"
        return f"{rate.win_rate:.0%} {interval}\n{draw_interval(rate)}"

    column_count = max(1, (width - max(map(wcwidth.width, labels))) // (_CELL_WIDTH + 2))
    for columns in batched(enumerate(ranking, 1), column_count, strict=False):
        table = _create_table([str(rank) for rank, _ in columns])
        for label, row in zip(labels, rows, strict=True):
            table.add_row(label, *(format_cell(row[index]) for _, index in columns))
        yield table


def _create_table(headings: list[str]) -> Table:
    from rich.table import Column, Table

    columns = [Column(heading, justify="right", overflow="fold") for heading in headings]
    return Table(Column("player", overflow="fold"), *columns, box=None, pad_edge=False)


def _create_interval_plotter(
    rates: Sequence[WinRate], center: float, glyphs: str, width: int
) -> Callable[[WinRate], str]:
    """Return a function that draws an interval, on an axis around `center` that fits `rates`."""
    radius = max((max(rate.high - center, center - rate.low) for rate in rates), default=1)
    line_glyph, estimate_glyph, center_glyph = tuple(glyphs)

    def get_column(value: float) -> int:
        return width // 2 + round(width // 2 * (value - center) / radius)

    def draw_interval(rate: WinRate) -> str:
        low, high = get_column(rate.low), get_column(rate.high)
        cells = [line_glyph if low <= column <= high else "." for column in range(width)]
        cells[width // 2] = center_glyph
        cells[get_column(rate.win_rate)] = estimate_glyph
        return "".join(cells)

    return draw_interval


def _describe_verdict(test: SequentialTestResult, players: list[PlayerSummary]) -> str:
    first, second = (sanitize_text(player.name) for player in players[:2])
    error_note = f"(error rate {test.error_rate * 100:g}%)"
    return {
        "first": f"{first} is stronger than {second} {error_note}.",
        "second": f"{second} is stronger than {first} {error_note}.",
        "close": f"{first} and {second} have win rates within {test.margin * 100:g} "
        f"percentage points of each other {error_note}.",
        None: f"Undecided: these games do not tell {first} and {second} apart.",
    }[test.verdict]


def _print_forfeits(player: PlayerSummary) -> None:
    if total := sum(player.forfeits.values()):
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in player.forfeits.items() if count)
        print(f"\n{sanitize_text(player.name)} forfeited {format_count(total, 'game')}: {kinds}")
    for example in player.examples:
        print(f"  First {example.kind}, in game {example.game}: {example.reason}")
        for line in example.output:
            print(f"    | {line}")
        command = example.repeat_command
        print(f"  To repeat it: {command if command.isprintable() else sanitize_text(command)}")


def _shorten_name(name: str) -> str:
    """Truncate `name` on the left, because PLAYER arguments usually differ at the end."""
    import wcwidth

    excess = wcwidth.width(name := sanitize_text(name)) - _MAX_NAME_WIDTH
    return f"..{wcwidth.clip(name, excess + 2)}" if excess > 0 else name
