"""A GPU that is not there: CPU tensors that say they are on CUDA, and are refused wherever CUDA's would be.

A tensor is on the GPU if its storage is, so that views and `.data` follow. The arithmetic is the CPU's: this finds
a tensor on the wrong device, and says nothing of CUDA's kernels.
"""

import threading
import weakref
from contextlib import contextmanager, nullcontext

import pytest
import torch
from torch._C import _functorch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

GPU = torch.device("cuda", 0)
CUDA_FUNCTIONS = {
    "is_available": True,
    "device_count": 1,
    "current_device": 0,
    "get_device_name": "Pretend GPU",
    "mem_get_info": (40 * 10**9, 80 * 10**9),
    "memory_reserved": 0,
    "manual_seed": None,
    "get_rng_state": None,
    "set_rng_state": None,
    "is_bf16_supported": True,
    "is_current_stream_capturing": False,
}
# These may be handed tensors of two devices, and move none of them.
ACROSS_DEVICES = {"copy_", "module_load", "__set__", "_has_compatible_shallow_copy_type"}
ABOUT_DEVICES = {torch.device, torch._C._nn._parse_to}


class WrongDevice(Exception):
    """No RuntimeError, which pulab would take for a faulty GPU and work around."""


def _storage(tensor):
    while _functorch.is_functorch_wrapped_tensor(tensor):
        tensor = _functorch.get_unwrapped(tensor)
    return tensor.untyped_storage()


def _tensors(*trees):
    return [leaf for leaf in tree_leaves(trees) if isinstance(leaf, torch.Tensor)]


def _names_the_gpu(value):
    return isinstance(value, str | torch.device) and str(value).partition(":")[0] == "cuda"


class PretendedGPU:
    def __init__(self):
        self.storages = weakref.WeakSet()
        self.operations = 0  # that ran on it

    def holds(self, tensor):
        return _storage(tensor) in self.storages

    def take(self, result):
        self.operations += 1
        self.storages.update(map(_storage, _tensors(result)))
        return result


class Rules(TorchFunctionMode):
    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_function__(self, function, types, arguments=(), options=None):
        options = options or {}
        name = getattr(function, "__name__", "")
        if function in ABOUT_DEVICES or name in ACROSS_DEVICES:
            return function(*arguments, **options)
        if name in ("to", "cpu", "cuda"):
            return self._moved(name, *arguments, **options)
        there = [tensor for tensor in _tensors(arguments, options) if self.gpu.holds(tensor)]
        if name == "__get__" and there:
            answers = {"device": GPU, "is_cuda": True, "is_cpu": False}
            if function.__self__.__name__ in answers:
                return answers[function.__self__.__name__]
        target = options.get("device")
        ends_there = bool(there) if target is None else _names_the_gpu(target)
        if there:
            self._check(name, arguments, options)
        if ends_there and options.get("generator") is not None:
            raise WrongDevice(f"{name} on the GPU is given a generator of the CPU")
        result = function(*arguments, **options | ({"device": "cpu"} if _names_the_gpu(target) else {}))
        if name == "as_tensor" and ends_there and not there:
            result = result.clone()
        return self.gpu.take(result) if ends_there else result

    def _moved(self, name, tensor, *arguments, **options):
        places = [value for value in (*arguments, *options.values()) if isinstance(value, str | torch.device)]
        like = _tensors(arguments)
        if name == "to" and not places:
            goes_there = self.gpu.holds(like[0] if like else tensor)
        else:
            goes_there = name == "cuda" or any(map(_names_the_gpu, places))
        arguments, options = tree_map(lambda value: "cpu" if _names_the_gpu(value) else value, (arguments, options))
        result = tensor.to(*arguments, **options) if name == "to" else tensor
        if goes_there != self.gpu.holds(tensor):
            result = result.clone()
        return self.gpu.take(result) if goes_there else result

    def _check(self, name, arguments, options):
        """Of an operation with a tensor on the GPU."""
        if name in ("numpy", "__array__") and not options.get("force"):
            raise WrongDevice("NumPy cannot read a tensor on the GPU")
        on_host = [tensor for tensor in _tensors(arguments, options) if not self.gpu.holds(tensor)]
        if name in ("__getitem__", "__setitem__"):
            # The host's indices serve on the GPU, and a plain slice may be filled from the host.
            scatters_from_host = _tensors(arguments[1]) and any(
                value.ndim and not self.gpu.holds(value) for value in _tensors(arguments[2:])
            )
            is_refused = not self.gpu.holds(arguments[0]) or scatters_from_host
        else:
            is_refused = any(tensor.ndim or name in ("cat", "stack") for tensor in on_host)  # a lone number may join
        if is_refused:
            raise WrongDevice(f"{name} is given tensors of two devices")


@contextmanager
def pretend_gpu():
    gpu = PretendedGPU()
    run = threading.Thread.run

    def run_by_the_rules(thread):  # torch's modes hold for one thread
        with Rules(gpu):
            run(thread)

    with pytest.MonkeyPatch.context() as patch, Rules(gpu):
        patch.setattr(threading.Thread, "run", run_by_the_rules)
        for name, answer in CUDA_FUNCTIONS.items():
            patch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
        yield gpu


def allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0)


class RealGPU:
    def __init__(self):
        self.before = allocations()

    @property
    def operations(self):
        return allocations() - self.before


def a_gpu():
    """The machine's GPU, or else a pretended one."""
    return nullcontext(RealGPU()) if torch.cuda.is_available() else pretend_gpu()
