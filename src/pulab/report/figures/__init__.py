"""The paper's Figures 1–4, and the plot of our means against its own."""

from pathlib import Path

from pulab.report.figures.accuracy import accuracy_by_epoch, accuracy_by_frequency
from pulab.report.figures.densities import densities_by_frequency
from pulab.report.figures.risks import risks_by_epoch
from pulab.report.figures.style import paper_style, save
from pulab.study.results import Results


def write_figures(results: Results, folder: Path) -> None:
    with paper_style():
        save(densities_by_frequency(), folder / "figure1")
        save(accuracy_by_frequency(results), folder / "figure2")
        save(accuracy_by_epoch(results), folder / "figure3")
        save(risks_by_epoch(results), folder / "figure4")
