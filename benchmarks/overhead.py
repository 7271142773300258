"""The core time that a study spends outside training, beside another checkout of pulab. It takes about ten minutes."""

import argparse
import re
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

STUDY = "{name: three, protocol: paper, datasets: [wine, digits, breast_cancer], seeds: 3}"  # 180 runs


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(checkout: Path, python: Path | str, cores: int) -> tuple[float, pd.Series]:
    """The seconds outside training, and each run's accuracy by key."""
    command = [python, "-m", "snakemake", "--snakefile", checkout / "Snakefile", "--cores", str(cores)]
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "three.yaml").write_text(STUDY)
        before = children_seconds()
        start = time.perf_counter()
        options = {"cwd": folder, "check": True, "capture_output": True}
        subprocess.run([*command, "--configfile", "three.yaml"], **options)
        wall = time.perf_counter() - start
        total = children_seconds() - before
        training = pd.read_csv(folder / "results/three/origins.csv")["seconds"].sum()
        runs = pd.read_csv(folder / "results/three/runs.csv").query("test_set == 'population'")
        log = "".join(file.read_text() for file in folder.glob(".snakemake/log/*.log"))
    jobs = len(re.findall("^Finished job", log, re.MULTILINE))
    print(f"{jobs} jobs, {wall:.0f} s; {training:.0f} core-seconds in training and {total - training:.0f} outside")
    return total - training, runs.set_index("key")["accuracy"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other checkout, after its `make setup`")
    parser.add_argument("--cores", type=int, default=2)
    arguments = parser.parse_args()
    other = arguments.other.resolve()
    print("The other: ", end="", flush=True)
    theirs, their_accuracies = measure(other, other / ".venv/bin/python", arguments.cores)
    print("This: ", end="", flush=True)
    ours, our_accuracies = measure(Path(__file__).resolve().parents[1], sys.executable, arguments.cores)
    print(f"Outside training: {ours / theirs:.2f}× the other's core time")
    points = 100 * (our_accuracies - their_accuracies).dropna()
    print(
        f"{len(points)} runs have the same key. Their accuracies differ by {points.mean():+.2f} points on average, "
        f"{points.abs().mean():.2f} in absolute value, and at most {points.abs().max():.2f}"
    )


if __name__ == "__main__":
    main()
