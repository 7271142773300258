"""Score a file with a saved classifier, a chunk at a time."""

import logging
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import expit

from pulab.classifier import explanation
from pulab.classifier.estimator import PUClassifier
from pulab.classifier.model import Rows
from pulab.cli import flags
from pulab.cli.sheets import scored_files
from pulab.cli.sheets.answered import AnsweredIds
from pulab.cli.sheets.guard import AnswerGuard
from pulab.core.scenarios import is_one_sample
from pulab.errors import InputError, Key
from pulab.tables.checks.findings import Effect
from pulab.tables.columns.classes import Classes, class_key
from pulab.tables.new_rows import ReadRows
from pulab.tables.readers import RawTable
from pulab.tables.readers.chunks import read_chunks
from pulab.tables.readers.raw import fold

log = logging.getLogger(__name__)

UNUSUAL = "unusual"
REASONS = [(f"reason_{number}", f"effect_{number}") for number in (1, 2, 3)]


class Chunk(NamedTuple):
    cells: pa.Table
    x: np.ndarray
    unusual: np.ndarray
    probabilities: np.ndarray
    is_labeled: np.ndarray

    def take(self, rows: np.ndarray) -> "Chunk":
        cells, *arrays = self
        return Chunk(cells.take(rows), *(array[rows] for array in arrays))


class FileScorer:
    """Scores a file with a saved model.

    `write` scores the file. Afterwards `probabilities` and `unusual` are those of all rows that could be listed.
    """

    def __init__(self, classifier: PUClassifier, options: Namespace) -> None:
        self.classifier = classifier
        self.options = options
        inputs, reading = classifier.inputs_, flags.reading_of(options)
        self.fields = inputs.layout.by_position if inputs.layout else {}
        if not (inputs.layout or inputs.encoder):
            problem = "was fitted on an array, whose columns have no names; fit it on a data frame"
            raise InputError(f"{options.model} {problem}")
        if options.explain:
            explanation.check_explicable(inputs, "explain")
        self.names = [inputs.encoder["column"]] if inputs.encoder else [field.name for field in self.fields.values()]
        for name in options.allow:
            if fold(name) not in map(fold, self.names):
                raise InputError(f"the model has no column {name!r}", key="allow")
        self.rest = filter(len, read_chunks(options.file, self.names, reading))
        first = next(self.rest, None)
        if first is None:
            raise InputError(f"{options.file} has no rows")
        self.first = first
        added = [*scored_files.ADDED, UNUSUAL, *(chain(*REASONS) if options.explain else ())]
        scored_files.check_names(first, options.prefix, added)
        self.reader = inputs.reader(reading, options.encoder)
        self.label = None if options.rows else self._label_column()
        self.rows: Rows = options.rows or ("unlabeled" if self.label else "new")
        self.threshold = -1 if options.top else options.threshold
        self.probabilities: list[np.ndarray] = []
        self.unusual = 0
        self.known = AnsweredIds.read(options, first, inputs.label)
        self.left_out = 0

    def write(self, out: AnswerGuard) -> int:
        chunks = [_highest(self._scored(), self.options.top)] if self.options.top else self._scored()
        return scored_files.write(map(self._as_written, chunks), out, self.first.dialect)

    def _scored(self) -> Iterator[Chunk]:
        for table in chain([self.first], self.rest):
            read = self.reader.read(table)
            is_labeled = self._labeled(table) if self.label else np.zeros(len(table), bool)
            probabilities = np.where(is_labeled, 1, expit(self.classifier.decision_function(read, rows=self.rows)))
            chunk = Chunk(table.cells, *read, probabilities, is_labeled)
            is_answered = self.known.among(table) if self.known else np.zeros(len(table), bool)
            self.left_out += int(is_answered.sum())
            chunk = chunk.take(np.flatnonzero(~is_answered & ~(is_labeled & bool(self.options.top))))
            self.probabilities.append(chunk.probabilities)
            yield chunk
        self._act_on_findings()  # before the output takes its place

    def _act_on_findings(self) -> None:
        for warning in self.first.warnings:
            log.warning(warning)
        for finding in self.reader.findings():
            name = self.fields[finding.columns[0]].name
            if Effect.STOP not in finding.effect:
                log.warning(finding.message)
            elif not (self.options.force or fold(name) in map(fold, self.options.allow)):
                remedy = ". Convert it or, to score the rows as they are, ", Key("allow", repr(name))
                raise InputError(f"{self.options.file}, ", *finding.message.parts, *remedy)

    def _as_written(self, chunk: Chunk) -> pa.Table:
        prefix = self.options.prefix
        self.unusual += int((chunk.unusual != "").sum())
        table = scored_files.with_scores(chunk.cells, chunk.probabilities, prefix, self.threshold)
        for name, values in self._reasons(chunk) if self.options.explain else ():
            table = table.append_column(prefix + name, values)
        return table.append_column(prefix + UNUSUAL, pa.array(chunk.unusual, pa.string(), mask=chunk.unusual == ""))

    def _reasons(self, chunk: Chunk) -> Iterator[tuple[str, pa.Array]]:
        """Yield the columns with the largest effects. A row that scores 1 by its label has none."""
        effects = self.classifier.explain(ReadRows(chunk.x, chunk.unusual), rows=self.rows).to_numpy()
        largest_first = np.argsort(-np.abs(effects), axis=1, kind="stable")
        for (reason, effect), columns in zip(REASONS, largest_first.T, strict=False):
            values = effects[np.arange(len(effects)), columns].round(2)
            is_blank = chunk.is_labeled | (values == 0)
            yield reason, pa.array(np.array(self.names)[columns], mask=is_blank)
            yield effect, pa.array(values, mask=is_blank)

    def _label_column(self) -> str | None:
        """Return the fit's label column, if the file has it and it makes a difference."""
        label = self.classifier.inputs_.label
        if label and self.first.has(label["column"]) and is_one_sample(self.classifier.model_.scenario):
            return self.first.find(label["column"])
        return None

    def _labeled(self, table: RawTable) -> np.ndarray:
        label = self.classifier.inputs_.label
        assert label
        classes = Classes.read(table, label["column"])
        positive = set(map(class_key, label["positive"]))
        return np.array([class_key(name) in positive for name in classes.names])[classes.codes]


def _highest(chunks: Iterable[Chunk], count: int) -> Chunk:
    """Keep the rows with the highest scores. Of equal rows the earlier comes first."""
    best: list[Chunk] = []
    for chunk in chunks:
        cells, *arrays = zip(*best, chunk, strict=True)
        both = Chunk(pa.concat_tables(cells), *map(np.concatenate, arrays))
        best = [both.take(np.argsort(-both.probabilities, kind="stable")[:count])]
    return best[0]
