"""`docs/kit-reference.md` covers the kit's public names."""

import re

from crazy_eights.client import kit
from tests.support.paths import PROJECT_ROOT


def test_reference_page_for_every_exported_name_has_entry():
    page = (PROJECT_ROOT / "docs" / "kit-reference.md").read_text(encoding="utf-8")
    # An entry is a heading or the first cell of a table row. A mention elsewhere does not count.
    entries = re.findall(r"(?m)^(?:###|\|) ([^|\n]+)", page)
    documented_names = set(re.findall(r"`(\w+)[`(]", " ".join(entries)))
    assert set(kit.__all__) - documented_names == set()
