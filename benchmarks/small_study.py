"""A study of a few seconds, for the trials of faults and of a cluster."""

import subprocess
import sys
from pathlib import Path

STUDY = """
datasets: [wine]
label_frequencies: [0.5]
seeds: 3
training: {epochs: 20}
"""
# Quicker, but its jobs may end before a cluster can cancel one.
NARROW = STUDY.replace("epochs", "hidden: [32, 32], epochs")


def command(*flags: str) -> list[str]:
    return [str(Path(sys.executable).with_name("pulab")), "run", "small.yaml", *flags]


def prepare(folder: Path, study: str = STUDY) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "small.yaml").write_text(study)
    return folder


def run(folder: Path, *flags: str, check: bool = True) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command("--cores", "2", *flags), cwd=folder, capture_output=True, text=True)
    if check and done.returncode:
        raise RuntimeError(done.stderr)
    return done


def runs_csv(folder: Path) -> bytes:
    return (folder / "results/small/runs.csv").read_bytes()


def stored(folder: Path) -> dict[Path, int]:
    """The costly files, with the times at which they were written."""
    patterns = ["results/_runs/*/[!.]*.json", "cache/features/*/summary.json", "cache/datasets/*/summary.json"]
    return {file: file.stat().st_mtime_ns for pattern in patterns for file in folder.glob(pattern)}
