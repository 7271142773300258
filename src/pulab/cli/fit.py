"""`pulab fit`: from PU data to a saved model, a ranking of the unlabeled rows, and what may be claimed."""

from __future__ import annotations

from argparse import ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from pulab.cli import flags
from pulab.cli.predict import meaning
from pulab.cli.terminal import keeping_warnings, warn
from pulab.core.scenarios import SCENARIO_QUESTION, SCENARIOS
from pulab.errors import InputError

if TYPE_CHECKING:
    from pulab.report.fit_summary import FitSummary

DESCRIPTION = f"""Fit a classifier to labeled positives and unlabeled rows.

  pulab fit leads.csv --label bought --positive yes --scenario ss --prior 0.2 --out model
  pulab fit customers.csv --unlabeled market.csv --scenario cc --out model
  pulab fit leads.csv --label bought --scenario ss --audit sheet.csv --fdr 0.2 --scores list.csv

The labels alone give a ranking. A known prior or label frequency gives a count. A random audit, from
'pulab audit', gives the count, the performance and what the top of the ranking holds.

{fill(f"Which scenario? {SCENARIO_QUESTION}", 100)}"""


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "fit", help="fit a classifier to PU data", description=DESCRIPTION, formatter_class=RawDescriptionHelpFormatter
    )
    flags.add_data_arguments(parser)
    flags.add_known_arguments(parser, by="give the audit's counts and performance for each value of this column")
    group = parser.add_argument_group("the model")
    group.add_argument(
        "--scenario", choices=SCENARIOS, help="single-sample or case-control; required unless the history remembers it"
    )
    group.add_argument(
        "--prior", metavar="SHARE", help="the population's share of positives, or a range such as 0.2,0.3"
    )
    group.add_argument(
        "--label-frequency", metavar="SHARE", help="the labeled share of the positives in ss data, in place of --prior"
    )
    group.add_argument(
        "--random-labels",
        action="store_true",
        help="state that the labeled rows are a random choice of the positives, as does --prior auto",
    )
    group.add_argument("--method", default="auto", help="auto (a blend), linear, trees, or a PU method such as nnpu")
    group.add_argument("--out", type=Path, metavar="MODEL", help="save the model as this file")
    group.add_argument(
        "--scores", type=Path, metavar="FILE", help="write the unlabeled rows, most likely positives first"
    )
    cut = group.add_mutually_exclusive_group()
    cut.add_argument("--top", type=flags.at_least(1), metavar="K", help="keep only the first K rows in --scores")
    cut.add_argument(
        "--fdr", type=_level, metavar="Q", help="keep as many rows as the audit shows to be at most this share false"
    )
    cut.add_argument(
        "--costs",
        type=_costs,
        metavar="MISS,ALARM",
        help="keep the rows that are worth acting on, given the costs of a miss and a false alarm",
    )
    group.add_argument(
        "--report", type=Path, metavar="FILE.html", help="write a report for a reader who knows no statistics"
    )
    group.add_argument("--json", type=Path, metavar="FILE.json", help="write the estimates for a program to read")
    group.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto", help="where a network trains")
    flags.add_prefix_argument(group)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from pulab._support.files import write_json
    from pulab._support.outputs import Output, check_outputs
    from pulab.classifier.options import Options
    from pulab.classifier.ranking import Choice
    from pulab.cli.data import Answers, Data, input_paths
    from pulab.cli.remembering import recall_options
    from pulab.cli.sheets import scored_files
    from pulab.cli.sheets.guard import AnswerGuard
    from pulab.report.fit_summary import FitSummary

    # All that can be refused is refused before the work.
    recall_options(options)
    if not options.scenario:
        raise InputError(f"--scenario is required. {SCENARIO_QUESTION}")
    if options.top and not options.scores:
        raise InputError("--top shortens the ranking; add --scores FILE")
    terms = {key: getattr(options, key) for key in ("scenario", "random_labels", "method", "device")}
    terms |= {key: flags.read_share_or_range(getattr(options, key), key) for key in ("prior", "label_frequency")}
    Options.checked(**terms)
    choice = Choice(options.fdr, options.costs)
    choice.check(has_audit=bool(options.audit or options.history))
    kinds: dict[str, Any] = {"out": "model", "scores": "rows", "report": "page", "json": "json"}
    check_outputs([Output(key, getattr(options, key), kind) for key, kind in kinds.items()], input_paths(options))
    scores = AnswerGuard("scores", options.scores, options.unlabeled or options.file, flags.reading_of(options))
    scores.check()
    with keeping_warnings() as of_data:
        data = Data.read(options)
        if options.scores:
            scored_files.check_names(data.table.pool, options.prefix)
        answers = Answers.read(options, data) if options.history or options.audit or options.checked else None
        if answers and choice != Choice():
            choice.check(has_audit=bool(answers.known().rounds))
        classifier = data.fit(answers, data.table.cells(options.by) if options.by else None, **terms)

    if options.out:
        classifier.save(options.out)
    is_cut = choice != Choice()
    listed = (
        classifier.select(fdr=choice.fdr, costs=choice.costs) if is_cut else classifier.ranking_.rows[: options.top]
    )
    if options.scores:
        probabilities = classifier.training_proba_
        scored_files.write_ranking(data.table, probabilities, listed, 0 if is_cut else 0.5, scores, options.prefix)
    summary = FitSummary(classifier, choice, len(listed), options.by)
    if options.report:
        from pulab.report.fit_page import write_fit_page

        write_fit_page(summary, data.X, of_data, options.file.name, options.report)
    if options.json:
        write_json(options.json, summary.as_json(of_data))
    _print(summary, options)


def _print(summary: FitSummary, options: Namespace) -> None:
    from pulab.report.fit_summary import top_sentence

    print(summary.text(), flush=True)
    for warning in summary.fit.warnings:
        warn(warning)
    if options.out:
        print(f"\nSaved the model as {options.out}. Use it with 'pulab predict'.")
    lines = list(summary.choice_sentences())
    if options.scores:
        known = " The known ones are left out." if summary.fit.known else ""
        lines.append(f"Ranked {summary.listed} unlabeled rows in {options.scores}.{known}")
    if (options.top or options.fdr or options.costs) and summary.top:
        lines.append(top_sentence(summary.top))
    if options.scores:
        lines.append(f"Each row is scored by models that never saw it. {meaning(summary.classifier, 'unlabeled')}")
    if lines:
        print("", *lines, sep="\n")
    if options.report:
        print(f"\nWrote the report to {options.report}.")
    if not (options.out or options.scores or options.report or options.json):
        print("\nNothing was saved. Add --out for the model, or --scores for a ranking of the unlabeled rows.")


def _level(text: str) -> float:
    try:
        return flags.as_share(text)
    except ValueError:
        raise ArgumentTypeError(f"write a share such as 0.1, or 10%, not {text!r}") from None


def _costs(text: str) -> tuple[float, float]:
    try:
        miss, alarm = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError(f"write the costs of a miss and of a false alarm, such as 5,1, not {text!r}") from None
    return miss, alarm
