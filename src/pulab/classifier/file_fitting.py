"""Fit a model to a user's file, draw an audit of it, or diagnose it."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from pulab._support.outputs import Output, check_outputs
from pulab.classifier import cautions, scored_files
from pulab.classifier.conclusion import Conclusion, conclude
from pulab.classifier.known_files import TRUTH, KnownFiles, check_new_sheet, check_no_answers
from pulab.classifier.learning import learn
from pulab.classifier.options import Options
from pulab.classifier.ranking import Choice
from pulab.classifier.texts import Texts, unused_texts
from pulab.core.folds import number_groups
from pulab.core.indicators import as_weights
from pulab.errors import InputError, Key
from pulab.estimation import diagnosis
from pulab.estimation.audits.drawing import draw_audit
from pulab.estimation.crossfit import Dealt, Folds, as_seed
from pulab.estimation.hidden import Top
from pulab.estimation.observations import Grouping, Observations
from pulab.estimation.priors import as_outside_prior
from pulab.tables.columns.classes import Classes
from pulab.tables.columns.layout import Layout, as_matrix
from pulab.tables.pu_file import PUFile, PUTable

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Embedding:
    """How texts or images become features. None is the default."""

    encoder: str | None = None
    image_size: int | None = None


@dataclass(frozen=True, kw_only=True)
class Outputs:
    model: Path | None = None
    scores: Path | None = None  # the unlabeled rows, most likely positives first
    report: Path | None = None  # it is only checked here
    top: int | None = None  # as many rows as `scores` keeps
    choice: Choice = Choice()  # noqa: RUF009


class FileFit(NamedTuple):
    given: Observations
    conclusion: Conclusion
    verdict: str | None
    warnings: list[str]
    choice: Choice
    listed: np.ndarray  # the rows of the list, as far as it was cut
    top: Top | None  # what they hold, if there are some and it has a ground
    by: str  # the column of the groups


class Source(NamedTuple):
    """A file of PU data with all that is known of its rows, but without the features, which take longer."""

    table: PUTable
    given: Observations
    embedding: Embedding
    known_files: KnownFiles

    @classmethod
    def read(cls, file: PUFile, embedding: Embedding, known_files: KnownFiles) -> Self:
        table = _read(file, embedding)
        given = _labels(table)
        by = Grouping.of(table.cells(file.by)) if file.by else None
        return cls(table, replace(given, known=known_files.read(table, given.weight), by=by), embedding, known_files)

    def fit(self, options: Options, seed: int) -> tuple[Observations, Conclusion]:
        given, about, texts = _with_features(self.given, self.table, self.embedding)
        fit = conclude(learn(given, options, as_seed(seed), log.info), given, options, log.info, ranks_all=True)
        fit.model.about.update(about)
        pool, label = self.table.pool, self.table.file.label
        if label:
            positive = Classes.read(pool, label).counts(self.table.labeled)
            fit.model.about["label"] = {"column": pool.find(label), "positive": list(positive)}
        return given, fit._replace(model=replace(fit.model, texts=texts))

    def draw_sheet(self, options: Options, seed: int, rows: int, out: Path) -> int:
        file, files, given = self.table.file, self.known_files, self.given
        check_outputs([Output("out", out, "rows")], [file.path, file.unlabeled, *files.paths])
        check_no_answers(out, files.prefix, "out")
        check_new_sheet(self.table, files.prefix)
        _, fit = self._replace(given=replace(given, by=None)).fit(options, seed)
        by = given.by and given.by.codes
        drawn, chance = draw_audit(
            fit.ranking.probabilities, given.labeled, rows, random_state=seed, sample_weight=given.weight, by=by
        )
        files.write_sheet(self.table, drawn, chance, given.known, out)
        return len(drawn)


def fit_file(
    file: PUFile, embedding: Embedding, known_files: KnownFiles, options: Options, seed: int, outputs: Outputs
) -> FileFit:
    """Everything that can be refused is refused before the work."""
    choice, prefix = outputs.choice, known_files.prefix
    choice.check(has_audit=bool(known_files.audit))
    written = [Output("out", outputs.model, "model"), Output("scores", outputs.scores, "rows")]
    check_outputs([*written, Output("report", outputs.report, "page")], [file.path, file.unlabeled, *known_files.paths])
    source = Source.read(file, embedding, known_files)
    options.check_against(source.given)
    if outputs.scores:
        scored_files.check_names(source.table.pool, prefix)
        if not source.table.pool.has(prefix + TRUTH):
            check_no_answers(outputs.scores, prefix, "scores")
    given, fit = source.fit(options, seed)
    if outputs.model:
        fit.model.save(outputs.model)
    listed = fit.ranking.rows[: outputs.top] if choice == Choice() else fit.ranking.cut(choice)
    if outputs.scores:
        threshold = 0.5 if choice == Choice() else 0
        scored_files.write_ranking(source.table, fit.ranking.probabilities, listed, threshold, outputs.scores, prefix)
    top = fit.ranking.tops(np.array([len(listed)]), fit.model)[0] if len(listed) and fit.model.quality else None
    warnings = list(cautions.warnings_of(fit, options))
    return FileFit(given, fit, cautions.verdict(fit, options), warnings, choice, listed, top, file.by or "")


def diagnose_file(file: PUFile, embedding: Embedding, prior: Any, seed: int) -> diagnosis.Diagnosis:
    if prior is None:
        return diagnosis.without_prior(_read(file, embedding).labeled)
    prior = as_outside_prior(prior)
    table = _read(file, embedding)
    given, *_ = _with_features(_labels(table), table, embedding)
    log.info("Scoring held-out rows")
    return diagnosis.diagnose(Folds.of(given, Dealt(as_seed(seed))), prior)


def _labels(table: PUTable) -> Observations:
    """With the weights and folds, but without the features, which take longer."""
    if table.file.group and table.file.time:
        raise InputError("folds go by ", Key("group"), " or by ", Key("time"), "; leave one of them out")
    groups = table.role("group", ["category"])
    times = table.role("time", ["date", "number"])
    return Observations(
        x=None,
        labeled=table.labeled,
        weight=as_weights(table.role("weight", ["number"]), table.labeled),
        groups=None if groups is None else number_groups(groups),
        times=times,
    )


def _read(file: PUFile, embedding: Embedding) -> PUTable:
    table = file.read()
    has_no_encoder = table.kind == "tabular" and not file.texts
    if (embedding.encoder and has_no_encoder) or (embedding.image_size and table.kind != "image"):
        raise InputError(
            *(Key("encoder"), " is for texts and images, and ", Key("image_size"), " for images; "),
            *(Key("kind", ["text", "image"]), ", or drop it"),
        )
    log.info("Read %d rows, of which %d are labeled.", len(table.labeled), table.labeled.sum())
    return table


def _with_features(given: Observations, table: PUTable, embedding: Embedding) -> tuple[Observations, Any, Texts | None]:
    """The second is what a model's `About` must say of an encoder."""
    if table.kind == "tabular":
        texts = None
        if table.file.texts:
            tables = [table.pool, table.positives] if table.positives else [table.pool]
            texts, (pool, *positives) = Texts.fit(tables, table.file.texts, embedding.encoder)
            table = replace(table, pool=pool, positives=next(iter(positives), None))
        columns = table.usable_columns()
        layout = Layout.of(columns)
        for hint in unused_texts(table.pool, [name for name in table.names if name not in layout.names]):
            log.warning(hint)
        return replace(given, x=as_matrix(columns), layout=layout, categorical=layout.categorical), {}, texts

    from pulab.encoders.encoding import Encoding  # torch takes seconds to import

    settings: dict[str, Any] = {"model": embedding.encoder} if embedding.encoder else {}
    is_image = table.kind == "image"
    settings |= {"size": embedding.image_size, "pooling": "mean"} if is_image else {"long_texts": "windows"}
    values = table.values()
    encoding = Encoding.for_fitting(table.kind, table.names[0], settings, values)
    return replace(given, x=encoding.embed(values)), {"encoder": encoding.about}, None
