"""An algorithm as a learner. Nothing here imports torch before it trains."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pulab.core.data import PUData
from pulab.core.learner import Context, Need, Params, Range, Spec, Trained
from pulab.core.settings import Training
from pulab.training.algorithms.algorithm import Algorithm
from pulab.training.learner import OPTIMIZER_SEARCH
from pulab.training.method import OPTIONAL_SETTINGS


@dataclass(frozen=True)
class AlgorithmLearner:
    algorithm: type[Algorithm]
    params: Params
    settings: Training

    def fit(self, data: PUData, context: Context) -> Trained:
        from pulab.training.algorithms.fitting import fit  # torch takes seconds to import

        return fit(data, self.algorithm, self.params, self.settings, context)


def algorithm_spec(
    algorithm: type[Algorithm],
    *,
    name: str,
    search: Mapping[str, Range] | None = None,
    needs: tuple[Need, ...] = ("prior",),
    settings: tuple[str, ...] = OPTIONAL_SETTINGS,
    **declared: Any,
) -> Spec:
    """Declare an `Algorithm` as a method that a study or `PUClassifier` can use.

    Parameters
    ----------
    algorithm : subclass of Algorithm
        The method's class.
    name : str
        Its name in a study.
    search : dict, optional
        The `Range` of each hyperparameter that `selection` draws, beside the optimiser's.
    needs : tuple of str
        As in `Spec`.
    settings : tuple of str
        Those of the training keys `loss`, `beta` and `gamma` that it reads.
    **declared : dict
        Other attributes of the `Spec`, such as `params` and `title`.

    Returns
    -------
    Spec
        The method.

    Examples
    --------
    >>> from pulab.methods import Algorithm, algorithm_spec, class_risks
    >>> class Unbiased(Algorithm):
    ...     def loss(self, x, batch):
    ...         return sum(class_risks(self.network(x), batch, self.parts.settings))
    >>> list(algorithm_spec(Unbiased, name="unbiased").variants)
    ['unbiased_ss', 'unbiased_cc']
    """
    unread = {*OPTIONAL_SETTINGS} - {*settings}
    if algorithm.pairs_batches:
        unread.add("labeled_per_batch")
    reads = frozenset(Training.model_fields.keys() - unread)
    has_own_score = not algorithm.score.__module__.startswith("pulab.")  # test rows could then change its state
    watched: tuple[Need, ...] = () if has_own_score else ("callback",)
    return Spec(
        name=name,
        learner=lambda params, given: AlgorithmLearner(algorithm, params, given.keeping(reads)),
        search={**OPTIMIZER_SEARCH, **(search or {})},
        reads=reads,
        needs=frozenset({"runtime", "judge", *watched, *needs}),
        **declared,
    )
