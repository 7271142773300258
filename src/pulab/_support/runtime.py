"""Where and in which precision to compute. hardware.py, which needs torch, resolves `auto`."""

import os
import shutil
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

Precision = Literal["fp32", "bf16"]
Device = Literal["cpu", "cuda"]
EngineChoice = Literal["auto", "single", "stacked"]


class Runtime(NamedTuple):
    # It enters the keys of runs and of features whole, so it must get no new field.
    device: Device = "cpu"
    precision: Precision = "fp32"

    @classmethod
    def every(cls) -> list[Self]:
        return [cls(device, precision) for device in get_args(Device) for precision in get_args(Precision)]


def has_gpu() -> bool:
    """Whether the machine has a GPU's driver, and the user has not hidden the GPUs. torch may be unable to use it."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    return bool(shutil.which("nvidia-smi")) or Path("/dev/nvidiactl").exists()
