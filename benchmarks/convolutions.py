"""Time a convolutional step on one core or a GPU, beside a plain loop with a `DataLoader` and per-image transforms."""

import argparse
import statistics
import time
from collections.abc import Iterator

import numpy as np
import torch
from PIL import Image
from steps import PRIOR, median_ratio
from torch import Tensor, nn
from torch.profiler import profile
from torch.utils.data import DataLoader, Dataset

from pulab._support import hardware
from pulab._support.runtime import Runtime
from pulab.core.data import Shape
from pulab.core.settings import SMALLEST_SIDE, Training
from pulab.methods import NNPU
from pulab.training import loop
from pulab.training.networks.building import InShape, build_network
from pulab.training.sampler import Sampler

FASHION_MNIST = 1, 28, 28
CIFAR = 3, 32, 32
STEPS = {"cpu": 4, "cuda": 32}  # of one timed epoch


class Views(Dataset):
    """Pillow's part of torchvision's RandomCrop with reflected padding, RandomHorizontalFlip and ToTensor."""

    def __init__(self, images: np.ndarray, labeled: Tensor) -> None:
        self.images = images.transpose(0, 2, 3, 1).copy()
        self.labeled = labeled

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, row: int) -> tuple[Tensor, Tensor]:
        image = Image.fromarray(self.images[row].squeeze())
        margin = image.width // 8
        padded = np.pad(np.atleast_3d(image), [(margin, margin), (margin, margin), (0, 0)], "reflect")
        left, top = (torch.randint(2 * margin + 1, (1,)).item() for _ in range(2))
        view = Image.fromarray(padded.squeeze()).crop((left, top, left + image.width, top + image.height))
        if view.mode == "RGB" and torch.rand(1) < 0.5:
            view = view.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        pixels = torch.from_numpy(np.atleast_3d(np.array(view))).permute(2, 0, 1).contiguous()
        return pixels.float().div(255), self.labeled[row]


def plain_epochs(images: np.ndarray, labeled: Tensor, settings: Training, device: str, workers: int) -> Iterator[None]:
    """The same layers in torch's default layout, under autograd and default Adam, in fp32 (on a GPU, TF32)."""
    built = build_network(images[0].size, images.shape[1:], settings, seed=0)
    layers = [layer for layer in built if not isinstance(layer, InShape)]
    module = nn.Sequential(*layers).to(device, memory_format=torch.contiguous_format)
    optimizer = torch.optim.Adam(module.parameters(), lr=settings.learning_rate, weight_decay=settings.weight_decay)
    options = {"num_workers": workers, "persistent_workers": True, "pin_memory": True} if workers else {}
    loader = DataLoader(Views(images, labeled), settings.batch_size, shuffle=True, **options)
    while True:
        for batch in loader:
            x, s = (values.to(device, non_blocking=True) for values in batch)
            scores = module(x).squeeze(1)
            weights = PRIOR * s / s.sum().clamp(min=1)
            positive = (weights * torch.sigmoid(-scores)).sum()
            negative = torch.sigmoid(scores).mean() - (weights * torch.sigmoid(scores)).sum()
            optimizer.zero_grad()
            (positive + negative if negative >= 0 else -negative).backward()
            optimizer.step()
        yield


def pulab_epochs(images: np.ndarray, labeled: Tensor, settings: Training, runtime: Runtime) -> Iterator[None]:
    shape = images.shape[1:]
    module = build_network(images[0].size, shape, settings, seed=0).to(runtime.device)
    engine = loop.engine_for(module, settings, runtime.precision, shape)
    rows = torch.arange(len(images))
    sampler = Sampler(rows, labeled, method=NNPU, assumed="ss", prior=PRIOR, settings=settings, seed=0)
    epochs = loop.train(engine, torch.from_numpy(images).flatten(1).to(runtime.device) / 255, sampler)
    while True:
        with hardware.repeatably():
            next(epochs)
        yield


def milliseconds_a_step(epochs: Iterator[None], device: str) -> float:
    clock = time.process_time if device == "cpu" else time.perf_counter
    start = clock()
    next(epochs)
    if device == "cuda":
        torch.cuda.synchronize()
    return 1000 * (clock() - start) / STEPS[device]


def share_of_convolutions(epochs: Iterator[None], device: str) -> float:
    """The median over five epochs, since the profiler's clock counts other programs too.

    On a GPU it is their share of the kernels' time.
    """
    shares = []
    for _ in range(5):
        with profile() as profiled:
            start = time.perf_counter()
            next(epochs)
            microseconds = 1e6 * (time.perf_counter() - start)
        events = profiled.key_averages()
        passes = [event for event in events if event.key in ("aten::convolution", "aten::convolution_backward")]
        if device == "cpu":
            shares.append(sum(event.cpu_time_total for event in passes) / microseconds)
        else:
            kernels = sum(event.self_device_time_total for event in events if event.key.startswith("aten::"))
            shares.append(sum(event.device_time_total for event in passes) / kernels)
    return statistics.median(shares)


def row(network: str, shape: Shape, runtime: Runtime, arguments: argparse.Namespace) -> str:
    device = runtime.device
    settings = Training(network=network, augmentation="weak", batch_size=arguments.batch, epochs=arguments.rounds + 6)
    images = np.random.default_rng(0).integers(256, size=(STEPS[device] * arguments.batch, *shape), dtype=np.uint8)
    labeled = torch.rand(len(images)) < 0.25
    paths = (
        plain_epochs(images, labeled, settings, device, arguments.workers),
        pulab_epochs(images, labeled, settings, runtime),
    )
    _, *timed = ([milliseconds_a_step(path, device) for path in paths] for _ in range(arguments.rounds + 1))
    plain, ours = zip(*timed, strict=True)
    share = share_of_convolutions(paths[1], device)
    return (
        f"| `{network}` | {' × '.join(map(str, shape))} | {statistics.median(plain):.1f} "
        f"| {statistics.median(ours):.1f} | {median_ratio(plain, ours):.2f}× | {share:.0%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--networks", nargs="+", choices=SMALLEST_SIDE, default=["lenet", "cnn"])
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--precision", choices=["auto", "fp32", "bf16"], default="auto", help="of pulab's step")
    parser.add_argument("--workers", type=int, default=0, help="processes that load the plain loop's images")
    arguments = parser.parse_args()
    if arguments.workers and arguments.device == "cpu":
        parser.error("--workers needs --device cuda, since on a CPU both loops have one core")
    runtime = hardware.resolve(arguments.device, arguments.precision)
    print(f"{hardware.describe(runtime.device)}, {runtime.precision}, batches of {arguments.batch}\n")
    print("| Network | Images | Plain, ms | pulab, ms | Speed-up | Convolutions' share |\n|---|---|--:|--:|--:|--:|")
    for network in arguments.networks:
        for shape in FASHION_MNIST, CIFAR:
            print(row(network, shape, runtime, arguments), flush=True)


if __name__ == "__main__":
    torch.manual_seed(0)
    with hardware.one_thread():
        main()
