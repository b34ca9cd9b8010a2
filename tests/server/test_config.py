"""Loading settings from flags, the environment and a file."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from crazy_eights.cli.main import main
from crazy_eights.server.config import ServerConfig, load_config
from crazy_eights.util.errors import UserError
from tests.support.paths import PROJECT_ROOT

CONFIG_TEXT = 'port = 9000\ndiscovery = false\nlog_format = "json"\n[rules]\npreset = "party"\n'


@pytest.fixture
def load_text(tmp_path):
    def load_text(text, rule_assignments=(), **flags):
        (tmp_path / "server.toml").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_config(tmp_path / "server.toml", flags, rule_assignments)

    return load_text


def test_load_config_without_sources_returns_defaults():
    assert load_config(None, {}) == ServerConfig()


def test_load_config_prefers_flag_then_variable_then_file(load_text, monkeypatch):
    monkeypatch.setenv("CRAZY_EIGHTS_SERVE_PORT", "2")
    monkeypatch.setenv("CRAZY_EIGHTS_SERVE_MAX_TABLES", "2")
    config = load_text("port = 1\nmax_tables = 1\nmax_watchers = 1", port="3", max_tables=None)
    assert (config.port, config.max_tables, config.max_watchers) == (3, 2, 1)


def test_load_config_without_path_reads_default_file(home_directory):
    (home_directory / "config").mkdir(parents=True)
    (home_directory / "config/server.toml").write_text("port = 7")
    assert load_config(None, {}).port == 7


@pytest.mark.parametrize(
    "text",
    [
        CONFIG_TEXT,
        "\ufeff" + CONFIG_TEXT.replace("\n", "\r\n\r\n"),
        'PORT = "9000"\nDiscovery = "No"\nlog-format = " JSON"\nRules = "Party"',
    ],
)
def test_load_config_ignores_case_line_endings_and_byte_order_mark(load_text, text):
    rules = {"preset": "party"}
    assert load_text(text) == ServerConfig(
        port=9000, discovery=False, log_format="json", rules=rules
    )


def test_load_config_resolves_paths_from_file_directory(load_text, tmp_path):
    (tmp_path / "our rules.toml").write_text("draw_limit = 2")
    config = load_text('data_dir = "a b"\ntls_cert = "~/c.pem"\nrules = "our rules.toml"')
    assert (config.data_dir, config.tls_cert) == (tmp_path / "a b", Path.home() / "c.pem")
    assert config.rules == {"draw_limit": 2}


def test_load_config_merges_set_into_file_rules_and_rules_flag_replaces_them(load_text):
    assert load_text(CONFIG_TEXT, ["sets=no"]).rules == {"preset": "party", "sets": False}
    assert load_text(CONFIG_TEXT + "hands = 3", rules="strict").rules == {"preset": "strict"}


@pytest.mark.parametrize("password", ["Null", " No ", "123", "sésame"])
def test_load_config_keeps_password_verbatim(load_text, password):
    assert load_text(f'password = "{password}"').password == password


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("max_tabels = 5", "no setting 'max_tabels': did you mean max_tables?"),
        ("[server]\nport = 1", "no setting 'server'"),
        ("port = 70000", "port cannot be 70000: it takes a whole number from 0 to 65,535"),
        ("port = true", "port cannot be True"),
        ("port = 1\nPort = 2", "port is given twice"),
        ("grace_seconds = nan", "grace_seconds cannot be nan"),
        ("log_format = 'xml'", "it takes one of json, text"),
        ("metrics_port = 'null'", "metrics_port cannot be 'null'"),
        ("data_dir = ''", "data_dir cannot be '': it takes a path"),
        ("password = ''", "password cannot be that"),
        ("password = 12345", "password cannot be that"),
        ('password = "a\\tb"', "players cannot type"),
        ("tls_key = 'k.pem'", "tls_key needs a tls_cert"),
        ("[rules]\ndraw_limt = 1", "did you mean draw_limit?"),
        ("[rules]\nport = 1", "port is under [rules]"),
        ("rules = 3", "rules takes a preset"),
        ("port = 1\nhost = here", "line 2"),
        (CONFIG_TEXT.encode("utf-16"), "not UTF-8"),
    ],
)
def test_load_config_with_invalid_file_names_cause(load_text, text, cause):
    with pytest.raises(UserError) as error:
        load_text(text)
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("PROT", "1", "did you mean CRAZY_EIGHTS_SERVE_PORT?"),
        ("PORT", "x", "CRAZY_EIGHTS_SERVE_PORT cannot be 'x'"),
        ("PASSWORD", "", "CRAZY_EIGHTS_SERVE_PASSWORD cannot be that"),
        ("GREETING", "caf\udce9", "it takes UTF-8 text"),
    ],
)
def test_load_config_with_invalid_variable_names_cause(monkeypatch, name, value, cause):
    monkeypatch.setenv(f"CRAZY_EIGHTS_SERVE_{name}", value)
    with pytest.raises(UserError) as error:
        load_config(None, {})
    assert cause in str(error.value)


def test_load_config_with_missing_explicit_file_fails(tmp_path):
    with pytest.raises(UserError, match=r"cannot read .*gone\.toml"):
        load_config(tmp_path / "gone.toml", {})


def test_every_setting_has_flag_and_documentation():
    help_text = CliRunner().invoke(main, ["serve", "--help"]).output
    guide = (PROJECT_ROOT / "docs/operators.md").read_text(encoding="utf-8")
    for key in ServerConfig.__struct_fields__:
        assert f"--{key.replace('_', '-')} " in help_text
        assert f"`{key}`" in guide
