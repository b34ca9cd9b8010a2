"""Reads and writes `preferences.toml`."""

import getpass
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import asdict

from crazy_eights.client.forms import PREFERENCE_FIELDS, parse_name
from crazy_eights.loaders.rules import normalize_overrides
from crazy_eights.protocol.replies import DEFAULT_LEVEL
from crazy_eights.protocol.requests import MAX_NAME_LENGTH, Pace
from crazy_eights.util.errors import UserError
from crazy_eights.util.files import get_config_directory, read_toml, write_file_atomically
from crazy_eights.util.text import sanitize_text

_VALUE_ALIASES = {("sort_by_rank", "by suit"): "false", ("sort_by_rank", "by rank"): "true"}


def _get_login_name() -> str:
    try:
        return sanitize_text(getpass.getuser()).capitalize()[:MAX_NAME_LENGTH] or "Player"
    except OSError:  # A container may run under a user ID that has no name.
        return "Player"


class Preferences(Struct):
    """The field names are the keys of the file."""

    name: str = field(default_factory=_get_login_name)
    opponents: int = 3
    level: str = DEFAULT_LEVEL
    rules: str = "classic"  # Any value of `--rules`.
    pace: Pace = "normal"
    one_press: bool = False
    sort_by_rank: bool = False
    four_colours: bool = False
    ascii: bool = False
    bell: bool = True

    def save_value(self, key: str, value: object) -> None:
        """Set and save only `key`: other values may come from a flag or be stale."""
        setattr(self, key, value)
        saved = load_preferences()
        setattr(saved, key, value)
        save_preferences(saved)


def load_preferences() -> Preferences:
    """Return the saved preferences or the defaults. Raises UserError for an invalid file."""
    path, preferences = _get_path(), Preferences()
    try:
        document = read_toml(path)
    except FileNotFoundError:
        return preferences
    try:
        for key, value in document.items():
            setattr(preferences, *_parse_entry(key, value))
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return preferences


def save_preferences(preferences: Preferences) -> None:
    import tomli_w

    write_file_atomically(_get_path(), tomli_w.dumps(asdict(preferences)).encode())


def _parse_entry(raw_key: str, raw_value: object) -> tuple[str, object]:
    entry = {raw_key.lower().replace("colors", "colours"): raw_value}
    [(key, value)] = normalize_overrides(entry).items()
    if key in ("name", "rules"):
        if not isinstance(raw_value, str):
            raise UserError(f'{key} takes text in quotes, such as {key} = "{raw_value}"')
        return key, parse_name(raw_value) if key == "name" else raw_value
    form_field = next((item for item in PREFERENCE_FIELDS if item.key == key), None)
    if not form_field:
        keys = ", ".join(Preferences.__struct_fields__)
        raise UserError(f"there is no preference {raw_key!r}: choose {keys}")
    choices = {str(choice).lower(): choice for choice in form_field.choices}
    text = str(value).lower()
    text = _VALUE_ALIASES.get((key, text), text)
    if text not in choices:
        raise UserError(f"{key} cannot be {raw_value!r}: it takes one of {', '.join(choices)}")
    return key, choices[text]


def _get_path() -> Path:
    return get_config_directory() / "preferences.toml"
