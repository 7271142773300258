"""A run or a trial that is to be trained."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from pulab._support.files import digest
from pulab.core.learner import VALIDATION_FOLDS
from pulab.study.config.grid import Cell
from pulab.study.config.selection import SHARE, Candidate, Search


class Task(NamedTuple):
    cell: Cell  # a trial's has its candidate's values
    method: str
    seed: int
    identity: dict[str, Any]
    place: Path  # of the run's scores and model, if the cell saves them
    rule: str = ""  # a trial's: whose epoch is the one to save

    @property
    def key(self) -> str:
        return digest(self.identity)

    @property
    def is_trial(self) -> bool:
        """Whether this is a trial of a search.

        A trial holds out a fifth of its sample, and keeps for each rule the epoch that is best on those rows.
        """
        return bool(self.rule)

    @property
    def search(self) -> Search:
        """The run's search, if it has one."""
        return self.cell.searches[self.cell.variant(self.method).spec.name]

    def candidate(self, trial: int) -> Candidate:
        return self.search.candidate(self.cell.variant(self.method).spec, self.seed, trial)

    def cell_of(self, trial: int) -> Cell:
        """The cell of one of its trials."""
        candidate = self.candidate(trial)
        cell = self.cell.at(self.method, candidate)
        return cell.model_copy(update={"given_prior": f"{SHARE}={candidate.share}"}) if candidate.share else cell

    def in_epochs(self, labeled: np.ndarray) -> Self:
        """Convert the task's `steps` into epochs on a sample with these labels. Its identity keeps the steps."""
        spec = self.cell.variant(self.method).spec
        settings = spec.settings(self.cell.training_of(self.method))
        known = int(labeled.sum())
        unknown = len(labeled) - known
        rows = 2 * max(known, unknown) if spec.pairs_batches else known * settings.repeats(labeled.mean()) + unknown
        trained_on = rows - rows // VALIDATION_FOLDS if self.is_trial else rows
        epochs = self.cell.training_of(self.method).epochs_on(trained_on)
        return self._replace(cell=self.cell.at(self.method, Candidate({"epochs": epochs, "steps": None}, {})))

    @property
    def kind(self) -> str:
        """A checksum of the settings that the tasks of a stack must share."""
        spec = self.cell.variant(self.method).spec
        settings = spec.settings(self.cell.training_of(self.method)).model_dump(exclude={"learning_rate"})
        return digest(spec.name, settings, self.cell.params.get(spec.name))
