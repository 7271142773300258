"""Warnings about columns that were read well, but would spoil a study."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from pulab.errors import Key, Message, listing
from pulab.tables.columns.classes import Classes
from pulab.tables.columns.tabular import MISSING, Column
from pulab.tables.preprocessing import MOST_LEVELS

AUDIT_ROWS = 20_000
FEWEST_ROWS = 20
FEWEST_CODES = 30
CODE_ERRORS = 3.5
GIVES_AWAY = 0.99  # balanced accuracy from the column alone
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key|index|no|nr|number)\.?$)|[a-z]I[Dd]$")


def column_warnings(
    columns: Sequence[Column], is_positive: np.ndarray, rows: np.ndarray, is_study: bool = True
) -> Iterator[Message]:
    if len(rows) < FEWEST_ROWS:
        return
    if len(rows) > AUDIT_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, AUDIT_ROWS, replace=False))
    for column in columns:
        if column.kind != "vector":
            yield from _warnings_of(column, rows, is_positive[rows], is_study)


def _warnings_of(column: Column, rows: np.ndarray, is_positive: np.ndarray, is_study: bool) -> Iterator[Message]:
    name = f"column {column.name!r}"
    remedy = "; to leave it out, ", Key("ignore", column.name)
    word = _word_among_numbers(column.levels)
    twins = _twins(column.levels)
    if np.isnan(column.values).all():
        yield Message(f"{name} has no values")
    elif looks_like_id(column):
        yield Message(f"{name} looks like an id or free text, as nearly every row has its own value", *remedy)
    elif word:
        yield Message(f"{name} is read as categories, since it has values such as {word!r}; make them numbers or empty")
    elif column.kind == "number" and _acts_like_codes(column.values[rows], is_positive):
        problem = f"{name} acts like codes: its values matter, and their order does not. If so, "
        yield Message(problem, Key("types", column.name))
    elif is_study and len(column.levels) > MOST_LEVELS:
        count = len(column.levels)
        yield Message(f"{name} has {count} categories; only the {MOST_LEVELS} most frequent are told apart")
    if twins:
        yield Message(
            f"{name} has categories that differ only in letter case or punctuation, kept apart: {listing(twins)}"
        )
    if _best_accuracy(column, rows, is_positive) >= GIVES_AWAY:
        yield Message(f"{name} gives the label away: alone it tells the classes apart", *remedy)


def class_warnings(classes: Classes, is_negative: np.ndarray) -> Iterator[str]:
    counts = classes.counts(is_negative)
    for name, count in counts.items():
        is_stray = count == 1 and len(counts) <= 10 and is_negative.sum() >= FEWEST_ROWS
        if is_stray or name.lower() in MISSING:
            yield f"the class {name!r} counts as negative ({count} of the rows); if it is none, list it under 'drop'"


def looks_like_id(column: Column) -> bool:
    if column.kind == "category":
        return len(column.levels) > 0.9 * len(column.values)
    values = column.values[:AUDIT_ROWS]
    if column.kind != "number" or (values != values.round()).any() or len(np.unique(values)) < 0.99 * len(values):
        return False
    is_counter = (np.diff(values) > 0).all() or np.nanmax(column.values) - values.min() < 2 * len(column.values)
    return bool(is_counter or ID_NAME.search(column.name))


def _acts_like_codes(values: np.ndarray, is_positive: np.ndarray) -> bool:
    """Whether two halves of the rows agree on each value's share of positives, and not on its neighbour's."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) < FEWEST_CODES or (np.nan_to_num(distinct) % 1).any():
        return False
    half = np.random.default_rng(0).random(len(values)) < 0.5
    excess = is_positive - is_positive.mean()
    counts = np.bincount(codes)
    first, second = (np.bincount(codes, excess * side) / np.sqrt(counts) for side in (half, ~half))
    same_row, beside = (
        products.sum() for products in (first * second, first[1:] * second[:-1] + first[:-1] * second[1:])
    )
    error = np.sqrt(np.square(first * second).sum())
    return bool(same_row > CODE_ERRORS * error and beside < same_row / 2)


def _word_among_numbers(levels: Sequence[str]) -> str | None:
    """Such as "unknown" in most rows of a numeric column, or "12 kg" in all."""
    if sum(bool(re.match(r"[-+]?\d", level)) for level in levels) <= max(15, 0.8 * len(levels)):
        return None
    return next((level[:30] for level in levels if not re.fullmatch(r"[-+\d.,]+", level)), None)


def _twins(levels: Sequence[str]) -> list[str]:
    seen: dict[str, str] = {}
    for level in levels:
        first = seen.setdefault(unicodedata.normalize("NFKC", level).casefold().strip(".,;!"), level)
        if first != level:
            return [first[:30], level[:30]]
    return []


def _best_accuracy(column: Column, rows: np.ndarray, is_positive: np.ndarray) -> float:
    """The balanced accuracy of the best threshold, or of the best verdict for each of a few values."""
    distinct, codes = np.unique(column.values[rows], return_inverse=True)
    shares = [
        np.bincount(codes[side], minlength=len(distinct)) / max(1, side.sum()) for side in (is_positive, ~is_positive)
    ]
    excess = shares[0] - shares[1]
    if len(distinct) <= min(is_positive.sum(), (~is_positive).sum()) / 3:
        return 0.5 + np.abs(excess).sum() / 4
    return 0.5 if column.kind == "category" else 0.5 + np.abs(excess.cumsum()).max() / 2
