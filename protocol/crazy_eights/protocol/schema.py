"""Generates the protocol's JSON Schema from the message types."""

import json
from typing import Any

import msgspec

from crazy_eights.engine.rules import PRESETS, Settings
from crazy_eights.protocol.replies import Reply
from crazy_eights.protocol.requests import PROTOCOL_VERSION, CreateRequest, Request


def build_schema() -> dict[str, Any]:
    (request, reply, settings), components = msgspec.json.schema_components(
        [Request, Reply, Settings]
    )
    # `rules` is declared as a plain object, so that `build_settings` words the validation errors.
    components["Settings"]["properties"]["preset"] = {"enum": [*PRESETS, None]}
    components["Settings"]["additionalProperties"] = False
    rules = {"anyOf": [settings, {"type": "null"}]}
    components[CreateRequest.__name__]["properties"]["rules"] = rules
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Crazy Eights, protocol {PROTOCOL_VERSION}",
        "description": "One line: a Request to the server, or a Reply from it.",
        "anyOf": [{"$ref": "#/$defs/Request"}, {"$ref": "#/$defs/Reply"}],
        "$defs": {"Request": request, "Reply": reply, **components},
    }
    portable_schema: dict[str, Any] = json.loads(
        json.dumps(schema), object_hook=_remove_discriminator
    )
    return portable_schema


def _remove_discriminator(node: dict[str, Any]) -> dict[str, Any]:
    """Remove the OpenAPI keyword, which strict JSON Schema validators reject."""
    node.pop("discriminator", None)
    return node
