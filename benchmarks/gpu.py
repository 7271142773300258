"""Check and time the stacked engine on a GPU, on random data. It is sized to take under 8 minutes.

`PYTHONPATH=src python benchmarks/gpu.py` needs torch 2.11 or later, NumPy, Numba, pydantic, PyYAML and psutil.
Without a GPU it counts operations, and `--device cpu --stack 2` goes through the rest.
"""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
import yaml
from steps import plain_epochs
from torch.utils._python_dispatch import TorchDispatchMode

from pulab._support import hardware
from pulab._support.limits import RUNS_IN_A_STACK
from pulab._support.resources import CONFIG
from pulab._support.runtime import Runtime
from pulab.core.data import PUData
from pulab.core.learner import Context, Seeds
from pulab.core.settings import Training
from pulab.methods import NNPU, Method
from pulab.methods.registry import LOSSES
from pulab.training import loop
from pulab.training.engines.autograd import AutogradEngine
from pulab.training.fitting import NetworkTraining
from pulab.training.learner import LossLearner
from pulab.training.stack import check
from pulab.training.stack.planning import fit_stack, in_stacks

FOUR_SHAPES = {"wine": 11, "california": 8, "imdb": 384, "mnist": 10_780}  # those of steps.py, by their features
WIDTHS = {"tabular": 10, "text": 384, "image": 10_780}
RUNS_A_DATASET = 200
TIMED_STEPS = 24  # an epoch, at most. A longer one is scaled up, and its fixed costs with it.
COUNTED_STACK = 32
TOLERANCE = 0.01  # of a score. The steps move one by about 0.5.


@dataclass
class Member:
    data: PUData
    learner: LossLearner
    context: Context

    def fitting(self) -> NetworkTraining:
        return NetworkTraining(self.data, self.learner.method, self.learner.settings, self.context)


class Cell(NamedTuple):
    """Runs of one of the paper's datasets."""

    rows: int
    width: int
    settings: Training

    @property
    def steps(self) -> int:
        return math.ceil(self.rows / self.settings.batch_size)

    @property
    def timed_rows(self) -> int:
        return min(self.rows, TIMED_STEPS * self.settings.batch_size - 5)

    @property
    def scale(self) -> float:
        """From a timed epoch to a whole run."""
        return self.settings.epochs * self.steps / math.ceil(self.timed_rows / self.settings.batch_size)


def papers_cells() -> dict[str, Cell]:
    catalog, paper = (yaml.safe_load((CONFIG / f"{name}.yaml").read_text("utf-8")) for name in ("catalog", "paper"))
    return {
        name: Cell(
            rows=catalog[name]["expect"]["rows"],
            width=FOUR_SHAPES.get(name) or WIDTHS[catalog[name]["kind"]],
            settings=Training(**catalog[name].get("training", {})),
        )
        for name in paper["datasets"]
    }


def random_features(rows: int, width: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((rows, width), np.float32)


def members(count: int, x: np.ndarray, method: Method, settings: Training, device: str) -> list[Member]:
    """As in a study, they differ in their rows, labels, prior and variant, and by a row or two in size."""
    made = []
    for seed in range(count):
        rng = np.random.default_rng(seed)
        rows = rng.integers(len(x), size=len(x) - seed % 3)
        labeled = (x[rows, 0] > 0) & (rng.random(len(rows)) < 0.5)
        assumed = "cc" if seed % 2 else "ss"
        data = PUData(x=x, rows=rows, labeled=labeled, groups=rows, assumed=assumed, prior=rng.uniform(0.45, 0.55))
        context = Context(seeds=Seeds(seed, seed, seed), runtime=Runtime(device, "fp32"))
        made.append(Member(data, LossLearner(method, settings), context))
    return made


def train_alone(member: Member) -> NetworkTraining:
    """Under autograd, which is the reference."""
    fitting = member.fitting()
    fitting.engine = AutogradEngine(fitting.module, fitting.settings, "fp32")
    for terms in loop.train(fitting.engine, fitting.features, fitting.sampler):
        fitting.end_epoch({name: term.item() for name, term in terms.items()})
    return fitting


class Counter(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        self.count += 1
        return function(*arguments, **options or {})


def operations_a_step(method: Method, runs: int) -> float:
    """For each run and step of wine's 32 an epoch, with views and the host's work. The set-up is taken off."""
    x = random_features(2043, 11)
    counts = []
    for epochs in (2, 4):
        stack = members(runs, x, method, Training(hidden=(8,) * 4, batch_size=64, epochs=epochs), "cpu")
        with Counter() as counter:
            fit_stack(stack) if runs > 1 else train_alone(stack[0])
        counts.append(counter.count)
    return (counts[1] - counts[0]) / (2 * 32 * runs)


def count_operations() -> None:
    print(f"\n| Operations a run and step | Alone | In a stack of {COUNTED_STACK} | Ratio |\n|---|--:|--:|--:|")
    for name, method in LOSSES.items():
        alone, stacked = (operations_a_step(method, runs) for runs in (1, COUNTED_STACK))
        print(f"| {name} | {alone:.0f} | {stacked:.1f} | 1/{alone / stacked:.1f} |", flush=True)


def agrees_with_the_cpu(device: str) -> bool:
    x = random_features(150, 20)
    settings = Training(hidden=(32, 32), epochs=6, batch_size=32, learning_rate=1e-3)
    distances = [check.distance_from_reference(device)]
    print(f"\nThe engine's own check: {distances[0]:.1e}, where {check.TOLERANCE:g} is allowed")
    print("\n| Largest difference in a score from autograd on the CPU | Alone | Stacked |\n|---|--:|--:|")
    for name, method in LOSSES.items():
        on_cpu, on_device = (members(4, x, method, settings, place) for place in ("cpu", device))
        expected = np.array([train_alone(member).finish().score(x) for member in on_cpu])
        alone = [member.learner.fit(member.data, member.context) for member in on_device]
        own = [np.abs([t.score(x) for t in trained] - expected).max() for trained in (alone, fit_stack(on_device))]
        print(f"| {name} | {own[0]:.1e} | {own[1]:.1e} |", flush=True)
        distances += own
    return all(distance <= TOLERANCE for distance in distances)


def seconds(action: Callable[[], object], device: str) -> float:
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    wait()
    start = time.perf_counter()
    action()
    wait()
    return time.perf_counter() - start


class Timing(NamedTuple):
    stack: int
    a_run: float  # seconds, with its set-up and its share of the test curves
    a_step: float


def time_stack(cell: Cell, x: np.ndarray, most: int, device: str) -> Timing:
    """From fits of one epoch and of three. A fifth of the runs score a test set after each, as at c = 0.9."""
    test = x[: len(x) // 4]
    taken = []
    for epochs in (1, 1, 3):  # the first warms up
        settings = cell.settings.model_copy(update={"epochs": epochs})
        stack = next(in_stacks(members(most, x, NNPU, settings, device)))
        most = len(stack)
        for member in stack[::5]:
            member.context = replace(member.context, callback=lambda score: {"mean": score(test).mean()})
        taken.append(seconds(partial(fit_stack, stack), device) / len(stack))
    an_epoch = (taken[2] - taken[1]) / 2
    a_step = an_epoch * cell.scale / cell.settings.epochs / cell.steps
    return Timing(most, max(0, taken[1] - an_epoch) + an_epoch * cell.scale, a_step)


def time_plain(cell: Cell, x: np.ndarray, device: str) -> float:
    """A run's seconds, with no set-up and no test curve."""
    features = torch.from_numpy(x).to(device)
    epochs = plain_epochs(features, features[:, 0] > 0.7, cell.settings)
    _, *taken = (seconds(partial(next, epochs), device) for _ in range(6))
    return statistics.median(taken) * cell.scale


def time_products(cell: Cell, stack: int, device: str) -> float:
    """The limit: the hidden layers' batched products for one run and step, and nothing else."""
    factors = []
    for depth, (inputs, outputs) in enumerate(pairwise([cell.width, *cell.settings.hidden])):
        shapes = (outputs, inputs), (cell.settings.batch_size, inputs), (outputs, cell.settings.batch_size)
        weight, x, gradient = (torch.randn(stack, *shape, device=device) for shape in shapes)
        factors += [(weight, x.mT), (gradient, x)] + ([(weight.mT, gradient)] if depth else [])

    def steps(count: int) -> None:
        for left, right in factors * count:
            torch.bmm(left, right)

    steps(1)
    return seconds(partial(steps, 5), device) / 5 / stack


def time_the_paper(cells: dict[str, Cell], most: int, device: str) -> None:
    print("\n| Dataset | Features, batch | Stack | Runs an hour | Plain loop | Speed-up | Share of limit |")
    print("|---|---|--:|--:|--:|--:|--:|")
    speedups = []
    total = 0.0
    for name, cell in cells.items():
        x = random_features(cell.timed_rows, cell.width)
        timing = time_stack(cell, x, most, device)
        total += RUNS_A_DATASET * timing.a_run
        compared = "| |"
        if name in FOUR_SHAPES:
            plain = time_plain(cell, x, device)
            speedups.append(plain / timing.a_run)
            share = time_products(cell, timing.stack, device) / timing.a_step
            compared = f"{3600 / plain:.0f} | {speedups[-1]:.1f}× | {share:.0%}"
        shape = f"{cell.width}, {cell.settings.batch_size}"
        print(f"| {name} | {shape} | {timing.stack} | {3600 / timing.a_run:.0f} | {compared} |", flush=True)
    print(f"\nGeometric mean of the speed-ups: {statistics.geometric_mean(speedups):.1f}×")
    print(f"Training for {RUNS_A_DATASET * len(cells)} runs, projected: {total / 3600:.2f} hours")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--stack", type=int, default=RUNS_IN_A_STACK, help="the most runs in a timed stack")
    parser.add_argument("--datasets", nargs="+", help="time only these, beside wine")
    arguments = parser.parse_args()
    start = time.perf_counter()
    fault = hardware.cuda_fault() if arguments.device == "cuda" else None
    print(f"{fault or hardware.describe(arguments.device)}, torch {torch.__version__}, fp32")
    count_operations()
    if fault:
        return
    agrees = agrees_with_the_cpu(arguments.device)
    cells = papers_cells()
    chosen = dict.fromkeys(["wine", *arguments.datasets] if arguments.datasets else cells)
    time_the_paper({name: cells[name] for name in chosen}, arguments.stack, arguments.device)
    print(f"This took {time.perf_counter() - start:.0f} s.")
    if not agrees:
        sys.exit("The device does not agree with the CPU.")


if __name__ == "__main__":
    with hardware.repeatably():
        main()
