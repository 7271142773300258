"""A file of PU data on the command line: its flags, and its columns with the label indicator."""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from pulab.errors import InputError, listing

if TYPE_CHECKING:
    import numpy as np

    from pulab.data.columns.classes import Classes
    from pulab.data.columns.tabular import Column

# The reader names its remedies by the catalog's keys. Here they are flags.
AS_FLAGS = [
    (r"\b(set|or) decimal: ", r"\1 --decimal "),
    (r"\b(set|or) date_order: ", r"\1 --date-order "),
    (r"set types: \{(.*): category\}", r"set --category \1"),
    (r"(under|with|its) '(ignore|sheet|encoding)'", r"\1 --\2"),
]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="CSV, TSV, Excel, Parquet, JSON Lines or .npz")
    parser.add_argument("--label", required=True, metavar="COLUMN", help="the column that marks the labeled rows")
    parser.add_argument(
        "--positive",
        nargs="+",
        metavar="VALUE",
        help="what marks a labeled row; all else is unlabeled. Not needed for 1/0, yes/no, or one value and blanks",
    )
    group = parser.add_argument_group("reading the file")
    group.add_argument("--ignore", nargs="+", default=[], metavar="COLUMN", help="columns to leave out")
    group.add_argument("--category", nargs="+", default=[], metavar="COLUMN", help="columns to read as categories")
    group.add_argument("--decimal", choices=["point", "comma"], help="if the file does not show its decimal mark")
    group.add_argument("--date-order", choices=["dmy", "mdy", "ymd"], help="if the file does not show it")
    group.add_argument("--sheet", help="if a workbook has several tables")
    group.add_argument("--encoding", help="if it is not UTF-8, UTF-16 or Windows-1252")


def read(options: Namespace) -> tuple[list[Column], np.ndarray]:
    from pydantic import ValidationError

    from pulab.data import readers
    from pulab.data.columns import inputs, tabular
    from pulab.data.columns.classes import Classes

    keys = {key: getattr(options, key) for key in ("decimal", "date_order", "sheet", "encoding")}
    try:
        reading = readers.Reading(types=dict.fromkeys(options.category, "category"), **keys)
        table = readers.RawTable.stack(list(readers.read(options.file, [options.label], reading).values()))
        if not len(table):
            raise InputError(f"{table} has no rows")
        names = inputs.feature_names(table, options.label, None, options.ignore)
        table.select(options.category)
        labeled = _labeled(Classes.read(table, options.label), options.positive)
        return tabular.read_columns(table, names, reading), labeled
    except ValidationError as error:
        raise InputError(f"--encoding: {error.errors()[0]['ctx']['error']}") from None
    except InputError as error:
        message = str(error)
        for key, flag in AS_FLAGS:
            message = re.sub(key, flag, message)
        raise InputError(message) from None


def _labeled(classes: Classes, positive: list[str] | None) -> np.ndarray:
    from pulab.data.columns.classes import class_key

    keys = set(map(class_key, classes.names))
    if keys == {""}:
        raise InputError(f"{classes.place} is empty, so no row is labeled")
    if not positive:
        if keys in ({"1", "0"}, {"1", "-1"}, {"1"}):
            positive = ["1"]
        elif len(keys) == 2 and "" in keys and not keys & {"0", "-1"}:
            positive = classes.names[1:]
        else:
            doubt = " Is 0 a known negative, or unlabeled like a blank?" * (keys == {"", "0", "1"})
            raise InputError(
                f"{classes.place} holds {listing(classes.names)}.{doubt} Name the value that marks a labeled row "
                "with --positive; every other row then counts as unlabeled"
            )
    labeled = classes.rows_of(positive, "--positive")
    if labeled.all():
        raise InputError(f"{classes.place}: every row is labeled; add the unlabeled rows")
    return labeled
