"""`pulab fit`: from PU data to a saved model, a ranking of the unlabeled rows, and the figures that have a ground."""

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
    from pulab.classifier.file_fitting import FileFit

DESCRIPTION = f"""Fit a classifier to labeled positives and unlabeled rows.

  pulab fit leads.csv --label bought --positive yes --scenario ss --prior 0.2 --out model
  pulab fit customers.csv --unlabeled market.csv --scenario cc --out model
  pulab fit leads.csv --label bought --scenario ss --audit sheet.csv --fdr 0.2 --scores list.csv

The labels alone give a ranking. A prior or a labelling rate from outside gives a count. A random audit, from
'pulab audit', gives the count, the quality and what the top of the ranking holds.

{fill(f"Which scenario? {SCENARIO_QUESTION}", 100)}"""


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "fit", help="fit a classifier to PU data", description=DESCRIPTION, formatter_class=RawDescriptionHelpFormatter
    )
    flags.add_data_arguments(parser)
    flags.add_known_arguments(parser, by="give the audit's counts and quality for each value of this column")
    group = parser.add_argument_group("the model")
    group.add_argument("--scenario", choices=SCENARIOS, help="single-sample or case-control; required, see above")
    group.add_argument(
        "--prior", metavar="SHARE", help="the population's share of positives, or a range such as 0.2,0.3"
    )
    group.add_argument("--label-frequency", metavar="SHARE", help="or the labeled share of the positives, or a range")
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
        "--fdr", type=_level, metavar="Q", help="or as many as the audit allows, with this share of false ones"
    )
    cut.add_argument(
        "--costs", type=_costs, metavar="MISS,ALARM", help="or those that pay, by the costs of a miss and a false alarm"
    )
    group.add_argument("--report", type=Path, metavar="FILE.html", help="write a page with the warnings and figures")
    group.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto", help="where a network trains")
    flags.add_prefix_argument(group)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    if not options.scenario:
        raise InputError(f"--scenario is required. {SCENARIO_QUESTION}")
    from pulab.classifier.file_fitting import Embedding, Outputs, fit_file
    from pulab.classifier.options import Options
    from pulab.classifier.ranking import Choice

    if options.top and not options.scores:
        raise InputError("--top shortens the ranking; add --scores FILE")
    terms = {key: getattr(options, key) for key in ("scenario", "random_labels", "method", "device")}
    terms |= {key: flags.read_figure(getattr(options, key), key) for key in ("prior", "label_frequency")}
    with keeping_warnings() as of_columns:
        fitted = fit_file(
            flags.file_of(options),
            Embedding(encoder=options.encoder, image_size=options.image_size),
            flags.known_of(options),
            Options.checked(**terms),
            options.seed,
            Outputs(
                model=options.out,
                scores=options.scores,
                report=options.report,
                top=options.top,
                choice=Choice(options.fdr, options.costs),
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
    if options.scores or options.fdr or options.costs:
        print(f"\n{_ranking(fitted, options)}")
    if options.report:
        print(f"\nWrote the report to {options.report}.")
    if not (options.out or options.scores or options.report):
        print("\nNothing was saved. Add --out for the model, or --scores for a ranking of the unlabeled rows.")


def _summary(fitted: FileFit) -> str:
    from pulab.classifier import summary

    fit = fitted.conclusion
    ground = fit.model.about["ground"]
    parts = [fitted.verdict, "\n".join(summary.facts(fit))]
    if summary.count(fit) or ground == "labels":
        parts.append("\n".join([*summary.count_sentences(fit), summary.ground_of_count(fit.model)]))
    rates = summary.rate_table(fit)
    parts.append(rates.text() if rates else None)
    quality = summary.quality_table(fit)
    if quality:
        parts.append(f"Quality on new rows, estimated from held-out rows, with 95% intervals:\n{quality.text()}")
        parts.append(quality.caption)
    parts += [f"{table.caption}\n{table.text()}" for table in summary.group_tables(fit.model, fitted.by)]
    parts.append(summary.next_step(fit.model))
    return "\n\n".join(filter(None, parts))


def _ranking(fitted: FileFit, options: Namespace) -> str:
    from pulab.classifier import summary

    model = fitted.conclusion.model
    lines = list(summary.choice_sentences(fitted.choice, fitted.top))
    if options.scores:
        known = " The known ones are left out." if fitted.given.known else ""
        lines.append(f"Ranked {len(fitted.listed)} unlabeled rows in {options.scores}.{known}")
    if fitted.top and (options.top or options.fdr or options.costs):
        lines.append(summary.top_sentence(fitted.top))
    if options.scores:
        lines.append(f"{meaning(model, 'unlabeled')} It comes from models that never saw the row.")
    return "\n".join(lines)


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
