"""`pulab predict`: score a file with a saved model."""

from __future__ import annotations

from argparse import ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pulab.cli import flags
from pulab.core.scenarios import Scenario, is_one_sample

if TYPE_CHECKING:
    from pulab.classifier.fitted import Fitted


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "predict",
        help="score a file with a saved model",
        description="Write the file's rows and columns in their order, with two more: 'score', the probability of "
        "being positive, and 'prediction', 1 where that is above the threshold.",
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
    parser.add_argument("--force", action="store_true", help="score a file that is far from the fitted rows")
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
    flags.add_prefix_argument(parser)
    flags.add_reading_arguments(parser.add_argument_group("reading the file"))
    parser.set_defaults(run=run, category=[])


def run(options: Namespace) -> None:
    from pulab.classifier.scored_files import Budget, score_file
    from pulab.classifier.summary import ground_of_quality, top_sentence

    scored = score_file(
        options.model,
        options.file,
        options.out,
        reading=flags.reading_of(options),
        rows=options.rows,
        prefix=options.prefix,
        encoder=options.encoder,
        budget=Budget(options.threshold, options.top),
        force=options.force,
        explains=options.explain,
    )
    print(f"Wrote {scored.rows} rows to {options.out}; {scored.positives} are predicted positive.")
    if scored.top:
        others = "Leave the labeled ones aside. " if scored.top.rows < scored.positives else ""
        print(f"{others}{top_sentence(scored.top)}")
        print(f"{ground_of_quality(scored.model)} It takes these rows to be like the fitted ones.")
    elif scored.positives and scored.model.about["ground"] in ("labels", "outside"):
        print("How many of them are positive is not known: the model was fitted without --audit or --random-labels.")
    if scored.label:
        known = "are left out" if options.top else "score 1"
        print(f"The column {scored.label!r} marks the labeled rows, which {known}. To ignore it, add --rows new.")
    print(meaning(scored.model, scored.kind))


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"write a probability from 0 to 1, not {text!r}")


def meaning(model: Fitted, rows: str) -> str:
    guess = (
        " Its size rests on a guess at the prior, so trust only its order." if model.about["ground"] == "labels" else ""
    )
    return f"The score is {_probability_of(model.scenario, rows)}.{guess}"


def _probability_of(scenario: Scenario, rows: str) -> str:
    if not is_one_sample(scenario):
        return "the probability that a row of the population is positive, which in cc data holds for unlabeled rows too"
    if rows == "new":
        return "the probability that a new row is positive. For rows that stayed unlabeled, use --rows unlabeled"
    return "the probability that a row is positive, given that it stayed unlabeled"
