"""`pulab fit`: from PU data to a saved model, its estimated quality, and a ranking of the unlabeled rows."""

from __future__ import annotations

from argparse import Namespace, RawDescriptionHelpFormatter
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from pulab._support.text_tables import Table, number
from pulab.cli import flags
from pulab.cli.predict import meaning
from pulab.cli.terminal import warn
from pulab.core.scenarios import SCENARIO_NAMES, SCENARIO_QUESTION, SCENARIOS
from pulab.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from pulab.classifier.fitted import Fitted

DESCRIPTION = f"""Fit a classifier to labeled positives and unlabeled rows.

  pulab fit leads.csv --label bought --positive yes --scenario ss --prior 0.2 --out model
  pulab fit customers.csv --unlabeled market.csv --scenario cc --out model

{fill(f"Which scenario? {SCENARIO_QUESTION}", 100)}"""
NAMES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1", "auc": "AUC"}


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
    flags.add_prefix_argument(group)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    if not options.scenario:
        raise InputError(f"--scenario is required. {SCENARIO_QUESTION}")
    from pulab.classifier.file_fitting import Embedding, Outputs, fit_file
    from pulab.classifier.options import Options

    fitted = fit_file(
        flags.file_of(options),
        Embedding(encoder=options.encoder, image_size=options.image_size),
        Options.checked(scenario=options.scenario, prior=flags.read_prior(options.prior), method=options.method),
        options.seed,
        Outputs(model=options.out, scores=options.scores, prefix=options.prefix),
    )
    print(_summary(fitted.model, fitted.labeled))
    for warning in fitted.warnings:
        warn(warning)
    if options.out:
        print(f"\nSaved the model as {options.out}. Use it with 'pulab predict'.")
    ranking = fitted.ranking
    if ranking:
        print(
            f"\nRanked the {ranking.rows} unlabeled rows in {options.scores}. About {ranking.expected_positives:.0f} "
            f"are positive, and {ranking.predicted_positives} score above 0.5.\nThe score is "
            f"{meaning(fitted.model.scenario, 'unlabeled')}. It comes from models that never saw the row."
        )
    if not (options.out or options.scores):
        print("\nNothing was saved. Add --out for the model, or --scores for a ranking of the unlabeled rows.")


def _summary(model: Fitted, labeled: np.ndarray) -> str:
    prior = f"{model.prior:.3g}, as given"
    estimate = model.about["prior_estimate"]
    if estimate:
        lower, upper = estimate["interval"]
        prior = (
            f"{model.prior:.3g}, estimated (95% interval {lower:.3g} to {upper:.3g}; too high if the classes overlap)"
        )
    rows = [[NAMES[name], *(number(value, 3) for value in values)] for name, values in model.about["quality"].items()]
    return (
        f"\n{SCENARIO_NAMES[model.scenario].capitalize()} data, {labeled.sum()} labeled and {(~labeled).sum()} "
        f"unlabeled rows.\nPrior: {prior}.\n\nQuality on new rows, estimated from held-out rows, with 95% intervals:\n"
        f"{Table('', ['', 'Estimate', 'From', 'To'], rows).text()}\n"
        "These hold if the prior and the scenario are right, and the labeled rows are a random choice of the positives."
    )
