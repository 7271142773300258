"""The config as a JSON Schema, with which an editor completes and checks a study's YAML.

The model takes more spellings than its types show, such as one value for a list. They are added here.
"""

import re
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from pulab._support.resources import CONFIG
from pulab._support.schema import as_list
from pulab.study.config import Study, built_in
from pulab.study.forms import forms

Schema = dict[str, Any]
SCALAR = {"type": ["string", "number", "boolean"]}
BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
# What else a validator reads, by its name.
ALSO = {
    "_refuse_boolean": {"type": "string", "pattern": r"^[\d.e+-]+$"},  # YAML 1.1 reads 1e-5 as text
    "_by_split": {"type": "string"},
    **dict.fromkeys(["_as_name", "_class_name", "_as_given_prior", "<lambda>"], SCALAR),
}
# The headings of config/README.md whose tables describe a section's keys.
SECTIONS = {"Study": "Study", "Training": "Training", "Catalog entry": "Entry"}


class AsWritten(GenerateJsonSchema):
    def function_before_schema(self, schema: Any) -> Schema:
        inner = self.generate_inner(schema["schema"])
        name = schema["function"]["function"].__name__
        if name == as_list.__name__:
            return {"anyOf": [inner, inner.get("items", {})]}
        return {"anyOf": [inner, ALSO[name]]} if name in ALSO else inner

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def config_schema() -> Schema:
    schema = _tidied(Study.model_json_schema(schema_generator=AsWritten))
    sections = {"Study": schema, **schema["$defs"]}
    for section in sections.values():
        section.pop("required", None)  # the file gives the name, and an entry may amend a built-in one
        section.pop("description", None)
        section["additionalProperties"] = False
    tuning = sections["Tuning"]
    tuning["patternProperties"] = {r"\.": {"type": "array"}}
    del tuning["properties"]["params"]
    for kind, encoder in sections["Encoders"]["properties"].items():
        sections["Encoders"]["properties"][kind] = {"anyOf": [{"$ref": encoder["$ref"]}, {"type": "string"}]}
    for key, known in (("methods", forms()), ("datasets", built_in("catalog"))):
        name = {"anyOf": [{"enum": list(known)}, SCALAR]}  # to complete from, beside the user's own
        schema["properties"][key] = {"anyOf": [{"type": "array", "items": name}, name]}
    _describe(sections)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "A study of pulab"}


def _tidied(part: Any) -> Any:
    if isinstance(part, list):
        return list(map(_tidied, part))
    if not isinstance(part, dict):
        return part
    return {BOUNDS.get(key, key): _tidied(value) for key, value in part.items() if key != "default"}


def _describe(sections: dict[str, Schema]) -> None:
    """With the manual's words, without their links."""
    for text in (CONFIG / "README.md").read_text(encoding="utf-8").split("\n## "):
        section = sections.get(SECTIONS.get(text.partition("\n")[0], ""))
        for row in re.findall(r"^\| (`.*) \|$", text, re.MULTILINE) if section else []:
            keys, *default, meaning = re.sub(r"\[([^]`]*)\]\(.*?\)", r"\1", row).split(" | ")
            description = " ".join([meaning.strip("| "), *(f"Default: {own}." for own in default)]).strip()
            for key in re.findall(r"`(\w+)`", keys):
                assert section
                section["properties"][key]["description"] = description
