"""The `arena`, `tournament` and `check` commands."""

import io
import os
import secrets
import sys
from collections.abc import Callable
from functools import partial, reduce
from itertools import combinations
from math import isnan
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from crazy_eights.ai.registry import PLAYER_FACTORIES
from crazy_eights.arena import report
from crazy_eights.arena.config import BotLimits, RunConfig, SequentialTest
from crazy_eights.arena.runner import RESUME_ADVICE, Runner
from crazy_eights.arena.summary import build_summary
from crazy_eights.cli.options import add_rules_options
from crazy_eights.engine.rules import MAX_NUMBER, build_settings
from crazy_eights.loaders.players import parse_player
from crazy_eights.loaders.rules import load_overrides
from crazy_eights.protocol.replies import BASELINE_LEVELS, LEVELS
from crazy_eights.util.errors import UserError

INTERRUPTED_EXIT_STATUS = 130
_FAILED_LABEL = click.style("FAIL", "red", bold=True)
_COUNT = click.IntRange(1, MAX_NUMBER)
_Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _compose_decorators(*decorators: _Decorator) -> _Decorator:
    return lambda command: reduce(lambda inner, outer: outer(inner), decorators[::-1], command)


_number_option = partial(click.option, metavar="N", show_default=True)

_add_limit_options = _compose_decorators(
    _number_option(
        "--time-ms",
        type=click.IntRange(0, MAX_NUMBER),
        default=5000,
        help="A bot's timeout for a move. 0: none, and the bot gets the terminal, for a debugger.",
    ),
    _number_option("--start-ms", type=_COUNT, default=20000, help="Timeout to load or connect."),
    click.option("--trace", is_flag=True, help="Show a bot's messages and output."),
)

_add_run_options = _compose_decorators(
    add_rules_options,
    _number_option("--seed", type=int, help="Repeat a result.  [default: random]"),
    click.option("--unpaired", is_flag=True, help="Never repeat a deal."),
    _add_limit_options,
    _number_option(
        "--workers",
        type=click.IntRange(1, 1024),
        help="Concurrent games.  [default: one for each core, or 1 when debugging]",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster."),
    click.option("--resume", is_flag=True, help="Continue this command from its checkpoint."),
    click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV."),
)


@click.command(
    help=f"""Measure players against each other, with one PLAYER for each seat.

    A PLAYER is a level ({", ".join(LEVELS)}), a baseline ({", ".join(BASELINE_LEVELS)}),
    py:FILE[:NAME] for a Python bot, or cmd:COMMAND for a bot in any language.
    """
)
@click.argument("players", metavar="PLAYER...", nargs=-1, required=True)
@_number_option("--games", type=_COUNT, help="[default: 1000, or no limit with --until-sure]")
@click.option(
    "--until-sure",
    is_flag=True,
    help="Stop when the first two players are shown to differ, or to be within the margin.",
)
@_number_option(
    "--error-rate",
    type=click.FloatRange(0, 0.5, min_open=True),
    metavar="RATE",
    default=0.05,
    help="The maximum probability that --until-sure is wrong.",
)
@_number_option(
    "--margin",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="RATE",
    default=0.04,
    help="A negligible difference between win rates: 0.04 is 52% to 48%.",
)
@click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIRECTORY",
    help="Save the games there, for `replay`.",
)
@click.option("--lost-only", is_flag=True, help="Save only the games that the first player lost.")
@click.option("--only", type=_COUNT, metavar="GAME", help="Play only this game of a --seed.")
@_add_run_options
def arena(
    players: tuple[str, ...],
    games: int | None,
    until_sure: bool,
    error_rate: float,
    margin: float,
    lost_only: bool,
    only: int | None,
    **options: Any,
) -> None:
    if lost_only and not options["save"]:
        raise click.UsageError("--lost-only needs --save DIRECTORY")
    if only and options["seed"] is None:
        raise click.UsageError("--only needs the --seed of the run that the game is from")
    if (_is_explicit("error_rate") or _is_explicit("margin")) and not until_sure:
        raise click.UsageError("--error-rate and --margin need --until-sure")
    if isnan(error_rate + margin):  # FloatRange accepts NaN.
        raise click.UsageError("--error-rate and --margin take numbers")
    games = games or (MAX_NUMBER if until_sure else 1000)
    _run_and_report(
        players,
        (tuple(range(len(players))),),
        options,
        games=range(only - 1, only) if only else range(games),
        sequential_test=SequentialTest(error_rate, margin) if until_sure else None,
        replay_filter=("lost" if lost_only else "all") if options["save"] else None,
    )


@click.command()
@click.argument("players", metavar="PLAYER...", nargs=-1, required=True)
@_number_option("--games", type=_COUNT, default=500, help="For each pair.")
@_add_run_options
def tournament(players: tuple[str, ...], games: int, **options: Any) -> None:
    """Play every PLAYER head to head with every other, and rate them. See `arena` for PLAYER."""
    if len(players) < 2:
        raise UserError("a tournament needs two players or more")
    tables = tuple(combinations(range(len(players)), 2))
    _run_and_report(players, tables, options, games=range(games), rated=True)


@click.command()
@click.argument("player", metavar="PLAYER")
@_add_limit_options
def check(player: str, time_ms: int, start_ms: int, trace: bool) -> None:
    """Test a bot with every preset and the protocol's edge cases. Exits 0 only if it conforms.

    PLAYER is cmd:COMMAND, in quotes if it has spaces ("cmd:node bot.js"), or py:FILE[:NAME], which
    is run over a socket too.
    """
    from crazy_eights.arena.conformance import CASES, run_conformance_checks

    _replace_unencodable_output()
    passed, limits = [], BotLimits(time_ms, start_ms, trace)
    for title, failure_lines in run_conformance_checks(parse_player(player), limits):
        passed.append(not failure_lines)
        label = _FAILED_LABEL if failure_lines else click.style("ok  ", "green")
        click.echo("\n      ".join([f"{label}  {title}", *failure_lines]))
    if all(passed):
        click.echo(f"\nAll {len(passed)} checks pass.")
    elif len(passed) > len(CASES):  # The handshake and every case ran.
        click.echo(f"\n{passed.count(False)} of {len(passed)} checks failed.")
    sys.exit(0 if all(passed) else 1)


def _run_and_report(
    players: tuple[str, ...],
    tables: tuple[tuple[int, ...], ...],
    options: dict[str, Any],
    **config_fields: Any,
) -> None:
    """Play a run and print its summary. `options` are those of `_add_run_options`, and `save`."""
    if options["as_json"] and options["as_csv"]:
        raise click.UsageError("choose --json or --csv, not both")
    players = tuple(parse_player(player, PLAYER_FACTORIES) for player in players)
    settings = build_settings(load_overrides(options["rules"], options["changes"]))
    config = RunConfig(
        players=players,
        tables=tables,
        rules=settings.resolve_rules(len(tables[0])),
        limits=BotLimits(options["time_ms"], options["start_ms"], options["trace"]),
        seed=secrets.randbelow(MAX_NUMBER) if options["seed"] is None else options["seed"],
        paired=not options["unpaired"],
        **config_fields,
    )
    runner = Runner(config, has_random_seed=options["seed"] is None, resume=options["resume"])
    default_worker_count = 1 if config.limits.is_debugging else os.process_cpu_count() or 1
    worker_count = min(options["workers"] or default_worker_count, config.round_count)
    runner.play_rounds(worker_count, options["scheduler"], options.get("save"))

    _replace_unencodable_output()
    repeat_options = _format_repeat_options(options)
    summary = build_summary(runner.config, runner.totals, runner.interrupted, repeat_options)
    if options["as_json"]:
        report.print_json(summary)
    elif options["as_csv"]:
        report.print_csv(summary)
    else:
        report.print_text(summary)
    if runner.interrupted:
        sys.stdout.flush()
        click.echo(f"\nStopped early. {RESUME_ADVICE}", err=True)
        sys.exit(INTERRUPTED_EXIT_STATUS)


def _format_repeat_options(options: dict[str, Any]) -> list[str]:
    """Return the arguments that a command needs to repeat one game of this run."""
    args = ["--rules", options["rules"]] if options["rules"] else []
    args += [arg for change in options["changes"] for arg in ("--set", change)]
    if options["unpaired"]:
        args.append("--unpaired")
    for name in filter(_is_explicit, ("time_ms", "start_ms")):
        args += [f"--{name.replace('_', '-')}", str(options[name])]
    return args


def _is_explicit(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) != ParameterSource.DEFAULT


def _replace_unencodable_output() -> None:
    """Avoid UnicodeEncodeError for characters in a bot's name or output that the locale lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
