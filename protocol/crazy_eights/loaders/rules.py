"""Loads rule overrides from a preset name, a TOML file or `--set KEY=VALUE`, and saves them."""

import os
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from crazy_eights.engine.cards import RANK_NAMES
from crazy_eights.engine.rules import (
    PRESETS,
    RuleOverrides,
    Settings,
    build_overrides,
    build_settings,
    expand_overrides,
)
from crazy_eights.util.errors import RulesError, UserError
from crazy_eights.util.files import get_config_directory, read_toml, write_file_atomically
from crazy_eights.util.text import sanitize_text

_MAX_NAME_LENGTH = 40
# TOML has no null, so a keyword represents it.
_KEYWORD_VALUES = {"null": None, "none": None, "true": True, "yes": True, "on": True}
_KEYWORD_VALUES |= {"false": False, "no": False, "off": False}
_RANKS_BY_NAME = {
    name + suffix: rank for rank, name in RANK_NAMES.items() for suffix in ("", "s", "es")
}


def load_overrides(
    rules: str | RuleOverrides | None, assignments: Iterable[str] = ()
) -> RuleOverrides:
    """Return validated overrides: `rules` with the `KEY=VALUE` `assignments` applied.

    A string `rules` is a preset, the name of saved rules, or a path. Raises RulesError.
    """
    if isinstance(rules, str):
        overrides = _load_named_rules(rules.strip())
    else:
        overrides = normalize_overrides(rules or {})
    raw_values = {}
    for assignment in assignments:
        key, separator, value = assignment.partition("=")
        if not separator:
            raise RulesError(f"--set takes KEY=VALUE, such as draw_limit=1, not {assignment!r}")
        raw_values[key] = value
    overrides |= expand_overrides(normalize_overrides(raw_values))
    build_settings(overrides)
    return overrides


def save_rules(name: str, settings: Settings) -> Path:
    """Save `settings` under `name`, replacing any rules of that name, and return the path.

    Raises RulesError for an invalid name, and UserError if the file cannot be written.
    """
    import tomli_w

    name = normalize_rules_name(name)
    # Many scripts write vowels as combining marks, which `isalnum` rejects.
    is_valid = all(unicodedata.category(char)[0] in "LMN" or char in " '-_" for char in name)
    if not (is_valid and name[:1].isalnum() and len(name) <= _MAX_NAME_LENGTH):
        raise RulesError(
            f"name the rules with up to {_MAX_NAME_LENGTH} letters, digits, spaces and hyphens"
        )
    if name in PRESETS:
        raise RulesError(f"{name} is a preset: give your own rules another name")
    path = list_saved_rules().get(name, get_rules_directory() / f"{name}.toml")
    overrides = build_overrides(settings)
    document = {key: "none" if value is None else value for key, value in overrides.items()}
    write_file_atomically(path, tomli_w.dumps(document).encode())
    return path


def list_saved_rules() -> dict[str, Path]:
    """Return the user's rule files by normalized name."""
    paths = sorted(get_rules_directory().glob("*.[tT][oO][mM][lL]"))
    return {name: path for path in paths if (name := normalize_rules_name(path.stem))}


def normalize_rules_name(name: str) -> str:
    """Fold the differences of case, Unicode composition and apostrophe in `name`."""
    return sanitize_text(name).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def get_rules_directory() -> Path:
    return get_config_directory() / "rules"


def normalize_overrides(raw_values: Mapping[str, object]) -> RuleOverrides:
    """Convert keys to snake case, and keywords, digits and rank names to values.

    Raises RulesError if two keys normalize to the same one.
    """
    overrides: RuleOverrides = {}
    for raw_key, raw_value in raw_values.items():
        key = "_".join(raw_key.lower().replace("-", " ").split())
        if key in overrides:
            raise RulesError(f"{key!r} is given twice")
        overrides[key] = _normalize_value(key, raw_value)
    return overrides


def _normalize_value(key: str, value: object) -> object:
    if isinstance(value, str):
        text = value.strip().lower()
        is_integer = text.isdecimal() and len(text) < 20
        value = int(text) if is_integer else _KEYWORD_VALUES.get(text, value.strip())
    if key == "draw_two" and isinstance(value, bool):
        return "on" if value else "off"
    if key in ("skip", "reverse"):
        if value is False:
            return None
        if type(value) in (int, str):
            return _RANKS_BY_NAME.get(str(value).lower(), str(value))
    return value


def _load_named_rules(name: str) -> RuleOverrides:
    key = normalize_rules_name(name)
    if not key or key in PRESETS:
        return {"preset": key} if key else {}
    saved_rules = list_saved_rules()
    path = saved_rules.get(key) or Path(os.path.expanduser(name))  # noqa: PTH111 (never raises)
    try:
        document = read_toml(path)
    except FileNotFoundError:
        names = ", ".join([*PRESETS, *saved_rules])
        raise RulesError(f"there are no rules called {name!r}: choose {names}, or a file") from None
    except UserError as error:
        raise RulesError(str(error)) from None
    try:
        overrides = normalize_overrides(document)
        build_settings(overrides)
    except RulesError as error:
        raise RulesError(f"{path}: {error}") from None
    return overrides
