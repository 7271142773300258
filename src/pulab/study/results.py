"""A study's results as files: all that tables and figures are drawn from."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from pulab._support.files import check_format, read_json, replacing, write_json
from pulab.core.learner import split_id
from pulab.study.metrics import METRICS
from pulab.study.selection import RULES, SEARCHABLE
from pulab.study.store import Run

FORMAT = 3
# Before 3.1, pandas misreads a float's last digit unless told otherwise. Later ones are exact, and drop the option.
PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if PANDAS < (3, 1) else {}
NO_SETTING = "default"  # in a file, where an empty cell would make pandas drop the row from a group
CELL = ["dataset", "scenario", "c", "setting"]
RUN = ["dataset", "scenario", "c", "method", "seed", "setting"]
FACTS = ["prior", "n_labeled", "n_unlabeled", "surrogate_share", "used_prior", "kept_epoch", "validation_accuracy"]
CHOSEN = [*SEARCHABLE, "params"]  # by tuning or selection
# The columns that format 2 added, with what they were in every run before it.
LATER_SETTINGS: dict[str, Any] = {
    "loss": "sigmoid",
    "early_stopping": False,
    "patience": 10,
    "labeled_per_batch": None,
    "given_prior": "true",
    "labelling": "random",
    "tuning": "",
}
# Those that format 3 added.
LATEST_SETTINGS: dict[str, Any] = {
    "compress_tails": False,
    "network": "mlp",
    "batch_norm": True,
    "dropout": "0",
    "augmentation": "none",
    "optimizer": "adam",
    "momentum": 0.9,
    "params": "",
    "train_prior": None,
    "test_prior": None,
    "split": "rows",
    "selection": "",
    "average_precision": None,
    "balanced_accuracy": None,
}
# A dataset called "NA" or "2024", or a key of digits alone, stays text.
TEXT = ["dataset", "key", "hidden", "commit", "setting", "given_prior", "tuning", "loss", "params"]
TEXT += ["network", "dropout", "augmentation", "optimizer", "selection", "drawn", "chosen_by"]
CAN_BE_EMPTY = {
    **dict.fromkeys([*METRICS, "validation_accuracy", "surrogate_share"], "float64"),
    **dict.fromkeys(["learning_rate", "weight_decay", "beta", "gamma", "momentum"], "float64"),
    **dict.fromkeys(["train_prior", "test_prior"], "float64"),
    **dict.fromkeys(["sample_size", "labeled_per_batch", "epochs", "batch_size", "patience", "kept_epoch"], "Int64"),
    **dict.fromkeys(["early_stopping", "compress_tails", "batch_norm"], "boolean"),
}
CURVES = [
    "risk_labeled",
    "risk_correction",
    "risk_population_ss",
    "risk_population_cc",
    "risk_nonnegative",
    "objective",
    "surrogate_share",
    "test_accuracy",
]
TRIAL: dict[str, Any] = {
    "trial": "Int64",
    "drawn": str,
    "seconds": "float64",
    "chosen_by": str,
    **{
        f"{rule}_{part}": "Int64" if part == "epoch" else "float64"
        for rule in RULES
        for part in ("epoch", "merit", "test")
    },
}
TABLES = ("runs", "curves", "origins", "trials")


def trials_table(rows: Iterable[dict[str, Any]] = ()) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*RUN, *TRIAL]).astype(TRIAL)


@dataclass(frozen=True)
class Results:
    runs: pd.DataFrame  # a row for each run and test set
    curves: pd.DataFrame  # a row for each epoch of the runs that `curves` asks for
    origins: pd.DataFrame  # a row for each run: hardware, software and time
    configs: dict[str, dict[str, Any]]  # by study: a record can join several
    datasets: dict[str, dict[str, Any]]
    missing: list[dict[str, Any]] = field(default_factory=list)  # the cells that have not finished
    trials: pd.DataFrame = field(default_factory=trials_table)  # a row for each trial of `selection`

    @classmethod
    def read(cls, folder: str | Path) -> Self:
        study = read_json(Path(folder) / "study.json")
        check_format(study["format"], FORMAT, Path(folder) / "study.json")
        runs, curves, origins = (_read_table(Path(folder) / f"{table}.csv") for table in TABLES[:3])
        trials = _read_table(Path(folder) / "trials.csv") if (Path(folder) / "trials.csv").exists() else trials_table()
        if study["format"] == 1:
            runs = from_format_1(runs)
            curves = curves.assign(setting="")
            study["missing"] = [{**cell, "setting": ""} for cell in study["missing"]]
        runs = from_format_2(runs)
        curves = curves.assign(**{name: float("nan") for name in CURVES if name not in curves})
        if "stack" not in origins:
            origins = origins.assign(stack=1)
        runs, curves, trials = (table.replace({"setting": {NO_SETTING: ""}}) for table in (runs, curves, trials))
        return cls(runs, curves, origins, study["configs"], study["datasets"], study["missing"], trials)

    def write(self, folder: str | Path) -> None:
        if self.trials.empty:
            (Path(folder) / "trials.csv").unlink(missing_ok=True)
        for table in TABLES if len(self.trials) else TABLES[:3]:
            with replacing(Path(folder) / f"{table}.csv") as temporary:
                written = getattr(self, table).replace({"setting": {"": NO_SETTING}})
                written.to_csv(temporary, index=False, lineterminator="\n")
        study = {"format": FORMAT, "configs": self.configs, "datasets": self.datasets, "missing": self.missing}
        write_json(Path(folder) / "study.json", study, indent=2)

    @property
    def figures(self) -> dict[str, Any]:
        return next(iter(self.configs.values()))["figures"]

    @property
    def metric(self) -> str:
        """The one that the report ranks by."""
        return next(iter(self.configs.values())).get("metric", "accuracy")

    @property
    def reference(self) -> str:
        """The name of the method that the others are tested against."""
        names = [split_id(method).name for method in self.runs["method"].unique()]
        wanted = [*(config.get("reference") for config in self.configs.values()), "nnpu", *names]
        return next(name for name in wanted if name in names)

    @property
    def titles(self) -> dict[str, str]:
        """Of the plug-ins' methods, by name. One that has none is empty."""
        return {name: title for config in self.configs.values() for name, title in config.get("titles", {}).items()}

    @property
    def settings(self) -> list[str]:
        """The points of the sweep. A study without one has the one setting ""."""
        return list(self.runs["setting"].unique())

    def at(self, setting: str) -> Self:
        runs, curves, trials = (table[table["setting"] == setting] for table in (self.runs, self.curves, self.trials))
        return replace(self, runs=runs, curves=curves, trials=trials)

    def find(self, key: str) -> Run | None:
        """The run with this key, so that a study can carry on from committed results."""
        rows = self._rows_by_key.get(key)
        if not rows:
            return None
        name = tuple(rows[0][column] for column in RUN)
        epochs = self.curves.iloc[self._epochs_by_run.get(name, [])]
        own_curves = epochs.drop(columns=[*RUN, "epoch"]).dropna(axis="columns", how="all").to_dict("list")
        facts = {fact: rows[0][fact] for fact in [*FACTS, *CHOSEN]}
        trials = self.trials.iloc[self._trials_by_run.get(name, [])].drop(columns=RUN).to_dict("records")
        return Run(
            metrics={row["test_set"]: _plain({m: row[m] for m in METRICS}) for row in rows},
            facts=_plain(facts) | ({"trials": list(map(_plain, trials))} if trials else {}),
            curves={name: [None if pd.isna(v) else v for v in curve] for name, curve in own_curves.items()},
            origin=self._origins_by_key[key],
        )

    def without(self, datasets: Collection[str]) -> Self:
        configs = {}
        for name, config in self.configs.items():
            kept = [dataset for dataset in config["datasets"] if dataset not in datasets]
            if kept:
                configs[name] = {**config, "datasets": kept}
        return replace(
            self,
            runs=self.runs[~self.runs["dataset"].isin(datasets)],
            curves=self.curves[~self.curves["dataset"].isin(datasets)],
            origins=self.origins[~self.origins["dataset"].isin(datasets)],
            trials=self.trials[~self.trials["dataset"].isin(datasets)],
            configs=configs,
            datasets={name: description for name, description in self.datasets.items() if name not in datasets},
            missing=[cell for cell in self.missing if cell["dataset"] not in datasets],
        )

    @cached_property
    def run_names(self) -> set[tuple[Any, ...]]:
        """Each run's values of `RUN`."""
        return set(self.runs[RUN].itertuples(index=False, name=None))

    @cached_property
    def _rows_by_key(self) -> dict[str, list[dict[Any, Any]]]:
        rows = defaultdict(list)
        for row in self.runs.to_dict("records"):
            rows[row["key"]].append(row)
        return rows

    @cached_property
    def _origins_by_key(self) -> dict[Any, Any]:
        return self.origins.drop_duplicates("key").set_index("key").drop(columns="dataset").to_dict("index")

    @cached_property
    def _epochs_by_run(self) -> dict[Any, Any]:
        return self.curves.groupby(RUN).indices

    @cached_property
    def _trials_by_run(self) -> dict[Any, Any]:
        return self.trials.groupby(RUN).indices


def _plain(values: dict[Any, Any]) -> dict[Any, Any]:
    return {name: None if pd.isna(value) else value for name, value in values.items()}


def from_format_1(runs: pd.DataFrame) -> pd.DataFrame:
    facts = {"used_prior": runs["prior"].round(5), "kept_epoch": runs["epochs"], "validation_accuracy": None}
    return from_format_2(runs.assign(**facts, **LATER_SETTINGS, setting=""))


def from_format_2(runs: pd.DataFrame) -> pd.DataFrame:
    absent = {name: value for name, value in LATEST_SETTINGS.items() if name not in runs}
    return runs.assign(**absent).astype(CAN_BE_EMPTY)


def _read_table(path: Path) -> pd.DataFrame:
    columns = pd.read_csv(path, nrows=0).columns
    curves = columns.difference([*RUN, "epoch"]) if "epoch" in columns else []  # a method may have its own
    numbers = CAN_BE_EMPTY | dict.fromkeys(curves, "float64")
    if "trial" in columns and "epoch" not in columns:
        numbers = {name: kind for name, kind in TRIAL.items() if kind is not str}
    missing = dict.fromkeys(numbers, ("",))
    kinds = dict.fromkeys(TEXT, str) | numbers
    return pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=missing, **EXACT_FLOATS)
