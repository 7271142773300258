"""`pulab predict`: score a file with a saved model."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pulab.cli import flags as pu_file
from pulab.cli.terminal import check_output, warn
from pulab.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

    from pulab.tables.readers import RawTable

FEWEST_TO_JUDGE = 100


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "predict",
        help="score a file with a saved model",
        description="Write the file's rows and columns in their order, with two more: 'score', the probability of "
        "being positive, and 'prediction', 1 where that is above 0.5.",
    )
    parser.add_argument("model", type=Path, help="from 'pulab fit --out'")
    parser.add_argument("file", type=Path, help="a table with the columns of the fit, or a folder of images")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help=".csv, .tsv, .parquet or .jsonl")
    parser.add_argument(
        "--rows",
        choices=["new", "unlabeled"],
        default="new",
        help="new: drawn from the population (the default). unlabeled: rows that could have been labeled and were "
        "not, which in ss data makes them less likely to be positive",
    )
    parser.add_argument("--encoder", metavar="FOLDER", help="where the encoder of texts or images is now")
    pu_file.add_prefix_argument(parser)
    pu_file.add_reading_arguments(parser.add_argument_group("reading the file"))
    parser.set_defaults(run=run, category=[])


def run(options: Namespace) -> None:
    from scipy.special import expit

    from pulab.classifier import scored_files as scored
    from pulab.classifier.fitted import Fitted
    from pulab.tables.columns.layout import LayoutReader
    from pulab.tables.readers.chunks import read_chunks
    from pulab.tables.writing import check_suffix

    check_output(options.out, "--out", options.file, options.model)
    check_suffix(options.out, "--out")
    model = Fitted.load(options.model)
    reading = pu_file.reading_of(options)
    positives = 0
    encoder = model.about.get("encoder")
    if not (encoder or model.layout):
        raise InputError(f"{options.model} was fitted on an array, whose columns have no names; fit it on a data frame")

    def scored_chunks(tables: Iterable[RawTable]) -> Iterator[pa.Table]:
        nonlocal positives
        for chunk in tables:
            probabilities = expit(model.logits(reader.read(chunk), options.rows))
            positives += int((probabilities > 0.5).sum())
            yield scored.with_scores(chunk.cells, probabilities, options.prefix)

    with pu_file.naming_flags():
        names = model.layout.names if model.layout else [model.about["encoder"]["column"]]
        chunks = filter(len, read_chunks(options.file, names, reading))
        first = next(chunks, None)
        if first is None:
            raise InputError(f"{options.file} has no rows")
        scored.check_names(first, options.prefix)
        if model.layout:
            reader: Any = LayoutReader(model.layout, reading)
        else:
            from pulab.encoders.encoding import Encoding  # torch takes seconds to import

            reader = Encoding.as_fitted(model.about["encoder"], options.encoder)
        rows = scored.write(scored_chunks(chain([first], chunks)), options.out, first.has_semicolons)

    for warning in [*first.warnings, *(reader.warnings() if model.layout else [])]:
        warn(warning)
    if rows >= FEWEST_TO_JUDGE and positives in (0, rows):
        warn(
            "every row has the same prediction. Likely causes: a wrong prior or scenario at the fit, features that "
            "say little, or rows that are unlike the fitted ones"
        )
    print(f"Wrote {rows} rows to {options.out}; {positives} are predicted positive.")
    print(f"The score is {scored.meaning(model, options.rows)}.")
