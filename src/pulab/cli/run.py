"""`pulab run`: the workflow, from any folder."""

import os
import sys
from pathlib import Path
from typing import Any, NoReturn

from pulab.resources import ROOT

SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile")


def add_parser(commands: Any) -> None:
    commands.add_parser(
        "run",
        usage="pulab run [STUDY.yaml] [--cores N] [Snakemake's targets and flags]",
        help="run a study",
        description="Run a study, and write its results under results/ in this folder. Without a file it runs the "
        "quick study. 'pulab run STUDY.yaml download' only reads and checks the data.",
    )


def run(arguments: list[str]) -> NoReturn:
    """argparse is not used, since Snakemake must get its flags exactly as they were typed."""
    from pulab.study.yaml_file import check_yaml

    study = []
    # A file that follows a flag's value, as in `--cores 2 mine.yaml`, is the study too.
    for before, argument in zip(["", *arguments], arguments, strict=False):
        is_file = argument.lower().endswith((".yaml", ".yml")) and "=" not in argument
        if is_file and not argument.startswith("-") and (not before.startswith("--") or before == "--dry-run"):
            check_yaml(Path(argument))
            study = ["--configfile", str(Path(argument).resolve())]
            arguments.remove(argument)
            break
    has_cores = any(argument.startswith(SETS_CORES) for argument in arguments)
    cores = [] if has_cores else ["--cores", "all"]
    snakefile = ["--snakefile", str(ROOT / "workflow" / "Snakefile")]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *arguments, *snakefile, *cores, *study])
