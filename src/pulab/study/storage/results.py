"""A study's results as files: all that tables and figures are drawn from."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from pulab import migrations
from pulab._support.files import read_json, replacing, write_json
from pulab.core.learner import split_id
from pulab.study.config.selection import RULES
from pulab.study.metrics import AT_PRIOR, STORED
from pulab.study.storage.folders import COMPACT, CSV, RESULT_FILES, table_suffix
from pulab.study.storage.row import CHOSEN, COLUMNS, COUNT, FACTS, FLAG, NUMBER, RUN
from pulab.study.storage.store import Run

# Before 3.1, pandas misreads a float's last digit unless told otherwise. Later ones are exact, and drop the option.
PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if PANDAS < (3, 1) else {}
NO_SETTING = "default"  # in a file, where an empty cell would make pandas drop the row from a group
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
    "trial": COUNT,
    "drawn": str,
    "seconds": NUMBER,
    "chosen_by": str,
    **{f"{rule}_{part}": COUNT if part == "epoch" else NUMBER for rule in RULES for part in ("epoch", "merit", "test")},
}
# By table, the types of its columns. A dataset called "NA" or "2024", or a key of digits alone, stays text.
TYPES: dict[str, dict[str, Any]] = {
    "runs": COLUMNS,
    "curves": {**{name: COLUMNS[name] for name in RUN}, "epoch": int},
    "origins": {"dataset": str, "key": str, "commit": str},
    "trials": {**{name: COLUMNS[name] for name in RUN}, **TRIAL},
}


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
        folder = Path(folder)
        study = read_json(folder / "study.json")
        migrations.study(study, folder / "study.json")
        files = {name: folder / f"{name}{table_suffix(folder)}" for name in TYPES}
        tables = {name: _read_table(files[name]) for name in ("runs", "curves", "origins")}
        migrations.tables(tables)
        tables["runs"] = tables["runs"].astype(COLUMNS)
        tables["trials"] = _read_table(files["trials"]) if files["trials"].exists() else trials_table()
        tables = {name: table.replace({"setting": {NO_SETTING: ""}}) for name, table in tables.items()}
        return cls(**tables, configs=study["configs"], datasets=study["datasets"], missing=study["missing"])

    def write(self, folder: str | Path, suffix: str = CSV) -> None:
        for name in TYPES:
            file = Path(folder) / f"{name}{suffix}"
            table = getattr(self, name).replace({"setting": {"": NO_SETTING}})
            if table.empty and f"{name}{CSV}" not in RESULT_FILES:
                file.unlink(missing_ok=True)
                continue
            with replacing(file) as temporary:
                if suffix == COMPACT:
                    _write_compact(table, temporary)
                else:
                    table.to_csv(temporary, index=False, lineterminator="\n")
        study = {"configs": self.configs, "datasets": self.datasets, "missing": self.missing}
        write_json(Path(folder) / "study.json", {"format": migrations.RESULTS, **study}, indent=2)

    @property
    def config(self) -> dict[str, Any]:
        """The one that the report follows."""
        return next(iter(self.configs.values()))

    @property
    def figures(self) -> dict[str, Any]:
        return self.config["figures"]

    @property
    def metric(self) -> str:
        """The one that the report ranks by."""
        return self.config.get("metric", "accuracy")

    @property
    def method_names(self) -> list[str]:
        """The methods' names, without the suffix _ss or _cc."""
        return list(dict.fromkeys(split_id(method).name for method in self.runs["method"].unique()))

    @property
    def reference(self) -> str:
        """The name of the method that the others are tested against."""
        names = self.method_names
        wanted = [*(config.get("reference") for config in self.configs.values()), "nnpu", *names]
        return next(name for name in wanted if name in names)

    @property
    def ours(self) -> str | None:
        """The name of the method that the report marks."""
        return next((config["ours"] for config in self.configs.values() if config.get("ours")), None)

    @property
    def variants(self) -> list[str]:
        """The settings in which only our method ran, with a change."""
        return list(dict.fromkeys(name for config in self.configs.values() for name in config.get("variants", ())))

    @property
    def titles(self) -> dict[str, str]:
        """The titles of the plug-ins' methods, by name. A title is empty if none was given."""
        return {name: title for config in self.configs.values() for name, title in config.get("titles", {}).items()}

    @property
    def settings(self) -> list[str]:
        """The settings of the sweep. A study without one has the one setting ""."""
        return list(self.runs["setting"].unique())

    @property
    def baselines(self) -> dict[str, str]:
        """The setting that each setting's effect is measured against."""
        settings = self.settings
        stated = {name: base for config in self.configs.values() for name, base in config.get("baselines", {}).items()}
        return {setting: stated.get(setting, settings[0]) for setting in settings}

    def at(self, setting: str) -> Self:
        runs, curves, trials = (table[table["setting"] == setting] for table in (self.runs, self.curves, self.trials))
        return replace(self, runs=runs, curves=curves, trials=trials)

    def at_prior(self) -> Self:
        """The results as if the study had `threshold: prior`."""
        scores = {name: self.runs[column] for name, column in AT_PRIOR.items()}
        return replace(self, runs=self.runs.assign(**scores, threshold="prior"))

    def find(self, key: str) -> Run | None:
        """The run with this key, so that a study can carry on from committed results."""
        columns, by_key = self._rows_by_key
        rows = [dict(zip(columns, values, strict=True)) for values in by_key.get(key, ())]
        if not rows:
            return None
        rows = [row for row in rows if row["threshold"] == "own"] or rows  # these have the metrics at both
        name = tuple(rows[0][column] for column in RUN)
        epochs = self.curves.iloc[self._epochs_by_run.get(name, [])]
        curves = epochs.drop(columns=[*RUN, "epoch"]).dropna(axis="columns", how="all").to_dict("list")
        facts = {fact: rows[0][fact] for fact in [*FACTS, *CHOSEN, "threshold"]}
        trials = self.trials.iloc[self._trials_by_run.get(name, [])].drop(columns=RUN).to_dict("records")
        return Run(
            metrics={row["test_set"]: _plain({m: row[m] for m in STORED}) for row in rows},
            facts=_plain(facts) | ({"trials": list(map(_plain, trials))} if trials else {}),
            curves={name: [None if pd.isna(v) else v for v in curve] for name, curve in curves.items()},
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
        """The values of `RUN` of each run."""
        return set(self._lasting[RUN].itertuples(index=False, name=None))

    @property
    def _lasting(self) -> pd.DataFrame:
        """A run that failed is tried again."""
        return self.runs[self.runs["status"] != "failed"]

    @cached_property
    def _rows_by_key(self) -> tuple[list[str], dict[str, list[list[Any]]]]:
        """The columns' names, and the rows as lists: a job reads few, and dicts of all would take a second."""
        runs = self._lasting
        rows = defaultdict(list)
        for key, row in zip(runs["key"].tolist(), runs.to_numpy(object).tolist(), strict=True):
            rows[key].append(row)
        return list(runs.columns), rows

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


def _write_compact(table: pd.DataFrame, file: Path) -> None:
    """Write Parquet without pandas' notes on the types, which differ between its versions. `TYPES` has them."""
    import pyarrow as pa
    from pyarrow import parquet

    plain = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()
    parquet.write_table(plain, file, compression="zstd", compression_level=15)


def _read_table(file: Path) -> pd.DataFrame:
    types = TYPES[file.stem]
    if file.suffix == COMPACT:
        table = pd.read_parquet(file)
        present = {column: kind for column, kind in types.items() if column in table}
        return table.fillna({column: "" for column, kind in present.items() if kind is str}).astype(present)
    if file.stem == "curves":  # a method may have its own
        types = dict.fromkeys(pd.read_csv(file, nrows=0).columns, NUMBER) | types
    missing = {column: [""] for column, kind in types.items() if kind in (NUMBER, COUNT, FLAG)}
    return pd.read_csv(file, dtype=types, keep_default_na=False, na_values=missing, **EXACT_FLOATS)
