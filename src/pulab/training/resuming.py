"""The checkpoint from which a long run goes on after a kill, with the numbers that it would have had.

An algorithm's state can be any object, so a checkpoint is a pickle. It lies apart from all that people share.
"""

import logging
import pickle
import random
import time
from io import BytesIO
from types import SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np
import torch

from pulab._support.files import replacing
from pulab.errors import first_line
from pulab.training.monitor import Monitor

log = logging.getLogger(__name__)

INTERVAL = 30  # seconds. A shorter run never writes a checkpoint.


class Resumer:
    """Saves a training's checkpoints, and resumes from them.

    It saves the attributes that a fitting calls `changing`. They refer to all others, such as the data, by name.
    """

    def __init__(self, fitting: Monitor) -> None:
        context = fitting.context
        self.fitting = fitting
        self.file = context.checkpoint
        constants = {name: value for name, value in vars(fitting).items() if name not in fitting.changing}
        self.pickling = _pickling_by_name(constants | {"augmentation": context.augmentation})
        self.started = time.process_time()
        self.saved = time.monotonic()

    def resume(self) -> None:
        if not (self.file and self.file.exists()):
            return
        try:
            state, generators, seconds = torch.load(self.file, pickle_module=self.pickling, weights_only=False)
        except Exception as error:  # a damaged pickle can raise anything
            log.warning("A run starts again, since its checkpoint cannot be read (%s).", first_line(error))
            return
        vars(self.fitting).update(state)
        self.fitting.earlier_seconds = seconds
        _set_generators(*generators)
        log.info("Resuming after epoch %d of %d", self.fitting.epoch, self.fitting.settings.epochs)

    def save_if_due(self) -> None:
        fitting = self.fitting
        if not self.file or fitting.has_ended or time.monotonic() - self.saved < INTERVAL:
            return
        state = {name: getattr(fitting, name) for name in fitting.changing}
        seconds = fitting.earlier_seconds + time.process_time() - self.started
        generators = _generators(fitting.context.runtime.device)
        content = BytesIO()
        try:
            torch.save((state, generators, seconds), content, self.pickling, pickle.HIGHEST_PROTOCOL)
        except (pickle.PicklingError, TypeError, RuntimeError) as error:
            log.warning("A killed run would start again, since its state cannot be saved (%s).", first_line(error))
            self.file = None
            return
        with replacing(self.file) as temporary:
            temporary.write_bytes(content.getbuffer())
        self.saved = time.monotonic()


def _constant(name: str) -> Any:
    """Stand for a constant in a checkpoint. It is never called, since the reader looks the name up."""


def _pickling_by_name(constants: dict[str, Any]) -> Any:
    """Make a pickle module for torch. cloudpickle covers a plug-in's lambdas and local classes."""
    names = {id(value): name for name, value in constants.items()}

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            return (_constant, (names[id(value)],)) if id(value) in names else super().reducer_override(value)

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            found = super().find_class(module, name)
            return constants.__getitem__ if found is _constant else found

    return SimpleNamespace(__name__="pickle", Pickler=Pickler, Unpickler=Unpickler)


def _generators(device: str) -> tuple[Any, ...]:
    """The global ones, from which dropout, augmentation and plug-ins draw."""
    of_the_gpu = torch.cuda.get_rng_state() if device == "cuda" else None
    return random.getstate(), np.random.get_state(), torch.get_rng_state(), of_the_gpu  # noqa: NPY002


def _set_generators(of_python: Any, of_numpy: Any, of_torch: torch.Tensor, of_the_gpu: torch.Tensor | None) -> None:
    random.setstate(of_python)
    np.random.set_state(of_numpy)  # noqa: NPY002
    torch.set_rng_state(of_torch)
    if of_the_gpu is not None:
        torch.cuda.set_rng_state(of_the_gpu)
