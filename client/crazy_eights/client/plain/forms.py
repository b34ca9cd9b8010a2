"""The settings, rules and table forms, as numbered lists. `client.forms` defines their fields."""

from collections.abc import Callable

from msgspec.structs import asdict

from crazy_eights.client import forms
from crazy_eights.client.connect import TableSetup
from crazy_eights.client.help_text import PRESET_DESCRIPTIONS
from crazy_eights.client.plain.console import Console
from crazy_eights.client.rule_labels import format_rules_label
from crazy_eights.client.storage.preferences import Preferences
from crazy_eights.engine.rules import Settings, build_overrides, build_settings
from crazy_eights.loaders.rules import list_saved_rules, load_overrides, save_rules

_Fields = list[forms.FormField]


async def edit_settings(
    console: Console, preferences: Preferences, save_value: Callable[[str, object], None]
) -> None:
    while True:
        fields, values = forms.build_settings_form(), asdict(preferences)
        rows = {"done": "Done", "name": f"Name: {preferences.name}"} | _format_rows(fields, values)
        match key := await console.prompt_choice("Settings.", rows):
            case "done":
                return
            case "name":
                save_value(key, await console.prompt_value("What is your name?", forms.parse_name))
            case _:
                save_value(key, await _prompt_field(console, fields, key, values[key]))


async def edit_preferred_rules(console: Console, preferences: Preferences) -> None:
    initial_rules = Settings()
    with console.report_errors():  # If the file is missing or invalid, this form can replace it.
        initial_rules = build_settings(load_overrides(preferences.rules))
    rules, name = await _edit_rules(console, initial_rules)
    if name or rules != initial_rules:
        preferences.save_value("rules", name or await _save_rules_as(console, rules))


async def edit_table_setup(console: Console, setup: TableSetup) -> TableSetup | None:
    """Return the edited setup once it is valid, or None if the player cancels."""
    while True:
        values, rules = setup._asdict(), build_settings(setup.rules)
        rows = {
            "open": "Open the table",
            "cancel": "Cancel",
            "rules": f"Rules: {format_rules_label(rules)}",
            "table": f"Name: {setup.table or 'any'}",
            "password": f"Password: {'set' if setup.password else 'none'}",
        } | _format_rows(forms.TABLE_FIELDS, values)
        match key := await console.prompt_choice("A new table.", rows):
            case "open":
                with console.report_errors():
                    setup.validate_rules()
                    return setup
            case "cancel":
                return None
            case "rules":
                values[key] = build_overrides((await _edit_rules(console, rules))[0])
            case "table":
                prompt = "What is the table's name?"
                values[key] = await console.prompt_value(prompt, forms.parse_table_name)
            case "password":
                prompt = "Type the password that you will tell your friends, or none."
                values[key] = await console.prompt_value(prompt, _parse_optional_password)
            case _:
                values[key] = await _prompt_field(console, forms.TABLE_FIELDS, key, values[key])
        setup = TableSetup(**values)


async def _edit_rules(console: Console, rules: Settings) -> tuple[Settings, str | None]:
    """Return the edited rules, and the name of the preset or file that has them, if known."""
    actions = {"done": "Done", "preset": "Start from a preset", "save": "Save under a name"}
    name = None
    while True:
        values, title = asdict(rules), f"House rules: {format_rules_label(rules)}."
        key = await console.prompt_choice(title, actions | _format_rows(forms.RULE_FIELDS, values))
        with console.report_errors():
            match key:
                case "done":
                    return rules, name
                case "preset":
                    presets = PRESET_DESCRIPTIONS | dict.fromkeys(list_saved_rules(), "your own")
                    labels = {preset: f"{preset}: {text}" for preset, text in presets.items()}
                    preset = await console.prompt_choice("Start from which?", labels)
                    rules, name = build_settings(load_overrides(preset)), preset
                case "save":
                    name = await _save_rules_as(console, rules)
                case _:
                    value = await _prompt_field(console, forms.RULE_FIELDS, key, values[key])
                    rules, name = build_settings(forms.apply_rule_change(values, key, value)), None


async def _save_rules_as(console: Console, rules: Settings) -> str:
    """Prompt for a name, save `rules` under it, and return it."""
    prompt = "What shall these rules be called?"
    path = await console.prompt_value(prompt, lambda name: save_rules(name, rules))
    console.print_lines(f"Saved as {path}")
    return path.stem


def _format_rows(fields: _Fields, values: dict[str, object]) -> dict[str, str]:
    return {item.key: f"{item.label}: {item.format_value(values[item.key])}" for item in fields}


async def _prompt_field(console: Console, fields: _Fields, key: str, current: object) -> object:
    """Return a new value for the field `key`. The `current` value is always offered."""
    field = next(field for field in fields if field.key == key)
    labels = {**field.choices, current: field.format_value(current)}
    return await console.prompt_choice(f"{field.label}?", labels, [*labels].index(current))


def _parse_optional_password(text: str) -> str | None:
    return None if text.lower() in ("", "none") else forms.parse_password(text)
