"""Decide what each column of a table holds. A doubt is an error, never a guess."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from pulab.errors import InputError, Key, listing
from pulab.tables.columns import dates, names, numbers
from pulab.tables.readers import RawTable, Reading
from pulab.tables.readers.options import ColumnType
from pulab.tables.readers.raw import spelled

# These mean "no value" among numbers, dates or booleans. Among other texts they are texts.
MISSING = ["", "-", "--", "–", "—", "?", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"]
MISSING += ["#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]  # a spreadsheet's errors
BOOLEANS = {"true": 1, "yes": 1, "y": 1, "false": 0, "no": 0, "n": 0}
NUMBER_WITH_UNIT = re.compile(r"[-+]?\d+([.,]\d+)*(?P<unit> ?[^\d\s]{0,12})")
CODE = r"[A-Z].*\d"  # such as PC 17599 or V45
FEWEST_NUMBERS = 15
FEWEST_ODD = 5  # values that are no numbers. Fewer are slips.
LONG_NUMBER = 10**14  # from 15 digits, a spreadsheet or a float loses the last ones
MOST_TABLE_COLUMNS = 200  # more are embeddings or words, of which no column stands alone
PROBE_ROWS = 300
LARGEST = 1e150  # its square is still a float


@dataclass(frozen=True)
class Column:
    name: str
    kind: str  # number, boolean, date, duration, category or vector
    values: np.ndarray  # float64, NaN where missing. A category is its place in `levels`; a vector is a row.
    levels: list[str] = field(default_factory=list)
    spelling: str = ""  # the decimal mark or the order of dates, where the column needed one

    @property
    def width(self) -> int:
        return self.values.shape[1] if self.kind == "vector" else 1


@dataclass(frozen=True)
class Doubt:
    """A column that can be read in more than one way."""

    name: str
    kind: str
    readings: dict[str, np.ndarray]


def read_columns(
    table: RawTable, wanted: Sequence[str], options: Reading, usual: Mapping[str, str] | None = None
) -> list[Column]:
    """Find each column's type, and parse its values.

    `usual` holds the spellings that columns had before, for those that the table itself leaves in doubt.
    """
    forced = {table.find(name): kind for name, kind in options.types.items() if table.has(name)}
    found = [_read(table, name, forced.get(name), options) for name in wanted]
    clear = [column for column in found if isinstance(column, Column)]
    columns = [_settle(table, column, clear, usual or {}) if isinstance(column, Doubt) else column for column in found]
    for column in columns:
        rows = np.nonzero(np.abs(column.values) > LARGEST)[0]
        if len(rows):
            raise table.fault(column.name, rows[0], "the value is infinite or too large; correct it or leave it empty")
        if column.kind == "date":
            _check_centuries(table, column)
    return columns


def flatten(columns: Sequence[Column]) -> Iterator[tuple[Column, int, np.ndarray]]:
    """Every column of numbers, with the column that it belongs to and its place in a vector."""
    return ((column, i, values) for column in columns for i, values in enumerate(np.atleast_2d(column.values.T)))


def is_text(kind: pa.DataType) -> bool:
    return types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind)


def _read(table: RawTable, name: str, forced: ColumnType | None, options: Reading) -> Column | Doubt:
    cells = table[name]
    if types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
        forced = forced or "category"
    kind = cells.type
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        return _vectors(table, name)
    if not (is_text(kind) or types.is_primitive(kind) or types.is_decimal(kind) or types.is_null(kind)):
        raise InputError(f"{table}, column {name!r}: it holds {kind}, which is no table cell; ", Key("ignore", name))
    if forced == "category" or (not forced and _are_long_ids(name, cells)):
        return _categories(name, cells)
    if is_text(kind) or types.is_null(kind):
        return _from_texts(table, name, cells.cast(pa.large_string()), forced, options)
    if types.is_timestamp(kind) or types.is_date(kind):
        return Column(name, "date", dates.to_days(cells))
    if types.is_temporal(kind):  # a duration or a time of day
        ticks = _floats(cells.cast(pa.int64() if kind.bit_width == 64 else pa.int32()))
        return Column(name, "number", ticks) if forced else Column(name, "duration", ticks / dates.TICKS[kind.unit])
    return Column(name, "boolean" if types.is_boolean(kind) else "number", _floats(cells))


def _are_long_ids(name: str, cells: pa.ChunkedArray) -> bool:
    """Whether all values have one number of digits, and too many to be held as numbers."""
    if not (is_text(cells.type) or types.is_integer(cells.type)) or names.names_a_time(name):
        return False
    for part in (cells[:PROBE_ROWS], cells):
        texts = _without_missing(part.cast(pa.large_string())).drop_null()
        if pc.all(pc.match_substring_regex(texts, r"^\d{15,}$")).as_py() is False:
            return False
    return len(pc.utf8_length(texts).unique()) == 1


def _floats(cells: pa.ChunkedArray) -> np.ndarray:
    return cells.cast(pa.float64(), safe=False).to_numpy()


def _from_texts(
    table: RawTable, name: str, cells: pa.ChunkedArray, forced: ColumnType | None, options: Reading
) -> Column | Doubt:
    texts = _without_missing(cells)
    present = np.asarray(texts.is_valid())
    rows = np.flatnonzero(present)
    if not rows.size:
        return Column(name, "number", np.full(len(texts), np.nan))
    probe = texts.take(rows[np.unique(np.linspace(0, len(rows) - 1, PROBE_ROWS, dtype=int))])
    if not forced and all(text.lower() in BOOLEANS for text in probe.to_pylist()):
        values = _floats(
            pa.chunked_array([BOOLEANS.values()]).take(pc.index_in(pc.utf8_lower(texts), pa.array(BOOLEANS)))
        )
        if not np.isnan(values[present]).any():
            return Column(name, "boolean", values)
    if not forced and dates.are_durations(probe):
        return _whole_readings(table, name, "duration", {"": dates.to_seconds(texts)}, present)

    kinds: list[tuple[str, Callable[[pa.ChunkedArray, Any], np.ndarray], Sequence[str]]] = [
        ("number", numbers.parse, [options.decimal] if options.decimal else list(numbers.MARKS)),
        ("date", dates.parse, [options.date_order] if options.date_order else dates.orders_for(probe)),
    ]
    if forced != "date" and dates.are_months(probe) and np.isnan(dates.parse(texts, "ymd")[present]).any():
        return _categories(name, cells)  # seasons, such as 2019-20
    for kind, parse, spellings in kinds:
        shares = {spelling: np.mean(~np.isnan(parse(probe, spelling))) for spelling in spellings}
        best = max(shares.values())
        if forced == kind or (not forced and (best > 0.5 or (kind == "number" and _is_numeric(probe)))):
            readings = {spelling: parse(texts, spelling) for spelling, share in shares.items() if share == best}
            if kind == "number" and not forced and _are_codes(name, texts, readings, present):
                return _categories(name, cells)
            found = _whole_readings(table, name, kind, readings, present)
            is_guessed = kind == "date" and not (forced or options.date_order)
            if is_guessed and isinstance(found, Column) and dates.could_be_versions(probe):
                return Doubt(name, kind, {found.spelling or "dmy": found.values})
            return found
    column = _categories(name, cells)
    _check_no_numbers(table, column)
    return column


def _are_codes(name: str, texts: pa.ChunkedArray, readings: dict[str, np.ndarray], present: np.ndarray) -> bool:
    """Whether a column of numbers and other texts holds categories, such as 0, 1, 2, 3+, or tickets.

    Otherwise those texts are slips among numbers, which the user must correct.
    """
    odd = texts.filter(np.isnan(list(readings.values())).all(axis=0) & present)
    if len(odd) and names.names_an_id(name):
        return True
    if len(odd) < FEWEST_ODD:
        return False
    distinct = odd.unique()
    codes = pc.sum(pc.and_not(*(pc.match_substring_regex(distinct, form) for form in (CODE, numbers.UNIT)))).as_py()
    return pc.count_distinct(texts).as_py() <= FEWEST_NUMBERS or codes >= max(FEWEST_ODD, len(distinct) / 2)


def _check_no_numbers(table: RawTable, column: Column) -> None:
    """Refuse categories that are really numbers, such as "12 kg" or numbers among "unknown". They would lose order."""
    matches = [NUMBER_WITH_UNIT.fullmatch(level) for level in column.levels[:: 1 + len(column.levels) // 10_000]]
    units = Counter(match["unit"] for match in matches if match)
    if max(units.values(), default=0) <= max(FEWEST_NUMBERS, 0.8 * len(matches)):
        return
    code = next((code for code, level in enumerate(column.levels) if not re.fullmatch(r"[-+\d.,]+", level)), 0)
    problem = f"{column.levels[code][:50]!r} is no plain number; leave only numbers and empty cells in the column"
    raise table.fault(column.name, int(np.argmax(column.values == code)), problem, ", or ", Key("types", column.name))


def _without_missing(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = pc.utf8_trim_whitespace(cells)
    is_missing = pc.is_in(pc.ascii_lower(texts), pa.array(MISSING, texts.type))
    return pc.if_else(is_missing, None, texts) if pc.any(is_missing).as_py() else texts


def _is_numeric(probe: pa.ChunkedArray) -> bool:
    """Whether most values are numbers under one mark or the other."""
    return bool(np.mean(~np.isnan(np.fmax(*(numbers.parse(probe, mark) for mark in numbers.MARKS)))) > 0.5)


def _whole_readings(
    table: RawTable, name: str, kind: str, readings: dict[str, np.ndarray], present: np.ndarray
) -> Column | Doubt:
    failures = {spelling: np.flatnonzero(np.isnan(values) & present) for spelling, values in readings.items()}
    whole = {spelling: readings[spelling] for spelling, rows in failures.items() if not len(rows)}
    if not whole:
        row = min(failures.values(), key=len)[0]
        raise table.fault(
            name,
            row,
            f"{table[name][row].as_py()[:50]!r} is not a {kind} like the others; correct it",
            ", or ",
            Key("types", name),
        )
    (spelling, values), *others = whole.items()
    if all(np.array_equal(values, other, equal_nan=True) for _, other in others):
        return Column(name, kind, values, spelling="" if others else spelling)
    return Doubt(name, kind, whole)


def _check_centuries(table: RawTable, column: Column) -> None:
    cells = table[column.name]
    if not is_text(cells.type):
        return
    rows = dates.in_a_doubtful_century(cells, column.values)
    if len(rows):
        problem = f"{cells[rows[0]].as_py()!r} does not show its century; write the years with four digits, or "
        raise table.fault(column.name, rows[0], problem, Key("ignore", column.name))


def _settle(table: RawTable, doubt: Doubt, clear: list[Column], usual: Mapping[str, str]) -> Column:
    """Choose between a column's possible readings.

    1,234 and 01/02/2024 are read as the file's other columns are written.
    """
    seen = {column.spelling for column in clear if column.kind == doubt.kind} & doubt.readings.keys()
    if len(doubt.readings) == 1:  # other dates do not show that these are dates
        seen = set()
    if not seen:
        is_plain = doubt.kind == "number" and not (
            table.dialect.has_semicolons or numbers.contains(table[doubt.name], ",")
        )
        seen = {"point" if is_plain else "", usual.get(doubt.name, "")} & doubt.readings.keys()
    if len(seen) == 1:
        spelling = seen.pop()
        return Column(doubt.name, doubt.kind, doubt.readings[spelling], spelling=spelling)
    first, *others = doubt.readings.values()
    if not others:
        row = np.flatnonzero(~np.isnan(first))[0]
        problem = f"{table[doubt.name][row].as_py()!r} can be a date or a code such as a version; "
        advice = Key("date_order", list(doubt.readings)), ", or ", Key("types", doubt.name)
        raise table.fault(doubt.name, row, problem, *advice)
    row = np.flatnonzero((first != others).any(axis=0) & ~np.isnan(first))[0]
    key = Key("decimal" if doubt.kind == "number" else "date_order", list(doubt.readings))
    problem = f"{table[doubt.name][row].as_py()!r} can be read as more than one {doubt.kind}; "
    raise table.fault(doubt.name, row, problem, key)


def _categories(name: str, cells: pa.ChunkedArray) -> Column:
    distinct = cells.unique()
    spellings = list(map(spelled, distinct.to_pylist()))
    levels = sorted(set(spellings) - {""}, key=lambda level: (level.casefold(), level))
    places = {level: place for place, level in enumerate(levels)}
    codes = np.array([places.get(spelling, np.nan) for spelling in spellings], float)
    return Column(name, "category", codes[pc.index_in(cells, distinct).to_numpy()], levels)


def _vectors(table: RawTable, name: str) -> Column:
    cells = table[name]
    kind = cells.type.value_type
    if not (types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind)):
        raise InputError(f"{table}, column {name!r}: it holds lists of {kind}, not of numbers; ", Key("ignore", name))
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    usual = np.bincount(lengths).argmax()
    rows = np.flatnonzero(lengths != usual)
    if len(rows):
        raise table.fault(
            name, rows[0], f"{lengths[rows[0]]} numbers, but other rows have {usual}; correct or remove it"
        )
    return Column(name, "vector", _floats(pc.list_flatten(cells)).reshape(len(cells), usual))


def describe(columns: Sequence[Column]) -> Iterator[str]:
    for column in columns:
        details = {
            "category": f"{len(column.levels)} values: {listing((level[:30] for level in column.levels), 8)}",
            "vector": f"{column.values.shape[-1]} numbers",
            "number": column.spelling and f"decimal {column.spelling}",
            "duration": "in seconds",
            "date": f"{column.spelling}, as days".removeprefix(", "),
        }.get(column.kind)
        missing = int(np.isnan(column.values).sum())
        parts = [column.kind, details, missing and f"{missing} missing"]
        yield f"column {column.name!r}: {', '.join(part for part in parts if part)}"
