"""Check a method's results against a leaderboard's design, and train some of its runs again."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import pandas as pd

from pulab._support.resources import CONFIG, RECORDS
from pulab.errors import InputError, listing
from pulab.methods.plugins import Plugin, load_plugins
from pulab.notebook.running import run_study
from pulab.study.config.grid import Cell, cells
from pulab.study.config.loading import checked_study, read_config
from pulab.study.config.study import Study
from pulab.study.metrics import STORED
from pulab.study.storage.comparison import other_experiment, other_inputs
from pulab.study.storage.lookup import read_record
from pulab.study.storage.merging import joined, read_merged
from pulab.study.storage.results import NO_SETTING, Results
from pulab.study.storage.row import RUN

MACHINE = ["hardware", "software", "stack"]
# Another machine rounds differently, and training lets that grow like the difference between two seeds.
MOST_ADVANTAGE = 0.01


@dataclass(frozen=True)
class Submission:
    claimed: Results  # the runs of the submitted methods alone
    plugin: Plugin
    board: Path  # the leaderboard's config
    keys: dict[str, Any]  # of that config, with those methods alone
    record: Results | None

    @classmethod
    def read(cls, folder: Path, method: Path, board: Path | None, **places: Path | None) -> Self:
        """Read a submitted method and its results.

        `places` are the config's `data_dir` and `cache_dir`. `board` is by default the one that `folder` names.
        """
        results = read_merged([folder])
        board = board or CONFIG / f"{results.config['name']}.yaml"
        if not board.is_file():
            raise InputError(f"there is no leaderboard {board.name}; name its config", key="board")
        (plugin,) = load_plugins([method.resolve()])
        methods = [variant for spec in plugin.specs.values() for variant in spec.variants]
        if plugin.checksum not in results.config.get("plugins", {}).values() or not methods:
            raise InputError(f"{folder} holds no runs of {method} as it is now; run the leaderboard with that file")
        keys: dict[str, Any] = read_config(board)
        keys |= {"methods": methods, "plugins": [method.resolve()], "reference": None}
        keys |= {key: place.resolve() for key, place in places.items() if place}
        kept = keys.pop("record", None)
        record = kept and (read_record(kept) or read_record(RECORDS / Path(kept).name))
        return cls(_of_methods(results, methods), plugin, board, keys, record or None)

    def faults(self) -> Iterator[str]:
        """What shows without any training."""
        study = checked_study(self.keys)
        version = self.claimed.config.get("version")
        if version != study.version:
            yield f"it was made for version {version} of the leaderboard, not {study.version}"
        wanted = list(cells(study))
        names = [_name(cell, *run) for cell in wanted for run in cell.runs]
        lacking = [name for name in names if name not in self.claimed.run_names]
        if lacking:
            where = listing(dict.fromkeys(dataset for dataset, *_ in lacking))
            yield (
                f"{len(lacking)} of its {len(names)} runs are lacking or raised an error, on {where}; run the whole "
                "leaderboard with it, which trains only those and shows any error"
            )
        if extra := self.claimed.run_names - set(names):
            yield f"{len(extra)} of its runs are not in the design"
        if other := other_experiment(self.claimed, wanted, self.claimed.datasets):
            yield f"it holds {other}"
        for name, recorded in self.record.datasets.items() if self.record else ():
            if name in self.claimed.datasets and (other := other_inputs(recorded, self.claimed.datasets[name])):
                yield f"it has {name} with {other} than the record"

    def rerun(self, samples: int) -> pd.DataFrame:
        """The claimed runs on some samples, each beside its `_again`. Nobody knows beforehand which they will be."""
        study = checked_study(self.keys)
        every = [(cell, seed) for cell in cells(study) for seed in cell.sampling.seeds]
        chosen = random.SystemRandom().sample(every, min(samples, len(every)))
        again = pd.concat(self._train(study, cell, seed) for cell, seed in chosen).drop_duplicates(RUN)
        return _with_machines(self.claimed.runs, self.claimed.origins).merge(again, on=RUN, suffixes=("", "_again"))

    def beside_the_record(self) -> Results:
        """Join the submitted runs with the record's.

        Every other method's numbers are the record's, whatever the submitted folder says of them.
        """
        return joined(self.record, self.claimed) if self.record else self.claimed

    def _train(self, study: Study, cell: Cell, seed: int) -> pd.DataFrame:
        sampling = cell.sampling
        part: dict[str, Any] = {"datasets": sampling.dataset, "scenarios": sampling.scenario, "seeds": [seed]}
        part |= {"methods": cell.methods, "wrong_forms": None, "curves": [], "cache_dir": study.cache_dir.resolve()}
        part |= {"label_frequencies": sampling.c} if sampling.c else {}
        with TemporaryDirectory() as empty:  # so that no stored run can stand in
            results = run_study(self.keys | part, empty, progress=False)
        return _with_machines(results.runs.replace({"setting": {NO_SETTING: ""}}), results.origins)


def faults_of_rerun(pairs: pd.DataFrame) -> Iterator[str]:
    if (pairs["key"] != pairs["key_again"]).any():
        yield "its runs get other keys here, so they are of other data, another encoder or another precision"
        return
    gaps = pd.DataFrame({metric: pairs[metric] - pairs[f"{metric}_again"] for metric in STORED})
    diverges_here = (pairs["status"] == "ok") & (pairs["status_again"] != "ok")
    differs = (gaps.abs() > 1e-9).any(axis=1) | diverges_here
    is_same_machine = pd.concat([pairs[fact] == pairs[f"{fact}_again"] for fact in MACHINE], axis=1).all(axis=1)
    if (differs & is_same_machine).any():
        yield (
            f"{(differs & is_same_machine).sum()} runs give other numbers on the same hardware and software; they were "
            "edited, or the method draws without the run's seeds"
        )
    elif diverges_here.any():
        yield f"{diverges_here.sum()} runs diverge here"
    for metric, gap in gaps[["accuracy", "f1", "auc"]].items():
        if gap.mean() > MOST_ADVANTAGE and not gap.mean() < 2 * gap.sem():
            yield f"its {metric} is on average {100 * gap.mean():.1f} points above the rerun's"


def _name(cell: Cell, method: str, seed: int) -> tuple[Any, ...]:
    return cell.sampling.dataset, cell.sampling.scenario, cell.sampling.c, method, seed, cell.setting


def _of_methods(results: Results, methods: list[str]) -> Results:
    runs, curves, trials = (
        table[table["method"].isin(methods)] for table in (results.runs, results.curves, results.trials)
    )
    origins = results.origins[results.origins["key"].isin(runs["key"])]
    return replace(results, runs=runs, curves=curves, trials=trials, origins=origins)


def _with_machines(runs: pd.DataFrame, origins: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["test_set"] == "population"].merge(origins[["dataset", "key", *MACHINE]], how="left")
