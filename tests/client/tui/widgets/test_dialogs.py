"""Editing in an input dialog."""

from unittest.mock import Mock

import pytest

from crazy_eights.client.storage.preferences import Preferences
from crazy_eights.client.tui.page import AppContext
from crazy_eights.client.tui.widgets.dialogs import InputDialog


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("left left x", "axbc"),
        ("home left delete right x", "bxc"),
        ("home backspace end right delete backspace", "ab"),
        ("c-u x", "x"),
        ("x y z", "abcxy"),
    ],
)
def test_input_dialog_after_editing_keys_submits_edited_text(keys, expected):
    app, on_submit = AppContext(Preferences(), Mock(), Mock(), Mock(), [], []), Mock()
    dialog = InputDialog(app, "Title", "Prompt", on_submit, "abc", max_length=5).open()
    for key in (*keys.split(), "enter"):
        matches = [binding for binding in dialog.get_bindings() if binding.has_key(key)]
        if matches:
            matches[0].handler()
        else:
            dialog.on_text(key)
    on_submit.assert_called_once_with(expected)
    assert app.pages == []
