"""Time a training step on one core: pulab's path, a plain PyTorch loop, and the matrix products alone."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from itertools import pairwise

import torch

from pulab._support import hardware
from pulab._support.runtime import Precision
from pulab.core.settings import Training
from pulab.methods import NNPU
from pulab.training import loop
from pulab.training.kernels.matrix import Matrix
from pulab.training.networks.mlp import NARROW_INPUT, build_mlp
from pulab.training.sampler import Sampler

# By network, its widths and then its shapes: features, batch size, and the steps of one timed epoch.
NETWORKS = {
    "paper": (Training().hidden, [(11, 64, 32), (8, 128, 32), (384, 512, 12), (10780, 512, 4)]),
    "leaderboard": ((64, 64), [(16, 400, 8), (384, 400, 8)]),
}
PRIOR = 0.5
Epochs = Iterator[object]


def plain_epochs(x: torch.Tensor, labeled: torch.Tensor, settings: Training) -> Epochs:
    """nnPU_ss as one would first write it: `nn.Sequential`, autograd, default Adam, fp32."""
    module = build_mlp(x.shape[1], settings.hidden, seed=0).to(x.device)
    optimizer = torch.optim.Adam(module.parameters(), lr=settings.learning_rate, weight_decay=settings.weight_decay)
    while True:
        for rows in torch.randperm(len(x), device=x.device).split(settings.batch_size):
            scores, s = module(x[rows]).squeeze(1), labeled[rows]
            weights = PRIOR * s / s.sum().clamp(min=1)
            positive = (weights * torch.sigmoid(-scores)).sum()
            negative = torch.sigmoid(scores).mean() - (weights * torch.sigmoid(scores)).sum()
            optimizer.zero_grad()
            (positive + negative if negative >= 0 else -negative).backward()
            optimizer.step()
        yield


def pulab_epochs(x: torch.Tensor, labeled: torch.Tensor, settings: Training, precision: Precision) -> Epochs:
    """What a run executes, with its per-epoch risk terms."""
    network = loop.engine_for(build_mlp(x.shape[1], settings.hidden, seed=0), settings, precision)
    rows = torch.arange(len(x))
    sampler = Sampler(rows, labeled, method=NNPU, assumed="ss", prior=PRIOR, settings=settings, seed=0)
    return loop.train(network, x, sampler)


def product_epochs(features: int, steps: int, settings: Training, precision: Precision) -> Epochs:
    """The limit: the hidden layers' forward and backward products, and nothing else."""
    products = []
    for depth, (inputs, outputs) in enumerate(pairwise([features, *settings.hidden])):
        low = precision == "bf16" and (depth > 0 or inputs > NARROW_INPUT)
        dtype = torch.bfloat16 if low else torch.float32
        batch = settings.batch_size
        x = torch.randn(inputs, batch).to(dtype) if depth else torch.randn(batch, inputs).to(dtype).T
        weight, gradient = torch.randn(outputs, inputs).to(dtype), torch.randn(outputs, batch).to(dtype)
        factors = [(weight, x), (gradient, x.T)] + ([(weight.T, gradient)] if depth else [])
        products += [(Matrix(left @ right), left, right) for left, right in factors]
    while True:
        for _ in range(steps):
            for out, left, right in products:
                out.set_product(left, right)
        yield


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def median_ratio(numerators: list[float], denominators: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(numerators, denominators, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--network", choices=NETWORKS, default="paper")
    arguments = parser.parse_args()
    rounds = arguments.rounds
    hidden, shapes = NETWORKS[arguments.network]
    precisions: list[Precision] = ["fp32", "bf16"] if hardware.cpu_has_bf16() else ["fp32"]
    print(f"{hardware.describe('cpu')}, one core, torch {torch.__version__}, medians of {rounds} rounds\n")
    print("| Features, batch | Precision | Plain, ms | pulab, ms | Speed-up | Products, ms | Share of limit |")
    print("|---|---|--:|--:|--:|--:|--:|")
    speedups: dict[Precision, list[float]] = {precision: [] for precision in precisions}
    for features, batch_size, steps in shapes:
        settings = Training(hidden=hidden, batch_size=batch_size, epochs=rounds + 1)
        x, labeled = torch.randn(batch_size * steps, features), torch.rand(batch_size * steps) < 0.25
        paths = {"plain": plain_epochs(x, labeled, settings)}
        for precision in precisions:
            paths[precision] = pulab_epochs(x, labeled, settings, precision)
            paths[f"{precision} limit"] = product_epochs(features, steps, settings, precision)
        for path in paths.values():
            next(path)  # compiles and allocates
        # Interleaved, so that a drift in the machine's speed meets every path alike.
        timed = [{name: seconds(next, path) for name, path in paths.items()} for _ in range(rounds)]
        ms = {name: [1000 * times[name] / steps for times in timed] for name in paths}
        for precision in precisions:
            plain, ours, limit = ms["plain"], ms[precision], ms[f"{precision} limit"]
            speedups[precision].append(median_ratio(plain, ours))
            print(
                f"| {features}, {batch_size} | {precision} | {statistics.median(plain):.2f} "
                f"| {statistics.median(ours):.2f} | {speedups[precision][-1]:.2f}× "
                f"| {statistics.median(limit):.2f} | {median_ratio(limit, ours):.0%} |"
            )
    for precision, ratios in speedups.items():
        print(f"\n{precision}: geometric mean {statistics.geometric_mean(ratios):.2f}×, lowest {min(ratios):.2f}×")


if __name__ == "__main__":
    torch.manual_seed(0)
    with hardware.one_thread(), hardware.flushing_denormals():
        main()
