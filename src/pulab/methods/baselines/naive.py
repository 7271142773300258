"""The lower bound: take every unlabeled row for a negative one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pulab.training.learner import loss_spec
from pulab.training.method import Batch, Method, cross_entropy

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.core.settings import Training


def loss(scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    return cross_entropy(scores, batch.is_labeled).dot(batch.pooled)


NAIVE = Method("naive", loss, settings=())
SPEC = loss_spec(NAIVE, title="Naive", needs=(), has_forms=False)
