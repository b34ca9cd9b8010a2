"""Checks the documentation's links, source paths and lists of commands."""

import re

import pytest

from crazy_eights.cli.admin import admin
from crazy_eights.client.plain.commands import COMMANDS
from tests.support.paths import PROJECT_ROOT

PAGES = sorted([*PROJECT_ROOT.glob("*.md"), *PROJECT_ROOT.glob("docs/*.md")])
PATH_ROOTS = [PROJECT_ROOT, *PROJECT_ROOT.glob("*/crazy_eights")]


def get_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_point_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!https?:)(.*?)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        assert not anchor or anchor in get_anchors(path), target


@pytest.mark.parametrize("name", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_source_paths_exist(name):
    text = (PROJECT_ROOT / name).read_text(encoding="utf-8")
    paths = re.findall(r"`(\w+/[\w/.-]*)`", text)
    assert paths
    assert [path for path in paths if not any((root / path).exists() for root in PATH_ROOTS)] == []


@pytest.mark.parametrize(
    ("name", "commands"), [("operators.md", admin.commands), ("players.md", COMMANDS)]
)
def test_command_tables_list_every_command(name, commands):
    lines = (PROJECT_ROOT / "docs" / name).read_text(encoding="utf-8").splitlines()
    rows = "\n".join(line for line in lines if line.startswith("|"))
    assert set(commands) - set(re.findall(r"`(\w+)[ `]", rows)) == set()
