"""Warnings about columns that may mean something else than they were read as."""

import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from pulab.errors import Key, Message, listing
from pulab.tables.columns.classes import Classes
from pulab.tables.columns.tabular import Column
from pulab.tables.columns.usable import FEWEST_ROWS, audited
from pulab.tables.preprocessing import MOST_LEVELS

FEWEST_CODES = 30
CODE_ERRORS = 3.5


def column_warnings(
    columns: Sequence[Column], is_positive: np.ndarray, rows: np.ndarray, is_study: bool = True
) -> Iterator[Message]:
    if len(rows) < FEWEST_ROWS:
        return
    rows = audited(rows)
    for column in columns:
        if column.kind != "vector":
            yield from _warnings_of(column, rows, is_positive[rows], is_study)


def _warnings_of(column: Column, rows: np.ndarray, is_positive: np.ndarray, is_study: bool) -> Iterator[Message]:
    name = f"column {column.name!r}"
    twins = _twins(column.levels)
    if column.kind == "number" and _acts_like_codes(column.values[rows], is_positive):
        problem = f"{name} acts like codes: its values matter, and their order does not. If so, "
        yield Message(problem, Key("types", column.name))
    elif is_study and len(column.levels) > MOST_LEVELS:
        count = len(column.levels)
        yield Message(f"{name} has {count} categories; only the {MOST_LEVELS} most frequent are told apart")
    if twins:
        yield Message(
            f"{name} has categories that differ only in letter case or punctuation, kept apart: {listing(twins)}"
        )


def class_warnings(classes: Classes, is_negative: np.ndarray) -> Iterator[str]:
    counts = classes.counts(is_negative)
    for name, count in counts.items():
        if count == 1 and len(counts) <= 10 and is_negative.sum() >= FEWEST_ROWS:
            yield f"the class {name!r} has one row, and counts as negative; if it is none, list it under 'drop'"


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


def _twins(levels: Sequence[str]) -> list[str]:
    seen: dict[str, str] = {}
    for level in levels:
        first = seen.setdefault(unicodedata.normalize("NFKC", level).casefold().strip(".,;!"), level)
        if first != level:
            return [first[:30], level[:30]]
    return []
