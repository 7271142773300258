"""What this machine can do, and the processor settings under which runs are repeatable."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import torch

from pulab.errors import InputError
from pulab.training.settings import Device, Precision, Runtime


def resolve(device: Device | Literal["auto"], precision: Precision | Literal["auto"]) -> Runtime:
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("device: torch finds no CUDA device on this machine; use 'cpu' or 'auto'")
    if precision == "auto":
        # bf16 was compared with fp32 on CPUs only (docs/performance.md).
        precision = "bf16" if device == "cpu" and cpu_has_bf16() else "fp32"
    return Runtime(device, precision)


def cpu_has_bf16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def cpu_name() -> str:
    return str(torch.cpu.get_capabilities().get("cpu_name") or platform.machine())


def describe(device: Device) -> str:
    if device == "cuda":
        return torch.cuda.get_device_name()
    return f"{cpu_name()} ({torch.backends.cpu.get_cpu_capability()}{', bf16' if cpu_has_bf16() else ''})"


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep the order of every sum independent of the number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Weight decay drives unused weights into denormals, on which a CPU is many times slower."""
    was_flushing = bool(torch.tensor(1e-30) * 1e-10 == 0)  # torch has no getter
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
