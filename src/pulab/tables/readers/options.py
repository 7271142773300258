"""What a user can say about a file where the file itself is ambiguous."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from pulab._support.schema import Documented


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


Scalar = str | float | bool  # what YAML may make of a name
ColumnName = Annotated[str, BeforeValidator(_as_name, json_schema_input_type=Scalar)]
ColumnType = Literal["number", "date", "category"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]


class Reading(Documented):
    sheet: ColumnName | None = None
    """A workbook's sheet, where several hold a table."""
    header: bool = True
    """`false` if the first row is data. The columns are then called `1`, `2`, `3` and so on."""
    encoding: Annotated[str, AfterValidator(_check_encoding)] | None = None
    """The text encoding, where it is not UTF-8, such as `cp1252` or `utf-16`."""
    decimal: DecimalMark | None = None
    """`point` or `comma`, where the file does not show it."""
    date_order: DateOrder | None = None
    """`dmy`, `mdy` or `ymd`, where the file does not show it."""
    types: dict[ColumnName, ColumnType] = Field(default_factory=dict)
    """`{column: number, date or category}`, where the reader should not decide."""
