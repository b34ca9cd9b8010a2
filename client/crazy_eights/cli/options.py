"""Options that several commands share. Every command imports this, so it imports little."""

from collections.abc import Callable

import click

from crazy_eights.engine.rules import PRESETS


def add_rules_options[Command: Callable[..., object]](command: Command) -> Command:
    """Add `--rules` and `--set`, as the parameters `rules` and `changes` for `load_overrides`."""
    rules_option = click.option(
        "--rules",
        metavar="NAME",
        help=f"A preset ({', '.join(PRESETS)}), saved house rules, or a TOML file.",
    )
    set_option = click.option(
        "--set",
        "changes",
        metavar="KEY=VALUE",
        multiple=True,
        help="Change one setting, such as draw_limit=1. May be repeated.",
    )
    return rules_option(set_option(command))


def add_password_option[Command: Callable[..., object]](command: Command) -> Command:
    from crazy_eights.client.forms import parse_password

    return click.option(
        "--password", type=parse_password, metavar="WORD", help="The table's password."
    )(command)


def add_connection_options[Command: Callable[..., object]](command: Command) -> Command:
    """Add `--password`, `--server-password`, and the two options for `parse_tls_options`."""
    from crazy_eights.client.forms import parse_password

    server_password_option = click.option(
        "--server-password",
        type=parse_password,
        metavar="WORD",
        envvar="CRAZY_EIGHTS_PASSWORD",
        show_envvar=True,
        help="The server's password.",
    )
    tls_option = click.option(
        "--tls", is_flag=True, help="Use TLS, and verify the server's certificate."
    )
    fingerprint_option = click.option(
        "--fingerprint",
        metavar="SHA256",
        help="Use TLS, and trust only the certificate with this fingerprint.",
    )
    return add_password_option(server_password_option(tls_option(fingerprint_option(command))))
