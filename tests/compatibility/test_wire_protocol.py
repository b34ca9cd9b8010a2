"""Message and event tags, field names and types, as `crazy-eights schema` publishes them."""

import json

import pytest

from tests.compatibility.support import Sandbox, assert_matches_golden


@pytest.fixture(scope="module")
def definitions(tmp_path_factory):
    return json.loads(Sandbox(tmp_path_factory.mktemp("schema")).run_command("schema"))["$defs"]


def normalize_schema(schema, definitions):
    """Inline each `$ref`, drop annotations, and key the members of a tagged union by tag."""
    if "$ref" in schema:
        return normalize_schema(definitions[schema["$ref"].removeprefix("#/$defs/")], definitions)
    result = {}
    for keyword, value in schema.items():
        match keyword:
            case "title" | "description":
                pass
            case "properties":
                result[keyword] = {
                    name: normalize_schema(field, definitions) for name, field in value.items()
                }
            case "items":
                result[keyword] = normalize_schema(value, definitions)
            case "anyOf":
                members = [normalize_schema(member, definitions) for member in value]
                result[keyword] = {get_union_key(member): member for member in members}
                assert len(result[keyword]) == len(members)
            case "required" | "enum":
                result[keyword] = sorted(value, key=str)
            case _:
                result[keyword] = value
    return result


def get_union_key(member):
    properties = member.get("properties", {})
    tag = properties.get("type") or properties.get("event")
    return tag["enum"][0] if tag else member.get("type", "enum")


@pytest.mark.parametrize("name", ["Request", "Reply"])
def test_schema_root_definition_with_references_inlined_matches_golden(definitions, name):
    assert_matches_golden(
        f"schema_{name.lower()}", normalize_schema(definitions[name], definitions)
    )
