"""What this machine can do, and the processor settings under which runs are repeatable."""

import logging
import platform
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import torch

from pulab._support.runtime import Device, Precision, Runtime, has_gpu
from pulab.errors import InputError, Key, first_line

log = logging.getLogger(__name__)

LEAST_FREE_BYTES = 1e9  # on a GPU


def resolve(device: Device | Literal["auto"], precision: Precision | Literal["auto"]) -> Runtime:
    fault = None if device == "cpu" else cuda_fault()
    if fault and device == "cuda":
        raise InputError(f"{fault}; use 'cpu' or 'auto'", key="device", value=device)
    if fault and (has_gpu() or torch.cuda.is_available()):
        log.warning("Using the CPU: %s.", fault)
    if device == "auto":
        device = "cpu" if fault else "cuda"
    if precision == "auto":
        # bf16 was compared with fp32 on CPUs only (docs/performance.md).
        precision = "bf16" if device == "cpu" and cpu_has_bf16() else "fp32"
    return Runtime(device, precision)


def carry_on(runtime: Runtime, accepted: Collection[Runtime]) -> Runtime:
    """The runtime in which this machine goes on with a study that may have begun on another.

    `accepted` are those that its config allows.
    """
    if runtime == Runtime("cpu", "bf16") and Runtime("cpu", "fp32") in accepted and not cpu_has_bf16():
        raise InputError(
            "this study began in bf16, which this CPU lacks and would imitate a hundred times more slowly; go on with "
            "a CPU that has it, or delete the folder 'work' in the study's results to train its runs again in fp32"
        )
    fault = None if runtime.device == "cpu" else cuda_fault()
    if not fault:
        return runtime
    if runtime._replace(device="cpu") not in accepted:
        raise InputError(f"{fault}; go on where there is a GPU, or ", Key("device", "cpu"), " to train all runs again")
    log.warning("This study began on a GPU, and goes on with the CPU: %s.", fault)
    return runtime._replace(device="cpu")


def cuda_fault(gpu: int | None = None) -> str | None:
    """Why torch cannot compute on this GPU, by default its current one, if it cannot."""
    if not torch.cuda.is_available():
        return _why_unavailable()
    name = "this GPU" if gpu is None else f"GPU {gpu}"
    try:
        # torch lists a GPU that it has no kernels for, and fails only when it runs one.
        torch.ones(1, device="cuda" if gpu is None else f"cuda:{gpu}").add(1).item()
    except RuntimeError as error:
        if "out of memory" in str(error) or "busy" in str(error):
            return f"other programs fill {name} ({first_line(error)})"
        return f"torch {torch.__version__} cannot use {name}, which may be too old for it ({first_line(error)})"
    return None


def gpu_faults() -> list[str | None]:
    """Return, for each GPU, why a study cannot use it, or None if it can."""
    if not torch.cuda.is_available():
        return [_why_unavailable()]
    return [cuda_fault(gpu) or _lack_of_room(gpu) for gpu in range(torch.cuda.device_count())]


def _lack_of_room(gpu: int) -> str | None:
    free, _ = torch.cuda.mem_get_info(gpu)
    return f"other programs fill GPU {gpu} ({free / 1e9:.1f} GB are free)" if free < LEAST_FREE_BYTES else None


def _why_unavailable() -> str:
    if not has_gpu():
        return "torch finds no CUDA device on this machine"
    if not torch.backends.cuda.is_built():
        return f"this machine has a GPU, but torch {torch.__version__} is built without CUDA; install a build with it"
    try:
        torch.cuda.init()  # `is_available` hides the cause
        cause = "it finds no device"
    except RuntimeError as error:
        cause = first_line(error)
    return (
        f"this machine has a GPU, but torch {torch.__version__}, built for CUDA {torch.version.cuda}, cannot use it "
        f"({cause}); update the driver, or install a torch for the CUDA version that nvidia-smi shows"
    )


def free_memory(device: Device) -> int:
    """Return the usable memory in bytes. On a GPU that includes what this process holds and can use again."""
    if device == "cuda":
        free, _ = torch.cuda.mem_get_info()
        return free + torch.cuda.memory_reserved()
    import psutil

    return psutil.virtual_memory().available // 4  # other jobs share it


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


@contextmanager
def without_tf32() -> Iterator[None]:
    """fp32 means fp32. A GPU rounds to 10 bits in convolutions by default, and in products if a user allowed it."""
    backends: Any = torch.backends
    switches = [backends.cuda.matmul, backends.mkldnn.matmul, backends.cudnn.conv, backends.cudnn.rnn]

    def set_precisions(*precisions: str) -> None:
        # torch has older switches too, and raises where it finds the two kinds at odds.
        on_gpu, on_cpu, convolutions, _ = precisions
        torch.set_float32_matmul_precision("medium" if on_cpu == "bf16" else "high" if on_gpu == "tf32" else "highest")
        backends.cudnn.allow_tf32 = convolutions == "tf32"
        for switch, precision in zip(switches, precisions, strict=True):
            switch.fp32_precision = precision

    before = [switch.fp32_precision for switch in switches]
    set_precisions(*["ieee"] * len(switches))
    try:
        yield
    finally:
        set_precisions(*before)


@contextmanager
def fixed_convolutions() -> Iterator[None]:
    """Keep cuDNN from algorithms whose sums come in another order each time, and from choosing by a timing."""
    cudnn = torch.backends.cudnn
    before = cudnn.deterministic, cudnn.benchmark
    cudnn.deterministic, cudnn.benchmark = True, False
    try:
        yield
    finally:
        cudnn.deterministic, cudnn.benchmark = before


@contextmanager
def repeatably() -> Iterator[None]:
    """The settings under which a network trains and scores."""
    with one_thread(), flushing_denormals(), without_tf32(), fixed_convolutions():
        yield


@contextmanager
def seeded(seed: int, device: Device = "cpu") -> Iterator[None]:
    """torch's global generators for this device, which are left as they were."""
    gpus = [torch.cuda.current_device()] if device == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed(seed)
        yield
