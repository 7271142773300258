"""A file of PU data on the command line: its flags, and what they say."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pulab.errors import InputError

if TYPE_CHECKING:
    from pulab.tables.pu_file import PUFile
    from pulab.tables.readers import Reading


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="CSV, TSV, Excel, Parquet, JSON Lines or .npz")
    parser.add_argument("--label", required=True, metavar="COLUMN", help="the column that marks the labeled rows")
    parser.add_argument(
        "--positive",
        nargs="+",
        metavar="VALUE",
        help="the value that marks a labeled row; all other rows are unlabeled. "
        "Not needed for 1/0, yes/no, or one value and blanks",
    )
    _add_column_arguments(parser.add_argument_group("reading the file"))
    parser.set_defaults(also_unlabeled=[], unlabeled=None, kind="tabular", features=None, texts=[])
    parser.set_defaults(id=None, group=None, time=None, weight=None, by=None)


def add_data_arguments(parser: ArgumentParser) -> None:
    """The data of `fit`, `audit`, `next` and `diagnose`."""
    parser.set_defaults(by=None)
    parser.add_argument("file", type=Path, help="CSV, TSV, Excel, Parquet, JSON Lines, .npz, or a folder of images")
    group = parser.add_argument_group("which rows are labeled")
    group.add_argument(
        "--label", metavar="COLUMN", help="the column that marks the labeled rows; an empty cell is unlabeled"
    )
    group.add_argument(
        "--positive",
        nargs="+",
        metavar="VALUE",
        help="the value that marks a labeled row; for images, the folder's name. "
        "Not needed for 1/0, yes/no, or one value and blanks",
    )
    group.add_argument(
        "--also-unlabeled",
        nargs="+",
        default=[],
        metavar="VALUE",
        help="further values that mark an unlabeled row, such as 0",
    )
    group.add_argument(
        "--unlabeled",
        type=Path,
        metavar="POOL",
        help="a second file with the unlabeled rows; the first then holds only positives",
    )
    group = parser.add_argument_group("reading the file")
    group.add_argument(
        "--kind",
        choices=["tabular", "text", "image"],
        help="the kind of features (default: tabular, or image for images)",
    )
    group.add_argument("--features", nargs="+", metavar="COLUMN", help="the columns to use (default: all but ids)")
    group.add_argument(
        "--texts", nargs="+", default=[], metavar="COLUMN", help="texts to use beside a table's other columns"
    )
    _add_column_arguments(group)
    group.add_argument("--show-columns", action="store_true", help="print how each column was read")
    group.add_argument(
        "--encoder",
        metavar="MODEL",
        help="the model that embeds texts or images: a hub id or a folder (default: MiniLM, SwiftFormer-XS)",
    )
    group.add_argument(
        "--image-size", type=at_least(1), metavar="PIXELS", help="resize images to this (default: the encoder's size)"
    )
    group = parser.add_argument_group("columns that are no features")
    group.add_argument("--id", metavar="COLUMN", help="each row's own id, by which audits and answers know it")
    group.add_argument("--group", metavar="COLUMN", help="rows with one value, such as a customer's, stay in one fold")
    group.add_argument(
        "--time",
        metavar="COLUMN",
        help="dates or numbers. The folds are then five periods, each scored by models of the other four, "
        "and the reported performance is that of the newest",
    )
    group.add_argument("--weight", metavar="COLUMN", help="how many rows of the population each row stands for")
    parser.add_argument(
        "--seed", type=at_least(0), default=0, help="the random seed of the folds and the training (default: 0)"
    )


def add_known_arguments(parser: ArgumentParser, by: str | None = None) -> None:
    group = parser.add_argument_group("unlabeled rows whose truth is known")
    several: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "default": [], "metavar": "FILE"}
    group.add_argument(
        "--history",
        type=Path,
        metavar="FILE.db",
        help="the file that keeps all draws and answers, and the flags that the data is read with. It needs --id",
    )
    group.add_argument("--audit", **several, help="sheets of 'pulab audit', filled in wholly or from the top down")
    group.add_argument(
        "--checked",
        **several,
        help="files of rows that were not drawn at random, with 1 or 0 in a column 'truth'; the earliest first",
    )
    if by:
        group.add_argument("--by", metavar="COLUMN", help=by)


def add_prefix_argument(group: Any) -> None:
    group.add_argument(
        "--prefix", default="", help="a prefix for the added columns, if the file already has 'score' or 'truth'"
    )


def add_reading_arguments(group: Any) -> None:
    group.add_argument(
        "--decimal", choices=["point", "comma"], help="the decimal mark, if the file leaves it ambiguous"
    )
    group.add_argument(
        "--date-order",
        choices=["dmy", "mdy", "ymd"],
        help="the order of day, month and year, if the file leaves it ambiguous",
    )
    group.add_argument("--sheet", help="the sheet to read, if a workbook has several tables")
    group.add_argument(
        "--no-header", dest="header", action="store_false", help="the first row is data; columns are called 1, 2, 3, …"
    )
    group.add_argument("--encoding", help="the text encoding, if it is not UTF-8, such as cp1252 or utf-16")


def _add_column_arguments(group: Any) -> None:
    group.add_argument("--ignore", nargs="+", default=[], metavar="COLUMN", help="columns to leave out")
    group.add_argument("--category", nargs="+", default=[], metavar="COLUMN", help="columns to read as categories")
    add_reading_arguments(group)


def at_least(lowest: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) < 2**32):
            raise ArgumentTypeError(f"write a whole number from {lowest} to {2**32 - 1}, not {text!r}")
        return int(text)

    return whole_number


def as_share(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def read_prior(text: str) -> float | str:
    if text == "auto":
        return text
    try:
        return as_share(text)
    except ValueError:
        raise InputError(f"--prior: cannot read {text!r}; write a share such as 0.2, or 20%") from None


def read_share_or_range(text: str | None, key: str) -> Any:
    """Parse a share, or a range of two shares."""
    if text is None or (key, text) == ("prior", "auto"):
        return text
    parts = re.split(r"\s*(?:\.\.|(?<![eE])[-–,: ])\s*", text)
    try:
        ends = [as_share(part + "%" * (text.endswith("%") and not part.endswith("%"))) for part in parts]
    except ValueError:
        ends = []
    if len(ends) not in (1, 2) or ("," in text and ends[0] == 0):  # 0,2 has a decimal comma
        raise InputError(f"cannot read {text!r}; write a share such as 0.2 or 20%, or a range as 0.2,0.3", key=key)
    return ends[0] if len(ends) == 1 else tuple(ends)


def reading_of(options: Namespace) -> Reading:
    from pydantic import ValidationError

    from pulab._support.schema import explain
    from pulab.tables.readers import Reading

    keys = {key: getattr(options, key) for key in ("decimal", "date_order", "sheet", "header", "encoding")}
    try:
        return Reading(types=dict.fromkeys(options.category, "category"), **keys)
    except ValidationError as error:
        raise InputError(explain(error)[1], key="encoding", value=options.encoding) from None


def file_of(options: Namespace) -> PUFile:
    from pulab.tables.pu_file import PUFile

    return PUFile(
        path=options.file,
        label=options.label,
        positive=options.positive or (),
        also_unlabeled=options.also_unlabeled,
        unlabeled=options.unlabeled,
        kind=options.kind,
        features=options.features or (),
        texts=options.texts,
        ignore=options.ignore,
        id=options.id,
        group=options.group,
        time=options.time,
        weight=options.weight,
        by=options.by,
        reading=reading_of(options),
    )
