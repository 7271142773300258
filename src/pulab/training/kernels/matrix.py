"""A matrix that torch multiplies and the kernels read, in the same memory."""

from collections.abc import Callable
from functools import cache

import torch
from numpy import ndarray
from torch import Tensor

from pulab._support import hardware

SMALL_PRODUCT = 2**20  # multiplications. Below that, calling oneDNN costs more than it saves.


class Matrix:
    def __init__(self, tensor: Tensor) -> None:
        self._hold(tensor)

    def _hold(self, tensor: Tensor) -> None:
        self.tensor = tensor
        self.transposed = tensor.T
        self.array = array_of(tensor)

    def set_product(self, left: Tensor, right: Tensor) -> None:
        product = _quicker_product(left, right)
        if product:
            self._hold(product(left, right))
        else:
            torch.mm(left, right, out=self.tensor)


def array_of(tensor: Tensor) -> ndarray:
    """View a tensor as the NumPy array that the kernels take."""
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


def empty(shape: tuple[int, ...], dtype: torch.dtype) -> tuple[Tensor, ndarray]:
    tensor = torch.empty(*shape, dtype=dtype)
    return tensor, array_of(tensor)


def product_of(left: Tensor, right: Tensor) -> Tensor:
    return (_quicker_product(left, right) or torch.mm)(left, right)


def _quicker_product(left: Tensor, right: Tensor) -> Callable[[Tensor, Tensor], Tensor] | None:
    product = onednn_product()
    return product if product and left.dtype == torch.float32 and len(left) * right.numel() > SMALL_PRODUCT else None


@cache
def onednn_product() -> Callable[[Tensor, Tensor], Tensor] | None:
    """oneDNN's fp32 product, which beats torch's default, MKL, on AMD processors with AVX-512 and on no others.

    The maker decides and not a timing, so that a machine always gives the same numbers.
    The operator is private, so it is tried once, and any fault means `torch.mm`.
    """
    if "Intel" in hardware.cpu_name() or torch.backends.cpu.get_cpu_capability() == "AVX2":
        return None
    try:
        linear = torch.ops.mkldnn._linear_pointwise.default

        def product(left: Tensor, right: Tensor) -> Tensor:
            return linear(left, right.T, None, "none", [], "")

        probe = torch.arange(6.0).view(2, 3)
        return product if torch.equal(product(probe.T, probe), probe.T @ probe) else None
    except (AttributeError, RuntimeError, TypeError):
        return None
