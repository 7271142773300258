"""Start the workflow from any folder, with Snakemake's own flags."""

import argparse
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from pulab._support.resources import ROOT
from pulab._support.yaml_file import check_yaml
from pulab.errors import InputError, listing

SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile")
TAKES_A_FILE = ("-configfile", "-configfiles", "-profile", "-config", "-stylesheet", "-metadata")


def run(arguments: list[str]) -> int:
    """It exits with Snakemake's status."""
    flags = _for_snakemake(arguments)
    from snakemake.cli import main  # only now, so that a faulty config is named at once

    return main(flags)


def record(arguments: list[str]) -> int:
    """A dataset that fails does not keep the others from the record. Returns 1 if any did."""
    from snakemake.cli import parse_config
    from snakemake.common.configfile import load_configfile
    from snakemake.utils import update_config

    from pulab.methods.plugins import blaming_plugins
    from pulab.study.config.loading import load_study
    from pulab.study.storage.record import unrecorded

    file = _study_file(arguments)
    if not file:
        raise InputError("name the study's file, as in 'pulab record config/replication.yaml'")
    check_yaml(Path(file))
    parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    parser.add_argument("--config", "-C", nargs="*", default=[])
    given, flags = parser.parse_known_args(arguments)
    config = load_configfile(file)
    update_config(config, parse_config(given.config))
    with blaming_plugins():
        study = load_study(config, [file])
    if not study.record:
        raise InputError("set this config key to the folder that is to hold the record", key="record")
    datasets = unrecorded(study)
    if not datasets:
        print(f"{study.record} has every run of this study.")
    failed = []
    for dataset in datasets:
        command = _for_snakemake(["record", *flags, "--config", *given.config, f"datasets={dataset}"])
        if subprocess.call([sys.executable, "-m", "snakemake", *command]):
            failed.append(dataset)
    if failed:
        print(f"Not recorded, for the reasons above: {listing(failed)}.", file=sys.stderr)
    return 1 if failed else 0


def _for_snakemake(arguments: list[str]) -> list[str]:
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
    return [*flags, "--snakefile", str(ROOT / "Snakefile"), *cores, *study, *targets]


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
