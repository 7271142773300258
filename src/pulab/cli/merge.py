"""`pulab merge`: one report from the results of several studies or people."""

from argparse import Namespace
from pathlib import Path
from typing import Any


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "merge",
        help="merge results by their runs' keys, and report on them",
        description="Write the runs of all the folders to a new one, with its tables, figures and report. A run that "
        "several have counts once. Results of other data, settings or code under one name are refused.",
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="results, such as results/mine")
    parser.add_argument("--out", required=True, type=Path, metavar="FOLDER", help="a new folder")
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from pulab.report.merged import merge

    results = merge(options.folders, options.out)
    print(f"Merged {len(results.origins)} runs. Open {options.out / 'report.html'}")
