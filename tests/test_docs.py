"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shutil
from functools import cache
from itertools import chain, product

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit
from scipy.stats import ttest_1samp
from support import RELEASED_MANUALS, ROOT, examples, png, snakemake, write_files

from pulab import run_study
from pulab.cli import main
from pulab.report import leaderboard
from pulab.report.advice import advice
from pulab.report.ranking.datasets import standings
from pulab.study.config.loading import checked_study
from pulab.study.storage.results import Results

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "config/README.md",
    ROOT / "results/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], name


@pytest.mark.parametrize("manual", [ROOT / "docs", *RELEASED_MANUALS.values()], ids=["today", *RELEASED_MANUALS])
def test_the_examples_on_hypothesis_tests(capsys, manual):
    page = manual / "hypothesis-testing.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False, verbose=False, encoding="utf-8")
    assert attempted > failed == 0
    command, answer = re.search(r"\$ pulab (.*)\n(.*\n)", page.read_text(encoding="utf-8")).groups()
    main(command.split())
    assert capsys.readouterr().out == answer


def run_blocks(blocks, **names):
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language != "text":  # an output
            main(code.split()[1:])
    return names


@pytest.mark.parametrize("version", [0, 1], ids=["today", "89abd01"])
def test_the_tutorial(tmp_path, monkeypatch, capsys, version):
    """A made-up survey takes the place of its download. The old get a diagnosis more often."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("matplotlib.pyplot.show", lambda: None)
    rng = np.random.default_rng(0)
    age = rng.integers(18, 85, 2500)
    is_high = rng.random(2500) < expit((age - 55) / 10)
    answers = {"htn_jnc7": is_high, "htn_aware": is_high & (rng.random(2500) < age / 110)}
    answers["cc_diabetes"] = rng.random(2500) < 0.15
    survey = pd.DataFrame({name: np.where(yes, "Yes", "No") for name, yes in answers.items()})
    survey = survey.assign(demo_age_years=age, demo_gender=rng.choice(["Men", "Women"], 2500))
    survey = survey.assign(cc_bmi=rng.choice(["low", "high"], 2500), cc_acr=rng.lognormal(size=2500))
    (_, download), *blocks = examples("tutorial.md")[version]
    names = run_blocks(blocks, survey=survey)

    (address,) = checked_study({}).entry("nhanes_hypertension").files.values()
    assert address.removesuffix("/data/nhanes_data.rda") in download
    hidden = (is_high & ~answers["htn_aware"]).sum()
    counts = re.findall(r"about \d+ \(95% interval (\d+) to (\d+)\)", capsys.readouterr().out)
    assert len(counts) == 3 and all(int(lower) <= hidden <= int(upper) for lower, upper in counts)
    assert names["clf"].hidden_positives_.lower <= hidden <= names["clf"].hidden_positives_.upper
    sheet, invited, rest = (pd.read_csv(f"{name}.csv") for name in ("sheet", "invited", "next"))
    assert invited["truth"].mean() > 0.25
    assert sorted([*sheet["id"], *invited["id"], *rest["id"]]) == np.flatnonzero(~answers["htn_aware"]).tolist()
    assert pd.read_csv("reasons.csv")["reason_1"].mode()[0] == "age"


def test_the_second_releases_tutorial(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = run_blocks(examples("tutorial.md")[-1])
    printed, malignant = capsys.readouterr(), names["malignant"]
    assert "Verdict: ss" in printed.out and "Warning" not in printed.err
    assert malignant[:450].mean() == pytest.approx(0.41, abs=0.005)
    assert pd.read_csv("ranked.csv")[:50].merge(names["X"].assign(truth=malignant))["truth"].sum() >= 45
    assert (pd.read_csv("scored.csv")["prediction"] == malignant[450:].to_numpy()).mean() > 0.9
    assert names["estimate"].interval[0] < 0.41 < names["estimate"].interval[1]


def test_the_examples_of_own_data_as_one_study(tmp_path, text_model, image_model, monkeypatch):
    rng, y = np.random.default_rng(0), np.arange(300) % 2 == 1
    customers = {
        "Customer ID": range(300),
        "Plan": np.where(y ^ (rng.random(300) < 0.05), "monthly", "yearly"),
        "Calls": np.where(rng.random(300) < 0.1, np.nan, rng.poisson(1 + 4 * y)),
        "Joined": pd.to_datetime(rng.integers(19000, 20000, 300), unit="D"),
        "Notes": [f"<b>{i}</b>" for i in range(300)],
        "Churned": np.where(y, "Yes", "No"),
    }
    pd.DataFrame(customers).to_excel(tmp_path / "customers.xlsx", index=False, startrow=2)
    bodies = ["".join(rng.choice(list("abc" if positive else "xyz"), 12)) for positive in y]
    tickets = pd.DataFrame({"id": range(300), "body": bodies, "team": np.where(y, "Billing", "Sales")})
    tickets[:240].to_csv(tmp_path / "tickets.csv", sep=";", index=False)
    tickets[240:].to_json(tmp_path / "later_tickets.jsonl", orient="records", lines=True)
    photos = {f"{'cracked' if y[i] else 'whole'}/{i}.png": png(i // 8 + 180 * y[i]) for i in range(300)}
    write_files(tmp_path / "photos", photos)

    page = (ROOT / "docs/own-data.md").read_text(encoding="utf-8")
    configs = list(map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)))
    catalog = {name: entry for config in configs for name, entry in config["catalog"].items()}
    del catalog["planets"]  # tests/study/test_observed_labels.py runs it
    # Small local models take the place of the named ones.
    image = {**configs[2]["encoders"]["image"], "model": str(image_model), "size": 32}
    changes = {"encoders": {"text": str(text_model), "image": image}, "label_frequencies": 0.5, "seeds": 1}
    config = {**configs[1], "catalog": catalog, "datasets": list(catalog), "name": "mine", **changes}
    printed = snakemake(tmp_path, config, cores=2)

    out = tmp_path / "results" / "mine"
    runs = pd.read_csv(out / "runs.csv")
    assert " ".join(runs.columns[:11]) == "dataset scenario c method seed test_set accuracy precision recall f1 auc"
    assert len(runs) == 3 * 2 * 2 * 2
    assert runs[runs["method"] == "nnpu_" + runs["scenario"]].groupby("dataset")["auc"].mean().min() > 0.9
    sizes = pd.read_csv(out / "tables/table1.csv")[["Samples", "Features"]]
    assert sizes.values.tolist() == [[240, 3], [240, 32], [240, 220]]  # without the id and the notes
    tables = [f"tables/{m}_cc_resampled.{s}" for m in ("f1", "precision", "recall") for s in ("csv", "md", "tex")]
    figures = [f"figures/figure{n}.{suffix}" for n in (1, 2, 3, 4) for suffix in ("png", "pdf")]
    assert [name for name in [*tables, *figures, "report.html"] if not (out / name).stat().st_size] == []
    assert not (out / "comparison").exists()
    assert "Accuracy in percent on single-sample data" in printed
    assert "Warning: customers: left out as ids or free text: 'Customer ID', 'Notes'" in (
        out / "summary.txt"
    ).read_text(encoding="utf-8")
    assert "column 'Joined': date" in next(out.glob("logs/download_dataset/customers.*")).read_text(encoding="utf-8")
    for name in ("runs.csv", "origins.csv", "study.json", "report.html"):
        assert str(tmp_path.parent) not in (out / name).read_text(encoding="utf-8")

    (out / "figures/figure2.png").unlink()
    assert "Runs of" not in snakemake(tmp_path, config, "--report", "workflow.html", "--report-after-run")
    assert (out / "figures/figure2.png").exists()
    assert "figure4.png" in (tmp_path / "workflow.html").read_text(encoding="utf-8")

    before = (out / "runs.csv").read_bytes()
    shutil.rmtree(tmp_path / "cache")
    run_study(config, tmp_path)
    assert (out / "runs.csv").read_bytes() == before
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"then.csv": b"", "later.csv": b""})  # only the config is checked here
    for _, released in chain(*examples("own-data.md", "yaml")[1:]):
        assert checked_study(yaml.safe_load(released)).trained_datasets


def test_the_image_tracks_page_has_a_study_of_ones_own_images(tmp_path):
    photos = {f"{'cracked' if i % 2 else 'whole'}/{i}.png": png(i // 8 + 180 * (i % 2)) for i in range(200)}
    write_files(tmp_path / "photos", photos)
    page = (ROOT / "docs/image-track.md").read_text(encoding="utf-8")
    config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    config["training"]["epochs"] = 4
    runs = run_study(config | {"name": "mine", "seeds": 1, "scenarios": "ss"}, tmp_path).runs
    assert set(runs["method"]) == set(config["methods"])
    assert runs.query("method == 'nnpu_ss'")["auc"].min() > 0.9


def rows_of(header, page="leaderboard"):
    """The rows of the page's table whose header starts so."""
    page = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8").replace("−", "-")
    lines = re.search(rf"^\| {re.escape(header)}.*?\n\n", page, re.MULTILINE | re.DOTALL)[0].strip().splitlines()
    return [[cell.strip(" †%`") for cell in line.split("|")[1:-1]] for line in lines[2:]]


@cache
def tables_of(study):
    return dict(leaderboard.tables(Results.read(ROOT / "results/reference" / study)))


def recorded(study, table, column):
    """By the values that name a row."""
    found = tables_of(study)[table]
    return {tuple(row[: found.stubs]): row[found.header.index(column)] for row in found.rows}


@pytest.mark.parametrize(
    "study, header, scenarios, metrics, gain",
    [
        ("leaderboard", "Method | ss: accuracy", ["ss", "cc"], ["Accuracy", "F1", "AUC"], "Above nnPU"),
        ("natural", "On natural labels", ["ss"], ["AUC", "Average precision"], "Above nnPU"),
        ("species", "On the species", ["cc"], ["AUC", "Average precision"], "Above nnPU"),
    ],
)
def test_the_leaderboards_page_has_each_methods_own_numbers(study, header, scenarios, metrics, gain):
    ranks = [recorded(study, "metrics", metric) for metric in metrics]
    gains = recorded(study, "standings", gain)
    rows = rows_of(header)
    assert len(rows) == sum(scenario == scenarios[0] for scenario, _ in ranks[0])
    for method, *cells in rows:
        expected = [by_metric[scenario, method] for scenario in scenarios for by_metric in ranks]
        expected += [gains[scenario, method] for scenario in scenarios]
        assert cells[: len(expected)] == expected


def test_the_target_group_background_raises_every_methods_auc_by_what_the_page_says():
    runs = Results.read(ROOT / "results/reference/species").runs.query("test_set == 'population'")
    auc = 100 * runs.pivot_table("auc", "method", runs["dataset"].str.endswith("_tg"))
    gains = auc[True] - auc[False]
    said = f"by {gains.min():.0f} to {gains.max():.0f} points. With it, the best and the worst method are "
    assert f"{said}{np.ptp(auc[True]):.0f} points apart" in (ROOT / "docs/leaderboard.md").read_text(encoding="utf-8")


def test_the_leaderboards_page_has_the_outcome_of_the_controls():
    studies = {"Random": "leaderboard", "Natural": "natural"}
    expected = [[labels, *row[:5], row[6]] for labels in studies for row in tables_of(studies[labels])["controls"].rows]
    assert rows_of("Labels | Data | Control") == expected


def test_the_leaderboards_page_has_the_numbers_of_biased_labels_and_of_priors():
    gains = recorded("biased", "standings", "Above nnPU")
    for labels, scenario, _, *cells in rows_of("Labels | Data | nnPU"):
        assert cells == [gains[f"labelling={labels}", scenario, method] for method in ("nnPUSB", "LBE", "SAR-EM")]
    errors = recorded("priors", "priors", "Absolute error")
    for estimator, *cells in rows_of("Estimator | Error"):
        assert cells[:2] == [errors[c, estimator] for c in ("0.1", "0.7")]
        assert cells[2:] == list(recorded("natural", "estimates", estimator).values())


def test_the_leaderboards_page_has_the_reports_picks_and_detectable_gains():
    results = Results.read(ROOT / "results/reference/leaderboard")
    picks = advice(results)["Which method to pick"].lower()
    for case, datasets, metric, system, gain, single, own_gain in rows_of("For | Datasets"):
        unit = f"points of {metric} above nnPU"
        pick = f"For {case}: {system}, {gain} {unit}, or as a single method {single}, {own_gain} {unit} ({datasets} "
        assert pick.lower() in picks
    for metric, *lists in rows_of("Better than nnPU in"):
        for listed, contest in zip(lists, standings(results, metric.lower()), strict=True):
            better = contest.sides[contest.sides > 0].index.difference(contest.unranked)
            assert sorted(re.findall(r"(?:^|; )(.+?) [\d.]+ \(", listed)) == sorted(better)
    for metric, *gains in rows_of("Metric | Detectable"):
        assert gains == [f"{contest.detectable_gain:.1f}" for contest in standings(results, metric.lower())]


def test_the_leaderboards_page_has_the_image_tracks_gains():
    shown = rows_of("Above nnPU | Fashion-MNIST, ss")
    columns = product(["FashionMNIST", "CIFAR"], ["ss", "cc"])
    for place, (dataset, scenario) in enumerate(columns, 1):
        gains = recorded("image_track", "against_nnpu", dataset)
        expected = {method: gain for (data, method), gain in gains.items() if data == scenario}
        assert {row[0]: row[place] for row in shown} == expected


def test_the_leaderboards_page_has_the_cost_of_the_wrong_scenario_on_images():
    runs = Results.read(ROOT / "results/reference/image_track").runs.query("c == 0.7")
    accuracy = 100 * runs.pivot(index=["dataset", "scenario", "test_set", "seed"], columns="method", values="accuracy")
    names = {"Fashion-MNIST": "fashion_mnist", "CIFAR-10": "cifar10"}
    for dataset, scenario, test_set, shown, _ in rows_of("Dataset | Data | Test set"):
        by_seed = accuracy.loc[names[dataset], scenario, test_set]
        lost = (by_seed["nnpu_ss"] - by_seed["nnpu_cc"]) * (1 if scenario == "ss" else -1)
        low, high = ttest_1samp(lost, 0).confidence_interval()
        assert shown == f"{lost.mean():.1f} ({low:.1f} to {high:.1f})"


def test_the_image_tracks_page_has_the_runs_beside_pu_bench():
    runs = Results.read(ROOT / "results/reference/pu_bench_fashion").runs.query("test_set == 'population'")
    auc = 100 * runs.pivot(index="seed", columns="method", values="auc")
    methods = ["nnpu_cc", "nnpusb_cc", "vpu_cc", "distpu_cc", "oracle"]
    for (_, _, *shown), method in zip(rows_of("AUC, %", "image-track"), methods, strict=True):
        assert shown == [f"{value:.2f}" for value in (auc[method].mean(), *auc[method])]
