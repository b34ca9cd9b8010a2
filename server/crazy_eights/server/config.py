"""The operator's settings, and their loading from flags, the environment and a TOML file."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, inspect

from crazy_eights.engine.rules import PRESETS, RuleOverrides
from crazy_eights.loaders.rules import load_overrides
from crazy_eights.protocol.requests import DEFAULT_PORT
from crazy_eights.util.errors import UserError
from crazy_eights.util.files import get_config_directory, get_data_directory, read_toml
from crazy_eights.util.text import describe_type, sanitize_text

VARIABLE_PREFIX = "CRAZY_EIGHTS_SERVE_"
CONFIG_FILE_VARIABLE = f"{VARIABLE_PREFIX}CONFIG"
_BOOLEAN_KEYWORDS = {"yes": True, "on": True, "no": False, "off": False}

Port = Annotated[int, Meta(ge=0, le=65535)]
Positive = Annotated[int, Meta(ge=1, le=10**9)]
Natural = Annotated[int, Meta(ge=0, le=10**9)]
Seconds = Annotated[float, Meta(gt=0)]
Host = Annotated[str, Meta(min_length=1, max_length=255)]
Greeting = Annotated[str, Meta(min_length=0, max_length=1000)]
Password = Annotated[str, Meta(min_length=1, max_length=200)]


class ServerConfig(Struct, kw_only=True, forbid_unknown_fields=True):
    """Each field is also a TOML key, an environment variable and a flag, with its help text.

    The defaults suit a small machine on the open internet.
    """

    host: Annotated[Host, "The address to listen on; 0.0.0.0: all, IPv6 too."] = "0.0.0.0"
    port: Annotated[Port, "The TCP port; 0: any free one."] = DEFAULT_PORT
    data_dir: Annotated[Path | None, "The directory for the database."] = None
    discovery: Annotated[bool, "Answer discovery queries from the local network."] = True
    password: Annotated[Password | None, "The password that every client must send."] = None
    tls_cert: Annotated[Path | None, "A PEM certificate, with its chain."] = None
    tls_key: Annotated[Path | None, "Its PEM key, unless that is in the same file."] = None
    greeting: Annotated[Greeting | None, "A line shown to each player who connects."] = None
    rules: RuleOverrides = {}  # For a `create` request without rules.
    time_ms: Annotated[Natural, "Time for a move, unless a table sets it; 0: no limit."] = 90_000
    grace_seconds: Annotated[Seconds, "How long a disconnected player's seat is held."] = 300
    hello_seconds: Annotated[Seconds, "Timeout for a new connection's hello."] = 60
    idle_seconds: Annotated[Seconds, "Idle timeout for a client that is not at a table."] = 600
    max_connections: Annotated[Positive, "Connections in total."] = 12_000
    max_connections_per_address: Annotated[Positive, "Connections from one address."] = 256
    max_tables: Annotated[Positive, "Tables in total."] = 20_000
    max_tables_per_address: Annotated[Positive, "Tables created from one address."] = 256
    max_watchers: Annotated[Natural, "Watchers at one table."] = 200
    history_days: Annotated[Natural, "How long finished games are kept."] = 30
    history_megabytes: Annotated[Natural, "The maximum size of the finished games."] = 256
    log_format: Annotated[Literal["text", "json"], "The format of log lines."] = "text"
    log_level: Annotated[Literal["info", "warning", "error"], "The lowest level logged."] = "info"
    metrics_port: Annotated[Port | None, "Serve Prometheus metrics on this port."] = None
    metrics_host: Annotated[Host, "The address for metrics."] = "127.0.0.1"

    @property
    def data_directory(self) -> Path:
        return self.data_dir or get_data_directory() / "server"


SETTING_ANNOTATIONS = ServerConfig.__annotations__


def load_config(
    path: Path | None, flags: Mapping[str, object], rule_assignments: Iterable[str] = ()
) -> ServerConfig:
    """Merge the settings. `flags` override the environment, which overrides the file at `path`.

    With `path` None, the default file is read if it exists. A flag that is None is unset.
    Raises UserError, which names the invalid setting and its source.
    """
    values = _load_file(path) | _load_environment()
    for key, value in flags.items():
        if value is not None:
            values[key] = _parse_value(key, value, "--" + key.replace("_", "-"), Path())
    values["rules"] = load_overrides(values.get("rules"), rule_assignments)
    config = ServerConfig(**values)
    if config.tls_key and not config.tls_cert:
        raise UserError("tls_key needs a tls_cert to go with it")
    if config.password and not config.password.isprintable():
        raise UserError("password contains a character that players cannot type")
    config.greeting = sanitize_text(config.greeting or "") or None
    return config


def get_setting_type(key: str) -> inspect.Type:
    """Return the type of the setting `key`, without the None of an optional setting."""
    type_info = inspect.type_info(SETTING_ANNOTATIONS[key])
    return type_info.types[0] if isinstance(type_info, inspect.UnionType) else type_info


def _load_file(explicit_path: Path | None) -> dict[str, Any]:
    path = explicit_path or get_config_directory() / "server.toml"
    if not explicit_path and not path.exists():
        return {}
    try:
        document = read_toml(path)
    except FileNotFoundError:
        raise UserError(f"cannot read {path}: no such file") from None
    values: dict[str, Any] = {}
    try:
        for raw_key, value in document.items():
            key = _normalize_key(raw_key)
            if key in values:
                raise UserError(f"{key} is given twice")
            values[key] = _parse_value(key, value, key, path.parent)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return values


def _load_environment() -> dict[str, Any]:
    values = {}
    for name, value in os.environ.items():
        if name.upper().startswith(VARIABLE_PREFIX) and name != CONFIG_FILE_VARIABLE:
            key = _normalize_key(name[len(VARIABLE_PREFIX) :], VARIABLE_PREFIX)
            values[key] = _parse_value(key, value, name, Path())
    return values


def _normalize_key(raw_key: str, prefix: str = "") -> str:
    key = raw_key.strip().lower().replace("-", "_")
    if key in SETTING_ANNOTATIONS:
        return key
    advice = "`crazy-eights serve --help` lists them"
    if matches := get_close_matches(key, SETTING_ANNOTATIONS, 1):
        advice = f"did you mean {prefix + matches[0].upper() if prefix else matches[0]}?"
    raise UserError(f"there is no setting {prefix + raw_key!r:.60}: {advice}")


def _parse_value(key: str, raw_value: object, source: str, base_directory: Path) -> object:
    """Convert `raw_value` to the type of the setting `key`. Errors call the setting `source`."""
    if key == "rules":
        return _parse_rules(raw_value, source, base_directory)
    type_info, value = get_setting_type(key), raw_value
    if isinstance(value, str):
        value = value.strip("\r\n" if key == "password" else None)
        if not isinstance(type_info, inspect.StrType | inspect.CustomType):
            value = _BOOLEAN_KEYWORDS.get(value.lower(), value.lower())
    with suppress(msgspec.ValidationError, UnicodeError):
        if isinstance(type_info, inspect.CustomType):
            if isinstance(value, str) and value and "\0" not in value:
                return (base_directory / os.path.expanduser(value)).absolute()  # noqa: PTH111
        elif (value := msgspec.convert(value, SETTING_ANNOTATIONS[key], strict=False)) is not None:
            msgspec.json.encode(value)  # Rejects the surrogates that undecodable bytes become.
            return value
    description = "that" if key == "password" else f"{raw_value!r:.40}"
    raise UserError(f"{source} cannot be {description}: it takes {describe_type(type_info)}")


def _parse_rules(value: object, source: str, base_directory: Path) -> RuleOverrides:
    if isinstance(value, dict):
        if server_keys := [key for key in value if key.lower() in SETTING_ANNOTATIONS]:
            raise UserError(f"{server_keys[0]} is under [rules]: move it above that line")
        return load_overrides(value)
    if not isinstance(value, str):
        presets = ", ".join(PRESETS)
        raise UserError(f"{source} takes a preset ({presets}), a file or a [rules] table")
    return load_overrides(str(base_directory / value) if value.lower().endswith(".toml") else value)
