"""The `serve` command. Its flags are generated from the fields of ServerConfig."""

import sys
from pathlib import Path

import click
from msgspec import inspect

from crazy_eights.cli.options import add_rules_options
from crazy_eights.server import config

_METAVARS = {inspect.IntType: "N", inspect.FloatType: "SECONDS", inspect.CustomType: "PATH"}

config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(path_type=Path),
    metavar="FILE",
    envvar=config.CONFIG_FILE_VARIABLE,
    help="A TOML file of settings. By default server.toml in your config directory, if it exists.",
)


def _build_setting_option(key: str) -> click.Option:
    """Return an option whose value is None if it is absent, and which `load_config` validates."""
    flag, type_info = key.replace("_", "-"), config.get_setting_type(key)
    help_text = config.SETTING_ANNOTATIONS[key].__metadata__[-1]
    if (default := getattr(config.ServerConfig(), key)) is not None:
        help_text += f" [{default}]".lower()
    if isinstance(type_info, inspect.BoolType):
        return click.Option([f"--{flag}/--no-{flag}"], default=None, help=help_text)
    metavar = "|".join(getattr(type_info, "values", ())) or _METAVARS.get(type(type_info), "TEXT")
    return click.Option([f"--{flag}"], metavar=metavar, help=help_text)


@click.command(
    params=[_build_setting_option(key) for key in config.SETTING_ANNOTATIONS if key != "rules"]
)
@add_rules_options
@config_option
def serve(config_path: Path | None, changes: tuple[str, ...], **flags: object) -> None:
    """Run a headless server.

    Each flag is also a key in the TOML file (max_tables = 50) and an environment variable
    (CRAZY_EIGHTS_SERVE_MAX_TABLES=50). A flag overrides a variable, which overrides the file.
    The rules apply to tables that specify none. The log goes to standard error.
    """
    from crazy_eights.server.daemon import run_daemon  # `admin` imports this module, without trio.

    sys.exit(run_daemon(config.load_config(config_path, flags, changes), click.echo))
