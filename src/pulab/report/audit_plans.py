"""How many rows an audit needs, in words and tables."""

from typing import NamedTuple

import numpy as np

from pulab._support.text_tables import Table
from pulab.audit.counting import Survey
from pulab.audit.drawing import rows_needed
from pulab.audit.known import Known
from pulab.audit.recall import loosest_bound
from pulab.report.fit_summary import percent_at_least

MARGINS = (0.1, 0.05, 0.03, 0.02, 0.01)
SHARES = (0.02, 0.1, 0.25, 0.5)
OF_THE_ALLOWED = (0, 0.25, 0.5, 1, 2)  # the positives that remain, in the table for a recall
SUPPOSED = 0.5  # without an audit


class AuditPlan(NamedTuple):
    rows: int
    text: str


def margins(known: Known) -> str:
    pool = int((~known.labeled).sum())
    rows = [
        [f"± {margin * pool:.0f} ({margin:.0%})", *(str(rows_needed(margin, share, pool)) for share in SHARES)]
        for margin in MARGINS
    ]
    table = Table("", ["Margin", *(f"{share:.0%}" for share in SHARES)], rows)
    return (
        f"Rows to look up for a 95% interval on the positives among the {pool} unlabeled rows, by the share of those "
        f"that turns out positive.\nA good ranking needs fewer. --rows or --margin sets the number.\n\n{table.text()}"
    )


def for_margin(known: Known, margin: float) -> AuditPlan:
    pool, audited = int((~known.labeled).sum()), int(known.is_audited.sum())
    needed = rows_needed(margin, 0.5, pool)
    for_new_rows = int(np.ceil(needed * (known.is_unread & ~known.is_covered).sum() / pool))
    rows = max(needed - audited, for_new_rows)
    if rows <= 0:
        return AuditPlan(0, f"The {audited} rows that are audited already are enough for that margin.")
    further = " more" if audited else ""
    return AuditPlan(
        rows, f"For a count within ± {margin * pool:.0f} of the {pool} unlabeled rows, look up {rows}{further}."
    )


def for_recall(known: Known, target: float, checked: np.ndarray) -> AuditPlan:
    """Plan the audit that shows a target recall. `checked` has the answers that came from no audit, in their order."""
    bound, unread = loosest_bound(known), int(known.is_unread.sum())
    share = percent_at_least(bound.recall())
    now = f"{bound.known} positives are known. That is at least {share} of all positives, with 95% confidence."
    if bound.recall() >= target:
        return AuditPlan(0, f"{now} The recall of {target:.0%} is shown, so you can stop.")
    allowed = bound.most_missed(target)
    if bound.most_missed(target, unread) < 0:
        return AuditPlan(
            0, f"{now} No audit can show {target:.0%} while {bound.unsure} rows are unsure; decide some of them."
        )
    expected = SUPPOSED * max(0, allowed)
    if known.rounds:
        remaining, covered = (
            Survey.of(known, np.zeros(len(known.labeled))).total(np.ones(len(known.labeled)))[0],
            known.is_covered,
        )
        expected = remaining * unread / max(1, (known.is_unread & covered).sum())
    cases = sorted({min(unread, round(count)) for count in (expected, *np.multiply(OF_THE_ALLOWED, max(2, allowed)))})
    reads = {count: bound.reads_needed(target, count) for count in cases}
    rows = [[str(count), str(reads[count]), f"{reads[count] / unread:.0%}"] for count in cases]
    table = Table("", ["Positives that remain", "Rows to read", "Share of those left"], rows, stubs=0)
    planned = reads[min(unread, round(expected))]
    basis = "The audits so far suggest" if known.rounds else "There is no estimate yet, so suppose"
    lines = [
        now,
        f"To show {target:.0%}, read random rows among the {unread} that are left.",
        "How many it takes depends on the positives among them:",
        f"\n{table.text()}\n",
        f"{basis} that {round(expected)} remain. Then you need about {planned} reads.",
        "You may run this command after any number of them, and stop as soon as the bound is reached.",
    ]
    if planned > unread / 2:
        lines.append(f"That is {planned / unread:.0%} of the rows that are left, and may be more than you can afford.")
    if bound.ranking_pays(target, checked):
        lines.append(
            "It is cheaper to read the best rows first, with 'pulab next', until they give hardly any positives. "
            "This advice then no longer appears."
        )
    return AuditPlan(planned, "\n".join(lines))
