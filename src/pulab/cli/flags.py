"""A file of PU data on the command line: its flags, and its columns with the label indicator."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pulab.errors import InputError, listing

if TYPE_CHECKING:
    import numpy as np

    from pulab.tables.columns.classes import Classes
    from pulab.tables.columns.tabular import Column
    from pulab.tables.readers import Reading

# The reader names its remedies by the catalog's keys. Here they are flags.
AS_FLAGS = [
    (r"\b(set|or) decimal: ", r"\1 --decimal "),
    (r"\b(set|or) date_order: ", r"\1 --date-order "),
    (r"set types: \{(.*): category\}", r"set --category \1"),
    (r"(under|with|its) '(ignore|features|sheet|encoding)'", r"\1 --\2"),
    (r"^features:", "--features:"),
    (r"set kind: ", "set --kind "),
    (r"set encoders: \{\w+: FOLDER\}", "set --encoder FOLDER"),
    (r"^encoders\.\w+:", "--encoder:"),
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
    _add_column_arguments(parser.add_argument_group("reading the file"))


def add_data_arguments(parser: ArgumentParser) -> None:
    """The data of `fit` and `diagnose`."""
    parser.add_argument("file", type=Path, help="CSV, TSV, Excel, Parquet, JSON Lines, .npz, or a folder of images")
    group = parser.add_argument_group("which rows are labeled")
    group.add_argument("--label", metavar="COLUMN", help="the column that marks them; an empty cell is unlabeled")
    group.add_argument("--positive", nargs="+", metavar="VALUE", help="what marks them; for images, their folder")
    group.add_argument("--also-unlabeled", nargs="+", default=[], metavar="VALUE", help="what counts as a blank does")
    group.add_argument(
        "--unlabeled", type=Path, metavar="POOL", help="or: the unlabeled rows, if the file is all positives"
    )
    group = parser.add_argument_group("reading the file")
    group.add_argument("--kind", choices=["tabular", "text", "image"], help="default: tabular, or image for images")
    group.add_argument("--features", nargs="+", metavar="COLUMN", help="the columns to use (default: all but ids)")
    _add_column_arguments(group)
    group.add_argument("--encoder", metavar="MODEL", help="a hub id or a folder (default: MiniLM, SwiftFormer-XS)")
    group.add_argument("--image-size", type=_at_least(1), metavar="PIXELS", help="default: the encoder's own")
    parser.add_argument("--seed", type=_at_least(0), default=0, help="of the folds and the training (default: 0)")


def add_prefix_argument(group: Any) -> None:
    group.add_argument("--prefix", default="", help="for the added columns, if the file has 'score' or 'prediction'")


def add_reading_arguments(group: Any) -> None:
    group.add_argument("--decimal", choices=["point", "comma"], help="if the file does not show its decimal mark")
    group.add_argument("--date-order", choices=["dmy", "mdy", "ymd"], help="if the file does not show it")
    group.add_argument("--sheet", help="if a workbook has several tables")
    group.add_argument("--encoding", help="if it is not UTF-8, UTF-16 or Windows-1252")


def _add_column_arguments(group: Any) -> None:
    group.add_argument("--ignore", nargs="+", default=[], metavar="COLUMN", help="columns to leave out")
    group.add_argument("--category", nargs="+", default=[], metavar="COLUMN", help="columns to read as categories")
    add_reading_arguments(group)


def _at_least(lowest: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) < 2**32):
            raise ArgumentTypeError(f"write a whole number from {lowest} to {2**32 - 1}, not {text!r}")
        return int(text)

    return whole_number


def read_prior(text: str) -> float | str:
    try:
        return text if text == "auto" else float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise InputError(f"--prior: cannot read {text!r}; write a share such as 0.2, or 20%") from None


def reading_of(options: Namespace) -> Reading:
    from pydantic import ValidationError

    from pulab.tables.readers import Reading

    keys = {key: getattr(options, key) for key in ("decimal", "date_order", "sheet", "encoding")}
    try:
        return Reading(types=dict.fromkeys(options.category, "category"), **keys)
    except ValidationError as error:
        raise InputError(f"--encoding: {error.errors()[0]['ctx']['error']}") from None


def with_flags(message: str) -> str:
    for key, flag in AS_FLAGS:
        message = re.sub(key, flag, message)
    return message


@contextmanager
def naming_flags() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(with_flags(str(error))) from None


@naming_flags()
def read(options: Namespace) -> tuple[list[Column], np.ndarray]:
    from pulab.tables.columns import inputs, tabular
    from pulab.tables.columns.classes import Classes
    from pulab.tables.readers.chunks import read_whole

    reading = reading_of(options)
    table = read_whole(options.file, [options.label], reading)
    if not len(table):
        raise InputError(f"{table} has no rows")
    names = inputs.feature_names(table, options.label, None, options.ignore)
    table.select(options.category)
    labeled = _labeled(Classes.read(table, options.label), options.positive)
    return tabular.read_columns(table, names, reading), labeled


def _labeled(classes: Classes, positive: list[str] | None) -> np.ndarray:
    from pulab.tables.columns.classes import class_key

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
