"""Start the workflow from any folder, with Snakemake's own flags."""

import argparse
import shlex
import subprocess
import sys
from itertools import dropwhile, islice, pairwise, takewhile
from pathlib import Path

from pulab._support.outputs import Output, check_outputs
from pulab._support.resources import ROOT
from pulab._support.yaml_file import read_yaml
from pulab.errors import InputError, listing

SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile")
TAKES_A_FILE = ("-configfile", "-configfiles", "-profile", "-config", "-stylesheet", "-metadata")


def run(arguments: list[str]) -> int:
    """Run the workflow, and exit with Snakemake's status."""
    flags = _for_snakemake(arguments)
    from snakemake.cli import main  # only now, so that a faulty config is named at once

    return main(flags)


def record(arguments: list[str]) -> int:
    """Add the datasets that a study's record lacks.

    A dataset that fails does not keep the others from the record. Returns 1 if any did.
    """
    from snakemake.cli import parse_config

    from pulab.methods.plugins import blaming_plugins
    from pulab.study.config.loading import load_study
    from pulab.study.storage.record import unrecorded

    file = _study_file(arguments)
    if not file:
        raise InputError("name the study's file, as in 'pulab record config/replication.yaml'")
    _check_config_keys(arguments)
    parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    parser.add_argument("--config", "-C", nargs="*", default=[])
    given, flags = parser.parse_known_args(arguments)
    with blaming_plugins():
        study = load_study(parse_config(given.config), [file])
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
        print(f"Not recorded in full, for the reasons above: {listing(failed)}.", file=sys.stderr)
    return 1 if failed else 0


def _for_snakemake(arguments: list[str]) -> list[str]:
    # All after "--" are targets, so pulab's own flags go before it.
    end = arguments.index("--") if "--" in arguments else len(arguments)
    flags = arguments[:end]
    targets = arguments[end:]
    _check_config_keys(flags)
    if not any(flag.startswith(("-d", "--directory")) for flag in flags):
        check_outputs([Output(None, Path(".snakemake"), "folder")], [])
    study = []
    file = _study_file(flags)
    if file:
        read_yaml(Path(file))  # Snakemake would load it unchecked
        flags.remove(file)
        study = ["--configfile", str(Path(file).resolve())]
    flags = [_with_built_in_profile(before, flag) for before, flag in pairwise(["", *flags])]
    cores = [] if any(flag.startswith(SETS_CORES) for flag in flags) else ["--cores", "all"]
    return [*flags, "--snakefile", str(ROOT / "Snakefile"), *cores, *study, *targets]


def _check_config_keys(flags: list[str]) -> None:
    settings = dropwhile(lambda flag: flag not in ("--config", "-C"), flags)
    for setting in takewhile(lambda flag: not flag.startswith("-"), islice(settings, 1, None)):
        key, _, value = setting.partition("=")
        section, dot, inner = key.partition(".")
        if dot and value:
            raise InputError(
                f"--config takes no key with a dot; write {shlex.quote(f'{section}={{{inner}: {value}}}')}"
            )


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
