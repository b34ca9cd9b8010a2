import re
import sys

import pytest

from crazy_eights.client.storage.preferences import Preferences, load_preferences, save_preferences
from crazy_eights.engine.rules import build_settings
from crazy_eights.loaders.rules import load_overrides
from tests.support.plain_client import run_command


def test_settings_and_rules_forms_when_edited_apply_to_next_game():
    settings_input = "settings\nname\nZoë\nopponents\n2\nlevel\nsharp\ndone\n"
    rules_input = "house\nstart\nparty\nskip\naces\nskip\njacks\ndone\nGran's\n"
    output = run_command(stdin=settings_input + rules_input + "1\n")
    assert "Skip and reverse are both A" in output
    assert re.search(r"are you, \w+ \(sharp\) and \w+ \(sharp\)", output)
    assert load_preferences().name == "Zoë"
    expected_rules = build_settings({"preset": "party", "skip": "J"})
    assert build_settings(load_overrides("gran's")) == expected_rules
    assert "Continue your last game: party, jacks skip, 3 players" in run_command(stdin="quit\n")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are always Unicode")
def test_rules_form_with_unencodable_name_reports_error_and_prompts_again():
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    save_preferences(Preferences(rules="правила"))
    output = run_command(stdin="house\nsave\nZoë\nZoe\ndone\n", **ascii_locale)
    assert "There are no rules called" in output and "your locale cannot encode" in output
    assert load_preferences().rules == "zoe"
