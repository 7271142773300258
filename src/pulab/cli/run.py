"""`pulab run`: the workflow, from any folder."""

import os
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from pulab.resources import ROOT

SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile")
TAKES_A_FILE = ("-configfile", "-configfiles", "-profile", "-config", "-stylesheet", "-metadata")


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
    for before, argument in pairwise(["", *arguments]):
        is_file = argument.lower().endswith((".yaml", ".yml")) and not (before and "=" in argument)
        if is_file and not before.endswith(TAKES_A_FILE):
            check_yaml(Path(argument))
            study = ["--configfile", str(Path(argument).resolve())]
            arguments.remove(argument)
            break
    arguments = [_built_in_profile(a) if b == "--profile" else a for b, a in pairwise(["", *arguments])]
    has_cores = any(argument.startswith(SETS_CORES) for argument in arguments)
    cores = [] if has_cores else ["--cores", "all"]
    snakefile = ["--snakefile", str(ROOT / "Snakefile")]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *arguments, *snakefile, *cores, *study])


def _built_in_profile(name: str) -> str:
    shipped = ROOT / "profiles" / name.removeprefix("profiles/")
    return str(shipped) if shipped.is_dir() and not Path(name).exists() else name
