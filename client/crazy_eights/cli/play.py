"""The interactive commands: the menu, `play`, `host`, `join` and `replay`.

Each imports the session code when it runs, so that its `--help` does not load asyncio.
"""

from functools import partial
from pathlib import Path

import click

from crazy_eights.cli.options import add_connection_options, add_password_option, add_rules_options
from crazy_eights.cli.terminal import is_terminal, load_frontend
from crazy_eights.client import forms
from crazy_eights.client.storage.preferences import Preferences, load_preferences
from crazy_eights.engine.rules import MAX_SEATS, MIN_SEATS
from crazy_eights.loaders.rules import load_overrides
from crazy_eights.protocol.replies import BASELINE_LEVELS, DEFAULT_LEVEL, LEVELS
from crazy_eights.protocol.requests import DEFAULT_PORT
from crazy_eights.util.errors import RequestRejectedError
from crazy_eights.util.text import format_sentence

_ALL_LEVELS = LEVELS + BASELINE_LEVELS
_DEFAULT_SEAT_COUNT = 4

_plain_option = click.option(
    "--plain", is_flag=True, help="Use the line mode: sentences, for screen readers and scripts."
)
_name_option = click.option(
    "--name", type=forms.parse_name, metavar="NAME", help="Your name at the table."
)
_table_option = partial(click.option, "--table", type=forms.parse_table_name, metavar="NAME")
_players_option = partial(
    click.option, "--players", type=click.IntRange(MIN_SEATS, MAX_SEATS), metavar="N"
)


def open_menu(plain: bool) -> None:
    load_frontend(plain).run_menu(load_preferences())


@click.command("play")
@add_rules_options
@_players_option(help="Seats, yours included: 4, or with --with just those needed.")
@click.option(
    "--level",
    type=click.Choice(_ALL_LEVELS, case_sensitive=False),
    metavar="LEVEL",
    help=f"How well the house players play: {', '.join(LEVELS)}. By default, {DEFAULT_LEVEL}.",
)
@click.option(
    "--with",
    "opponents",
    metavar="PLAYER",
    multiple=True,
    help="Seat a level, py:FILE[:NAME] or cmd:COMMAND. May be repeated.",
)
@click.option("--continue", "resume", is_flag=True, help="Take up your last unfinished game.")
@_name_option
@_plain_option
def play_command(
    rules: str | None,
    changes: tuple[str, ...],
    players: int | None,
    level: str | None,
    opponents: tuple[str, ...],
    resume: bool,
    name: str | None,
    plain: bool,
) -> None:
    """Play against house players, or against your own bots."""
    from crazy_eights.client.connect import TableSetup, open_local_game, resume_local_game
    from crazy_eights.loaders.players import parse_player

    preferences = _load_preferences(name)
    if resume:
        if any((rules, changes, players, level, opponents, name)):
            raise click.UsageError("--continue keeps the game's own rules and players")
        return load_frontend(plain).run_session(resume_local_game(), preferences)
    seats = players or (len(opponents) + 1 if opponents else _DEFAULT_SEAT_COUNT)
    if len(opponents) >= seats:
        raise click.UsageError(
            f"--players {seats} leaves no room for you and {len(opponents)} more"
        )
    overrides = load_overrides(rules, changes)
    specifications = [parse_player(text, _ALL_LEVELS) for text in opponents]
    specifications += [level or DEFAULT_LEVEL] * (seats - 1 - len(opponents))
    house = [player for player in specifications if player in _ALL_LEVELS]
    bots = [player for player in specifications if player not in _ALL_LEVELS]
    pace = preferences.pace if is_terminal() else None
    setup = TableSetup(preferences.name, overrides, house, pace, seats)
    setup.validate_rules()
    return load_frontend(plain).run_session(open_local_game(setup, bots), preferences)


@click.command("host")
@add_rules_options
@_players_option(help="The most who may sit. By default, as many as the rules allow.")
@_table_option(help="The table's name.")
@add_password_option
@click.option("--hints", is_flag=True, help="Let everyone ask for hints.")
@click.option(
    "--clock",
    type=click.IntRange(0, 86400),
    metavar="SECONDS",
    default=forms.DEFAULT_CLOCK_SECONDS,
    help=f"Time for a move, by default {forms.DEFAULT_CLOCK_SECONDS}; 0: no limit.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    default=DEFAULT_PORT,
    help=f"The TCP port, by default {DEFAULT_PORT}; 0: any free one.",
)
@click.option("--new", is_flag=True, help="Drop the game that was cut short, and open a new table.")
@_name_option
@_plain_option
def host_command(
    rules: str | None,
    changes: tuple[str, ...],
    players: int | None,
    table: str | None,
    password: str | None,
    hints: bool,
    clock: int,
    port: int,
    new: bool,
    name: str | None,
    plain: bool,
) -> None:
    """Open a table for friends on your network, or take up the one that was cut short."""
    from crazy_eights.client.connect import TableSetup, host_game

    preferences = _load_preferences(name)
    overrides = load_overrides(rules or preferences.rules, changes)
    setup = TableSetup(preferences.name, overrides, pace=preferences.pace, seats=players)
    setup = setup._replace(table=table, password=password, hints=hints, time_ms=1000 * clock)
    setup.validate_rules()
    load_frontend(plain).run_session(host_game(setup, port, discard_saved=new), preferences)


@click.command("join")
@click.argument("server", metavar="[HOST[:PORT]]", required=False)
@_table_option(help="Go straight to this table.")
@click.option("--watch", is_flag=True, help="Watch, and take no seat.")
@add_connection_options
@_name_option
@_plain_option
def join_command(
    server: str | None,
    table: str | None,
    watch: bool,
    password: str | None,
    server_password: str | None,
    tls: bool,
    fingerprint: str | None,
    name: str | None,
    plain: bool,
) -> None:
    """Join a game at an address or, with none, find one on your network.

    If a seat is still held for you there, you get it back. At a terminal you are asked for any
    password that is needed.
    """
    from crazy_eights.client.connect import JoinOptions, join_game
    from crazy_eights.client.controller import apply_password
    from crazy_eights.client.net.endpoint import parse_address, parse_tls_options

    preferences, tls_config = _load_preferences(name), parse_tls_options(tls, fingerprint)
    options = JoinOptions(preferences.name, table, watch, password, server_password, tls_config)
    if server is None:
        return load_frontend(plain).run_server_list(options, preferences)
    address = parse_address(server)
    while True:
        try:
            return load_frontend(plain).run_session(join_game(address, options), preferences)
        except RequestRejectedError as error:
            if not (error.needs_password and is_terminal()):
                raise
            click.echo(format_sentence(str(error)))
            password = forms.parse_password(click.prompt("Password", hide_input=True))
            options = apply_password(options, error, password)


@click.command("replay")
@click.argument("file", type=click.Path(path_type=Path))
@_plain_option
def replay_command(file: Path, plain: bool) -> None:
    """Verify a saved game, and step through it with all hands open."""
    from crazy_eights.client.replay_viewer import ReplayViewer
    from crazy_eights.loaders.replays import load_replay

    viewer = ReplayViewer(load_replay(file))
    load_frontend(plain).run_replay(viewer, load_preferences())


def _load_preferences(name: str | None) -> Preferences:
    """Return the saved preferences, with `name` overriding the saved name for this run."""
    preferences = load_preferences()
    preferences.name = name or preferences.name
    return preferences
