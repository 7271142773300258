"""The report of one fit: a page for a colleague, which needs no other file and no network."""

import base64
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pulab._support.files import replacing
from pulab._support.text_tables import Table, number
from pulab.classifier import summary
from pulab.classifier.conclusion import Conclusion
from pulab.classifier.file_fitting import FileFit
from pulab.classifier.importance import column_importance
from pulab.report.figures import fit as figures
from pulab.report.templates import fill

MOST_COLUMNS = 20
FIRST_CHOICE = 100
SHOWN = (10, 30, 100, 300, 1000, 3000, 10_000, 100_000)
EVERY_LENGTH = 1000  # of a list. Longer ones are interpolated, between lengths that differ by a hundredth.


def write_fit_page(fitted: FileFit, of_columns: Sequence[str], name: str, path: Path) -> None:
    fit = fitted.conclusion
    model = fit.model
    cautions = filter(None, [*fitted.warnings, *of_columns])
    page = fill(
        "fit.html",
        name=name,
        verdict=fitted.verdict,
        warnings=[f"{text[0].upper()}{text[1:].removesuffix('.')}." for text in cautions],
        facts=list(summary.facts(fit)),
        count=summary.count(fit),
        count_sentences=list(summary.count_sentences(fit)),
        ground=summary.ground_of_count(model),
        rates=summary.rate_table(fit),
        next_step=summary.next_step(model),
        top=_top(fit) if model.quality and len(fit.ranking.rows) else None,
        choice=list(summary.choice_sentences(fitted.choice, fitted.top)),
        groups=list(summary.group_tables(model, fitted.by)),
        quality=summary.quality_table(fit),
        columns=_column_table(fitted) if model.about["has_signal"] else None,
        figures=[(title, caption, _encoded(figure)) for title, caption, figure in _figures(fit)],
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _top(fit: Conclusion) -> dict[str, Any]:
    most = len(fit.ranking.rows)
    shown = [count for count in SHOWN if count < most] or [most]
    longer = np.geomspace(1, most, 1 + round(100 * np.log(most))).round().astype(int)
    counts = np.unique([*range(1, min(most, EVERY_LENGTH) + 1), *longer, *shown, most])
    tops = fit.ranking.tops(counts, fit.model)
    rows = [
        [str(top.rows), summary.whole([top.rows * share for share in top.precision]), summary.percent(top.recall)]
        for top in tops
        if top.rows in shown
    ]
    caption = "The same for some lengths of the list, with 95% intervals."
    return {
        "most": most,
        "first": min(most, FIRST_CHOICE),
        "curve": [[top.rows, *np.round([*top.precision, *top.recall], 4).tolist()] for top in tops],
        "table": Table(caption, ["Top", "Positives", "Share of those left"], rows, stubs=0),
        "ground": summary.ground_of_quality(fit.model),
    }


def _figures(fit: Conclusion) -> Iterator[tuple[str, str, Figure]]:
    caption = "The share of the labeled rows that the ranking finds. The hidden positives may be harder to find."
    yield "Gains", caption, figures.gains(fit)
    caption = (
        "Each row is scored by models that never saw it. The unlabeled rows on the right are the likely positives."
    )
    yield "Scores", caption, figures.scores(fit)
    if fit.of_labels.estimate and fit.model.about["ground"] == "random":
        caption = "How well each prior explains the labels. Where the curve is flat, the data cannot tell them apart."
        yield "The prior", caption, figures.prior_likelihood(fit.of_labels)


def _column_table(fitted: FileFit) -> Table | None:
    falls = list(column_importance(fitted.conclusion.of_labels, fitted.given.x).items())[:MOST_COLUMNS]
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
