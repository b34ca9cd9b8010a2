import re

import pytest

from crazy_eights.client.forms import RULE_FIELDS
from crazy_eights.client.help_text import LEVEL_DESCRIPTIONS, PRESET_DESCRIPTIONS, build_rule_sheet
from crazy_eights.engine.rules import PRESETS, Settings, build_settings
from crazy_eights.loaders.rules import load_overrides
from crazy_eights.protocol.replies import LEVELS
from tests.support.paths import PROJECT_ROOT


@pytest.mark.parametrize("field", RULE_FIELDS, ids=lambda field: field.key)
def test_build_rule_sheet_differs_for_every_form_value(field):
    sheets = {str(build_rule_sheet(build_settings({field.key: value}))) for value in field.choices}
    assert len(sheets) == len(field.choices)


def test_descriptions_cover_every_level_and_preset():
    assert tuple(LEVEL_DESCRIPTIONS) == LEVELS
    assert list(PRESET_DESCRIPTIONS) == list(PRESETS)


def test_settings_table_in_docs_matches_presets():
    document = (PROJECT_ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \|[^|]+\|((?:[^|\n]+\|){5})$", document, re.MULTILINE)
    cells = {key: [cell.strip() for cell in row.split("|")] for key, row in rows}
    assert sorted(cells) == sorted(Settings.__struct_fields__)
    for index, preset in enumerate(PRESETS.values()):
        changes = [f"{key}={row[index] or row[0]}" for key, row in cells.items()]
        assert build_settings(load_overrides(None, changes)) == preset
