"""The config as a JSON Schema, with which an editor completes and checks a study's YAML."""

import re
from collections.abc import Iterable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from pulab._support.schema import as_list, refuse_boolean
from pulab.study.config.manual import default_of, meaning_of
from pulab.study.config.study import Study, built_in

Schema = dict[str, Any]
SCALAR = {"type": ["string", "number", "boolean"]}
NUMBER_AS_TEXT = {"type": "string", "pattern": r"^[\d.e+-]+$"}  # YAML 1.1 reads 1e-5 as text
BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}


class AsWritten(GenerateJsonSchema):
    """A schema generator that allows the spellings which all sections take, such as one value for a list."""

    def function_before_schema(self, schema: Any) -> Schema:
        inner = super().function_before_schema(schema)
        others = {as_list: inner.get("items", {}), refuse_boolean: NUMBER_AS_TEXT}
        other = others.get(schema["function"]["function"])
        return inner if other is None else {"anyOf": [inner, other]}

    def model_schema(self, schema: Any) -> Schema:
        section = super().model_schema(schema)
        section.pop("required", None)  # the file gives the name, and an entry may amend a built-in one
        section.pop("description", None)
        for key, field in schema["cls"].model_fields.items():
            if field.description:
                default = default_of(field)
                meaning = re.sub(r"\[([^]`]*)\]\(.*?\)", r"\1", meaning_of(field))  # without links
                section["properties"][key]["description"] = meaning + (default and f" Default: {default}.")
        return section | {"additionalProperties": False}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def config_schema(methods: Iterable[str] = ()) -> Schema:
    """Return the JSON Schema of a config. `methods` are ids to complete from."""
    schema = _tidied(Study.model_json_schema(schema_generator=AsWritten))
    tuning = schema["$defs"]["Tuning"]
    tuning["patternProperties"] = {r"\.": {"type": "array"}}
    del tuning["properties"]["params"]
    encoders = schema["$defs"]["Encoders"]["properties"]
    for kind, encoder in encoders.items():
        encoders[kind] = {"anyOf": [{"$ref": encoder["$ref"]}, {"type": "string"}]}
    for key, known in (("methods", list(methods)), ("datasets", list(built_in("catalog")))):
        name = {"anyOf": [{"enum": known}, SCALAR]} if known else SCALAR
        description = schema["properties"][key]["description"]
        schema["properties"][key] = {"anyOf": [{"type": "array", "items": name}, name], "description": description}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "A study of pulab"}


def _tidied(part: Any) -> Any:
    if isinstance(part, list):
        return list(map(_tidied, part))
    if not isinstance(part, dict):
        return part
    return {BOUNDS.get(key, key): _tidied(value) for key, value in part.items() if key != "default"}
