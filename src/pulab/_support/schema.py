"""The base of every section of a config, and its faults in plain words."""

import re
from collections import Counter
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from pulab.errors import suggest


class BadKey(ValueError):
    """A fault in one key of the section that is being checked."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, validate_default=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise BadKey(str(key), f"unknown key; {suggest(key, cls.model_fields)}")
        return given


class Documented(Section):
    """A section of a config that documents its keys.

    The docstring below each field is that key's entry in the manual and in the JSON Schema.
    """

    model_config = ConfigDict(use_attribute_docstrings=True)


def explain(error: ValidationError) -> tuple[str, str]:
    """The key of the first fault, and what is wrong with it."""
    fault: Any = error.errors()[0]
    keys = [part for part in fault["loc"] if isinstance(part, str) and part != "[key]"]
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, BadKey):
        keys.append(cause.key)

    if cause:
        message = str(cause)
    elif fault["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", fault["ctx"]["expected"])
        message = f"unknown value {fault['input']!r}; {suggest(fault['input'], choices)}"
    elif fault["type"] == "missing":
        message = "this key is required"
    elif fault["type"] == "too_short":
        message = "needs at least one value" if fault["ctx"]["min_length"] == 1 else "needs at least two values"
    elif fault["type"] in ("model_type", "dict_type"):
        message = f"expected keys with values, got {fault['input']!r}"
    else:
        message = f"{fault['msg'].replace('Input should', 'must')}, got {fault['input']!r}"
    return ".".join(keys), message


def refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, got {str(value).lower()}")
    return value


def check_distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"{value!r} is listed twice; remove one")
    return values


def as_list(value: Any) -> Any:
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):  # in Python, an array
        value = value.tolist()
    is_record = hasattr(value, "_fields")
    return value if isinstance(value, list | tuple) and not is_record else [value]


# Text such as "1e-5" is accepted as a number: that is how YAML and `--config` deliver it.
Number = Annotated[float, BeforeValidator(refuse_boolean)]
Count = Annotated[int, Field(ge=1), BeforeValidator(refuse_boolean)]
TwoOrMore = Annotated[int, Field(ge=2), BeforeValidator(refuse_boolean)]  # a second bound on a Count would be lost
OneOrMore = BeforeValidator(as_list)
Distinct = AfterValidator(check_distinct)
