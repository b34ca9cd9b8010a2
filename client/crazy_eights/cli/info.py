"""The commands that only print: `rules`, `stats` and `schema`. Each imports only what it uses."""

import click

from crazy_eights.cli.options import add_rules_options
from crazy_eights.engine.rules import MIN_SEATS, PRESETS, build_settings

_STATS_HEADINGS = ("Rules", "Against", "Players", "Games", "Won", "Share", "Left early")


@click.command("rules")
@click.argument("preset", required=False)
@add_rules_options
def rules_command(preset: str | None, rules: str | None, changes: tuple[str, ...]) -> None:
    """Print the rule sheet of a preset, of saved house rules or of a TOML file."""
    import shutil
    import textwrap

    from crazy_eights.cli.terminal import enable_transliteration
    from crazy_eights.client.help_text import build_rule_sheet
    from crazy_eights.client.rule_labels import format_rules_label
    from crazy_eights.loaders.rules import list_saved_rules, load_overrides

    if preset and rules:
        raise click.UsageError("name the rules once: as PRESET or with --rules")
    settings = build_settings(load_overrides(preset or rules, changes))
    settings.resolve_rules(MIN_SEATS)
    enable_transliteration()
    width = max(40, min(shutil.get_terminal_size().columns - 1, 100))
    click.echo(textwrap.fill(f"Crazy Eights: {format_rules_label(settings)}", width) + "\n")
    for heading, paragraph in build_rule_sheet(settings):
        click.echo(textwrap.fill(f"{heading:9}{paragraph}", width, subsequent_indent=" " * 9))
    if not (preset or rules or changes):
        others = ", ".join([*PRESETS, *list_saved_rules()][1:])
        click.echo(f"\nOther rules: {others}. See one with: crazy-eights rules NAME")


@click.command("stats")
def stats_command() -> None:
    """Show your own record, by rules and by the level of your opponents."""
    from crazy_eights.client.storage.statistics import GameTotals, load_statistics

    if not (groups := load_statistics()):
        click.echo("You have not finished a game yet. Start one with: crazy-eights play")
        return
    totals = map(sum, zip(*(group[3:] for group in groups), strict=True))
    groups.append(GameTotals("In all", "", 0, *totals))
    rows = [_STATS_HEADINGS]
    for rules, opponents, players, games, wins, left_early in groups:
        counts = f"{games:,}", f"{wins:,}", f"{wins / games:.0%}", f"{left_early:,}"
        rows.append((rules, opponents, str(players or ""), *counts))
    # Aligned here, because importing `rich.table` would add to the start-up time.
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map("{:{}{}}".format, row, "<<>>>>>", widths, strict=True)))


@click.command("schema")
def schema_command() -> None:
    """Print the JSON Schema of every message, for validators and code generators."""
    import json

    from crazy_eights.protocol.schema import build_schema

    click.echo(json.dumps(build_schema(), indent=2))
