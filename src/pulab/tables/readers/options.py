"""What a user can say about a file where the file itself is ambiguous."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from pulab._support.schema import Section


def _as_name(value: Any) -> Any:
    if isinstance(value, bool) or value is None:
        raise ValueError(f"YAML reads this name as {value}; put it in quotes")
    return value if isinstance(value, list | dict) else str(value)


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"unknown encoding {name!r}; use a name such as 'utf-8' or 'cp1251'") from None
    return name


ColumnName = Annotated[str, BeforeValidator(_as_name)]
ColumnType = Literal["number", "date", "category"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]


class Reading(Section):
    sheet: ColumnName | None = None
    header: bool = True  # without one, the columns are called 1, 2, 3 and so on
    encoding: Annotated[str, AfterValidator(_check_encoding)] | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    types: dict[ColumnName, ColumnType] = Field(default_factory=dict)
