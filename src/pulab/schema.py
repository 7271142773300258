"""The base of every section of a config."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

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


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, got {str(value).lower()}")
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


# Text such as "1e-5" is accepted as a number: that is how YAML and `--config` deliver it.
Number = Annotated[float, BeforeValidator(_refuse_boolean)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_refuse_boolean)]
OneOrMore = BeforeValidator(_as_list)
