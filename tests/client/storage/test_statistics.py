import sqlite3
from contextlib import closing

import pytest

from crazy_eights.client import forms
from crazy_eights.client.storage.statistics import load_statistics, record_game
from crazy_eights.util.errors import UserError
from tests.support.games import build_table_reply


def test_statistics_with_newer_or_corrupt_database_raise_and_keep_file(home_directory):
    record_game(build_table_reply(None, "sharp"), "a", [0])
    path = home_directory / "data" / "record.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="newer release"):
        load_statistics()
    path.write_bytes(b"corrupt" * 99)
    with pytest.raises(UserError, match=r"record\.sqlite3"):
        record_game(build_table_reply(None, "sharp"), "b", [0])
    assert path.read_bytes() == b"corrupt" * 99


def test_record_game_after_form_is_reworded_stores_same_label(monkeypatch):
    [field] = [field for field in forms.RULE_FIELDS if field.key == "must_play"]
    monkeypatch.setitem(field.choices, True, "reworded")
    monkeypatch.setattr(forms, "RULE_FIELDS", [field._replace(label="Reworded")])
    record_game(build_table_reply(None, "sharp", must_play=True), "a", [0])
    assert load_statistics()[0].rules == "classic, when a card fits: you must play"
