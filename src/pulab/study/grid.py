"""The grid of a study: cells, the runs in them, and the key that names a run."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from pulab.methods import METHODS
from pulab.scenarios import Scenario
from pulab.schema import Section
from pulab.study.config import Study
from pulab.training.settings import Runtime, Training
from pulab.versions import TRAINING_VERSION


class Sampling(Section):
    """What decides the samples of one (dataset, scenario, c)."""

    dataset: str
    scenario: Scenario
    c: float
    seeds: int
    sample_size: int | None


class Cell(Section):
    """The runs of one job."""

    sampling: Sampling
    methods: tuple[str, ...]
    training: Training
    curves: bool

    def identity(
        self, method: str, seed: int, *, data: str, features: str, training_rows: int, runtime: Runtime
    ) -> dict[str, Any]:
        """All that a run's numbers depend on, and nothing else. Its digest is the run's key.

        Settings at their default are left out, so that adding one leaves old keys valid.
        """
        optional = {name for other, _ in METHODS.values() for name in other.settings}
        unread = optional - set(METHODS[method][0].settings)
        size = self.sampling.sample_size
        return {
            "version": TRAINING_VERSION,
            "data": data,
            "features": features,
            "scenario": self.sampling.scenario,
            "c": self.sampling.c,
            "method": method,
            "seed": seed,
            **({"sample_size": size} if size and size < training_rows else {}),
            **self.training.model_dump(mode="json", exclude_defaults=True, exclude=unread),
            **runtime._asdict(),
        }


def cells(study: Study) -> Iterator[Cell]:
    for dataset, scenario, c in product(study.datasets, study.scenarios, study.label_frequencies):
        yield Cell(
            sampling=Sampling(
                dataset=dataset, scenario=scenario, c=c, seeds=study.seeds, sample_size=study.sample_size
            ),
            methods=study.methods,
            training=study.training_for(dataset),
            curves=study.has_curves(dataset, scenario, c),
        )
