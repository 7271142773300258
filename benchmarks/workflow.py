"""Time the workflow as a user runs it: a dry run of the paper's study, and the full wine grid on two cores and one."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from pulab._support.resources import CONFIG, ROOT
from pulab.study.storage.results import Results


def snakemake(folder: str, *arguments: str) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def seconds_in_steps(results: Results) -> float:
    """Every wine run takes as many steps, and one without a test curve does next to nothing else.

    The median leaves out each job's first run, which also loads the compiled kernels.
    """
    without_curve = results.runs["key"][~results.runs["c"].isin(results.curves["c"])]
    return len(results.origins) * results.origins.set_index("key")["seconds"][without_curve].median()


def main() -> None:
    paper = ["--configfile", str(CONFIG / "paper.yaml")]
    with TemporaryDirectory() as folder:
        dry_run = statistics.median(snakemake(folder, "--dry-run", *paper) for _ in range(3))
    print(f"Dry run of config/paper.yaml: {dry_run:.1f} s", flush=True)

    walls, runs = {}, {}
    for cores in (2, 1):
        with TemporaryDirectory() as folder:
            walls[cores] = snakemake(folder, "--cores", str(cores), *paper, "--config", "datasets=wine")
            results = Results.read(Path(folder, "results", "paper"))
        runs[cores], outside = results.runs, 1 - seconds_in_steps(results) / (cores * walls[cores])
        print(f"wine with --cores {cores}: {walls[cores]:.0f} s, {outside:.1%} outside training steps", flush=True)
    print(f"Two cores against one: {walls[1] / walls[2]:.2f}×; the same runs.csv: {runs[1].equals(runs[2])}")


if __name__ == "__main__":
    main()
