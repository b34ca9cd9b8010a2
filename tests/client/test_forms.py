import pytest
from msgspec.structs import asdict

from crazy_eights.client.forms import RULE_FIELDS, apply_rule_change, parse_name, parse_table_name
from crazy_eights.engine.rules import PRESETS, Settings
from crazy_eights.util.errors import UserError


def test_rule_fields_cover_every_setting():
    assert sorted(field.key for field in RULE_FIELDS) == sorted(Settings.__struct_fields__)


def test_apply_rule_change_to_target_clears_hands():
    values = asdict(PRESETS["family"])
    assert apply_rule_change(values, "target", 100) == values | {"target": 100, "hands": None}
    assert apply_rule_change(values, "sets", True) == values | {"sets": True}


def test_parse_name_with_undecodable_bytes_raises():
    with pytest.raises(UserError, match="locale"):
        parse_name(b"Zo\xeb".decode(errors="surrogateescape"))


def test_parse_table_name_accepts_up_to_64_characters():
    assert parse_table_name("t" * 64) == "t" * 64
    with pytest.raises(UserError, match="1 to 64 characters"):
        parse_table_name("t" * 65)
