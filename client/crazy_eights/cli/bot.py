"""The `bot` command."""

from pathlib import Path
from typing import Any

import click

from crazy_eights.cli.options import add_connection_options, add_rules_options
from crazy_eights.client.forms import parse_name, parse_table_name
from crazy_eights.client.kit.runner import BotOptions, get_parent_address, run_bot, write_starter
from crazy_eights.client.net.endpoint import parse_address, parse_tls_options
from crazy_eights.engine.rules import MAX_NUMBER, MAX_SEATS, MIN_SEATS
from crazy_eights.loaders.rules import load_overrides
from crazy_eights.protocol.replies import BASELINE_LEVELS, LEVELS
from crazy_eights.util.errors import UserError

_NUMBER = click.IntRange(0, MAX_NUMBER)


@click.command("bot")
@click.argument("file", metavar="FILE[:NAME]")
@click.argument("address", metavar="[HOST[:PORT]]", required=False)
@click.option("--new", is_flag=True, help="Write a starter to FILE, and play nothing.")
@click.option("--name", type=parse_name, metavar="NAME", help="Play as NAME, not as the file.")
@click.option(
    "--table", type=parse_table_name, metavar="NAME", help="Join this table, or else open it."
)
@click.option(
    "--games",
    metavar="N",
    type=_NUMBER,
    help="Stop after this many; 0: never.  [default: 1 at a table that it opens, else all]",
)
@click.option(
    "--house",
    metavar="LEVEL",
    type=click.Choice(LEVELS + BASELINE_LEVELS, case_sensitive=False),
    multiple=True,
    help=f"Seat a house player: {', '.join(LEVELS + BASELINE_LEVELS)}. May be repeated.",
)
@click.option(
    "--players",
    metavar="N",
    type=click.IntRange(MIN_SEATS, MAX_SEATS),
    help="Seats in all.  [default: the bot and the house players, or 2]",
)
@add_rules_options
@click.option(
    "--time-ms", metavar="N", type=_NUMBER, help="The time for a move. 0: no clock, for a debugger."
)
@add_connection_options
@click.option("--trace", is_flag=True, help="Show every line to and from the server.")
def bot_command(file: str, address: str | None, new: bool, **options: Any) -> None:
    """Run a Python bot: the function `play` or the class `Bot` in FILE, or the one named.

    With no address it plays house players on a server of its own. With one it joins an open table
    there, or opens one and waits. It opens its own if given --house, --players, --rules, --set or
    --time-ms. With EIGHTS_HOST and EIGHTS_PORT set, it serves as a `cmd:` bot.
    """
    if new:
        return click.echo(write_starter(Path(file).expanduser()))
    if file.lower().startswith("cmd:"):
        raise UserError(
            "`bot` runs Python bots only. Run any other yourself, with EIGHTS_HOST and EIGHTS_PORT "
            "set to a server, or give it to `check`, `arena` or `play --with`"
        )
    server = parse_address(address) if address else get_parent_address()
    overrides = load_overrides(options.pop("rules"), options.pop("changes"))
    tls = parse_tls_options(options.pop("tls"), options.pop("fingerprint"))
    if tls and not server:
        raise click.UsageError("--tls and --fingerprint need the server's address")
    file, is_subprocess = file.removeprefix("py:"), bool(server and not address)
    return run_bot(BotOptions(file, server, is_subprocess, tls, overrides, **options), click.echo)
