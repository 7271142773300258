"""A table, and its output as CSV, Markdown, LaTeX and plain text. Names stay text in each."""

import io
import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pulab._support.files import csv_writer
from pulab._support.latex import Grid, typeset

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # a terminal would obey these
MARKDOWN = re.compile(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
SIGNED_NUMBER = re.compile(
    r"[+-][$€£]?[\d.,]*([ '’\xa0\u202f\u2009]\d{3}[\d.,]*)*(e[+-]?\d+)?\s?[%$€£]?|-+|[+-]inf", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]
    stubs: int = 1  # the leading columns that name a row
    grouped: bool = False  # whether rows with the same first value belong together
    bold: Collection[tuple[int, int]] = ()  # by row and column. Where there is no bold, such a cell ends in *.
    breaks: Collection[int] = ()  # further rows that start a group
    spans: Sequence[str] = ()  # by column, a heading above its own, which neighbours can share
    footnotes: Sequence[str] = ()
    printed: "Table | None" = None  # the layout for LaTeX, where that has other columns

    def write(self, stem: Path) -> None:
        stem.parent.mkdir(parents=True, exist_ok=True)
        latex = self.latex(label_of(stem))
        for suffix, text in ((".csv", self.csv()), (".md", self.markdown()), (".tex", latex)):
            stem.with_name(stem.name + suffix).write_text(text, encoding="utf-8")

    def starts_group(self, index: int) -> bool:
        is_new = self.grouped and (index == 0 or self.rows[index][0] != self.rows[index - 1][0])
        return is_new or index in self.breaks

    def csv(self) -> str:
        def inert(texts: list[str]) -> list[str]:
            return [
                "'" + text if text.startswith(FORMULA_STARTS) and looks_like_formula(text) else text for text in texts
            ]

        buffer = io.StringIO()
        csv_writer(buffer).writerows(zip(*self._columns(inert, "{}*"), strict=True))
        return buffer.getvalue()

    def markdown(self) -> str:
        def escape(texts: list[str]) -> list[str]:
            return MARKDOWN.sub(r"\\\g<0>", "\n".join(texts)).split("\n")

        # tabulate would take a tenth of a report's time.
        columns = []
        for place, (head, *cells) in enumerate(self._columns(escape, "**{}**")):
            width = max(3, len(head), *map(len, cells))
            pad, rule = (str.ljust, ":".ljust(width, "-")) if place < self.stubs else (str.rjust, ":".rjust(width, "-"))
            columns.append([pad(text, width) for text in (head, rule, *cells)])
        rows = "".join(f"| {' | '.join(row)} |\n" for row in zip(*columns, strict=True))
        return f"{escape([one_line(self.caption)])[0]}\n\n{rows}"

    def latex(self, label: str = "") -> str:
        return typeset((self.printed or self).grid, label)

    @cached_property
    def grid(self) -> Grid:
        return Grid(
            header=[column[0] for column in self._lines],
            spans=list(map(one_line, self.spans)),
            columns=[column[1:] for column in self._lines],
            stubs=self.stubs,
            bold=self.bold,
            rules=set(filter(self.starts_group, range(1, len(self.rows)))),
            caption=one_line(self.caption),
            footnotes=self.footnotes,
        )

    def text(self) -> str:
        from tabulate import tabulate  # most commands print no table

        header, *rows = zip(*self._columns(list, "{}*"), strict=True)
        alignment = ["left" if i < self.stubs else "right" for i in range(len(header))]
        return tabulate(rows, header, "plain", colalign=alignment if rows else None, disable_numparse=True)

    def _columns(self, escape: Callable[[list[str]], list[str]], in_bold: str) -> list[list[str]]:
        columns = list(map(escape, self._lines))
        for row, column in self.bold:
            columns[column][row + 1] = in_bold.format(columns[column][row + 1])
        return columns

    @cached_property
    def _lines(self) -> list[list[str]]:
        """Return each column with its header first, and with every text on one line."""
        return [_each_on_one_line(column) for column in zip(self.header, *self.rows, strict=True)]


def label_of(stem: Path) -> str:
    """Make a table's LaTeX label from the path of its files."""
    return f"tab:{stem.parent.name}:{stem.name}"


def looks_like_formula(text: str) -> bool:
    """Check whether a text starts like a formula. A spreadsheet would run it, unless it gets an apostrophe in front."""
    return text.startswith(FORMULA_STARTS) and not SIGNED_NUMBER.fullmatch(text)


def number(value: float, decimals: int = 2) -> str:
    """Blank where there is no value, and never "-0.00"."""
    return "" if math.isnan(value) else f"{value:z.{decimals}f}"


def one_line(text: str) -> str:
    return CONTROL.sub("", " ".join(text.split()))


def _each_on_one_line(texts: Sequence[str]) -> list[str]:
    joined = "|".join(["", *texts, ""])
    is_clean = joined.isprintable() and not any(spaces in joined for spaces in ("  ", "| ", " |"))
    return list(texts if is_clean else map(one_line, texts))
