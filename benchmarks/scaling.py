"""How a job grows with its data: its time on ten times the rows, and its memory on 60000 × 10780 features (Linux)."""

import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pulab._support import hardware
from pulab.core.settings import Training
from pulab.datasets.prepared import Dataset, Features, Prepared
from pulab.datasets.splits import Labels
from pulab.encoders.model_files import ModelFiles
from pulab.study.config.grid import Cell, Sampling
from pulab.study.running.runner import run_cells
from pulab.study.samples.draws import draw


def write_features(folder: Path, rows: int, width: int) -> Path:
    folder.mkdir()
    folder = folder.resolve()
    features = np.lib.format.open_memmap(folder / "features.npy", "w+", np.float32, (rows, width))
    rng = np.random.default_rng(0)
    for start in range(0, rows, 1000):
        rng.standard_normal(out=features[start : start + 1000], dtype=np.float32)
    np.savez(folder / "labels.npz", y=(features[:, 0] > 0).astype(np.int8), is_test=np.zeros(rows, bool))
    return folder


def job(folder: Path, epochs: int) -> tuple[float, dict[str, float]]:
    """Sample and train one run. Return its seconds, and the process's memory in GB with the features still mapped."""
    start = time.perf_counter()
    sampling = Sampling(dataset="normal", scenario="ss", c=0.5, seeds=1, sample_size=None)
    cell = Cell(sampling=sampling, methods=("nnpu_ss",), training=Training(epochs=epochs), curves=True)
    dataset = Dataset("", str(folder / "labels.npz"), "", "", 0, 0, 0.5, False, [], [], [], None)
    features = Features(str(folder / "features.npy"), "", "", 0, "fp32")
    data = Prepared(dataset, features, ModelFiles("", "", "", None, 0))
    drawer = partial(draw, Labels.load(folder / "labels.npz"))
    with TemporaryDirectory() as empty, chdir(empty):
        run_cells([cell], data, drawer, hardware.resolve("cpu", "auto"), accepted=[], engine="single", record=None)
    fields = (line.split() for line in Path("/proc/self/status").read_text().splitlines() if line.endswith("kB"))
    return time.perf_counter() - start, {name.strip(":"): int(size) * 1024 / 1e9 for name, size, _ in fields}


def main() -> None:
    print(f"{hardware.describe('cpu')}, {hardware.resolve('cpu', 'auto').precision}")
    # Beside the project, since a temporary folder may lie in memory.
    with TemporaryDirectory(dir=".") as name:
        small, large = (write_features(Path(name, str(rows)), rows, 384) for rows in (20_000, 200_000))
        job(small, epochs=1)  # loads the kernels
        ratios = [job(large, epochs=2)[0] / job(small, epochs=2)[0] for _ in range(5)]
        print(f"200,000 rows against 20,000: {statistics.median(ratios):.1f}× the time")

        wide = write_features(Path(name, "wide"), 60_000, 10_780)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            _, memory = pool.submit(job, wide, 2).result()
        copy = (wide / "features.npy").stat().st_size / 1e9
        print(
            f"60000 × 10780 features, {copy:.2f} GB: peak {memory['VmHWM']:.2f} GB, which is one copy + "
            f"{memory['VmHWM'] - copy:.2f} GB; {memory['RssAnon']:.2f} GB is the job's own, the rest shared files"
        )


if __name__ == "__main__":
    main()
