"""The fields of the rules, table and settings forms, and the parsers of their text input."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

from crazy_eights.client.help_text import LEVEL_DESCRIPTIONS
from crazy_eights.client.rule_labels import SETTING_TEXTS
from crazy_eights.engine.rules import MAX_SEATS, MIN_SEATS, PRESETS, RuleOverrides, expand_overrides
from crazy_eights.loaders.rules import list_saved_rules
from crazy_eights.protocol.requests import MAX_NAME_LENGTH, MAX_TABLE_NAME_LENGTH, Pace
from crazy_eights.util.errors import UserError
from crazy_eights.util.text import sanitize_text

DEFAULT_CLOCK_SECONDS = 90  # For each move at a hosted table.
MAX_PASSWORD_LENGTH = 200
_ON_OFF = {False: "off", True: "on"}


class FormField(NamedTuple):
    key: str
    label: str
    choices: Mapping[Any, str]  # The values that are offered, with their text.

    def format_value(self, value: object) -> str:
        return self.choices.get(value, str(value))


# The form has its own copy of the stored wording. To reword a field, replace its entry here.
RULE_FIELDS = [FormField(key, name, dict(texts)) for key, (name, texts) in SETTING_TEXTS.items()]

_SEAT_CHOICES = {count: f"{count} seats" for count in range(MIN_SEATS, MAX_SEATS + 1)}
_CLOCK_CHOICES = {None: "the server's default", 0: "no limit"}
_CLOCK_CHOICES |= {1000 * i: f"{i} seconds" for i in (15, 30, 60, DEFAULT_CLOCK_SECONDS, 300)}
# The keys are attributes of `connect.TableSetup`.
TABLE_FIELDS = [
    FormField("seats", "Seats", {None: "as many as come"} | _SEAT_CHOICES),
    FormField("hints", "Hints for everyone", _ON_OFF),
    FormField("time_ms", "Time for a move", _CLOCK_CHOICES),
]

# The keys are attributes of `storage.preferences.Preferences`.
PREFERENCE_FIELDS = [
    FormField("opponents", "Opponents", {count: str(count) for count in range(1, MAX_SEATS)}),
    FormField(
        "level", "Level", {key: f"{key}: {text}" for key, text in LEVEL_DESCRIPTIONS.items()}
    ),
    FormField("pace", "Pace", {pace: pace for pace in get_args(Pace)}),
    FormField("one_press", "One press plays a card", _ON_OFF),
    FormField("sort_by_rank", "Sort the hand", {False: "by suit", True: "by rank"}),
    FormField("four_colours", "Four suit colours", _ON_OFF),
    FormField("ascii", "ASCII only", _ON_OFF),
    FormField("bell", "Bell at your turn", _ON_OFF),
]


def build_settings_form() -> list[FormField]:
    """Return PREFERENCE_FIELDS with a field that offers the presets and the saved rules."""
    rules = FormField("rules", "Rules", {name: name for name in (*PRESETS, *list_saved_rules())})
    return [*PREFERENCE_FIELDS[:2], rules, *PREFERENCE_FIELDS[2:]]


def apply_rule_change(values: RuleOverrides, key: str, value: object) -> RuleOverrides:
    """Return the rules form's `values` with `key` set, and with the changes that this implies."""
    return values | expand_overrides({key: value})


def parse_name(text: str, max_length: int = MAX_NAME_LENGTH) -> str:
    """Return `text` sanitized. Raises UserError if it is empty, too long or wrongly encoded."""
    if re.search("[\ud800-\udfff]", text):  # Python represents undecodable bytes as surrogates.
        raise UserError("that name is not in your locale's encoding: check LANG and LC_ALL")
    name = sanitize_text(text)
    if not 0 < len(name) <= max_length:
        raise UserError(f"a name has 1 to {max_length} characters")
    return name


def parse_table_name(text: str) -> str:
    return parse_name(text, MAX_TABLE_NAME_LENGTH)


def parse_password(text: str) -> str:
    if not text.isprintable() or not 0 < len(text) <= MAX_PASSWORD_LENGTH:
        raise UserError(f"a password has 1 to {MAX_PASSWORD_LENGTH} characters that can be typed")
    return text
