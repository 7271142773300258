import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.integrate import trapezoid
from support import made_up_results

from pulab._support.text_tables import Table
from pulab.report import contents, findings, names, page, paired, tables
from pulab.report.figures import accuracy, densities, risks, write_figures
from pulab.report.merged import merge
from pulab.report.papers.two_scenarios import agreement, comparison, published

HOSTILE = r"=1+1 <b>$x_1$ & 50% #{} \input{no} | [a]*"


def known(scenario, c, method, seed, test_set, **_):
    """The right scenario gains 10·c points, give or take one."""
    gain = (c / 10 + (seed - 1) / 100) * method.endswith(scenario)
    return 0.6 + gain + 0.2 * (test_set == "resampled") + seed / 50


@pytest.mark.parametrize("scenario, wrong", [("ss", "cc"), ("cc", "ss")])
def test_a_metric_table_has_the_papers_shape(scenario, wrong):
    assert tables.metric_table(made_up_results(known), "accuracy", scenario, "resampled").rows == [
        ["0.1", f"nnPU_{wrong}", "82.00"],
        ["0.1", f"nnPU_{scenario}", "83.00"],
        ["0.1", "Δ", "1.00"],
        ["0.9", f"nnPU_{wrong}", "82.00"],
        ["0.9", f"nnPU_{scenario}", "91.00"],
        ["0.9", "Δ", "9.00"],
    ]


def test_each_delta_has_scipys_paired_test_and_interval():
    rng = np.random.default_rng(0)
    results = made_up_results(lambda **_: rng.random(), seeds=10)
    runs = results.runs
    deltas = paired.differences(replace(results, runs=runs.sample(frac=1, random_state=0))).query("metric == 'f1'")
    assert len(deltas) == 8
    for row in deltas.itertuples():
        cell = runs[(runs.scenario == row.scenario) & (runs.c == row.c) & (runs.test_set == row.test_set)]
        is_right = cell["method"] == f"nnpu_{row.scenario}"
        test = stats.ttest_rel(100 * cell["f1"][is_right], 100 * cell["f1"][~is_right])
        assert (row.p, row.lower, row.upper) == pytest.approx((test.pvalue, *test.confidence_interval()))


def test_holms_correction_on_a_worked_example():
    # In order: 4 × 0.005, 3 × 0.01, 2 × 0.03, and 1 × 0.04 raised to the one before it.
    assert paired.holm(pd.Series([0.01, 0.04, 0.03, 0.005])).tolist() == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_diverged_run_is_in_no_mean_and_its_cell_is_marked():
    results = made_up_results(known)
    failed = results.runs.eval("method == 'nnpu_ss' and c == 0.9 and seed == 2")
    results.runs.loc[failed, ["accuracy", "status"]] = np.nan, "diverged"
    rows = tables.metric_table(results, "accuracy", "ss", "population").rows
    assert [row[2] for row in rows] == ["62.00", "63.00", "1.00", "62.00", "69.50†", "8.50†"]
    deltas = paired.differences(results).query("metric == 'accuracy' and scenario == 'ss' and c == 0.9")
    assert deltas[["seeds", "delta"]].round(6).values.tolist() == [[2, 8.5]] * 2


def test_one_seed_gives_a_delta_but_no_test():
    results = made_up_results(known, seeds=1)
    table = tables.delta_table(results, "accuracy", "ss", "population")
    assert table.rows[1] == ["wine", "0.9", "nnPU", "8.00", "", "", "", ""]


def test_the_findings_state_the_gain():
    results = made_up_results(known)
    assert (
        "by +1.0 at c = 0.1 and +9.0 at c = 0.9" in findings.scenario_findings(results, paired.differences(results))[0]
    )


@pytest.mark.parametrize(
    "absent, expected",
    [
        ("dataset == 'half' and c == 0.1", "+1.0 at c = 0.1 and +9.0 at c = 0.9 (points, mean of 1 dataset,"),
        ("(dataset == 'half') == (c == 0.9)", "by +9.0 at c = 0.9 (points, mean of 1 dataset,"),
    ],
)
def test_the_findings_compare_means_of_the_same_datasets(absent, expected):
    results = made_up_results(lambda **run: known(**run) / (1 + (run["dataset"] == "half")), ("wine", "half"))
    sentences = findings.scenario_findings(
        results, paired.differences(replace(results, runs=results.runs.query(f"not ({absent})")))
    )
    assert expected in sentences[1]
    assert "is +9.0 points instead of +9.0" in sentences[2]


def test_a_mean_over_datasets_says_when_some_are_unfinished():
    results = made_up_results(known, ("wine", "imdb"))
    cell = {"dataset": "imdb", "scenario": "ss", "c": 0.5, "setting": ""}
    assert names.dataset_count(replace(results, missing=[cell])) == "2 datasets (fewer where cells are missing)"
    assert names.dataset_count(replace(results, missing=[{**cell, "dataset": "credit"}])) == "2 datasets"


def off_the_paper_by(points, spread=0, **options):
    paper = pd.read_csv(published.FILE).query("metric == 'accuracy'").set_index(published.CELL)["value"]

    def score(dataset, scenario, c, method, seed, test_set):
        return (paper[dataset, scenario, c, method] + points + spread * (seed - 1)) / 100 * (test_set == "resampled")

    return made_up_results(score, **options)


# Three seeds at −2, 0 and 2 have SE = 2/√3, so 3·√2·SE = 4.899.
@pytest.mark.parametrize("points, spread, agree", [(1.9, 0, 8), (-2.1, 0, 0), (4.8, 2, 8), (5.0, 2, 0)])
def test_a_cell_agrees_within_two_points_or_its_noise(points, spread, agree):
    sums = comparison.agreement(comparison.compare(off_the_paper_by(points, spread)).query("metric == 'accuracy'"))
    assert (sums["cells"], sums["agree"], sums["distance"]) == (8, agree, pytest.approx(abs(points)))
    assert sums["same_sign"] == sums["clear"] > 0


@pytest.mark.parametrize(
    "model, others, is_marked",
    [("pixels", [], True), ("pixels", ["other training settings"], False), ("a/b", ["other training settings"], True)],
)
def test_raw_pixels_are_a_stand_in_only_beside_the_papers_numbers(model, others, is_marked):
    results = off_the_paper_by(0, datasets=("wine", "mnist"))
    results.datasets["mnist"].update(departures=["stand-in encoder", *others], encoder={"model": model})
    table = tables.metric_table(results, "f1", "ss", "population")
    assert ("mnist (stand-in)" in table.header) == ("A stand-in is" in table.caption) == is_marked


@pytest.mark.parametrize("departure, mark", [("stand-in encoder", "stand-in"), ("lossy copy", "lossy")])
def test_a_stand_in_or_a_lossy_copy_is_marked_and_not_counted(departure, mark):
    results = off_the_paper_by(0, datasets=("wine", "mnist"))
    results.datasets["mnist"].update(departures=[departure], encoder={"model": "other/model"})
    cells = comparison.compare(results)
    table = comparison.agreement_table(results, cells, "accuracy")
    assert [(row[0], row[3]) for row in table.rows] == [
        (f"mnist ({mark})", "8 of 8"),
        ("wine", "8 of 8"),
        ("All", "8 of 8"),
    ]
    assert "Not run: " in table.caption
    assert "cifar10" in table.caption
    assert f"mnist ({mark})" in tables.metric_table(results, "f1", "ss", "population").header
    counts, papers, marked = comparison.agreement_findings(cells)
    assert papers.startswith("Under the paper's protocol, 8 of 8")
    assert marked.startswith("With a substitute encoder" if mark == "stand-in" else "With a lossy copy, 8 of 8")
    assert counts.endswith(
        ("; 8 use a substitute encoder" if mark == "stand-in" else "none") + "; 344 are not in this study."
    )


def test_tables_and_figure_2_keep_the_papers_order_with_other_datasets_last():
    results = made_up_results(known, datasets=("mine", "wine", "also", "beans"))
    expected = ["beans", "wine", "mine", "also"]
    assert tables.metric_table(results, "f1", "ss", "population").header[2:] == expected
    assert [row[0] for row in tables.dataset_table(results).rows] == expected
    assert [panel.get_title() for panel in accuracy.accuracy_by_frequency(results).axes] == expected
    assert list(comparison.compare(results)["dataset"].unique()) == expected[:2]


def test_merged_results_are_compared_with_the_paper(tmp_path):
    off_the_paper_by(1, datasets=["wine"]).write(tmp_path / "a")
    off_the_paper_by(3, datasets=["imdb"]).write(tmp_path / "b")
    merge([tmp_path / "a", tmp_path / "b"], out := tmp_path / "both")
    agreeing = pd.read_csv(out / "comparison/agreement_accuracy.csv")["Cells that agree"]
    assert agreeing.tolist() == ["8 of 8", "0 of 8", "8 of 16"]
    assert (out / "figures/comparison.pdf").exists() and (out / "summary.txt").exists()
    assert contents.FIGURES["comparison"][0] in (out / "report.html").read_text(encoding="utf-8")


def test_the_published_means_are_the_shared_ones(shared_data):
    ours, theirs = pd.read_csv(published.FILE), pd.read_csv(shared_data.parent / "paper" / "published.csv")
    assert len(ours) == len(ours.merge(theirs)) == 1440


def test_a_name_stays_text_in_csv_and_markdown():
    table = Table("Caption", ["Name", "Δ"], [[HOSTILE, "-1.50"]])
    assert pd.read_csv(io.StringIO(table.csv())).values.tolist() == [["'" + HOSTILE, -1.5]]
    expected = r"| =1+1 \<b\>\$x_1\$ \& 50% #{} \\input{no} \| \[a\]\* | -1.50 |"
    assert " ".join(table.markdown().splitlines()[-1].split()) == expected


def test_figure_1_shows_densities_with_the_right_share_of_positives():
    for panel, share in zip(densities.densities_by_frequency().axes[-2:], [0.05 / 0.55, 0.5], strict=True):  # c = 0.9
        x, density = panel.lines[1].get_data()
        assert trapezoid(density, x) == pytest.approx(1, abs=1e-3)
        assert trapezoid(x * density, x) == pytest.approx(2 * share - 2 * (1 - share), abs=1e-2)


def test_figure_2_shows_single_sample_means():
    (panel,) = accuracy.accuracy_by_frequency(made_up_results(known)).axes
    np.testing.assert_allclose([line.get_ydata() for line in panel.lines], [[63, 71], [62, 62]])


def test_figure_4_adds_up_the_terms_of_the_scenario_asked_for():
    means = pd.DataFrame({"risk_labeled": [1], "risk_correction": 2, "risk_population_ss": 4, "risk_population_cc": 8})
    assert [risks.terms(means, scenario)["$R$"].item() for scenario in ("ss", "cc")] == [3, 7]


def test_figures_are_drawn_for_one_method_one_scenario_and_any_title(tmp_path):
    results = made_up_results(known, seeds=1, title=r"$\nonsense$")
    kept = "method == 'nnpu_ss' and scenario == 'cc'"
    results = replace(results, runs=results.runs.query(kept), curves=results.curves.query(kept))
    write_figures(results, tmp_path)
    tables.write_tables(results, tmp_path / "tables")
    assert len(list(tmp_path.glob("figure?.p??"))) == 8
    (panel,) = accuracy.accuracy_by_frequency(results).axes
    assert panel.get_title() == r"\$\nonsense\$"
    np.testing.assert_allclose(
        [line.get_ydata() for line in panel.lines], [100 * results.runs.query("test_set == 'population'")["accuracy"]]
    )
    assert pd.read_csv(tmp_path / "tables/f1_cc_population.csv")["Method"].tolist() == ["nnPU_ss"] * 2


def test_a_study_in_which_every_run_diverged_is_still_reported(tmp_path):
    results = made_up_results(lambda **_: np.nan)
    results = replace(results, runs=results.runs.assign(status="diverged"), curves=results.curves[:0])
    write_figures(results, tmp_path)
    comparison.write_comparison(results, tmp_path)
    assert [text.get_text() for text in agreement.ours_against_paper(comparison.compare(results)).texts] == [
        "No finished run has a counterpart in the paper."
    ]
    assert "24 of 24 runs are in no mean" in page.render(results, "mine", {})
    assert {row[2] for row in tables.metric_table(results, "f1", "ss", "population").rows} == {"failed"}


def test_latex_gives_a_methods_scenario_as_a_subscript_and_no_other_name():
    latex = Table("", ["Dataset", "Method"], [["my_ss", "Trees_ss"], ["b", "my_ss_loss_cc"]], stubs=1).latex()
    assert r"my\_ss & Trees\textsubscript{ss}" in latex and r"my\_ss\_loss\textsubscript{cc}" in latex


def test_a_name_cannot_command_a_terminal():
    assert Table("", ["\x1b[2Jname"], []).text().strip() == "[2Jname"
