import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from crazy_eights.client.forms import RULE_FIELDS
from crazy_eights.engine.rules import PRESETS, Settings, build_settings
from crazy_eights.loaders.rules import get_rules_directory, load_overrides, save_rules
from crazy_eights.util.errors import RulesError, UserError

EXPECTED_SETTINGS = build_settings(
    {"preset": "party", "skip": "7", "reverse": None, "draw_limit": 2, "sets": False}
)
FORM_VALUES = st.fixed_dictionaries(
    {field.key: st.sampled_from([*field.choices]) for field in RULE_FIELDS}
)
CANONICAL_TOML = 'preset = "party"\nskip = "7"\nreverse = "none"\ndraw_limit = 2\nsets = false\n'


@pytest.mark.parametrize(
    "text",
    [
        CANONICAL_TOML,
        "\ufeff" + CANONICAL_TOML.replace("\n", "\r\n\r\n"),
        'Preset = "Party"\nSKIP = 7\nreverse = "Null"\ndraw-limit = "2"\nsets = "no"  # à nous',
    ],
)
def test_load_overrides_with_file_variants_gives_same_settings(tmp_path, text):
    (path := tmp_path / "our rules.toml").write_bytes(text.encode())
    assert build_settings(load_overrides(str(path))) == EXPECTED_SETTINGS


def test_load_overrides_normalizes_assignments():
    assignments = ["skip=7", "Reverse = none", "draw-limit=2", "sets=False"]
    assert build_settings(load_overrides("PARTY", assignments)) == EXPECTED_SETTINGS
    assert build_settings(load_overrides(None, ["skip=10", "reverse=j"])) == build_settings(
        {"skip": "T", "reverse": "J"}
    )


@pytest.mark.parametrize(
    ("text", "overrides"),
    [
        ("skip=Jacks", {"skip": "J"}),
        ("reverse=off", {"reverse": None}),
        ("sets=off", {"sets": False}),
        ("Must play=on", {"must_play": True}),
        ("draw_two=yes", {"draw_two": "on"}),
        ("draw_two=off", {"draw_two": "off"}),
    ],
)
def test_load_overrides_accepts_form_keywords(text, overrides):
    assert build_settings(load_overrides("party", [text])) == build_settings(
        {"preset": "party", **overrides}
    )


@pytest.mark.parametrize(
    ("file", "text"),
    [("Zoe\u0308.toml", "zoë"), ("BIG.TOML", "big"), ("Gran\u2019s way.toml", "gran's  way")],
)
def test_load_overrides_matches_normalized_file_name(file, text):
    get_rules_directory().mkdir(parents=True)
    (get_rules_directory() / file).write_text(CANONICAL_TOML)
    assert build_settings(load_overrides(text)) == EXPECTED_SETTINGS


def test_load_overrides_expands_home_and_rejects_unencodable_path(tmp_path, monkeypatch):
    (tmp_path / "ours.toml").write_text(CANONICAL_TOML)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert build_settings(load_overrides("~/ours.toml")) == EXPECTED_SETTINGS
    with pytest.raises(RulesError):
        load_overrides("no locale has \ud800")


def test_load_overrides_by_name_with_target_clears_hands():
    get_rules_directory().mkdir(parents=True)
    (get_rules_directory() / "Grandma.toml").write_text("hands = 3")
    assert build_settings(load_overrides("grandma")).hands == 3
    assert build_settings(load_overrides("grandma", ["target=60"])).hands is None
    with pytest.raises(RulesError, match=r"no rules called 'granma': choose classic.*grandma"):
        load_overrides("granma")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"skip = Q", "ours.toml is not valid TOML: .*line 1"),
        ("skip = “Q”".encode(), "with plain spaces and quotes"),
        (b"skipp = 'Q'", "ours.toml: there is no setting 'skipp' .did you mean skip"),
        (b"sets = true\nSets = false", "'sets' is given twice"),
        (b"[rules]\nsets = true", "no setting 'rules'"),
        (b"target = 2026-01-01", "target cannot be"),
        ("sets = true".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_load_overrides_with_invalid_file_names_path_and_cause(tmp_path, content, message):
    (path := tmp_path / "ours.toml").write_bytes(content)
    with pytest.raises(RulesError, match=message):
        load_overrides(str(path))


@pytest.mark.parametrize(
    ("assignment", "message"),
    [("sets", "takes KEY=VALUE"), ("hands=", "hands cannot be ''"), ("skip=8", "cannot be 8")],
)
def test_load_overrides_with_invalid_assignment_raises(assignment, message):
    with pytest.raises(RulesError, match=message):
        load_overrides(None, [assignment])


@pytest.mark.parametrize("name", ["नियम", "Правила", "家のルール", "Gran\u2019s"])
def test_save_rules_with_name_in_any_script_round_trips(name):
    save_rules(name, PRESETS["party"])
    assert load_overrides(name) == {"preset": "party"}


@pytest.mark.parametrize("name", ["Classic", "../escape", "", "x" * 41])
def test_save_rules_with_invalid_name_raises_and_writes_nothing(name, home_directory):
    with pytest.raises(UserError):
        save_rules(name, Settings())
    assert not home_directory.exists()


@settings(max_examples=40)
@given(FORM_VALUES)
def test_save_rules_with_any_form_values_round_trips(values):
    try:
        rules = build_settings(values)
    except RulesError:
        assume(False)
    save_rules("Gran's  Way", rules)
    assert build_settings(load_overrides("gran's way")) == rules
