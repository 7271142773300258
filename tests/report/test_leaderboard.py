"""The tables and figures that compare methods, held to SciPy, scikit-posthocs and published numbers."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from scipy import stats
from support import made_up_results

from pulab.report import leaderboard, page
from pulab.report.figures import accuracy, risks, standings
from pulab.report.figures.style import paper_style, save
from pulab.report.papers.two_scenarios import comparison
from pulab.report.ranking import datasets, overview, priors, rules
from pulab.report.ranking.main_table import group_of, main_tables
from pulab.report.ranking.scores import right_variants
from pulab.report.tables import tables
from pulab.study.config.known import BUILT_IN
from pulab.study.storage.results import trials_table
from pulab.study.storage.row import RUN

NAMES = ["nnpu", "upu", "vpu", "pan"]
TITLES = ["nnPU", "uPU", "VPU", "PAN"]
RNG = np.random.default_rng(0)
# By method, dataset and seed, in percent. uPU is the best, and PAN far behind.
SCORES = 80 + np.array([0, 4, 0.2, -9])[:, None, None] + RNG.normal(size=(4, 6, 1)) + RNG.normal(0, 0.4, (4, 6, 5))
TWELVE = np.tile(SCORES, (1, 2, 1))  # six datasets are too few for a signed-rank test of three methods


def study(scores=SCORES, names=NAMES, frequencies=(0.5,), **description):
    """The wrong variant loses a point for each dataset before this one."""
    _, count, seeds = scores.shape
    parts = []
    for name, own in zip(names, scores, strict=True):

        def score(dataset, scenario, method, seed, own=own, **_):
            return (own[int(dataset), seed] - int(dataset) * (not method.endswith(scenario))) / 100

        results = made_up_results(score, list(map(str, range(count))), frequencies, seeds, **description)
        tables = {table: getattr(results, table) for table in ("runs", "curves", "origins")}
        parts.append({table: rows.replace("nnpu_", f"{name}_", regex=True) for table, rows in tables.items()})
    return replace(
        results, **{table: pd.concat([part[table] for part in parts], ignore_index=True) for table in tables}
    )


def main_table(results):
    return dict(main_tables(results, "accuracy"))["accuracy_ss_0.5"]


def test_the_main_table_has_means_deviations_ranks_the_best_and_holms_marks():
    table = main_table(study())
    rows = {row[0]: row[1:] for row in table.rows}
    assert (table.rows[0][0], table.rows[-1][0]) == ("uPU", "PAN")
    ranks = stats.rankdata(-SCORES.mean(2), axis=0).mean(1)
    assert [rows[title][-1] for title in TITLES] == [f"{rank:.1f}" for rank in ranks]
    seen = set()
    for column in range(6):
        own = SCORES[:, column]
        tests = stats.ttest_rel(own[1:], own[:1], axis=1)
        order = np.argsort(tests.pvalue)
        is_clear = np.cumprod(tests.pvalue[order] < 0.05 / np.array([3, 2, 1]))[np.argsort(order)]
        marks = ["", *np.where(is_clear, np.where(tests.statistic > 0, " ↑", " ↓"), "")]
        expected = [f"{s.mean():.1f} ± {s.std(ddof=1):.1f}{mark}" for s, mark in zip(own, marks, strict=True)]
        assert [rows[title][column] for title in TITLES] == expected
        seen.update(marks[1:])
    assert seen == {"", " ↑", " ↓"}
    assert [table.rows[row][0] for row, _ in sorted(table.bold, key=lambda at: at[1])] == [
        TITLES[best] for best in SCORES.mean(2).argmax(0)
    ]
    best = table.rows[0][1]
    assert f"**{best}**" in table.markdown() and f"{best}*" in table.csv()


def test_the_reference_and_the_metric_are_the_configs():
    results = study()
    results.configs["made_up"] |= {"reference": "pan", "metric": "f1"}
    results.runs["f1"] = 1 - results.runs["f1"]
    assert all("↑" in cell for row in main_table(results).rows[:3] for cell in row[1:-1])
    assert "PAN has the best mean rank in F1" in " ".join(leaderboard.findings(results))
    assert "against_pan" in dict(leaderboard.tables(results))


def test_a_diverged_run_costs_its_method_the_mean_and_the_bold_and_ranks_it_last():
    results = study()
    results.runs.loc[results.runs.eval("method == 'upu_ss' and seed == 0"), ["accuracy", "status"]] = np.nan, "diverged"
    table = main_table(results)
    assert table.rows[-1] == ["uPU", *"†" * 6, "4.0"] and 3 not in dict(table.bold)
    ss, _ = datasets.standings(results)
    assert ss.order[-1] == "uPU" and ss.wins.loc["uPU"].sum() == 0 and ss.gains.loc["uPU"].isna().all()


def test_a_method_that_skips_the_hard_datasets_is_marked_and_shrinks_no_other():
    results = study(SCORES - 20 * (np.arange(6) < 2)[:, None])
    results = replace(results, runs=results.runs.query("not (method.str.startswith('pan') and dataset < '2')"))
    ss, _ = datasets.standings(results)
    assert list(ss.means) == list("012345") and ss.order[-1] == "PAN (incomplete)" and "PAN" not in ss.ranks
    table = dict(leaderboard.tables(results))["leaderboard"]
    shown = {row[1]: row[3] for row in table.rows if row[0] == "ss"}
    assert "over 6 datasets" in table.caption and shown["PAN (incomplete)"] == ""
    assert float(shown["nnPU"]) == pytest.approx(SCORES[0].mean() - 20 / 3, abs=0.005)
    for draw in leaderboard.figures(results).values():
        draw()
    assert main_table(results).rows[-1][:3] == ["PAN", "", ""]


def test_claims_in_general_take_the_datasets_as_their_units():
    results = study()
    ss, _ = datasets.standings(results)
    means = SCORES.mean(2)
    test = stats.ttest_rel(means[1], means[0])
    assert ss.gains.loc["uPU", ["p", "lower", "upper"]].tolist() == pytest.approx(
        [stats.wilcoxon(means[1], means[0]).pvalue, *test.confidence_interval()]
    )
    assert ss.friedman == pytest.approx(tuple(stats.friedmanchisquare(*means)))
    assert ss.wins.loc["VPU", "nnPU"] == (means[2] > means[0]).sum() == 6 - ss.wins.loc["nnPU", "VPU"]
    delta = datasets.scenario_gains(results).iloc[0]
    assert delta[["lower", "upper"]].tolist() == pytest.approx(stats.ttest_1samp(range(6), 0).confidence_interval())
    twelve, _ = datasets.standings(study(TWELVE))
    assert (twelve.clearly(1), twelve.clearly(-1)) == (["uPU"], ["VPU", "PAN"])


def test_the_critical_difference_is_demsars_and_agrees_with_nemenyis_test():
    ss, _ = datasets.standings(study(80 + RNG.normal(size=(4, 14, 1)) + np.arange(4)[:, None, None]))
    assert ss.critical_difference == pytest.approx(1.25, abs=0.005)  # Demšar (2006): 4 methods on 14 datasets
    p = scikit_posthocs.posthoc_nemenyi_friedman(ss.means.loc[ss.ranks.index].T.to_numpy()).to_numpy()
    ranks = ss.ranks.to_numpy()
    assert ((p < 0.05) == (abs(ranks[:, None] - ranks) > ss.critical_difference)).all() and (p < 0.05).any()


def test_wrong_forms_at_one_c_only_are_compared_there():
    results = study(frequencies=(0.1, 0.7))
    runs = results.runs
    is_right = runs["method"].str[-2:] == runs["scenario"]
    results = replace(results, runs=runs[is_right | (runs["c"] == 0.7)])
    tables = dict(leaderboard.tables(results))
    assert {row[1] for row in tables["scenario"].rows} == {"0.7"}
    assert all(row[-1].startswith("2.5") for row in tables["leaderboard"].rows)


def test_a_rules_loss_is_the_oracles_choice_less_its_own_and_each_table_names_the_rule():
    results = study()
    names = results.runs[RUN].drop_duplicates().to_dict("records")
    trials = [
        {"trial": 1, "chosen_by": "pu_accuracy oracle", "pu_accuracy_test": 0.88, "pu_auc_test": 1, "oracle_test": 0.9},
        {"trial": 2, "chosen_by": "pu_auc", "pu_accuracy_test": 1, "pu_auc_test": 0.85, "oracle_test": 1},
    ]
    trials = trials_table(name | trial for name in names for trial in trials)
    results = replace(results, runs=results.runs.assign(selection="pu_auc 2"), trials=trials)
    assert rules.rules_table(results).rows[0] == ["0.5", "All", "90.0", "2.0", "5.0"]
    tables = [*leaderboard.tables(results), *main_tables(results, "f1")]
    assert all("the AUC of labeled against unlabeled rows" in table.caption for _, table in tables)


def test_prior_estimators_are_ranked_by_their_absolute_error():
    results = study()
    errors = {"true": 0, "km2": np.where(results.runs["seed"] % 2, 0.1, -0.1), "tice": 0.05}
    parts = [
        results.runs.assign(given_prior=n, setting=f"given_prior={n}", used_prior=0.5 + e) for n, e in errors.items()
    ]
    rows = priors.priors_table(replace(results, runs=pd.concat(parts, ignore_index=True))).rows
    assert rows == [["0.5", "tice", "5.0", "5.0", "1.0"], ["0.5", "km2", "10.0", "-2.0", "2.0"]]


def texts_overlap(figure):
    figure.draw_without_rendering()
    texts = [text for panel in figure.axes for text in panel.texts]
    texts += [text for panel in figure.axes if panel.yaxis.get_visible() for text in panel.get_yticklabels()]
    boxes = [super(type(t), t).get_window_extent() if hasattr(t, "xy") else t.get_window_extent() for t in texts]
    return any(box.count_overlaps(boxes) > 1 for box in boxes)


def test_figures_stay_readable_with_every_method():
    names = [name for name, spec in BUILT_IN.items() if spec.has_forms]
    results = study(80 + RNG.normal(size=(len(names), 3, 2)), names, frequencies=(0.1, 0.9))
    found = list(datasets.standings(results))
    with paper_style():
        figures = standings.gains(results, found), standings.cost(results, found), standings.critical_differences(found)
        assert not any(map(texts_overlap, figures))
        by_frequency = accuracy.accuracy_by_frequency(results)
        assert not texts_overlap(by_frequency)
        assert all(figure.get_figheight() <= 4.5 for figure in [*figures, by_frequency])
        assert [len(panel.lines) for panel in accuracy.accuracy_by_epoch(results).axes] == [2] * len(names)
    right = by_frequency.axes[0].containers[0].lines[0]
    means = results.runs.query("scenario == 'ss' and c == 0.1").groupby("method")["accuracy"].mean()
    assert dict(zip(right.get_ydata(), right.get_xdata(), strict=True)) == pytest.approx(
        {place: 100 * means[f"{name}_ss"] for place, name in enumerate(names)}
    )


@pytest.mark.parametrize("longest", [1.3, 8, 12, 5000])
def test_the_axis_of_cost_has_numbers_whatever_its_range(longest):
    results = study()
    seconds = np.where(results.origins["key"].str.contains("pan"), longest, 1.1)
    results = replace(results, origins=results.origins.assign(seconds=seconds))
    with paper_style():
        figure = standings.cost(results, list(datasets.standings(results)))
        figure.draw_without_rendering()
    low, high = figure.axes[0].get_xlim()
    shown = [label for label in figure.axes[0].get_xticklabels() if low <= label.get_position()[0] <= high]
    assert high > longest and len(shown) >= 2
    assert [float(label.get_text()) for label in shown] == pytest.approx([label.get_position()[0] for label in shown])


def test_the_legend_of_a_study_of_one_scenario_is_whole():
    results = made_up_results(lambda **_: 0.5)
    with paper_style():
        figure = risks.risks_by_epoch(replace(results, curves=results.curves.query("scenario == 'cc'")))
        figure.draw_without_rendering()
    (legend,) = figure.legends
    assert 0 <= legend.get_window_extent().x0 < legend.get_window_extent().x1 <= figure.bbox.width


def test_a_letter_that_no_font_has_is_one_warning(tmp_path, caplog):
    with paper_style():
        save(accuracy.accuracy_by_frequency(made_up_results(lambda **_: 0.5, title="𓀀 wine")), tmp_path / "figure")
    (warning,) = (record for record in caplog.records if record.levelno == logging.WARNING)
    assert "fonts lack '𓀀'" in warning.getMessage()


@pytest.mark.parametrize(
    "departures, cells", [([], 8), (["n = 1000"], 8), (["other training settings"], 0), (["n = 50"], 0)]
)
def test_only_the_papers_settings_are_compared_with_it(departures, cells):
    results = made_up_results(lambda **_: 0.5, departures=departures)
    assert len(comparison.compare(results).query("metric == 'f1'")) == cells
    assert ("agree with the published" in page.render(results, "mine", {})) == bool(cells)
    assert comparison.compare(replace(results, runs=results.runs.assign(setting="width=4"))).empty


def test_a_dataset_with_fewer_seeds_counts_as_much_as_the_others():
    scores = SCORES + 10 * (np.arange(6) == 0)[:, None]
    results = study(scores)
    lines = overview.overview(replace(results, runs=results.runs.query("dataset != '0' or seed < 2")))
    line = lines.query("scenario == 'ss' and family == 'nnPU'").iloc[0]
    assert line["right"] == pytest.approx(np.mean([scores[0, 0, :2].mean(), *scores[0, 1:].mean(1)]))
    assert 0 < line["right_upper"] - line["right"] < 0.5  # the seeds' noise, and not the gap between the datasets


def test_captions_count_the_datasets_of_each_scenario_and_name_no_c_for_given_labels():
    results = study(frequencies=(0.0,))
    runs = results.runs.query("(scenario == 'ss') == (dataset < '2')")
    tables = dict(leaderboard.tables(replace(results, runs=runs)))
    assert all("2 ss and 4 cc datasets" in tables[name].caption for name in ("standings", "leaderboard", "overview"))
    assert not any("c = –" in table.caption for table in tables.values())


def test_splits_of_the_same_rows_get_nadeau_and_bengios_variance():
    results = study(SCORES)
    recut = {name: dataset | {"has_test_split": False} for name, dataset in results.datasets.items()}
    runs = right_variants(results).query("scenario == 'ss'")
    runs = runs[runs["c"] == runs["c"].max()]
    p = group_of(replace(results, datasets=recut), runs, list(recut)).against("accuracy", "nnPU")[1][1, 0]
    differences = SCORES[1, 0] - SCORES[0, 0]
    t = differences.mean() / np.sqrt((1 / len(differences) + 25 / 100) * differences.var(ddof=1))
    assert p == pytest.approx(2 * stats.t.sf(abs(t), len(differences) - 1))


def test_seconds_from_other_hardware_are_marked():
    results = study(SCORES)
    is_pan = results.origins["key"].isin(results.runs.query("method.str.startswith('pan')")["key"])
    origins = results.origins.assign(hardware=np.where(is_pan, "Another CPU", "A CPU"))
    table = dict(leaderboard.tables(replace(results, origins=origins)))["standings"]
    assert {row[1] for row in table.rows if "‡" in row[-1]} == {"PAN"} and "‡ Timed" in table.caption


def test_a_whole_seed_on_other_hardware_leaves_the_seconds_comparable():
    results = study(SCORES)
    is_first = results.origins["key"].isin(results.runs.query("seed == 0")["key"])
    origins = results.origins.assign(hardware=np.where(is_first, "Another CPU", "A CPU"))
    assert origins["hardware"].nunique() == 2
    table = dict(leaderboard.tables(replace(results, origins=origins)))["standings"]
    assert not any("‡" in row[-1] for row in table.rows) and "‡" not in table.caption


def test_every_table_names_its_protocol():
    results = study(SCORES)
    made = [*(make() for make in tables(results).values()), *(table for _, table in leaderboard.all_tables(results))]
    assert all("Protocol: paper." in table.caption for table in made)


def test_a_settings_effect_is_measured_against_its_baseline():
    parts = {
        name: made_up_results(lambda s=score, **_: s) for name, score in {"a=0": 0.5, "a=1": 0.8, "b=2": 0.7}.items()
    }
    runs = pd.concat(part.runs.assign(setting=name) for name, part in parts.items())
    results = replace(parts["a=0"], runs=runs, configs={"t": {"baselines": dict.fromkeys(parts, "a=1")}})
    gains = datasets.setting_gains(results).groupby("setting")["mean"].first()
    assert gains.to_dict() == pytest.approx({"a=0": -30, "b=2": -10})
