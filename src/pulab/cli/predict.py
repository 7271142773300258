"""`pulab predict`: score a file with a saved model."""

from __future__ import annotations

from argparse import ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pulab.cli import flags
from pulab.cli.terminal import warn
from pulab.core.scenarios import Scenario, is_one_sample

if TYPE_CHECKING:
    from pulab.classifier.estimator import PUClassifier

FEWEST_TO_JUDGE = 100


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "predict",
        help="score a file with a saved model",
        description="Write the file's rows and columns in their order, with three more: 'score', the probability of "
        "being positive; 'prediction', 1 where that is above the threshold; and 'unusual', which names the columns "
        "that lie far outside the training range.",
    )
    parser.add_argument("model", type=Path, help="from 'pulab fit --out'")
    parser.add_argument("file", type=Path, help="a table with the columns of the fit, or a folder of images")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help=".csv, .tsv, .parquet or .jsonl")
    parser.add_argument(
        "--rows",
        choices=["new", "unlabeled"],
        help="new: drawn from the population. unlabeled: rows that could have been labeled and were not, which in ss "
        "data makes them less likely to be positive. By default the fit's label column decides, and without it: new",
    )
    parser.add_argument(
        "--allow", nargs="+", default=[], metavar="COLUMN", help="accept a column that seems to be in other units"
    )
    parser.add_argument("--force", action="store_true", help="accept every column that seems to be in other units")
    parser.add_argument(
        "--explain",
        action="store_true",
        help="add the three columns that moved each score most, and by how much in log odds",
    )
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--top", type=flags.at_least(1), metavar="K", help="write only the K highest rows, best first")
    budget.add_argument(
        "--threshold", type=_probability, default=0.5, metavar="T", help="predict 1 above this score (default: 0.5)"
    )
    parser.add_argument(
        "--encoder", metavar="FOLDER", help="the folder of the text or image encoder, if it has moved since the fit"
    )
    group = parser.add_argument_group("leaving out the rows that have an answer")
    group.add_argument(
        "--history", type=Path, metavar="FILE.db", help="leave out the rows that have an answer in this history"
    )
    group.add_argument(
        "--checked",
        "--audit",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="leave out the rows that have an answer in these files",
    )
    group.add_argument(
        "--id",
        metavar="COLUMN",
        help="the column of the ids (default: the history's, or one that is recognised as an id)",
    )
    flags.add_prefix_argument(parser)
    flags.add_reading_arguments(parser.add_argument_group("reading the file"))
    parser.set_defaults(run=run, category=[])


def run(options: Namespace) -> None:
    import numpy as np

    from pulab._support.outputs import Output, check_outputs
    from pulab.classifier.estimator import PUClassifier
    from pulab.cli.scoring import FileScorer
    from pulab.cli.sheets.guard import AnswerGuard
    from pulab.report.fit_summary import top_sentence

    check_outputs(
        [Output("out", options.out, "rows")], [options.file, options.model, options.history, *options.checked]
    )
    out = AnswerGuard("out", options.out, options.file, flags.reading_of(options))
    out.check()
    classifier = PUClassifier.load(options.model)
    evidence = classifier.evidence_
    scorer = FileScorer(classifier, options)
    written = scorer.write(out)
    probabilities = np.concatenate(scorer.probabilities)
    positives = min(written, int((probabilities > scorer.threshold).sum()))

    if not evidence.has_signal:
        warn("this model was no better than chance when it was fitted, on the rows that were held out")
    if scorer.unusual:
        column = f"{options.prefix}unusual"
        warn(f"{scorer.unusual} rows have no values, or one far outside the training range; see the column {column!r}")
    if scorer.threshold == 0.5 and written >= FEWEST_TO_JUDGE and positives in (0, written):
        warn(
            "every row has the same prediction. Likely causes: a wrong prior or scenario at the fit, features that "
            "say little, or rows that are unlike the fitted ones"
        )
    count = "" if evidence.doubt_of_probabilities else f"; {positives} are predicted positive"
    print(f"Wrote {written} rows to {options.out}{count}.")
    unknown = probabilities[probabilities < 1] if scorer.label else probabilities
    listed = positives - (len(probabilities) - len(unknown))
    if scorer.known:
        print(f"{scorer.left_out} rows that have an answer are left out.")
        print("For the number of positives to expect among the best of the others, use 'pulab fit --top'.")
    elif listed > 0 and evidence.knows_top:
        (top,) = evidence.tops(unknown, np.array([listed]), scorer.rows)
        print(f"{'Leave the labeled ones aside. ' if listed < positives else ''}{top_sentence(top)}")
        print(f"{evidence.basis_of_quality()} It takes these rows to be like the fitted ones.")
    elif positives and evidence.next_step:
        print("How many of them are positive is not known: the model was fitted without --audit or --random-labels.")
    if options.top and evidence.answered and not scorer.known:
        print("Rows that were looked up before can be among them. To leave those out, add --history or --checked.")
    if scorer.label:
        known = "are left out" if options.top else "score 1"
        print(f"The column {scorer.label!r} marks the labeled rows, which {known}. To ignore it, add --rows new.")
    print(meaning(classifier, scorer.rows))


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"write a probability from 0 to 1, not {text!r}")


def meaning(classifier: PUClassifier, rows: str) -> str:
    doubt = classifier.evidence_.doubt_of_probabilities
    return f"The score is {_probability_of(classifier.model_.scenario, rows)}. {doubt or ''}".strip()


def _probability_of(scenario: Scenario, rows: str) -> str:
    if not is_one_sample(scenario):
        return "the probability that a row of the population is positive, which in cc data holds for unlabeled rows too"
    if rows == "new":
        return "the probability that a new row is positive. For rows that stayed unlabeled, use --rows unlabeled"
    return "the probability that a row is positive, given that it stayed unlabeled"
