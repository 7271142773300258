"""A study's results in Python: data frames, tables and figures, and what it saved of each run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property, partial
from html import escape
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pulab._support.text_tables import Table
from pulab.errors import InputError, suggest
from pulab.study.storage.merging import read_merged
from pulab.study.storage.results import NO_SETTING, Results
from pulab.study.storage.saved import saved_place
from pulab.study.storage.store import saved_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pulab.study.storage.saved_model import SavedModel


class StudyResults:
    """The results of a study, as `run_study` and `load_results` return them. A notebook shows their main tables.

    Parameters
    ----------
    results : Results
        The stored tables. Call `load_results` instead of passing them yourself.
    folders : list of paths
        The folders that they were read from.

    Attributes
    ----------
    runs, curves, trials, origins : pandas.DataFrame
        The files of these names; see results/README.md.

    Examples
    --------
    >>> from pulab import load_results
    >>> results = load_results("results/mine")  # doctest: +SKIP
    >>> results.runs.groupby("method").size()  # doctest: +SKIP
    """

    def __init__(self, results: Results, folders: Sequence[Path]) -> None:
        self.runs, self.curves, self.trials = (
            table.replace({"setting": {"": NO_SETTING}}) for table in (results.runs, results.curves, results.trials)
        )
        self.origins = results.origins
        self._results = results
        self._folders = folders

    def __repr__(self) -> str:
        counts = (self.runs[column].nunique() for column in ("key", "method", "dataset"))
        return "<pulab results: runs {}, methods {}, datasets {}>".format(*counts)

    def _repr_html_(self) -> str:
        from pulab.report.tables import metric_table

        scenarios = self.runs["scenario"].unique()
        tables = (metric_table(self._main, self._main.metric, scenario, "population") for scenario in scenarios)
        parts = [f"<p>{escape(table.caption)}</p>{_frame(table).to_html(na_rep='')}" for table in tables]
        # These classes keep a notebook from reading a user's text as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    @property
    def table_names(self) -> list[str]:
        return list(self._tables)

    @property
    def figure_names(self) -> list[str]:
        return list(self._figures)

    def table(self, name: str) -> pd.DataFrame:
        """Return a table of the report by its file's name, such as "accuracy_ss_population" or "standings".

        Its caption is in `attrs["caption"]`.
        """
        tables = self._metric_tables if name in self._metric_tables else self._tables
        if name not in tables:
            raise InputError(f"these results have no table {name!r}; {suggest(name, tables)}")
        return _frame(tables[name]())

    def figure(self, name: str = "figure2") -> Figure:
        """Return a figure of the report by its file's name, such as "overview". Figure 2 shows accuracy by c."""
        from pulab.report.figures.style import paper_style  # Matplotlib is slow to import

        if name not in self._figures:
            raise InputError(f"these results have no figure {name!r}; {suggest(name, self._figures)}")
        with paper_style():
            figure = self._figures[name]()
            figure.draw_without_rendering()  # its ticks take the style that holds when they are first drawn
        # A notebook shows a figure by itself only once pyplot has been used.
        vars(figure)["_repr_png_"] = partial(_png, figure)
        return figure

    def write_report(self, folder: str | Path | None = None) -> Path:
        """Write the tables, the figures and report.html, by default beside the runs. Return the page's path."""
        from pulab.report.outputs import write_outputs

        if folder is None and len(self._folders) > 1:
            raise InputError("these results are merged from several folders; name one for their report")
        return write_outputs(self._results, self._folders[0] if folder is None else Path(folder).expanduser())

    def scores(self, key: str) -> pd.DataFrame:
        """Return a run's `score` of each test `row`, and whether that is `positive`. From 0 it predicts positive."""
        with np.load(self._saved(key, "scores")) as arrays:
            return pd.DataFrame(dict(arrays))

    def model(self, key: str) -> SavedModel:
        """Return a run's saved model, with `score(x)` and `weights`."""
        from pulab.study.storage.saved_model import SavedModel  # scikit-learn is slow to import

        return SavedModel.read(self._saved(key, "models"))

    @cached_property
    def _main(self) -> Results:
        """Return the results without the variants that only the ablation shows."""
        if not self._results.variants:
            return self._results
        from pulab.report.ranking.ablation import without_variants  # slow to import

        return without_variants(self._results)

    @cached_property
    def _metric_tables(self) -> dict[str, Callable[[], Table]]:
        from pulab.report.tables import tables

        return tables(self._main)

    @cached_property
    def _tables(self) -> dict[str, Callable[[], Table]]:
        """Map each table's name to the function that makes it.

        The leaderboard's are made at once, since their numbers decide which there are.
        """
        from pulab.report import leaderboard, names  # slow to import
        from pulab.report.ranking import ablation

        found = dict(self._metric_tables)
        if ablation.has_ablation(self._results):
            found["ablation"] = partial(ablation.ablation_table, self._results)
        if names.has_leaderboard(self._main):
            found |= {name: partial(copy, table) for name, table in leaderboard.all_tables(self._main)}
        return found

    @cached_property
    def _figures(self) -> dict[str, Callable[[], Figure]]:
        from pulab.report import figures, leaderboard, names

        found = figures.figures(self._main)
        return found | leaderboard.figures(self._main) if names.has_leaderboard(self._main) else found

    def _saved(self, key: str, what: str) -> Path:
        runs = self.runs[self.runs["key"] == str(key)]
        if runs.empty:
            raise InputError(f"no run has the key {key!r}; give one value of the column 'key' of .runs")
        if runs["status"].iloc[0] != "ok":
            raise InputError(f"the run {key} {runs['status'].iloc[0]}, so nothing of it was saved")
        for folder in self._folders:
            if saved_file(saved_place(folder, key), what).exists():
                return saved_file(saved_place(folder, key), what)
        raise InputError(f"the {what} of the run {key} were not saved; run the study with save: [{what}]")


def load_results(folder: str | Path, *others: str | Path) -> StudyResults:
    """Open a study's results, or merge those of several by their runs' keys.

    Parameters
    ----------
    folder : str or Path
        A folder of results, such as "results/mine".
    *others : str or Path
        More such folders. Results of other data, settings or code under one name are refused.

    Returns
    -------
    StudyResults
        The runs of all the folders, with their tables and figures.

    Examples
    --------
    >>> from pulab import load_results
    >>> load_results("results/mine", "results/theirs").table("accuracy_ss_population")  # doctest: +SKIP
    """
    folders = [Path(given).expanduser() for given in (folder, *others)]
    return StudyResults(read_merged(folders), [given.resolve() for given in folders])


def _frame(table: Table) -> pd.DataFrame:
    """The columns that name a row are its index. A column that holds only numbers is numeric."""
    frame = pd.DataFrame(table.rows, columns=table.header)
    stubs = [_typed(frame.iloc[:, place]) for place in range(table.stubs)]
    frame = frame.iloc[:, table.stubs :].apply(_typed).set_index(stubs)
    frame.attrs["caption"] = table.caption
    return frame


def _typed(column: pd.Series) -> pd.Series:
    is_name = column.name in ("Dataset", "Method")
    numbers = pd.to_numeric(column, errors="coerce")
    return numbers if (numbers.notna() | (column == "")).all() and not is_name else column


def _png(figure: Figure) -> bytes:
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=150)
    return picture.getvalue()
