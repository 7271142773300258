"""Which columns a model may learn from, unless the user names them: one rule for studies, commands and Python."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pulab.core.folds import equal_in
from pulab.errors import InputError, Key, Message, listing
from pulab.tables.columns.tabular import Column, flatten

AUDIT_ROWS = 20_000
COMPARED_COLUMNS = 30
FEWEST_ROWS = 20
GIVES_AWAY = 0.99  # balanced accuracy from the column alone
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key|index|no|nr|number)\.?$)|[a-z]I[Dd]$")


class Usable(NamedTuple):
    places: list[int]  # among the given columns
    left_out: list[Message]


def usable_columns(columns: Sequence[Column], subject: object) -> Usable:
    """An id can tell the classes by their place in a file, which says nothing about a new row. It also hides copies."""
    ids = find_ids(columns)
    empty = [place for place, column in enumerate(columns) if np.isnan(column.values).all()]
    places = sorted(set(range(len(columns))) - {*ids, *empty})
    if not places:
        advice = "; for texts, ", Key("kind", "text"), ". To use a column as it is, name it under ", Key("features")
        raise InputError(f"{subject} has only ids, free text or empty columns", *advice)
    left_out = []
    if ids:
        names = listing(columns[place].name for place in ids)
        left_out.append(Message(f"left out as ids or free text: {names}. To use one, name it under ", Key("features")))
    if empty:
        left_out.append(Message(f"left out as empty: {listing(columns[place].name for place in empty)}"))
    return Usable(places, left_out)


def find_ids(columns: Sequence[Column]) -> list[int]:
    """Their places. A row that is there twice, with its id, counts once."""
    candidates = [place for place, column in enumerate(columns) if _could_be_id(column)]
    if not candidates or len(columns[0].values) < FEWEST_ROWS:
        return []
    equal = equal_in(values for _, _, values in flatten(columns[:COMPARED_COLUMNS]))
    distinct = np.unique(equal, return_index=True)[1]
    # Where rows are mostly equal, or have next to no columns, they are no copies.
    has_copies = len(columns) > 2 and max(FEWEST_ROWS, len(equal) / 3) < len(distinct) < len(equal)
    rows = distinct if has_copies else slice(None)
    return [place for place in candidates if looks_like_id(replace(columns[place], values=columns[place].values[rows]))]


def looks_like_id(column: Column) -> bool:
    if not _could_be_id(column):
        return False
    if column.kind == "category":
        return len(column.levels) > 0.9 * len(column.values)
    present = column.values[~np.isnan(column.values)]
    first = present[:AUDIT_ROWS]
    if len(present) < 0.9 * len(column.values) or len(np.unique(first)) < 0.99 * len(first):
        return False
    is_counter = (np.diff(first) > 0).all() or np.ptp(present) < 2 * len(column.values)
    return bool(is_counter or ID_NAME.search(column.name))


def _could_be_id(column: Column) -> bool:
    is_whole = column.kind == "number" and not (np.nan_to_num(column.values[:AUDIT_ROWS]) % 1).any()
    return is_whole or column.kind == "category"


def check_none_gives_away(
    columns: Sequence[Column], is_positive: np.ndarray, rows: np.ndarray, subject: object
) -> None:
    """Such as the date of a purchase, beside the label `bought`. Only `rows` count."""
    rows = audited(rows)
    if min(is_positive[rows].sum(), (~is_positive[rows]).sum()) < FEWEST_ROWS / 2:
        return
    for column in columns:
        if column.kind != "vector" and _best_accuracy(column, rows, is_positive[rows]) >= GIVES_AWAY:
            raise InputError(
                f"{subject}, column {column.name!r} gives the label away: alone it tells the classes apart. If it was "
                "filled in with the label, ",
                Key("ignore", column.name),
                ". If it is known beforehand, name all the columns to use under ",
                Key("features"),
            )


def audited(rows: np.ndarray) -> np.ndarray:
    is_many = len(rows) > AUDIT_ROWS
    return np.sort(np.random.default_rng(0).choice(rows, AUDIT_ROWS, replace=False)) if is_many else rows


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
