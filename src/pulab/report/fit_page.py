"""The report of one fit: a page for a colleague, which needs no other file and no network."""

import base64
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pulab._support.files import replacing
from pulab._support.text_tables import Table, number
from pulab.classifier import summary
from pulab.classifier.file_fitting import FileFit
from pulab.classifier.importance import column_importance
from pulab.classifier.learning import Outcome
from pulab.estimation.hidden import expected_in_top
from pulab.report.figures import fit as figures
from pulab.report.templates import fill

MOST_COLUMNS = 20
TOP_SHARES = (0.01, 0.05, 0.1, 0.25)


def write_fit_page(fit: FileFit, of_columns: Sequence[str], name: str, path: Path) -> None:
    outcome = fit.outcome
    cautions = filter(None, [fit.verdict, *fit.warnings, *of_columns])
    has_signal = outcome.model.about["has_signal"]
    page = fill(
        "fit.html",
        name=name,
        warnings=[f"{text[0].upper()}{text[1:].removesuffix('.')}." for text in cautions],
        facts=list(summary.facts(outcome)),
        quality=summary.quality_table(outcome),
        top=_top_table(outcome) if has_signal else None,
        columns=_column_table(fit) if has_signal else None,
        figures=[(title, caption, _encoded(figure)) for title, caption, figure in _figures(outcome)],
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _figures(outcome: Outcome) -> Iterator[tuple[str, str, Figure]]:
    caption = (
        "The share of the positives that is found by going down the ranking. Held-out labeled rows stand for them."
    )
    yield "Gains", caption, figures.gains(outcome)
    caption = (
        "Each row is scored by models that never saw it. The unlabeled rows on the right are the likely positives."
    )
    yield "Scores", caption, figures.scores(outcome)
    if outcome.estimate:
        caption = "How well each prior explains the labels. Where the curve is flat, the data cannot tell them apart."
        yield "The prior", caption, figures.prior_likelihood(outcome)


def _top_table(outcome: Outcome) -> Table:
    probabilities = outcome.probabilities[~outcome.folds.data.labeled]
    counts = sorted({max(1, round(share * np.isfinite(probabilities).sum())) for share in TOP_SHARES})
    tops = (expected_in_top(probabilities, count, outcome.model.prior_factors("unlabeled")) for count in counts)
    rows = [[str(top.rows), summary.percent(top.precision), summary.percent(top.recall)] for top in tops]
    caption = "What to expect of the unlabeled rows with the highest scores. A range is that of an estimated prior."
    return Table(caption, ["Top rows", "Of them positive", "Of all hidden positives"], rows, stubs=0)


def _column_table(fit: FileFit) -> Table | None:
    falls = list(column_importance(fit.outcome, fit.given.x).items())[:MOST_COLUMNS]
    caption = (
        "How far the AUC of labeled against unlabeled rows falls when a column is shuffled. Columns that repeat each "
        "other share their part. A column can also matter because it decides which positives get labels."
    )
    return (
        Table(caption, ["Column", "Fall in AUC"], [[name, number(fall, 3)] for name, fall in falls]) if falls else None
    )


def _encoded(figure: Figure) -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=160)
    return base64.b64encode(buffer.getvalue()).decode()
