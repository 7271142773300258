"""The figures of any study. Figures 1–4 keep the paper's numbers."""

from pathlib import Path

from pulab.report.figures.accuracy import accuracy_by_epoch, accuracy_by_frequency
from pulab.report.figures.densities import densities_by_frequency
from pulab.report.figures.risks import risks_by_epoch
from pulab.report.figures.style import paper_style, save
from pulab.study.results import Results


def write_figures(results: Results, folder: Path) -> None:
    """Those of a sweep show its first setting."""
    setting = results.settings[0]
    with paper_style():
        save(densities_by_frequency(), folder / "figure1")
        for number, draw in enumerate([accuracy_by_frequency, accuracy_by_epoch, risks_by_epoch], 2):
            figure = draw(results.at(setting))
            if setting and figure.axes:
                figure.suptitle(f"{figure.get_suptitle()}, at {setting}")
            save(figure, folder / f"figure{number}")
