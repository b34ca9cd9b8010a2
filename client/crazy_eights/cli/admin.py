"""The `admin` command group. Each command sends one request to a running server."""

import io
import sys
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
import msgspec
from msgspec.structs import asdict, astuple

from crazy_eights.cli.serve import config_option
from crazy_eights.engine.replay import Replay
from crazy_eights.loaders.replays import encode_replay
from crazy_eights.server.admin import messages
from crazy_eights.server.admin.client import AdminClient
from crazy_eights.server.config import load_config
from crazy_eights.util.files import create_private_file

_STATUS_TIMEOUT_SECONDS = 5
_MAX_TEXT_LENGTH = 1000
_PATH_TYPE = click.Path(path_type=Path, readable=False)


def _validate_text(text: str) -> str:
    if len(text) > _MAX_TEXT_LENGTH:
        raise click.BadParameter(f"it has {len(text)} characters; the limit is {_MAX_TEXT_LENGTH}")
    return text


_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_reason_option = click.option(
    "--reason", default="", type=_validate_text, metavar="TEXT", help="Shown to players and logged."
)


@click.group()
@config_option
@click.option("--data-dir", type=_PATH_TYPE, metavar="PATH", help="The server's data directory.")
@click.pass_context
def admin(context: click.Context, config_path: Path | None, data_dir: Path | None) -> None:
    """Manage a running server, as the user who runs it.

    It finds the data directory as `serve` does.
    """
    context.obj = data_dir or load_config(config_path, {}).data_directory
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names can be in any script.


@admin.command("status")
@_json_option
def status_command(as_json: bool) -> None:
    """Show the server's status. Exits 0 only if it responds."""
    client = _connect_client(timeout=_STATUS_TIMEOUT_SECONDS)
    status = client.send_request(messages.StatusRequest(), messages.Status)
    if as_json:
        click.echo(msgspec.json.encode(status))
        return
    rows = []
    for key, value in asdict(status).items():
        if key.endswith("_bytes"):
            key, value = key.removesuffix("_bytes"), f"{value / 1e6:,.1f} MB"
        elif key.endswith("_seconds"):
            key, value = key.removesuffix("_seconds"), timedelta(seconds=value)
        rows.append((key.replace("_", " "), value))
    _print_columns(rows)


@admin.command("tables")
@_json_option
def tables_command(as_json: bool) -> None:
    """List the tables."""
    rows = _connect_client().send_request(messages.ListTablesRequest(), list[messages.TableRow])
    _print_rows(rows, as_json, "no tables")


@admin.command("players")
@_json_option
def players_command(as_json: bool) -> None:
    """List the connected players and their addresses."""
    rows = _connect_client().send_request(messages.ListPlayersRequest(), list[messages.PlayerRow])
    _print_rows(rows, as_json, "nobody")


@admin.command("say")
@click.argument("words", nargs=-1, required=True)
@click.option("--table", metavar="NAME", help="Send it to this table only.")
def say_command(words: tuple[str, ...], table: str | None) -> None:
    """Send a notice to every player."""
    _execute_request(messages.SayRequest(_validate_text(" ".join(words)), table))


@admin.command("kick")
@click.argument("name")
@click.option("--table", metavar="NAME", help="If several have the name: the one at this table.")
@click.option("--address", help="If several have the name: those from this address.")
@_reason_option
def kick_command(name: str, table: str | None, address: str | None, reason: str) -> None:
    """Disconnect a player, who loses their seat."""
    _execute_request(messages.KickRequest(name, table, address, reason))


@admin.command("close")
@click.argument("table")
@_reason_option
def close_command(table: str, reason: str) -> None:
    """Close a table, and end its game."""
    _execute_request(messages.CloseRequest(table, reason))


@admin.command("ban")
@click.argument("address")
@_reason_option
def ban_command(address: str, reason: str) -> None:
    """Disconnect and block an address (for IPv6, its /64)."""
    _execute_request(messages.BanRequest(address, reason))


@admin.command("unban")
@click.argument("address")
def unban_command(address: str) -> None:
    """Lift a ban."""
    _execute_request(messages.UnbanRequest(address))


@admin.command("bans")
@_json_option
def bans_command(as_json: bool) -> None:
    """List the bans."""
    rows = _connect_client().send_request(messages.ListBansRequest(), list[messages.BanRow])
    _print_rows(rows, as_json, "no bans")


@admin.command("games")
@click.option("--table", metavar="NAME", help="Only those at this table.")
@click.option("--player", metavar="NAME", help="Only those that this player finished.")
@click.option("--limit", type=click.IntRange(1, 10_000), default=20, show_default=True, metavar="N")
@_json_option
def games_command(table: str | None, player: str | None, limit: int, as_json: bool) -> None:
    """List finished games, latest first."""
    request = messages.ListGamesRequest(table, player, limit)
    rows = _connect_client().send_request(request, list[messages.GameRow])
    _print_rows(rows, as_json, "no such games")


@admin.command("save")
@click.argument("game_id", metavar="ID", type=click.IntRange(0, 2**63 - 1))
@click.argument("file", type=_PATH_TYPE)
def save_command(game_id: int, file: Path) -> None:
    """Save one of `games` to a new file, for `replay`."""
    replay = _connect_client().send_request(messages.GetReplayRequest(game_id), Replay)
    with create_private_file(file) as temporary_path:
        temporary_path.write_bytes(encode_replay(replay))
    click.echo(f"saved {file}")


@admin.command("backup")
@click.argument("path", type=_PATH_TYPE)
def backup_command(path: Path) -> None:
    """Copy the database to a new file, while play continues.

    If PATH is a directory, the file name is a timestamp.
    """
    if path.is_dir():
        path /= f"crazy-eights-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.sqlite3"
    _connect_client().create_backup(path)
    click.echo(f"saved {path}")


@admin.command("stop")
def stop_command() -> None:
    """Stop the server, as SIGTERM does. Seats stay held."""
    _connect_client().stop_server()
    click.echo("stopped")


def _connect_client(timeout: float = 60) -> AdminClient:
    """Return a client that is closed when the current command ends."""
    context = click.get_current_context()
    return context.with_resource(closing(AdminClient(context.obj, timeout)))


def _execute_request(request: messages.AdminRequest) -> None:
    click.echo(_connect_client().send_request(request, str))


def _print_rows(rows: Sequence[msgspec.Struct], as_json: bool, empty_text: str) -> None:
    if as_json:
        click.echo(msgspec.json.encode(rows))
    elif rows:
        _print_columns([[name.upper() for name in rows[0].__struct_fields__], *map(astuple, rows)])
    else:
        click.echo(empty_text)


def _print_columns(rows: Sequence[Sequence[object]]) -> None:
    import wcwidth

    cells = [[_format_cell(value) for value in row] for row in rows]
    widths = [max(map(wcwidth.width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(wcwidth.ljust, row, widths, strict=True)).rstrip())


def _format_cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%dT%H:%M:%SZ}"
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return "-" if value in (None, "") else str(value)
