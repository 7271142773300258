"""Time a small study with an edited method: by `run_study` in a warm process, and by `pulab run` in the same folder."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from pulab import run_study
from pulab._support import hardware

STUDY = """
datasets: [wine]
label_frequencies: [0.5]
seeds: 1
methods: [nnpu_ss, nnpu_cc]
add: [mine.py]
training: {hidden: [32, 32], epochs: 10, batch_size: 256, learning_rate: 0.003}
"""
METHOD = """
from pulab.methods import NNPU, Algorithm, algorithm_spec

class Mine(Algorithm):
    def loss(self, x, batch):
        scores = self.network(x)
        return NNPU.loss(scores, batch, self.parts.settings) + {weight} * scores.square().mean()

SPEC = algorithm_spec(Mine, name="mine")
"""


def in_python(folder: Path) -> None:
    run_study(folder / "study.yaml", folder, progress=False).table("accuracy_ss_population")


def by_the_command(folder: Path) -> None:
    command = [str(Path(sys.executable).with_name("pulab")), "run", "study.yaml", "--cores", "2"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def main() -> None:
    seconds: dict[str, list[float]] = {"run_study": [], "pulab run": []}
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "study.yaml").write_text(STUDY)
        for edit in range(8):
            way, run = ("pulab run", by_the_command) if edit % 2 else ("run_study", in_python)
            (folder / "mine.py").write_text(METHOD.format(weight=edit / 1000))
            start = time.perf_counter()
            run(folder)
            seconds[way].append(time.perf_counter() - start)
    ours, command = (statistics.median(times[1:]) for times in seconds.values())  # the first of each warms up
    print(hardware.describe("cpu"))
    print(f"run_study {ours:.2f} s, pulab run {command:.1f} s, a ratio of {command / ours:.0f}")


if __name__ == "__main__":
    main()
