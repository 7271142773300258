"""Keep a plug-in's learner from all but its own sample, and from changing what other methods get."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pulab.core.data import BY_ROW, PUData
from pulab.core.learner import Context, Learner, Scorer, Trained, check_trained
from pulab.training.algorithms.learner import AlgorithmLearner
from pulab.training.learner import LossLearner

MOST_COPIED = 2**28  # bytes of features that are scored at once


def sealed(make: Callable[[], Learner], method: str) -> Learner:
    try:
        learner = make()
    except Exception as error:
        return Broken(error)
    return Sealed(learner, method) if has_own_loop(learner) else learner


def has_own_loop(learner: Learner) -> bool:
    """Check whether a learner trains by itself. pulab's loops hand a method nothing but copies of its batches."""
    return type(learner) not in (LossLearner, AlgorithmLearner)


@dataclass(frozen=True)
class Broken:
    """A learner that could not be made fails where any other would: in its run."""

    error: Exception

    def fit(self, data: PUData, context: Context) -> Trained:
        raise self.error


@dataclass(frozen=True)
class Sealed:
    learner: Learner
    method: str

    def fit(self, data: PUData, context: Context) -> Trained:
        data, validation = _alone(data, context.validation)
        trained = self.learner.fit(data, replace(context, validation=validation, callback=None, checkpoint=None))
        check_trained(trained, self.method)
        return replace(trained, score=partial(_on_copies, trained.score))


def _alone(data: PUData, validation: PUData | None) -> tuple[PUData, PUData | None]:
    """Copy the training and validation rows into one new `x` that holds no other rows."""
    if not validation:
        return data.alone(), None
    given = [name for name in BY_ROW if getattr(data, name) is not None and getattr(validation, name) is not None]
    parts = {name: np.append(getattr(data, name), getattr(validation, name)) for name in given}
    both = replace(data, **parts).alone()  # type: ignore[arg-type]
    is_held = np.arange(len(both.rows)) >= len(data.rows)
    return both.take(~is_held), both.take(is_held)


def _on_copies(score: Scorer, x: np.ndarray) -> np.ndarray:
    scores = [np.asarray(score(np.array(part))) for part in np.array_split(x, 1 + x.nbytes // MOST_COPIED)]
    return scores[0] if len(scores) == 1 else np.concatenate(scores)
