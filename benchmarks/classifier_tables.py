"""The tables of classifier.py, as docs/classifier-benchmark.md shows them."""

import pandas as pd

from pulab._support.text_tables import Table

MODELS = ["PUClassifier", "Paper", "Elkan–Noto", "Weighted", "Bagging", "Linear nnPU", "Supervised"]
SEPARABLE_AUC = 0.95
ENOUGH_HELD_OUT = 300
ENOUGH_LABELED = 1000


def show(caption: str, table: pd.DataFrame, decimals: int) -> None:
    def text(value: object) -> str:
        return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)

    rows = [[str(name), *map(text, values)] for name, *values in table.itertuples()]
    print(Table(caption, ["", *table.columns], rows).markdown())


def part(cases: pd.DataFrame, prefix: str) -> pd.DataFrame:
    return cases.filter(regex=f"^{prefix} ").rename(columns=lambda name: name.removeprefix(f"{prefix} "))


def print_tables(cases: pd.DataFrame) -> None:
    def by_dataset(values: pd.DataFrame, **subsets: pd.Series) -> pd.DataFrame:
        means = values.groupby(cases["dataset"], sort=False).mean()
        for name, chosen in {**subsets, "All": slice(None)}.items():
            means.loc[name] = values[chosen].mean()
        return means

    cases["auc"] = cases.groupby("dataset")["supervised auc"].transform("mean")
    is_separable, scenarios = cases["auc"] >= SEPARABLE_AUC, {s: cases["scenario"] == s for s in ("ss", "cc")}
    show("Population accuracy, %", 100 * by_dataset(part(cases, "accuracy")[MODELS], **scenarios), 1)
    show("Calibration error, and seconds", by_dataset(cases[["calibrated", "raw sigmoid", "seconds"]]), 3)
    enough = cases["held labeled"] >= ENOUGH_HELD_OUT
    show(f"The scorers' mean error in {enough.sum()} cases", by_dataset(part(cases[enough], "scorer")), 3)

    errors = pd.concat([cases["auc"], part(cases, "prior").abs()], axis=1)
    show("The prior's mean error", by_dataset(errors, Separable=is_separable), 3)
    sums = {"Mean signed error": part(cases, "prior").mean(), "Coverage": part(cases, "covers").mean()}
    show("Bias and intervals", pd.DataFrame(sums).T, 3)

    is_right, is_open = cases["verdict"] == cases["scenario"], cases["verdict"] == "undecided"
    outcomes = pd.DataFrame({"Right": is_right, "Wrong": ~is_right & ~is_open, "Undecided": is_open})
    counts = outcomes.groupby(cases["dataset"], sort=False).sum()
    counts.loc["Easy"] = outcomes[is_separable & (cases["c"] == 0.7) & (cases["labeled"] >= ENOUGH_LABELED)].sum()
    counts.loc["All"] = outcomes.sum()
    show("Diagnoses", counts, 0)
