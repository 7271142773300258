"""A table as LaTeX that fits a page of LNCS, the narrowest in common use, in type of 7 pt or more.

Nothing is scaled. A table that is too wide is cut into blocks that each repeat the rows' names, and one that is too
long continues in another float. It needs the package booktabs.
"""

import math
import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

# In points: the text of LNCS, and a column of ICML.
WIDTH = 347
HEIGHT = 549
COLUMN_WIDTH = 234
COLUMN_HEIGHT = 650
PADDING = 2.5  # on each side of a cell
RULE = 5
LEADING = 1.2
# By size, the points of an em. Computer Modern's small sizes are wider than their share, and Times is narrower.
EMS = {9: 9.3, 8: 8.55, 7: 8.0}
LONGEST_LINES = (32, 22, 14, 8)  # in letters. Names are broken at the first of these that leaves room for the numbers.
LETTERS_BY_WIDTH = {  # in ems, rounded up. Any other letter takes one.
    0: "↑↓",
    0.28: "il.,:;'![]|",
    0.34: " fj-",
    0.4: "rstI()_",
    0.45: "cezᵃᵇ",
    0.5: "0123456789ago*–†‡°⋆",
    0.56: "bdhknpquvxyJS",
    0.7: "EFLPZ",
    0.75: "ABCHNRTUVXYw",
    0.79: "DGKOQ+=±−",
    0.84: "mΔ",
}
LETTER_WIDTHS = {letter: width for width, letters in LETTERS_BY_WIDTH.items() for letter in letters}
VARIANT = re.compile(r"\\?_(ss|cc)$")  # a method's, which is set as a subscript
BOLD = 1.14

# Left bare, | prints as a dash, and a row that starts with [ or * gives the line break before it an argument.
WORDS = {"|": r"\textbar", "[": "{[}", "*": "{*}", "ᵃ": r"\textsuperscript{a}", "ᵇ": r"\textsuperscript{b}"}
ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, {ord(k): v for k, v in WORDS.items()}), "defaults"],
    unknown_char_warning=False,
)
NUMBERS = re.compile(r"(?:-?[\d.]+(?:e[-+]\d+)?(?: ± [\d.]+| \(-?[\d.]+ to -?[\d.]+\))?)?[†‡°]?(?: [↑↓])?")
SYMBOLS = {  # all that `NUMBERS` needs. An arrow takes no room, so that the digits stay in line.
    "-": "$-$",
    " ± ": r"$\pm$",
    " ↑": r"\rlap{$\uparrow$}",
    " ↓": r"\rlap{$\downarrow$}",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "°": r"$^\circ$",
}
CONTINUED = r"\addtocounter{table}{-1}\caption[]{Continued.}"
ANY_DIGIT = str.maketrans("123456789-", "000000000−")


class Tabular(NamedTuple):
    """One tabular."""

    head: str  # its LaTeX, down to the rule below the header
    columns: list[int]
    start: int  # of its rows
    stop: int


class FloatLayout(NamedTuple):
    """All of a table's LaTeX but its caption and its rows. The report's page fills it with the rows that it shows."""

    environment: str
    style: str
    floats: list[list[Tabular]]
    footnotes: str
    names: list[dict[str, str]]  # by column, the LaTeX of each cell that is no number


@dataclass(frozen=True)
class Grid:
    """A table's texts, each on one line."""

    header: list[str]
    spans: Sequence[str]
    columns: list[Sequence[str]]
    stubs: int
    bold: Collection[tuple[int, int]]
    rules: Collection[int]  # the rows with one above them
    caption: str
    footnotes: Sequence[str]

    @cached_property
    def layout(self) -> FloatLayout:
        return _layout(self)


class SetColumn(NamedTuple):
    head: str
    names: dict[str, str]
    width: float  # in ems
    head_lines: int
    lines: dict[str, int]  # of the names that take several


@cache
def as_latex(text: str) -> str:
    return ENCODER.unicode_to_latex(text)


def captioned(caption: str, label: str) -> str:
    lines = [rf"\caption{{{as_latex(caption)}}}"]
    if label:
        lines.append(r"\label{" + re.sub(r"[^A-Za-z0-9:.]+", "-", label) + "}")
    return "\n".join(lines)


def typeset(grid: Grid, label: str = "") -> str:
    plan = grid.layout
    cells = [_cells(column, names) for column, names in zip(grid.columns, plan.names, strict=True)]
    for row, column in grid.bold:
        cells[column][row] = rf"\textbf{{{cells[column][row]}}}"
    caption = captioned(grid.caption, label)
    lines = []
    for blocks in plan.floats:
        lines += [rf"\begin{{{plan.environment}}}", r"\centering", caption, plan.style]
        for head, columns, start, stop in blocks:
            lines.append(head)
            rows = zip(*(cells[column][start:stop] for column in columns), strict=True)
            for place, texts in enumerate(rows, start):
                lines += [r"\midrule"] * (place > start and place in grid.rules) + [" & ".join(texts) + r" \\"]
            lines += [r"\bottomrule", r"\end{tabular}\par\smallskip"]
        lines += filter(None, [plan.footnotes, rf"\end{{{plan.environment}}}"])
        caption = CONTINUED
    return "\n".join([*lines, ""])


def _layout(grid: Grid) -> FloatLayout:
    """Choose the largest font in which the table fits a column, or else one page, or else the smallest font."""
    columns = _fitting_columns(grid)
    ems, padding = sum(column.width for column in columns), 2 * PADDING * len(columns)
    in_a_column = {size: em for size, em in EMS.items() if ems * em + padding <= COLUMN_WIDTH}
    for size, em in (in_a_column or EMS).items():
        widths = [column.width * em + 2 * PADDING for column in columns]
        parts = _cut_across(grid, widths)
        is_narrow = len(parts) == 1 and sum(widths) <= COLUMN_WIDTH
        floats = _cut_down(grid, columns, parts, size, is_narrow)
        if len(parts) == len(floats) == 1:
            break
    return FloatLayout(
        environment="table" if is_narrow else "table*",
        style=rf"\smallskip\fontsize{{{size}}}{{{size * LEADING:g}}}\selectfont\setlength{{\tabcolsep}}{{{PADDING}pt}}",
        floats=floats,
        footnotes=r" \quad ".join(map(as_latex, grid.footnotes)),
        names=[column.names for column in columns],
    )


def _cells(texts: Sequence[str], names: dict[str, str]) -> list[str]:
    joined = "\n".join(texts)
    for symbol, command in SYMBOLS.items():
        joined = joined.replace(symbol, command)
    return [names.get(text, spelled) for text, spelled in zip(texts, joined.split("\n"), strict=False)]


def _fitting_columns(grid: Grid) -> list[SetColumn]:
    for longest in LONGEST_LINES:
        columns = [_column(grid, place, longest) for place in range(len(grid.header))]
        widths = [column.width * EMS[7] + 2 * PADDING for column in columns]
        room = WIDTH - sum(widths[: grid.stubs])
        if room >= min(WIDTH / 2, sum(widths[grid.stubs :])) and room >= max(widths[grid.stubs :], default=0):
            break
    return columns


def _column(grid: Grid, place: int, longest: int) -> SetColumn:
    texts = set(grid.columns[place])
    broken = {text: _broken(text, longest) for text in texts if not NUMBERS.fullmatch(text)}
    numbers = "\n".join(texts - broken.keys()).translate(ANY_DIGIT).replace(" ± ", "±").split("\n")
    width = max(map(_width, {*numbers, *(line for lines in broken.values() for line in lines)}))
    in_bold = (grid.columns[place][row].replace(" ± ", "±") for row, column in grid.bold if column == place)
    width = max([width, *(BOLD * _width(text) for text in in_bold)])
    head = _broken(grid.header[place], longest)
    if place >= grid.stubs:  # a header is broken at its spaces, so as not to widen its numbers
        word = max(map(len, " ".join(head).split()), default=1)
        head = _broken(grid.header[place], min(longest, max(word, round(2 * width))))
    side = "l" if place < grid.stubs else "r"
    has_methods = grid.header[place] == "Method"
    return SetColumn(
        head=_stacked(head, "b", side, has_methods=bool(grid.spans)),
        names={text: _stacked(lines, "t", side, has_methods) for text, lines in broken.items()},
        width=max(width, *(_width(VARIANT.sub("ss", line) if grid.spans else line) for line in head)),
        head_lines=len(head),
        lines={text: len(lines) for text, lines in broken.items() if len(lines) > 1},
    )


@cache
def _broken(text: str, longest: int) -> list[str]:
    return textwrap.wrap(text, longest, break_on_hyphens=False) or [""]


@cache
def _width(text: str) -> float:
    return sum(LETTER_WIDTHS.get(letter, 1) for letter in text)


def _stacked(lines: list[str], end: str, side: str, has_methods: bool = False) -> str:
    text = r"\\".join(map(as_latex, lines))
    if has_methods:
        text = VARIANT.sub(r"\\textsubscript{\1}", text)
    return text if len(lines) == 1 else rf"\begin{{tabular}}[{end}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"


def _cut_across(grid: Grid, widths: list[float]) -> list[list[int]]:
    """The columns of each block. The blocks are as even as can be, and keep the columns of a span together."""
    room = WIDTH - sum(widths[: grid.stubs])
    values = range(grid.stubs, len(widths))
    groups: list[list[int]] = []
    for _, members in groupby(values, lambda place: (grid.spans and grid.spans[place]) or place):
        group = list(members)
        groups += [group] if sum(widths[place] for place in group) <= room else [[place] for place in group]
    parts = _packed([sum(widths[place] for place in group) for group in groups], room)
    return [[*range(grid.stubs), *(place for group in groups[part] for place in group)] for part in parts]


def _packed(sizes: list[float], room: float) -> list[slice]:
    """Split neighbouring items into the fewest slices that fit the room, filled as evenly as possible."""

    def starts(limit: float) -> list[int]:
        found, filled = [0], 0.0
        for place, size in enumerate(sizes):
            if filled and filled + size > limit:
                found.append(place)
                filled = 0
            filled += size
        return found

    fewest = starts(room)
    limits = range(math.ceil(sum(sizes) / len(fewest)), math.floor(room), 4) if len(fewest) > 1 else ()
    even = next((found for found in map(starts, limits) if len(found) == len(fewest)), fewest)
    return [slice(start, stop) for start, stop in zip(even, [*even[1:], len(sizes)], strict=True)]


def _cut_down(
    grid: Grid, columns: list[SetColumn], parts: list[list[int]], size: int, is_narrow: bool
) -> list[list[Tabular]]:
    line = size * LEADING
    letters_a_line, page = (48, COLUMN_HEIGHT) if is_narrow else (70, HEIGHT)
    caption = min(page / 2, 12 * (len(grid.caption) // letters_a_line + 2))
    later_room = HEIGHT - 45 - 2 * line * bool(grid.footnotes)  # under the caption "Continued."
    room = later_room + 25 - max(caption * letters_a_line / 70, caption - (page - HEIGHT))
    floats: list[list[Tabular]] = []
    filled = math.inf
    for part in parts:
        head, span_lines = _head(grid, columns, part)
        top = line * (span_lines + max(columns[place].head_lines for place in part)) + 4 * RULE
        heights = [line * count + RULE * (row in grid.rules) for row, count in enumerate(_lines(grid, columns, part))]
        for rows in _packed(heights, room - top):
            height = top + sum(heights[rows])
            if filled + height > (later_room if len(floats) > 1 else room):
                floats.append([])
                filled = 0
            floats[-1].append(Tabular(head, part, rows.start, rows.stop))
            filled += height
    return floats


def _lines(grid: Grid, columns: list[SetColumn], part: list[int]) -> Iterator[int]:
    """How many each row takes."""
    tall = [place for place in part if columns[place].lines]
    for row in range(len(grid.columns[0])):
        yield max((columns[place].lines.get(grid.columns[place][row], 1) for place in tall), default=1) if tall else 1


def _head(grid: Grid, columns: list[SetColumn], part: list[int]) -> tuple[str, int]:
    """Return the LaTeX of the table's header, and the number of lines that its spanning cells take."""
    sides = "".join("l" if place < grid.stubs else "r" for place in part)
    lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule"]
    cells, rules, heights, first = [], [], [0], 1
    for span, members in groupby(part, grid.spans.__getitem__) if any(grid.spans) else ():
        widths = [columns[place].width for place in members]
        broken = _broken(span, max(4, round(1.5 * sum(widths))))
        cells.append(rf"\multicolumn{{{len(widths)}}}{{c}}{{{_stacked(broken, 'b', 'c')}}}")
        rules += [rf"\cmidrule(lr){{{first}-{first + len(widths) - 1}}}"] * bool(span)
        heights.append(len(broken))
        first += len(widths)
    if cells:
        lines += [" & ".join(cells) + r" \\", "".join(rules)]
    lines += [" & ".join(columns[place].head for place in part) + r" \\", r"\midrule"]
    return "\n".join(lines), max(heights)
