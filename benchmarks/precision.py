"""Does bf16 change the answer? Train the same runs in both precisions, and compare population accuracy."""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd
from scipy import stats


def accuracies(precision: str, cores: str, config: list[str]) -> pd.Series:
    name = f"precision_{precision}"
    study = ["--configfile", Path(__file__).with_suffix(".yaml"), "--config", f"name={name}", f"precision={precision}"]
    subprocess.run([sys.executable, "-m", "snakemake", "collect", "--cores", cores, *study, *config], check=True)
    runs = pd.read_csv(f"results/{name}/runs.csv").query("test_set == 'population'")
    return 100 * runs.set_index(["dataset", "scenario", "c", "method", "seed"])["accuracy"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="*", help="config keys, such as data_dir=DIR")
    parser.add_argument("--cores", default="all")
    arguments = parser.parse_args()
    low, full = (accuracies(precision, arguments.cores, arguments.config) for precision in ("bf16", "fp32"))

    print("| Dataset | Pairs | fp32 | bf16 | Difference | 95% interval | Largest in a cell |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for dataset, differences in (low - full).groupby("dataset", sort=False):
        # The runs of one seed share a split, so seeds are the independent units.
        by_seed = differences.groupby("seed").mean()
        lower, upper = stats.ttest_1samp(by_seed, 0).confidence_interval()
        largest = max(differences.groupby(["scenario", "c", "method"]).mean(), key=abs)
        print(
            f"| `{dataset}` | {len(differences)} | {full[dataset].mean():.2f} | {low[dataset].mean():.2f} "
            f"| {by_seed.mean():+.2f} | {lower:+.2f} to {upper:+.2f} | {largest:+.2f} |"
        )


if __name__ == "__main__":
    main()
