"""`pulab verify`: check a submission to a leaderboard, and train a part of it again."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pulab.errors import InputError

SHOWN = ("accuracy", "f1", "auc")


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "verify",
        help="check a submission to a leaderboard, and train a part of it again",
        description="Check that the results come from this file and have every run of the leaderboard's design, and "
        "train some of them again from nothing. It runs the method's file, so read that first.",
    )
    parser.add_argument("method", type=Path, metavar="METHOD.py", help="the plug-in")
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="its results, such as results/leaderboard")
    parser.add_argument(
        "--samples", type=int, default=10, metavar="N", help="how many samples to train on again (default: 10)"
    )
    parser.add_argument(
        "--board",
        type=Path,
        metavar="FILE",
        help="the leaderboard's config (default: the built-in one of the results' name)",
    )
    parser.add_argument("--data-dir", type=Path, metavar="FOLDER", help="as the config's data_dir")
    parser.add_argument("--cache-dir", type=Path, metavar="FOLDER", help="as the config's cache_dir")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="a new folder, for the leaderboard with the method")
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from pulab._support.text_tables import Table, number
    from pulab.methods.plugins import blaming_plugins
    from pulab.notebook.submission import Submission, faults_of_rerun
    from pulab.report.merged import check_new
    from pulab.report.names import frequency
    from pulab.report.outputs import write_outputs

    if options.samples < 1:
        raise InputError("must be at least 1", key="samples", value=options.samples)
    if options.out:
        check_new(options.out)
    with blaming_plugins():
        places = {"data_dir": options.data_dir, "cache_dir": options.cache_dir}
        submission = Submission.read(options.folder, options.method, options.board, **places)
        _refuse(submission.faults())
        pairs = submission.rerun(options.samples)
    rows = [
        [run["dataset"], run["scenario"], frequency(run["c"]), str(run["seed"]), run["method"]]
        + [f"{number(100 * run[metric])} / {number(100 * run[f'{metric}_again'])}" for metric in SHOWN]
        for run in pairs.to_dict("records")
    ]
    header = ["Dataset", "Data", "c", "Seed", "Method", "Accuracy", "F1", "AUC"]
    print(f"Submitted / trained again, in percent\n{Table('', header, rows, stubs=5).text()}")
    _refuse(faults_of_rerun(pairs))
    print(
        f"Verified: {options.method} ({submission.plugin.checksum}) has all {len(submission.claimed.run_names)} runs "
        f"of the design in {submission.board}, and the {len(pairs)} that were trained again agree."
    )
    if not submission.record:
        print("This leaderboard has no record here, so there are no other methods to set it beside.")
    if options.out:
        results = submission.beside_the_record()
        results.write(options.out)
        print(f"Open {write_outputs(results, options.out)}")


def _refuse(faults: Iterable[str]) -> None:
    if found := list(faults):
        raise InputError("\n- ".join(["the submission is not verified:", *found]))
