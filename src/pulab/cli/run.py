"""`pulab run` and `pulab record`: the workflow, from any folder."""

import sys
from typing import Any


def add_parser(commands: Any) -> None:
    commands.add_parser(
        "run",
        usage="pulab run [STUDY.yaml] [--cores N] [Snakemake's targets and flags]",
        help="run a study",
        description="Run a study, and write its results under results/ in this folder. Without a file it runs the "
        "quick study. 'pulab run STUDY.yaml download' only reads and checks the data.",
    )
    commands.add_parser(
        "record",
        usage="pulab record STUDY.yaml [--cores N] [Snakemake's flags]",
        help="add what a study's record lacks",
        description="Run the datasets of which the study's record lacks a run, and add them to it one at a time, so "
        "that an interruption leaves whole datasets.",
    )


def hand_over(arguments: list[str]) -> None:
    """Run one of these commands, if it is asked for, and exit. argparse would not leave Snakemake's flags as typed."""
    if arguments[:1] in (["run"], ["record"]):
        from pulab.pipeline import launch

        command, *flags = arguments
        sys.exit(launch.run(flags) if command == "run" else launch.record(flags))
