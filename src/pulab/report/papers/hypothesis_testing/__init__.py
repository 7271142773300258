"""The tables and figures of Sechidis, Calvo & Brown's supplement, recomputed, and our checks beside them."""

import warnings
from pathlib import Path

from pulab.inference import ApproximationWarning
from pulab.report.figures.style import paper_style, save
from pulab.report.papers.hypothesis_testing import beliefs, errors, sizes, tables

FIGURES = {
    "figure1": errors.type_one,
    "figure2": errors.type_two,
    "figure3": errors.type_two_corrected,
    "figure4": sizes.rows,
    "figure5": sizes.labels,
    "figure6": errors.misses_by_rows,
    "figure7": errors.misses_by_labels,
    "figure8": beliefs.rows,
    "figure9": beliefs.labels,
    "figure10": beliefs.wrong_beliefs,
    "wrong_scenario": errors.wrong_scenario,
}
TABLES = {
    "table1a": tables.supervised_rows,
    "table1b": tables.pu_rows,
    "table2": tables.labels,
    "simulation": tables.simulation,
}


def write_all(tables_folder: Path, figures_folder: Path) -> None:
    # The paper works at small counts. The simulation table shows what that costs.
    with warnings.catch_warnings(action="ignore", category=ApproximationWarning), paper_style():
        for name, table in TABLES.items():
            table().write(tables_folder / name)
        for name, figure in FIGURES.items():
            save(figure(), figures_folder / name)
