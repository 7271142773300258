"""Which runs train together: as many as the device's free memory holds."""

import gc
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Protocol, TypeVar

import torch

from pulab._support import hardware
from pulab._support.limits import RUNS_IN_A_STACK
from pulab.core.data import PUData
from pulab.core.learner import Context, Learner, Trained
from pulab.errors import InputError, Key
from pulab.training.fitting import NetworkTraining
from pulab.training.learner import LossLearner
from pulab.training.stack.loop import Stack

log = logging.getLogger(__name__)

SHARE_OF_MEMORY = 0.7
# In floats. A weight has its gradient twice, two moments and a checkpoint. A unit keeps values for the backward pass.
FLOATS_A_WEIGHT = 7
FLOATS_A_UNIT_AND_ROW = 6
FLOATS_A_SAMPLED_ROW = 30  # an epoch's weights, orders and mixtures


class Member(Protocol):
    data: PUData
    learner: Learner
    context: Context


M = TypeVar("M", bound=Member)


def in_stacks(members: Iterable[M]) -> Iterator[list[M]]:
    """Group runs into stacks that fit the memory.

    The members share a method and all its settings but the learning rate. They are taken only as they are needed.
    """
    stack: list[M] = []
    room = 0.0
    for member in members:
        if not _is_stackable(member.learner):
            yield [member]
            continue
        if stack and (len(stack) == RUNS_IN_A_STACK or _bytes([*stack, member]) > room):
            yield stack
            stack = []
        if not stack:
            room = SHARE_OF_MEMORY * hardware.free_memory(member.context.runtime.device)
        stack.append(member)
    if stack:
        yield stack


@hardware.repeatably()
def fit_stack(members: Sequence[Member]) -> list[Trained]:
    """Halve a stack that does not fit, since another program may take a GPU's memory at any time."""
    try:
        return Stack([_fitting(member) for member in members]).fit()
    except torch.OutOfMemoryError:
        if len(members) == 1:
            raise InputError(
                "the features and one run do not fit the GPU's free memory; free it, or ", Key("device", "cpu")
            ) from None
    gc.collect()
    log.info("%d runs do not fit the free memory, and train in two stacks", len(members))
    half = len(members) // 2
    return fit_stack(members[:half]) + fit_stack(members[half:])


def _fitting(member: Member) -> NetworkTraining:
    learner = member.learner
    assert isinstance(learner, LossLearner)
    return NetworkTraining(
        member.data, learner.method_for(member.data), learner.settings, member.context, learner.criterion
    )


def _is_stackable(learner: Learner) -> bool:
    if not isinstance(learner, LossLearner):
        return False
    return learner.settings.has_papers_network and learner.settings.optimizer == "adam"


def _bytes(stack: Sequence[Member]) -> float:
    learner = stack[0].learner
    assert isinstance(learner, LossLearner)
    hidden = learner.settings.hidden
    width = max(member.data.x.shape[1] for member in stack)
    rows = max(len(member.data.rows) for member in stack)
    batch = min(rows, learner.settings.batch_size) * (2 if learner.method.mix else 1)
    weights = sum(inputs * outputs for inputs, outputs in pairwise([width, *hidden]))
    a_batch_row = 2 * width + FLOATS_A_UNIT_AND_ROW * sum(hidden)
    a_run = FLOATS_A_WEIGHT * weights + batch * a_batch_row + FLOATS_A_SAMPLED_ROW * rows
    # Each seed's table is there alone, and once more joined to the others. Embeddings serve all runs as they are.
    matrices = {id(member.data.x): member.data.x.size for member in stack}
    joined = 2 * sum(matrices.values()) if len(matrices) > 1 else sum(matrices.values())
    return 4 * (len(stack) * a_run + joined)
