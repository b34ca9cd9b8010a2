"""The `crazy-eights` command. Each subcommand is imported only when it is invoked."""

from pkgutil import resolve_name
from typing import Any

import click

from crazy_eights.util.errors import RequestRejectedError, ServerPasswordError, UserError

# Each command's import path, and its summary, so that `--help` imports no command.
_COMMANDS = {
    "play": ("cli.play:play_command", "Play against house players."),
    "host": ("cli.play:host_command", "Open a table for friends on your network."),
    "join": ("cli.play:join_command", "Find a game on your network, or join an address."),
    "rules": ("cli.info:rules_command", "Print a rule sheet."),
    "replay": ("cli.play:replay_command", "Verify a saved game and step through it."),
    "stats": ("cli.info:stats_command", "Show your own record."),
    "bot": ("cli.bot:bot_command", "Run a Python bot on a server, or write a starter."),
    "check": ("cli.arena:check", "Test that a bot speaks the protocol."),
    "arena": ("cli.arena:arena", "Measure players against each other."),
    "tournament": ("cli.arena:tournament", "Rate many players, round-robin."),
    "schema": ("cli.info:schema_command", "Print the protocol's JSON Schema."),
    "serve": ("cli.serve:serve", "Run a headless server."),
    "admin": ("cli.admin:admin", "Manage a running server."),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        entry = _COMMANDS.get(cmd_name.lower())
        return resolve_name(f"crazy_eights.{entry[0]}") if entry else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            message = str(error)
            if isinstance(error, ServerPasswordError):
                message += " (see --server-password)"
            elif isinstance(error, RequestRejectedError) and error.needs_password:
                message += " (see --password)"
            raise click.ClickException(message) from None


@click.group(
    "crazy-eights",
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="crazy-eights", prog_name="crazy-eights")
@click.option("--plain", is_flag=True, help="Open the menu in the line mode.")
@click.pass_context
def main(context: click.Context, plain: bool) -> None:
    """Crazy Eights for friends, bots and servers. With no command, opens the menu."""
    if context.invoked_subcommand is None:
        resolve_name("crazy_eights.cli.play:open_menu")(plain)
    elif plain:
        context.default_map = {context.invoked_subcommand: {"plain": True}}
