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
from pulab.classifier.estimator import PUClassifier
from pulab.classifier.explanation import permutation_importance
from pulab.report.figures import fit as figures
from pulab.report.fit_summary import FitSummary, percent, percent_at_least, whole
from pulab.report.templates import fill
from pulab.tables.features import FileRows

MOST_COLUMNS = 20
FIRST_CHOICE = 100
FEWEST_AUDITED = 50  # of a group whose single numbers mean much
METRICS = {
    "Accuracy": "the share of all rows that the model classifies correctly",
    "Precision": "the share of the rows that it calls positive which are positive",
    "Recall": "the share of the positives that it calls positive",
    "F1": "one number for precision and recall together, which is low if either is",
    "AUC": "the chance that it scores a positive above a negative, so 0.5 is guessing and 1 is perfect",
}
SHOWN = (10, 30, 100, 300, 1000, 3000, 10_000, 100_000)
EVERY_LENGTH = 1000  # of a list. Longer ones are interpolated, between lengths that differ by a hundredth.


def write_fit_page(summary: FitSummary, X: FileRows, of_data: Sequence[str], name: str, path: Path) -> None:
    """Write the page. `X` has the training rows, and `of_data` the warnings of the data checks."""
    classifier, evidence = summary.classifier, summary.evidence
    page = fill(
        "fit.html",
        name=name,
        label=_label(classifier),
        verdict=summary.fit.verdict,
        doubts=[f"{text[0].upper()}{text[1:].removesuffix('.')}." for text in [*_doubts(summary), *of_data]],
        facts=list(summary.facts()),
        count=evidence.remaining,
        count_sentences=list(summary.count_sentences()),
        recall=evidence.recall_at_least and percent_at_least(evidence.recall_at_least),
        basis=evidence.basis_of_count(),
        rates=summary.rate_table(),
        next_steps=list(_next_steps(summary)),
        top=_top(summary) if evidence.knows_top and len(classifier.ranking_.rows) else None,
        choice=list(summary.choice_sentences()),
        groups=list(summary.group_tables()),
        quality=summary.quality_table(),
        metrics=METRICS,
        columns=_column_table(classifier, X) if evidence.has_signal else None,
        figures=[(title, caption, _encoded(figure)) for title, caption, figure in _figures(classifier)],
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _label(classifier: PUClassifier) -> str:
    label = classifier.inputs_.label
    return f"{label['column']} = {' or '.join(label['positive'])}" if label else ""


def _next_steps(summary: FitSummary) -> Iterator[str]:
    evidence = summary.evidence
    if evidence.recall_at_least is None:
        yield (
            "Have someone look up about 200 randomly drawn unlabeled rows. That shows how many positives remain, and "
            "how good the list is. The command 'pulab audit' draws them."
        )
    elif evidence.not_covered:
        yield f"Draw another audit with 'pulab audit'. No audit covers {evidence.not_covered} of the rows yet."
    if evidence.has_signal:
        yield "To find the positives, check the rows at the top of the list first. 'pulab next' writes them out."


def _doubts(summary: FitSummary) -> Iterator[str]:
    evidence = summary.evidence
    yield from summary.fit.warnings
    yield from filter(None, [evidence.doubt_of_probabilities])
    for name, group in evidence.by_group.items():
        if group.audited < FEWEST_AUDITED:
            yield f"only {group.audited} rows with {summary.by} = {name} were audited, so that group is uncertain"
    if evidence.answered:
        yield "every number takes the answers to be right. A positive that was marked as negative is missed"


def _top(summary: FitSummary) -> dict[str, Any]:
    classifier = summary.classifier
    most = len(classifier.ranking_.rows)
    first = summary.listed if 0 < summary.listed < most else min(most, FIRST_CHOICE)
    shown = {first, *(count for count in SHOWN if count < most)}
    longer = np.geomspace(1, most, 1 + round(100 * np.log(most))).round().astype(int)
    counts = np.unique([*range(1, min(most, EVERY_LENGTH) + 1), *longer, *shown, most])
    tops = classifier.ranking_.tops(counts, classifier.evidence_)
    rows = [
        [str(top.rows), whole([top.rows * share for share in top.precision]), percent(top.recall)]
        for top in tops
        if top.rows in shown
    ]
    caption = "The positives among the top rows, with 95% intervals."
    return {
        "most": most,
        "first": first,
        "curve": [[top.rows, *np.round([*top.precision, *top.recall], 4).tolist()] for top in tops],
        "table": Table(caption, ["Top", "Positives", "Share of all that remain"], rows, stubs=0),
        "basis": classifier.evidence_.basis_of_quality(),
    }


def _figures(classifier: PUClassifier) -> Iterator[tuple[str, str, Figure]]:
    fit = classifier.diagnostics_
    held_out = classifier.oof_scores_[fit.held.rows]
    caption = "The share of the labeled rows that the ranking finds. The hidden positives may be harder to find."
    yield "Gains", caption, figures.gains(fit.held, held_out)
    caption = (
        "Each row is scored by models that never saw it. The unlabeled rows on the right are the likely positives."
    )
    yield "Scores", caption, figures.scores(fit.held, held_out)
    if fit.estimate and classifier.evidence_.hidden_positives and classifier.evidence_.prior_origin != "audit":
        caption = "How well each prior explains the labels. Where the curve is flat, the data cannot tell them apart."
        yield "The prior", caption, figures.prior_likelihood(fit.estimate, fit.data.labeled_share)


def _column_table(classifier: PUClassifier, X: FileRows) -> Table | None:
    inputs = classifier.inputs_
    if not inputs.layout or inputs.typical is None:
        return None
    x = np.concatenate([inputs.reader(X.reading).read(part).x for part in X.parts])
    falls = permutation_importance(classifier.model_, inputs.layout, classifier.diagnostics_, x)
    caption = (
        "How far the AUC of labeled against unlabeled rows falls when a column is shuffled. Columns that repeat each "
        "other share their part. A column can also matter because it decides which positives get labels."
    )
    return Table(caption, ["Column", "Fall in AUC"], [[name, number(falls[name], 3)] for name in falls][:MOST_COLUMNS])


def _encoded(figure: Figure) -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=160)
    return base64.b64encode(buffer.getvalue()).decode()
