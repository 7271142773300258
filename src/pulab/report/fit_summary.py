"""A fit in words and tables, for the terminal and for its report. Its evidence says what each number is based on."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pulab._support.text_tables import Table, number
from pulab.audit.groups import GroupEstimates
from pulab.audit.known import Changes
from pulab.audit.rounds import UNSURE
from pulab.classifier.estimator import PUClassifier
from pulab.classifier.ranking import Choice
from pulab.core.scenarios import SCENARIO_NAMES, is_one_sample, label_frequency, prior_from_share
from pulab.estimation.hidden import Top, hidden_at_rate
from pulab.estimation.quality import METRIC_NAMES, Estimate

RATES = [0.9, 0.7, 0.5, 0.3, 0.1, 0.03]


class FitSummary:
    """A fit's results as sentences and tables.

    `listed` is the length of the list that `choice` gave, and `by` the column of the groups.
    """

    def __init__(self, classifier: PUClassifier, choice: Choice, listed: int, by: str | None) -> None:
        self.classifier = classifier
        self.evidence = classifier.evidence_
        self.fit = classifier.diagnostics_
        self.choice = choice
        self.listed = listed
        self.by = by or ""

    @cached_property
    def top(self) -> Top | None:
        return self.classifier.expected_in_top(self.listed) if self.listed and self.evidence.knows_top else None

    def text(self) -> str:
        parts = [self.fit.verdict]
        if self.evidence.count or not self.evidence.hidden_positives:
            parts.append("\n".join([*self.count_sentences(), self.evidence.basis_of_count()]))
        parts.append("\n".join(self.facts()))
        if rates := self.rate_table():
            parts.append(f"{rates.caption}\n{rates.text()}")
        if quality := self.quality_table():
            parts.append(
                f"Performance on new rows, estimated from held-out rows, with 95% intervals:\n{quality.text()}"
            )
            parts.append(quality.caption)
        parts += [f"{table.caption}\n{table.text()}" for table in self.group_tables()]
        return "\n\n".join(filter(None, [*parts, self.evidence.next_step]))

    def facts(self) -> Iterator[str]:
        data, known = self.fit.data, self.fit.known
        scenario = SCENARIO_NAMES[data.scenario].capitalize()
        yield f"{scenario} data, {data.labeled.sum()} labeled and {(~data.labeled).sum()} unlabeled rows."
        if self.evidence.label_auc:
            auc, lower, upper = self.evidence.label_auc
            yield f"Out-of-fold AUC of labeled against unlabeled rows: {auc:.3f} ({lower:.3f} to {upper:.3f})."
        if known and known.rounds:
            answers = np.concatenate([round.answers for round in known.rounds])
            unsure = f", and {(answers == UNSURE).sum()} were unsure" if (answers == UNSURE).any() else ""
            yield f"A random audit of {len(answers)} rows found {(answers == 1).sum()} positives{unsure}."
        if known and known.is_checked.any():
            yield (
                f"{known.is_checked.sum()} checked rows hold {known.truth[known.is_checked].sum():.0f} positives. They "
                "leave the list, and do not count as a sample."
            )
        if known and any(known.changes):
            added, removed, labeled = known.changes
            yield f"Since the last audit was drawn, {added} rows were added, {removed} removed and {labeled} labeled."
        if self.fit.has_learnt_truth:
            yield "The rows whose truth is known have trained the ranking too."

    def count_sentences(self) -> Iterator[str]:
        evidence = self.evidence
        if not (evidence.count and evidence.remaining):
            return
        weighted = "" if self.fit.data.weight is None else ", counted by their weights"
        value, lower, upper = (number(end, 0) for end in evidence.remaining)
        if evidence.answered:
            yield f"Positives that remain to be found{weighted}: {value} (95% interval {lower} to {upper})."
        if evidence.recall_at_least is not None:
            yield from self.recall_sentences(evidence.recall_at_least)
        value, lower, upper = (number(end, 0) for end in evidence.count)
        found = f", the {evidence.found} that were found included" if evidence.found else ""
        yield f"Positives among the unlabeled rows{weighted}{found}: about {value} (95% interval {lower} to {upper})."
        yield from filter(None, [evidence.prior_sentence()])

    def recall_sentences(self, recall: float) -> Iterator[str]:
        found = f", and {self.evidence.found} more were found" if self.evidence.found else ""
        yield (
            f"At least {percent_at_least(recall)} of all positives are known, with 95% confidence: "
            f"{self.fit.data.labeled.sum()} are labeled{found}."
        )
        if self.evidence.not_covered:
            yield (
                f"No audit covers {self.evidence.not_covered} rows, which came after the last draw. The counts leave "
                "them out, and that share allows for all of them to be positive. The next 'pulab audit' favours them."
            )

    def as_json(self, of_data: Sequence[str]) -> dict[str, Any]:
        """Return the numbers for a program. `of_data` has the warnings of the data checks."""
        evidence, labeled = self.evidence, self.fit.data.labeled
        return {
            "labeled": int(labeled.sum()),
            "unlabeled": int((~labeled).sum()),
            "answered": evidence.answered,
            "found": evidence.found,
            "remaining": evidence.remaining,
            "recall_at_least": evidence.recall_at_least,
            "not_covered": evidence.not_covered,
            "changes": (self.fit.known.changes if self.fit.known else Changes())._asdict(),
            "evidence": evidence.source,
            "prior": [evidence.prior, *evidence.prior_interval] if evidence.count else None,
            "label_auc": evidence.label_auc,
            "quality": evidence.quality,
            "groups": {name: group._asdict() for name, group in evidence.by_group.items()},
            "warnings": [*filter(None, [self.fit.verdict]), *self.fit.warnings, *of_data],
        }

    def rate_table(self) -> Table | None:
        """Tabulate the count by the label frequency, where there is no count. Case-control data has no such rate."""
        data = self.fit.data
        if self.evidence.hidden_positives or not is_one_sample(data.scenario):
            return None
        pool = data.weights[~data.labeled].sum()
        found = self.evidence.found_weight
        counts = {c: hidden_at_rate(data, c).value for c in RATES if c > label_frequency(1, data.labeled_share)}
        header = ["If this share is labeled", "Hidden positives", "Not found yet", "Prior"]
        rows = []
        for c, hidden in counts.items():
            prior = prior_from_share(hidden / pool, data.labeled_share, data.scenario)
            rows += [[f"{c:.0%}", f"{hidden:.0f}", f"{hidden - found:.0f}", f"{prior:.3g}"]] if hidden >= found else []
        if not found:  # then the two counts are equal
            header, *rows = ([*line[:2], line[3]] for line in (header, *rows))
        caption = "The count depends on the share of the positives that are labeled, which --label-frequency states."
        return Table(caption, header, rows, stubs=0) if rows else None

    def quality_table(self) -> Table | None:
        quality = self.evidence.quality
        rows = [[METRIC_NAMES[name], *(number(value, 3) for value in values)] for name, values in quality.items()]
        caption = " ".join([self.evidence.basis_of_quality(), *self.evidence.quality_notes()])
        return Table(caption, ["", "Estimate", "From", "To"], rows) if rows else None

    def group_tables(self) -> Iterator[Table]:
        groups = {name or "(blank)": group for name, group in self.evidence.by_group.items()}
        if not groups:
            return
        caption = "By group, each from its own audited rows, with 95% intervals in brackets."
        header = [self.by, "Positives that remain", "Per 100 rows left", "Rows", "Labeled", "Audited"]
        rows = [[name, *_remaining_cells(group), *map(str, group[:3])] for name, group in groups.items()]
        if is_one_sample(self.fit.data.scenario):
            caption += " The label frequency is the labeled share of a group's positives."
            header.insert(3, "Label frequency")
            for row, group in zip(rows, groups.values(), strict=True):
                row.insert(3, percent(group.label_frequency))
        yield Table(caption, header, rows)
        shown = ("precision", "recall", "auc")
        rows = [
            [name, *(percent(group.quality[metric]) if group.quality else "" for metric in shown)]
            for name, group in groups.items()
        ]
        caption = "The model's performance on all of a group's rows, the labeled ones too. It needs audited rows."
        yield Table(caption, [self.by, *(METRIC_NAMES[metric] for metric in shown)], rows)

    def choice_sentences(self) -> Iterator[str]:
        if self.choice.fdr:
            share = f"{100 * self.choice.fdr:.3g}%"
            if self.listed:
                yield f"The audit supports a list of {self.listed} rows."
                yield f"With 95% confidence, at most {share} of it is false."
            else:
                yield f"The audit supports no list of which at most {share} is false."
                yield "Raise --fdr, or audit more rows with 'pulab audit'."
        if self.choice.costs:
            miss, alarm = self.choice.costs
            if not self.top:
                yield "At these costs no row is worth listing."
                return
            saved = [self.listed * (share * miss - (1 - share) * alarm) for share in self.top.precision]
            yield (
                f"At these costs {self.listed} rows are worth listing: those above {alarm / (miss + alarm):.3g}. "
                f"Against listing none, that saves about {whole(saved)}."
            )


def _remaining_cells(group: GroupEstimates) -> list[str]:
    assert group.remaining
    return [
        whole(group.remaining),
        whole([100 * end / group.unknown for end in group.remaining]) if group.unknown else "",
    ]


def percent_at_least(share: float) -> str:
    """Round down, so that a bound stays true."""
    return f"{math.floor(1000 * share + 1e-9) / 10:g}%"


def top_sentence(top: Top) -> str:
    precision, recall = percent(top.precision), percent(top.recall)
    return f"Expect {precision} of these {top.rows} rows to be positive, and to hold {recall} of the unknown positives."


def whole(estimate: Sequence[float]) -> str:
    value, lower, upper = (number(end, 0) for end in estimate)
    return f"{value} ({lower} to {upper})"


def percent(share: Estimate) -> str:
    return f"{share.value:.0%} ({share.lower:.0%} to {share.upper:.0%})"
