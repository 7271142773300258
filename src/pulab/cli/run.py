"""`pulab run`: the workflow, from any folder."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from pulab._support.resources import ROOT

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


def run(arguments: list[str]) -> None:
    """argparse is not used, since Snakemake must get its flags exactly as they were typed."""
    from snakemake.cli import main

    from pulab._support.yaml_file import check_yaml

    # All after "--" are targets, so pulab's own flags go before it.
    end = arguments.index("--") if "--" in arguments else len(arguments)
    flags = arguments[:end]
    targets = arguments[end:]
    study = []
    file = _study_file(flags)
    if file:
        check_yaml(Path(file))
        flags.remove(file)
        study = ["--configfile", str(Path(file).resolve())]
    flags = [_with_built_in_profile(before, flag) for before, flag in pairwise(["", *flags])]
    cores = [] if any(flag.startswith(SETS_CORES) for flag in flags) else ["--cores", "all"]
    main([*flags, "--snakefile", str(ROOT / "Snakefile"), *cores, *study, *targets])


def _study_file(flags: list[str]) -> str | None:
    for before, flag in pairwise(["", *flags]):
        is_value = before.endswith(TAKES_A_FILE) or flag.startswith("-") or (before and "=" in flag)
        if flag.lower().endswith((".yaml", ".yml")) and not is_value:
            return flag
    return None


def _with_built_in_profile(before: str, flag: str) -> str:
    if flag.startswith("--profile="):
        return f"--profile={_built_in_profile(flag.removeprefix('--profile='))}"
    return _built_in_profile(flag) if before == "--profile" else flag


def _built_in_profile(name: str) -> str:
    shipped = ROOT / "profiles" / name.removeprefix("profiles/")
    return str(shipped) if shipped.is_dir() and not Path(name).exists() else name
