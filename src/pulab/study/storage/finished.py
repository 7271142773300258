"""What a training job hands on."""

from dataclasses import dataclass

from pulab.datasets.prepared import Prepared
from pulab.study.config.grid import Cell
from pulab.study.storage.store import FinishedRun


@dataclass(frozen=True)
class FinishedJob:
    cells: list[Cell]  # of one dataset
    data: Prepared
    runs: list[tuple[int, FinishedRun]]  # each with its cell's place among `cells`

    @property
    def dataset(self) -> str:
        return self.cells[0].sampling.dataset
