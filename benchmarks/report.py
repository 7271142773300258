"""Time `write_report` against another checkout, on that checkout's leaderboard, and measure the page in Chromium.

    git worktree add ../release 89abd01
    python benchmarks/report.py ../release

It then does the same for this checkout's own leaderboard, which the other may not open.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from pulab._support import hardware
from pulab._support.resources import RECORDS, ROOT

TIMED = """
import sys, time
from pulab import load_results
results = load_results(sys.argv[1])
start = time.process_time()
results.write_report(sys.argv[2])
print(time.process_time() - start)
"""


def seconds(checkout: Path, results: Path, out: Path) -> float:
    """Of the CPU, in a new process, with all that `write_report` imports."""
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    return float(subprocess.check_output([sys.executable, "-c", TIMED, results, out], env=environment))


def describe(page: Path) -> str:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        shown = browser.new_page(offline=True)
        shown.goto(page.as_uri())
        shown.wait_for_function("!document.querySelector('[aria-busy]')")
        elements = shown.evaluate("document.querySelectorAll('*').length")
    return f"{page.stat().st_size / 1e6:.2f} MB, {elements:,} elements at load"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the checkout to compare with")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    other = arguments.other.resolve()
    record = other / "results/reference/leaderboard"
    print(hardware.describe("cpu"))
    with TemporaryDirectory() as name:
        folder = Path(name)
        pairs = [
            (seconds(other, record, folder / "theirs"), seconds(ROOT, record, folder / "ours"))
            for _ in range(arguments.repeats)
        ]
        theirs, ours = map(statistics.median, zip(*pairs, strict=True))
        print(f"write_report: {theirs:.1f} s there and {ours:.1f} s here, a ratio of {theirs / ours:.1f}", flush=True)
        print(f"The page there: {describe(folder / 'theirs/report.html')}")
        print(f"The page here: {describe(folder / 'ours/report.html')}", flush=True)
        own = seconds(ROOT, RECORDS / "leaderboard", folder / "own")
        print(f"This checkout's leaderboard: {own:.1f} s, {describe(folder / 'own/report.html')}")


if __name__ == "__main__":
    main()
