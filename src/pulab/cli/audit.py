"""`pulab audit`: how many unlabeled rows to look up, and a sheet of them."""

from __future__ import annotations

import shlex
from argparse import ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pulab.cli import flags
from pulab.core.scenarios import SCENARIOS

if TYPE_CHECKING:
    import numpy as np

    from pulab.audit.known import Known
    from pulab.cli.data import Answers, Data

DESCRIPTION = """Draw unlabeled rows at random, for someone to look up their truth.

  pulab audit leads.csv --label bought                      # how many rows a count takes
  pulab audit leads.csv --label bought --recall 0.8         # how many it takes to show that 80% are known
  pulab audit leads.csv --label bought --id lead --history leads.db --out sheet.csv
  pulab answer leads.db sheet.csv                           # once its column 'truth' is filled in
  pulab fit leads.csv --history leads.db --scenario ss

The fit then says how many positives remain, with an interval that is valid however the labels came about."""
USUAL_ROWS = 200


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "audit",
        help="draw a random audit of the unlabeled rows",
        description=DESCRIPTION,
        formatter_class=RawDescriptionHelpFormatter,
    )
    flags.add_data_arguments(parser)
    flags.add_known_arguments(parser, by="draw extra rows from the small groups of this column")
    group = parser.add_argument_group("the audit")
    group.add_argument(
        "--out", type=Path, metavar="FILE.csv", help="write the sheet to this file; without it, only plan its size"
    )
    size = group.add_mutually_exclusive_group()
    size.add_argument(
        "--rows", type=flags.at_least(1), metavar="N", help=f"how many rows to draw (default: {USUAL_ROWS})"
    )
    size.add_argument(
        "--margin",
        type=_share,
        metavar="SHARE",
        help="draw enough rows for a count within ± this share of the unlabeled rows",
    )
    size.add_argument(
        "--recall",
        type=_share,
        metavar="SHARE",
        help="draw enough rows to show that this share of all positives is known",
    )
    group.add_argument(
        "--scenario",
        choices=SCENARIOS,
        help="the scenario of the model that guides the draw, which is valid with either",
    )
    flags.add_prefix_argument(group)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from pulab._support.outputs import Output, check_outputs
    from pulab.cli.data import Answers, Data, input_paths
    from pulab.cli.remembering import recall_options
    from pulab.cli.sheets import writing
    from pulab.cli.sheets.guard import AnswerGuard
    from pulab.report import audit_plans

    check_outputs([Output("out", options.out, "rows")], input_paths(options))
    recall_options(options)
    data = Data.read(options)
    answers = Answers.read(options, data)
    out = AnswerGuard("out", options.out, is_recorded=answers.recorder.has_all_of)
    out.check()
    known = answers.known()
    if options.recall:
        plan = audit_plans.for_recall(known, options.recall, answers.history.checked_answers())
    elif options.margin:
        plan = audit_plans.for_margin(known, options.margin)
    else:
        plan = audit_plans.AuditPlan(options.rows or USUAL_ROWS, "" if options.out else audit_plans.margins(known))
    print(plan.text, end="\n" if plan.text else "")
    if plan.rows and not options.out:
        print(f"\nAdd --out sheet.csv to draw {plan.rows} rows.")
    elif plan.rows:
        writing.check_names(data.table, options.prefix)
        rows, keys = _draw(options, data, answers, known, plan.rows)
        writing.write_audit(data.table, rows, keys, options.prefix, out)
        print(f"Wrote {len(rows)} of the {known.is_unread.sum()} rows that are left to {options.out}.")
        print(_instructions(options))


def _draw(options: Namespace, data: Data, answers: Answers, known: Known, count: int) -> tuple[np.ndarray, list[str]]:
    """Return the rows and their keys."""
    from pulab.audit.groups import Grouping
    from pulab.audit.history import new_sheet_name
    from pulab.cli.sheets import stamps, writing

    pool, name = answers.pool, new_sheet_name()
    proba = weight = by = None
    if not options.recall:
        by = Grouping.read(data.table.cells(options.by)).codes if options.by else None
        # In bf16, which only some CPUs have, a seed would draw other rows on those than on the rest.
        guide = data.fit(answers, scenario=options.scenario or "ss", precision="fp32")
        proba, weight = guide.training_proba_, pool.sample_weight
    draw = answers.history.draw_sheet(name, pool.ids, pool.labeled, count, proba, weight, by, options.seed)
    if options.history:
        return draw.rows, writing.keys_of(name, draw.rows)
    cells = stamps.row_checksums(pool.cells, pool.ignored(), draw.rows, known.answers)
    return draw.rows, stamps.stamps_for(draw, known, answers.checked, next(pool.numberings()), cells)


def _instructions(options: Namespace) -> str:
    condition = "" if options.recall else ", but the count is exact only if the answers do not decide where"
    checked = ["--checked", *options.checked] if options.checked else []
    words = (
        ["pulab", "answer", options.history, options.out]
        if options.history
        else ["--audit", *options.audit, options.out, *checked]
    )
    return (
        f"In its column '{options.prefix}truth', write 1 for a positive, 0 for a negative, or unsure.\n"
        f"Go from the top down and skip none. You may stop at any row{condition}.\n"
        f"Then {'run' if options.history else 'add to pulab fit'}: {shlex.join(map(str, words))}"
    )


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 < flags.as_share(text) < 1:
            return flags.as_share(text)
    raise ArgumentTypeError(f"write a share between 0 and 1, such as 0.8 or 80%, not {text!r}")
