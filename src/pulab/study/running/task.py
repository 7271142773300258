"""A run or a trial that is to be trained."""

from pathlib import Path
from typing import Any, NamedTuple

from pulab._support.files import digest
from pulab.study.config.grid import Cell
from pulab.study.config.selection import Candidate, Search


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
        """A trial holds out a fifth of its sample, and keeps for each rule the epoch that is best on those rows."""
        return bool(self.rule)

    @property
    def search(self) -> Search:
        """Of a run that has one."""
        return self.cell.searches[self.cell.form(self.method).spec.name]

    def candidate(self, trial: int) -> Candidate:
        return self.search.candidate(self.cell.form(self.method).spec, self.seed, trial)

    @property
    def kind(self) -> str:
        """Tasks of one kind can share a stack."""
        spec = self.cell.form(self.method).spec
        settings = spec.settings(self.cell.training_of(self.method)).model_dump(exclude={"learning_rate"})
        return digest(spec.name, settings, self.cell.params.get(spec.name))
