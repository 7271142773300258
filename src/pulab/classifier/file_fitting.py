"""Fit a model to a user's file, or diagnose one."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pulab.classifier import scored_files
from pulab.classifier.fitted import Fitted
from pulab.classifier.learning import check_prior, learn
from pulab.classifier.options import Options
from pulab.classifier.scored_files import Ranking
from pulab.errors import InputError, Key
from pulab.estimation import diagnosis
from pulab.estimation.crossfit import Folds, as_seed
from pulab.tables.columns.layout import Layout, as_matrix
from pulab.tables.outputs import Output, check_outputs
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
    prefix: str = ""  # of the columns that are added to them


class Matrix(NamedTuple):
    columns: np.ndarray
    layout: Layout | None = None
    encoder: dict[str, Any] | None = None  # what a model must know of it

    @property
    def categorical(self) -> list[int]:
        return self.layout.categorical if self.layout else []


class FileFit(NamedTuple):
    model: Fitted
    labeled: np.ndarray
    warnings: list[str]
    ranking: Ranking | None


def fit_file(file: PUFile, embedding: Embedding, options: Options, seed: int, outputs: Outputs) -> FileFit:
    """Everything that can be refused is refused before the work."""
    written = [Output("out", outputs.model, "model"), Output("scores", outputs.scores, "rows")]
    check_outputs(written, [file.path, file.unlabeled])
    table = _read(file, embedding)
    check_prior(options, table.labeled)
    if outputs.scores:
        scored_files.check_names(table.pool, outputs.prefix)
    features = _features(table, embedding)
    outcome = learn(features.columns, table.labeled, features.categorical, options, as_seed(seed), log.info)
    model = replace(outcome.model, layout=features.layout)
    if features.encoder:
        model.about["encoder"] = features.encoder
    if outputs.model:
        model.save(outputs.model)
    ranking = None
    if outputs.scores:
        ranking = scored_files.write_ranking(table, outcome.probabilities, outputs.scores, outputs.prefix)
    return FileFit(model, table.labeled, outcome.warnings, ranking)


def diagnose_file(file: PUFile, embedding: Embedding, prior: Any, seed: int) -> diagnosis.Diagnosis:
    if prior is None:
        return diagnosis.without_prior(_read(file, embedding).labeled)
    prior = diagnosis.as_outside_prior(prior)
    table = _read(file, embedding)
    features = _features(table, embedding)
    log.info("Scoring held-out rows")
    return diagnosis.diagnose(Folds.of(features.columns, table.labeled, features.categorical, as_seed(seed)), prior)


def _read(file: PUFile, embedding: Embedding) -> PUTable:
    table = file.read()
    if (embedding.encoder and table.kind == "tabular") or (embedding.image_size and table.kind != "image"):
        raise InputError(
            *(Key("encoder"), " is for texts and images, and ", Key("image_size"), " for images; "),
            *(Key("kind", ["text", "image"]), ", or drop it"),
        )
    log.info("Read %d rows, of which %d are labeled.", len(table.labeled), table.labeled.sum())
    return table


def _features(table: PUTable, embedding: Embedding) -> Matrix:
    if table.kind == "tabular":
        columns = table.usable_columns()
        return Matrix(as_matrix(columns), Layout.of(columns))

    from pulab.encoders.encoding import Encoding  # torch takes seconds to import

    settings: dict[str, Any] = {"model": embedding.encoder} if embedding.encoder else {}
    if table.kind == "image":
        settings |= {"size": embedding.image_size, "pooling": "mean"}
    values = table.values()
    encoding = Encoding.for_fitting(table.kind, table.names[0], settings, values)
    return Matrix(encoding.embed(values), encoder=encoding.about)
