"""Command-line options, environment variables, TOML keys and the default file locations."""

import json
import re
import ssl
import tomllib

import pytest
import trustme

from tests.compatibility.support import (
    DATABASE_NAME,
    LOOPBACK,
    SAMPLES,
    assert_matches_golden,
    format_set_options,
)

COMMANDS = [
    "play", "host", "join", "rules", "replay", "stats", "bot", "check", "arena", "tournament",
    "schema", "serve", "admin",
]  # fmt: skip
ADMIN_COMMANDS = [
    "status", "tables", "players", "say", "kick", "close", "ban", "unban", "bans", "games", "save",
    "backup", "stop",
]  # fmt: skip


def read_sample_toml(name):
    return tomllib.loads((SAMPLES / "config" / name).read_text("utf-8"))


def parse_options(help_text):
    """Return each option that `--help` lists, and whether it takes a value."""
    options, section = {}, help_text.partition("\nOptions:\n")[2]
    for declaration in re.findall(r"^  (-\S+(?: \S+)*)", section, re.MULTILINE):
        words = declaration.replace(",", "").replace(" / ", " ").split()
        takes_value = not words[-1].startswith("-")
        options |= {word: takes_value for word in words if word.startswith("-")}
    return options


def test_help_of_every_command_lists_released_options(sandbox):
    commands = [[], *([name] for name in COMMANDS), *(["admin", name] for name in ADMIN_COMMANDS)]

    outputs = sandbox.run_batch([[*command, "--help"] for command in commands])

    names = [" ".join(["crazy-eights", *command]) for command in commands]
    assert_matches_golden("options", dict(zip(names, map(parse_options, outputs), strict=True)))


def resolve_rules(sandbox, option_lists):
    """Return the rules that `arena` plays at three seats, for each list of options."""
    command = "arena eager eager eager --games 1 --workers 1 --seed 1 --json"
    outputs = sandbox.run_batch([[*command.split(), *options] for options in option_lists])
    return [json.loads(output)["rules"] for output in outputs]


def test_rule_settings_by_saved_name_by_path_and_by_set_option_are_all_applied(sandbox):
    sandbox.copy_sample("config/rules", sandbox.config_directory / "rules")
    sandbox.copy_sample("config/rules/every-setting.toml", "copy.toml")
    expected = read_sample_toml("rules/every-setting.toml")
    del expected["preset"]

    results = resolve_rules(
        sandbox,
        [["--rules", "every-setting"], ["--rules", "copy.toml"], format_set_options(expected)],
    )

    assert [{key: rules.get(key) for key in expected} for rules in results] == [expected] * 3


def test_presets_when_resolved_match_golden(sandbox):
    presets = ["classic", "family", "strict", "penalty", "party"]

    results = resolve_rules(sandbox, [["--rules", preset] for preset in presets])

    assert_matches_golden("presets", dict(zip(presets, results, strict=True)))


def test_preferences_when_loaded_and_saved_again_keep_every_key(sandbox):
    sandbox.copy_sample("config", sandbox.config_directory)
    expected = read_sample_toml("preferences.toml") | {"name": "Renamed"}

    output = sandbox.run_command("--plain", stdin="settings\nname\nRenamed\n")

    saved = tomllib.loads((sandbox.config_directory / "preferences.toml").read_text("utf-8"))
    assert "Zoë" in output
    assert {key: saved.get(key) for key in expected} == expected


def configure_server(sandbox, source):
    """Supply every setting of the sample `server.toml` through `source`.

    Returns the arguments for `serve`, and the directory to which relative paths refer.
    """
    settings = read_sample_toml("server.toml") | {"rules": "party"}
    if source == "default_file":
        path = sandbox.copy_sample("config/server.toml", sandbox.config_directory / "server.toml")
        return [], path.parent
    if source == "config_option":
        path = sandbox.copy_sample("config/server.toml", "etc/custom.toml")
        return ["--config", str(path)], path.parent
    if source == "config_variable":
        path = sandbox.copy_sample("config/server.toml", "etc/custom.toml")
        sandbox.environment["CRAZY_EIGHTS_SERVE_CONFIG"] = str(path)
        return [], path.parent
    args = ["--set", "hands=5"]
    if source == "variables":
        for key, value in settings.items():
            sandbox.environment[f"CRAZY_EIGHTS_SERVE_{key.upper()}"] = str(value)
    else:
        del settings["discovery"]  # Every test server gets --no-discovery.
        args += [f"--{key.replace('_', '-')}={value}" for key, value in settings.items()]
    return args, sandbox.directory


def write_certificate(directory):
    """Write `cert.pem` and `key.pem`, and return a client context that trusts them."""
    authority = trustme.CA()
    certificate = authority.issue_cert(LOOPBACK)
    certificate.cert_chain_pems[0].write_to_path(directory / "cert.pem")
    certificate.private_key_pem.write_to_path(directory / "key.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(context)
    return context


@pytest.mark.parametrize(
    "source", ["default_file", "config_option", "config_variable", "variables", "options"]
)
def test_server_settings_from_each_source_are_accepted_and_applied(sandbox, source):
    """The server rejects an unknown setting, so starting at all proves that each name exists."""
    args, base_directory = configure_server(sandbox, source)
    tls_context = write_certificate(base_directory)
    hello = {"type": "hello", "protocol": 1, "name": "Ada"}

    with sandbox.start_server(*args) as server:
        player, watcher = server.open_connection(tls_context), server.open_connection(tls_context)
        password_error = player.send_request("error", **hello, password="wrong")
        welcome = player.send_request("welcome", **hello, password="sesame")
        table = player.send_request("table", type="create", seats=2)
        watcher.send_request("welcome", **hello, password="sesame")
        watch_error = watcher.send_request("error", type="watch", table=table["table"])
        create_error = watcher.send_request("error", type="create", seats=2)
        log_lines = server.stop()

    assert password_error["code"] == "bad_password"
    assert welcome["greeting"] == "Games night is on Friday."
    assert (table["time_ms"], table["rules"]["skip"], table["rules"]["hands"]) == (654000, "Q", 5)
    assert (watch_error["code"], create_error["code"]) == ("over_limit", "over_limit")
    assert {json.loads(line)["level"] for line in log_lines} == {"warning"}
    assert (base_directory / "state" / DATABASE_NAME).exists()


def test_password_variable_when_set_admits_bot(sandbox):
    sandbox.copy_sample("programs/function_bot.py.txt", "bot.py")

    with sandbox.start_server("--password", "sesame") as server:
        sandbox.environment["CRAZY_EIGHTS_PASSWORD"] = "sesame"
        address = f"{LOOPBACK}:{server.port}"

        sandbox.run_command("bot", "bot.py", address, "--house", "steady", "--set", "hands=1")
