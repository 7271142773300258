"""The LaTeX tables, compiled at the page sizes of LNCS and ICML."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from support import made_up_results
from test_leaderboard import study

from pulab._support.resources import RECORDS
from pulab._support.text_tables import Table
from pulab.report import leaderboard, tables
from pulab.report.papers.two_scenarios.comparison import write_comparison
from pulab.report.printing import write_table
from pulab.study.config.known import BUILT_IN
from pulab.study.storage.results import Results

needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and Poppler"
)
HOSTILE = r"=1+1 <b>$x_1$ & 50% #{} \input{no} | [a]*"
# Both in Computer Modern, which is wider than the Times of ICML.
PAGES = {
    "LNCS": r"\documentclass{article}\textwidth=12.2cm \textheight=19.3cm",
    "ICML": r"\documentclass[twocolumn]{article}\textwidth=6.75in \textheight=9in \columnsep=0.25in \hoffset=-0.2in",
}
TELL_SIZES = r"\makeatletter\let\plain\tabular\def\tabular{\typeout{Size \f@size.}\plain}\makeatother"


def typeset(body, folder, page="LNCS"):
    """Return the text of the pages. Nothing may stand out of them, be scaled, or have type below 7 pt."""
    document = rf"{PAGES[page]}\usepackage{{booktabs}}{TELL_SIZES}\begin{{document}}{body}\end{{document}}"
    (folder / "all.tex").write_text(document, encoding="utf-8")
    for _ in range(1 + (r"\ref" in body)):
        command = ["pdflatex", "-halt-on-error", "all.tex"]
        log = subprocess.check_output(command, cwd=folder, stdin=subprocess.DEVNULL, text=True, errors="replace")
    assert re.findall("(?:Overfull|Float too large).*", log) == []
    assert min(map(float, re.findall(r"Size (\d+)", log))) >= 7
    return subprocess.check_output(["pdftotext", "-layout", "all.pdf", "-"], cwd=folder, text=True)


def inputs(folder, pattern="**/*.tex"):
    return "".join(rf"\input{{{file.relative_to(folder)}}}\clearpage" + "\n" for file in sorted(folder.glob(pattern)))


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Every kind of table, of the paper's record and of every method on 14 datasets with long names."""
    folder = tmp_path_factory.mktemp("tables")
    paper = Results.read(RECORDS / "paper")
    for name, make in tables.tables(paper).items():
        if name.endswith(("table1", "accuracy_ss_resampled")):
            write_table(paper, make(), folder / "paper" / name)
    write_comparison(paper, folder / "comparison")
    for file in folder.glob("comparison/*.tex"):
        if "accuracy" not in file.name:
            file.unlink()
    names = [name for name, spec in BUILT_IN.items() if spec.has_forms]
    for count in (7, 14):
        board = study(np.random.default_rng(0).uniform(0, 100, (len(names), count, 2)), names)
        for name, dataset in board.datasets.items():
            dataset["title"] = f"WWW_customers_of_the_year_20{name}" if name < "2" else f"Chest X-ray {name}"
        for name, table in leaderboard.all_tables(board):
            if "/" not in name or name == "main/accuracy_ss_0.5":
                write_table(board, table, folder / f"board{count}" / name)
    return folder, inputs(folder)


@needs_latex
@pytest.mark.parametrize("page", PAGES)
def test_every_table_fits_the_page_and_loses_no_number(written, page):
    folder, body = written
    text = typeset(body, folder, page).replace("−", "-")
    numbers = re.findall(r"-?\d+\.\d\d", (folder / "paper/accuracy_ss_resampled.csv").read_text("utf-8"))
    assert len(numbers) == 18 * 15 and all(number in text for number in numbers)


def test_table_2_has_its_datasets_in_rows_with_marks_and_its_csv_file_keeps_its_columns(written):
    latex, csv = (
        (written[0] / f"paper/accuracy_ss_resampled.{variant}").read_text("utf-8") for variant in ("tex", "csv")
    )
    assert "\nChest X-ray\\textsuperscript{a}\\textsuperscript{b} & " in latex and "Substitute encoder" in latex
    assert latex.count(r"\begin{table") == 1
    assert csv.startswith('c,Method,"Beans (stand-in, lossy)",')


@needs_latex
def test_the_label_of_a_table_can_be_cited(tmp_path):
    results = study(title="a_b & c")
    for name, table in leaderboard.all_tables(results):
        write_table(results, table, tmp_path / name)
    text = typeset(r"See Table~\ref{tab:main:accuracy-ss-0.5}." + inputs(tmp_path, "main/accuracy*.tex"), tmp_path)
    assert "See Table 2." in text and "Table 2: Accuracy in percent on single-sample data" in text
    assert r"\textbf{" in (tmp_path / "main/accuracy_ss_0.5.tex").read_text(encoding="utf-8")


def test_the_main_table_has_a_mean_and_a_rule_above_the_bounds(tmp_path):
    results = study()
    results = replace(results, runs=results.runs.query("method != 'pan_cc'").replace("pan_ss", "oracle"))
    write_table(results, dict(leaderboard.all_tables(results))["main/accuracy_ss_0.5"], tmp_path / "main")
    mean = 100 * results.runs.query("method == 'oracle' and scenario == 'ss'")["accuracy"].mean()
    assert re.search(rf"\\midrule\nOracle & .* & {mean:.1f} &  \\\\", (tmp_path / "main.tex").read_text("utf-8"))
    assert (tmp_path / "main.csv").read_text("utf-8").startswith("Method,0,1,2,3,4,5,Mean rank\n")


@needs_latex
def test_a_name_stays_text(tmp_path):
    tables.write_tables(
        made_up_results(lambda **_: 0.5, datasets=[f"d{i}" for i in range(11)], title=HOSTILE), tmp_path
    )
    body = "".join(rf"\input{{{name}}}" for name in ("table1", "f1_ss_population", "paired/f1_cc_resampled"))
    text = typeset(body, tmp_path)
    assert all(part in text for part in ("& 50% #{}", r"\input{no} | [a]*"))


@needs_latex
def test_the_symbols_of_formulas_compile(tmp_path):
    rows = [[symbol] for symbol in "αεπϕΔΩΑℓ≤≠≈±·√∞∑∈′←↑↓⇒²⁻₁†−–|[*"]
    assert "≤" in typeset(Table("β ≤ ½ × µ, é", ["Dataset"], rows).latex(), tmp_path)
