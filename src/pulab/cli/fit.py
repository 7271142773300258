"""`pulab fit`: from PU data to a saved model, its estimated quality, and a ranking of the unlabeled rows."""

from __future__ import annotations

from argparse import Namespace, RawDescriptionHelpFormatter
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from pulab.cli import flags
from pulab.cli.predict import meaning
from pulab.cli.terminal import keeping_warnings, warn
from pulab.core.scenarios import SCENARIO_QUESTION, SCENARIOS
from pulab.errors import InputError

if TYPE_CHECKING:
    from pulab.classifier.file_fitting import FileFit

DESCRIPTION = f"""Fit a classifier to labeled positives and unlabeled rows.

  pulab fit leads.csv --label bought --positive yes --scenario ss --prior 0.2 --out model
  pulab fit customers.csv --unlabeled market.csv --scenario cc --out model

{fill(f"Which scenario? {SCENARIO_QUESTION}", 100)}"""


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "fit", help="fit a classifier to PU data", description=DESCRIPTION, formatter_class=RawDescriptionHelpFormatter
    )
    flags.add_data_arguments(parser)
    group = parser.add_argument_group("the model")
    group.add_argument("--scenario", choices=SCENARIOS, help="single-sample or case-control; required, see above")
    group.add_argument("--prior", default="auto", help="the population's share of positives (default: auto, estimated)")
    group.add_argument("--method", default="auto", help="auto (a blend), linear, trees, or a PU method such as nnpu")
    group.add_argument("--out", type=Path, metavar="MODEL", help="save the model as this file")
    group.add_argument(
        "--scores", type=Path, metavar="FILE", help="write the unlabeled rows, most likely positives first"
    )
    group.add_argument("--top", type=flags.at_least(1), metavar="K", help="keep only the first K rows in --scores")
    group.add_argument("--report", type=Path, metavar="FILE.html", help="write a page with the warnings and figures")
    group.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto", help="where a network trains")
    flags.add_prefix_argument(group)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    if not options.scenario:
        raise InputError(f"--scenario is required. {SCENARIO_QUESTION}")
    from pulab.classifier.file_fitting import Embedding, Outputs, fit_file
    from pulab.classifier.options import Options

    if options.top and not options.scores:
        raise InputError("--top shortens the ranking; add --scores FILE")
    terms = {"scenario": options.scenario, "prior": flags.read_prior(options.prior)}
    with keeping_warnings() as of_columns:
        fitted = fit_file(
            flags.file_of(options),
            Embedding(encoder=options.encoder, image_size=options.image_size),
            Options.checked(**terms, method=options.method, device=options.device),
            options.seed,
            Outputs(
                model=options.out, scores=options.scores, report=options.report, top=options.top, prefix=options.prefix
            ),
        )
    if options.report:
        from pulab.report.fit_page import write_fit_page

        write_fit_page(fitted, of_columns, options.file.name, options.report)
    print(_summary(fitted), flush=True)
    for warning in fitted.warnings:
        warn(warning)
    if options.out:
        print(f"\nSaved the model as {options.out}. Use it with 'pulab predict'.")
    if options.scores:
        print(f"\n{_ranking(fitted, options)}")
    if options.report:
        print(f"\nWrote the report to {options.report}.")
    if not (options.out or options.scores or options.report):
        print("\nNothing was saved. Add --out for the model, or --scores for a ranking of the unlabeled rows.")


def _summary(fitted: FileFit) -> str:
    from pulab.classifier import summary

    parts = [fitted.verdict, "\n".join(summary.facts(fitted.outcome))]
    table = summary.quality_table(fitted.outcome)
    if table:
        parts.append(f"Quality on new rows, estimated from held-out rows, with 95% intervals:\n{table.text()}")
        parts.append(table.caption)
    return "\n\n".join(filter(None, parts))


def _ranking(fitted: FileFit, options: Namespace) -> str:
    from pulab.classifier.summary import top_sentence

    assert fitted.ranking
    top, predicted = fitted.ranking
    model = fitted.outcome.model
    lines = [f"Ranked {top.rows} unlabeled rows in {options.scores}; {predicted} score above 0.5."]
    if options.top and model.about["has_signal"]:
        lines.append(top_sentence(top))
    lines.append(f"The score is {meaning(model.scenario, 'unlabeled')}. It comes from models that never saw the row.")
    return "\n".join(lines)
