"""Fit a model to a user's file, or diagnose one."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from pulab._support.outputs import Output, check_outputs
from pulab.classifier import cautions, scored_files
from pulab.classifier.learning import Outcome, check_prior, learn
from pulab.classifier.options import Options
from pulab.classifier.scored_files import Ranking
from pulab.core.folds import number_groups
from pulab.core.indicators import as_weights
from pulab.errors import InputError, Key
from pulab.estimation import diagnosis
from pulab.estimation.crossfit import Dealt, Folds, as_seed
from pulab.estimation.hidden import expected_in_top
from pulab.estimation.observations import Observations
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
    prefix: str = ""  # of the columns that are added to them


class FileFit(NamedTuple):
    given: Observations
    outcome: Outcome
    verdict: str | None
    warnings: list[str]
    ranking: Ranking | None


def fit_file(file: PUFile, embedding: Embedding, options: Options, seed: int, outputs: Outputs) -> FileFit:
    """Everything that can be refused is refused before the work."""
    written = [Output("out", outputs.model, "model"), Output("scores", outputs.scores, "rows")]
    check_outputs([*written, Output("report", outputs.report, "page")], [file.path, file.unlabeled])
    table = _read(file, embedding)
    given = _labels(table)
    check_prior(options, given)
    if outputs.scores:
        scored_files.check_names(table.pool, outputs.prefix)
    given, encoder = _with_features(given, table, embedding)
    outcome = learn(given, options, as_seed(seed), log.info)
    if encoder:
        outcome.model.about["encoder"] = encoder
    if file.label:
        positive = Classes.read(table.pool, file.label).counts(table.labeled)
        outcome.model.about["label"] = {"column": table.pool.find(file.label), "positive": list(positive)}
    if outputs.model:
        outcome.model.save(outputs.model)
    ranking = None
    if outputs.scores:
        probabilities = outcome.probabilities.copy()
        unseen = np.flatnonzero(np.isnan(probabilities))  # of weight 0, so no model saw them
        if len(unseen):
            probabilities[unseen] = expit(outcome.model.logits(given.x[unseen], "unlabeled"))
        factors = outcome.model.prior_factors("unlabeled")
        top = expected_in_top(probabilities[~given.labeled], outputs.top or len(probabilities), factors)
        ranking = scored_files.write_ranking(table, probabilities, top, outputs.scores, outputs.prefix)
    return FileFit(
        given, outcome, cautions.verdict(outcome, options), [*cautions.warnings_of(outcome, options)], ranking
    )


def diagnose_file(file: PUFile, embedding: Embedding, prior: Any, seed: int) -> diagnosis.Diagnosis:
    if prior is None:
        return diagnosis.without_prior(_read(file, embedding).labeled)
    prior = as_outside_prior(prior)
    table = _read(file, embedding)
    given, _ = _with_features(_labels(table), table, embedding)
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
    if (embedding.encoder and table.kind == "tabular") or (embedding.image_size and table.kind != "image"):
        raise InputError(
            *(Key("encoder"), " is for texts and images, and ", Key("image_size"), " for images; "),
            *(Key("kind", ["text", "image"]), ", or drop it"),
        )
    log.info("Read %d rows, of which %d are labeled.", len(table.labeled), table.labeled.sum())
    return table


def _with_features(
    given: Observations, table: PUTable, embedding: Embedding
) -> tuple[Observations, dict[str, Any] | None]:
    """The second is what a model must know of the encoder, for texts and images."""
    if table.kind == "tabular":
        columns = table.usable_columns()
        layout = Layout.of(columns)
        return replace(given, x=as_matrix(columns), layout=layout, categorical=layout.categorical), None

    from pulab.encoders.encoding import Encoding  # torch takes seconds to import

    settings: dict[str, Any] = {"model": embedding.encoder} if embedding.encoder else {}
    is_image = table.kind == "image"
    settings |= {"size": embedding.image_size, "pooling": "mean"} if is_image else {"long_texts": "windows"}
    values = table.values()
    encoding = Encoding.for_fitting(table.kind, table.names[0], settings, values)
    return replace(given, x=encoding.embed(values)), encoding.about
