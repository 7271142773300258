"""`pulab fit`: from PU data to a saved model, its estimated quality, and a ranking of the unlabeled rows."""

from __future__ import annotations

import zipfile
from argparse import Namespace, RawDescriptionHelpFormatter
from dataclasses import replace
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from pulab._support.text_tables import Table, number
from pulab.cli import flags as pu_file
from pulab.cli.terminal import check_output, note, warn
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
FEW_LABELED = 50
SHARED_ROWS = 0.5


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "fit", help="fit a classifier to PU data", description=DESCRIPTION, formatter_class=RawDescriptionHelpFormatter
    )
    pu_file.add_data_arguments(parser)
    group = parser.add_argument_group("the model")
    group.add_argument("--scenario", choices=SCENARIOS, help="single-sample or case-control; required, see above")
    group.add_argument("--prior", default="auto", help="the population's share of positives (default: auto, estimated)")
    group.add_argument("--method", default="auto", help="auto (a blend), linear, trees, or a PU method such as nnpu")
    group.add_argument("--out", type=Path, metavar="MODEL", help="save the model as this file")
    group.add_argument(
        "--scores", type=Path, metavar="FILE", help="write the unlabeled rows, most likely positives first"
    )
    pu_file.add_prefix_argument(group)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    if not options.scenario:
        raise InputError(f"--scenario is required. {SCENARIO_QUESTION}")
    from pulab.classifier import scored_files as scored
    from pulab.classifier.learning import learn
    from pulab.classifier.options import Options
    from pulab.core.checks import check_labeled_share
    from pulab.tables import pu_file as pu_data
    from pulab.tables.frames import as_seed
    from pulab.tables.writing import check_suffix

    try:
        settings = Options.checked(
            scenario=options.scenario, prior=pu_file.read_prior(options.prior), method=options.method
        )
    except InputError as error:
        raise InputError(f"--{str(error).removeprefix('--')}") from None
    if options.out:
        check_output(options.out, "--out", options.file, options.unlabeled, options.scores)
        if options.out.is_file() and options.out.stat().st_size and not _is_model(options.out):
            raise InputError(f"--out would overwrite {options.out}, which is not a model; name another file")
    if options.scores:
        check_output(options.scores, "--scores", options.file, options.unlabeled)
        check_suffix(options.scores, "--scores")

    with pu_file.naming_flags():
        source = pu_data.read_source(options)
        if settings.prior != "auto":
            check_labeled_share(settings.prior, source.labeled, settings.scenario, slack=1 / len(source.labeled))
        if options.scores:
            scored.check_names(source.tables[0], options.prefix)
        features = pu_data.read_features(source, options)
    if options.unlabeled and options.scenario == "ss":
        _check_taken_out(features.columns, source.labeled)
    outcome = learn(features.columns, source.labeled, features.layout, settings, as_seed(options.seed), note)
    model = replace(outcome.model, about={**outcome.model.about, **features.about})
    print(_summary(model, source.labeled))
    for warning in outcome.warnings:
        warn(warning)
    if source.labeled.sum() < FEW_LABELED:
        warn(f"with {source.labeled.sum()} labeled rows, the model and these figures are rough")
    if options.out:
        model.save(options.out)
        print(f"\nSaved the model as {options.out}. Use it with 'pulab predict'.")
    if options.scores:
        rows = len(source.tables[0])
        scored.write_ranking(options, source.tables[0], source.labeled[:rows], outcome.probabilities[:rows], model)
    if not (options.out or options.scores):
        print("\nNothing was saved. Add --out for the model, or --scores for a ranking of the unlabeled rows.")


def _is_model(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "header.npy" in archive.namelist()


def _check_taken_out(columns: np.ndarray, labeled: np.ndarray) -> None:
    import numpy as np

    from pulab.core.folds import copy_groups

    groups = copy_groups(columns)
    in_pool = np.isin(groups[labeled], groups[~labeled])
    twice = np.bincount(groups[~labeled])[groups[~labeled]] > 1
    if in_pool.mean() > SHARED_ROWS > twice.mean():
        warn(
            f"{in_pool.mean():.0%} of the positives are in the pool too. If they were not taken out, the scenario is cc"
        )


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
