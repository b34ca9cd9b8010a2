"""The forms for the settings, the house rules and a new table."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import asdict

from crazy_eights.client import forms
from crazy_eights.client.connect import TableSetup
from crazy_eights.client.help_text import PRESET_DESCRIPTIONS
from crazy_eights.client.rule_labels import format_rules_label
from crazy_eights.client.tui.page import AppContext, Binding
from crazy_eights.client.tui.text import Line, wrap_lines
from crazy_eights.client.tui.widgets.dialogs import Dialog, InputDialog
from crazy_eights.client.tui.widgets.lists import ListItem, ListPage, build_field_item, cycle_value
from crazy_eights.engine.rules import PRESETS, Settings, build_overrides, build_settings
from crazy_eights.loaders.rules import save_rules
from crazy_eights.protocol.requests import MAX_NAME_LENGTH
from crazy_eights.util.errors import UserError
from crazy_eights.util.text import format_sentence


class SettingsForm(ListPage):
    def __init__(self, app: AppContext, save_value: Callable[[str, object], None]) -> None:
        super().__init__(app, "Settings")
        self._save_value, self._fields = save_value, forms.build_settings_form()

    def get_items(self) -> list[ListItem]:
        items = [ListItem("Name", self.app.preferences.name, self._prompt_name, "Type")]
        for field in self._fields:
            value = getattr(self.app.preferences, field.key)
            item = build_field_item(field, value, self._save_value)
            items.append(item._replace(description=PRESET_DESCRIPTIONS.get(value, "")))
        return items

    def _prompt_name(self) -> None:
        def save_name(text: str) -> None:
            self._save_value("name", forms.parse_name(text))

        prompt, name = "What shall the others call you?", self.app.preferences.name
        InputDialog(self.app, "Name", prompt, save_name, name, MAX_NAME_LENGTH).open()


class RulesForm(ListPage):
    """Edits a copy of `rules`. `on_submit` takes the result, and its preset or saved name."""

    def __init__(
        self,
        app: AppContext,
        rules: Settings,
        on_submit: Callable[[Settings, str | None], object],
        needs_name: bool = False,
    ) -> None:
        super().__init__(app, "House rules")
        self._initial_rules, self._on_submit, self._needs_name = rules, on_submit, needs_name
        self._values = asdict(rules)  # They may conflict during editing.
        self._preset = str(build_overrides(rules)["preset"])

    def get_items(self) -> list[ListItem]:
        preset = ListItem("Start from", self._preset, on_cycle=self._cycle_preset)
        items = [preset._replace(description=PRESET_DESCRIPTIONS[self._preset])]
        for field in forms.RULE_FIELDS:
            items.append(build_field_item(field, self._values[field.key], self._set_value))
        return items

    def get_caption(self, width: int) -> list[Line]:
        if caption := super().get_caption(width):
            return caption
        try:
            label = format_rules_label(build_settings(self._values))
        except UserError as error:
            return wrap_lines(format_sentence(str(error)), width, "error")
        return wrap_lines(label, width, "muted")[:2]

    def get_bindings(self) -> list[Binding]:
        save = Binding("s", self._prompt_name, "Save as")
        return [*self.list_view.get_bindings(), save, Binding("escape q", self._close_form, "Done")]

    def _cycle_preset(self, step: int) -> None:
        self._preset = cycle_value([*PRESETS], self._preset, step)
        self._values = asdict(PRESETS[self._preset])

    def _set_value(self, key: str, value: object) -> None:
        self._values = forms.apply_rule_change(self._values, key, value)

    def _close_form(self) -> None:
        discard = Binding("d", self.close, "Discard")
        try:
            rules = build_settings(self._values)
        except UserError as error:
            Dialog(self.app, self.title, format_sentence(str(error)), [discard], "Go back").open()
            return
        name = self._preset if rules == PRESETS[self._preset] else None
        if rules == self._initial_rules:
            self.close()
        elif name or not self._needs_name:
            self.close_and_call(self._on_submit, rules, name)
        else:
            message = "Save these rules, to play by them?"
            actions = [Binding("s", self._prompt_name, "Save"), discard]
            Dialog(self.app, self.title, message, actions, "Go back").open()

    def _prompt_name(self) -> None:
        rules = build_settings(self._values)

        def save_as(name: str) -> None:
            self.close_and_call(self._on_submit, rules, save_rules(name, rules).stem)

        prompt = "Name these rules. The name works in Settings, and with --rules."
        InputDialog(self.app, "Save as", prompt, save_as, max_length=40).open()


class TableForm(ListPage):
    def __init__(
        self, app: AppContext, setup: TableSetup, on_submit: Callable[[TableSetup], object]
    ) -> None:
        super().__init__(app, "A new table")
        self._setup, self._on_submit = setup, on_submit

    def get_items(self) -> list[ListItem]:
        setup, rules = self._setup, build_settings(self._setup.rules)
        label, prompt = format_rules_label(rules), self._prompt_text
        name = "table", "Name", "What is the table called?", forms.parse_table_name
        password = "password", "Password", "Tell it to your friends.", forms.parse_password
        items = [
            ListItem("Open the table", "", self._submit_setup, "Open"),
            ListItem("Rules", label, partial(self._edit_rules, rules), description=label),
            ListItem("Name", setup.table or "any", partial(prompt, *name), "Type"),
            ListItem("Password", setup.password or "none", partial(prompt, *password), "Type"),
        ]
        for field in forms.TABLE_FIELDS:
            items.append(build_field_item(field, getattr(setup, field.key), self._set_value))
        return items

    def _set_value(self, key: str, value: Any) -> None:
        self._setup = self._setup._replace(**{key: value})

    def _edit_rules(self, rules: Settings) -> None:
        RulesForm(
            self.app, rules, lambda rules, _: self._set_value("rules", build_overrides(rules))
        ).open()

    def _prompt_text(self, key: str, title: str, prompt: str, parse: Callable[[str], str]) -> None:
        def submit_text(text: str) -> None:
            self._set_value(key, parse(text) if text else None)

        text = getattr(self._setup, key) or ""
        InputDialog(self.app, title, prompt, submit_text, text, forms.MAX_PASSWORD_LENGTH).open()

    def _submit_setup(self) -> None:
        self._setup.validate_rules()
        self.close_and_call(self._on_submit, self._setup)
