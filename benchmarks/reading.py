"""Read and screen a table of 100 columns: time and memory at ten times the rows, and screening against reading."""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from pulab.datasets.contents import read_contents
from pulab.datasets.entry import Entry
from pulab.inference.screening import examine


def write_tables(folder: Path, rows: int) -> None:
    """80 decimal columns, 10 of counts with missing values, and 10 of categories."""
    rng = np.random.default_rng(0)
    towns = pa.array([f"town {letter}" for letter in "abcdefghij"])
    columns = [rng.normal(size=rows).round(4) for _ in range(80)]
    columns += [pa.array(rng.poisson(5, rows), mask=rng.random(rows) < 0.1) for _ in range(10)]
    columns += [towns.take(rng.integers(10, size=rows)) for _ in range(10)]
    table = pa.table([*columns, rng.random(rows) < 0.1], [*(f"x{i}" for i in range(100)), "label"])
    pyarrow.csv.write_csv(table, folder / f"{rows}.csv", pyarrow.csv.WriteOptions(quoting_style="none"))
    pyarrow.parquet.write_table(table, folder / f"{rows}.parquet")


def measure(file: Path) -> tuple[float, float, float]:
    """Seconds to read, seconds to screen, and the peak memory in GB."""
    start = time.perf_counter()
    contents = read_contents("table", Entry(kind="tabular", positive=["1"], path=str(file)), file.parent)
    middle = time.perf_counter()
    features = ((i, column.to_numpy(), i in contents.categorical) for i, column in enumerate(contents.inputs.columns))
    examine(features, 100, contents.labels.y == 1, bins=10, fdr=0.05, random_state=0)
    return middle - start, time.perf_counter() - middle, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    sizes = (rows := parser.parse_args().rows) // 10, rows
    print("| Format | Rows | Reading, s | Peak memory, GB | Screening, s | Screening / reading |")
    print("|---|--:|--:|--:|--:|--:|")
    # A process for each task, so that each peak is its own.
    with (
        TemporaryDirectory(dir=".") as name,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for rows in sizes:
            pool.submit(write_tables, Path(name), rows).result()
        for form in ("csv", "parquet"):
            for rows in sizes:
                reading, screening, peak = pool.submit(measure, Path(name, f"{rows}.{form}")).result()
                print(f"| {form} | {rows} | {reading:.1f} | {peak:.2f} | {screening:.1f} | {screening / reading:.2f} |")


if __name__ == "__main__":
    main()
