"""Do the classifier's figures hold on labels that nobody simulated? The truth only scores, and fills in the audits.

python benchmarks/audits.py ranking DATA_DIR
python benchmarks/audits.py audits DATA_DIR [--audits 200] [--datasets NAME ...]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from natural_data import CASES, Case, features, with_a_known_pool
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from pulab import PUClassifier, draw_audit
from pulab.audit.arrays import read_arrays
from pulab.audit.groups import Grouping
from pulab.classifier.evidence import Evidence, evidence_of
from pulab.classifier.options import Options
from pulab.classifier.out_of_fold import OutOfFold, score_training_rows
from pulab.classifier.ranking import Choice, Ranking
from pulab.classifier.training import fit_to_labels
from pulab.estimation.observations import Observations

AUDITED = 200
TOPS = [100, 1000]
LEVELS = [0.1, 0.3]


def ranking(case: Case) -> dict[str, object]:
    """Both rank the unlabeled rows by models that never saw them."""
    clf = PUClassifier(scenario="ss", random_state=0).fit(case.x, case.s)
    folds = StratifiedKFold(shuffle=True, random_state=0)
    theirs = cross_val_predict(LGBMClassifier(verbosity=-1), case.x, case.s, cv=folds, method="predict_proba")[:, 1]
    scored = ~case.s & ~np.isnan(case.y)
    lowest, highest = clf.prior_interval_
    prior = case.s.mean() + (1 - case.s.mean()) * case.y[scored].mean()
    return {
        "AUC among the unlabeled rows": roc_auc_score(case.y[scored], clf.training_proba_[scored]),
        "That of LightGBM": roc_auc_score(case.y[scored], theirs[scored]),
        "Counts and qualities that it claims": bool(clf.hidden_positives_) + len(clf.quality_),
        "Its range of priors covers the true value": lowest <= prior <= highest,
    }


def with_known_negatives(folder: Path) -> str:
    train, test = (pd.read_parquet(folder / f"kepler/{split}.parquet") for split in ("train", "test"))
    test = test.dropna(subset="y")
    checked = np.where(train["meta_status_2013"] == "FALSE POSITIVE", 0, np.nan)
    fits = (
        PUClassifier(scenario="ss", random_state=0).fit(features(train), train["s"], checked=c) for c in (None, checked)
    )
    without, given = (roc_auc_score(test["y"].astype(int), clf.decision_function(features(test))) for clf in fits)
    return f"Kepler's test AUC is {without:.3f}, and {given:.3f} given the false positives that were known in 2013."


def audits(case: Case, count: int) -> dict[str, float]:
    """These are the two steps of `PUClassifier.fit`. The first never sees an audit, so all audits share it."""
    options = Options.checked(scenario=case.scenario)
    given = Observations.read(case.x, case.s)
    of_labels = fit_to_labels(given, options, seed=0)
    alone = score_training_rows(of_labels, given.x, None, options)
    probabilities = Ranking.of(alone, evidence_of(alone, options)).probabilities
    found = []
    for seed in range(count):
        rows, chance = draw_audit(probabilities, case.s, AUDITED, random_state=seed)
        answers, chances = np.full((2, len(case.s)), np.nan)
        answers[rows], chances[rows] = case.y[rows], chance
        scored = score_training_rows(of_labels, given.x, read_arrays(case.s, None, answers, chances), options)
        evidence = evidence_of(scored, options, Grouping.read(case.by))
        found.append(judged(scored, evidence, case) | {"plain": plain_width(case, seed)})
    table = pd.DataFrame(found)
    widths = table.pop("width").median() / table.pop("plain").median()
    groups = table.filter(like="group ").mean()
    means = table.drop(columns=groups.index).mean()
    return {"The count's width, of a plain audit's": widths, "The worst group's count holds": groups.min(), **means}


def judged(scored: OutOfFold, evidence: Evidence, case: Case) -> dict[str, float]:
    ranking = Ranking.of(scored, evidence)
    hidden = np.where(case.s, 0, case.y)
    count = evidence.hidden_positives
    found = {"The count holds": holds(count, hidden.sum()), "width": count.upper - count.lower}
    for name, group in evidence.by_group.items():
        found[f"group {name}"] = holds(group.hidden_positives, hidden[case.by == name].sum())
    for top in ranking.tops(np.array(TOPS), evidence):
        found[f"The top {top.rows} holds"] = holds(top.precision, case.y[ranking.rows[: top.rows]].mean())
    population = ~case.s if case.scenario == "cc" else slice(None)
    auc = roc_auc_score(np.where(case.s, 1, case.y)[population], scored.new[population])
    found["The AUC holds"] = holds(evidence.quality["auc"], auc)
    for level in LEVELS:
        listed = ranking.cut(Choice(fdr=level))
        found[f"Too many false rows at fdr {level}"] = (case.y[listed] == 0).sum() > level * len(listed)
        found[f"Rows listed at fdr {level}"] = len(listed)
    return found


def holds(estimate: tuple[float, float, float], truth: float) -> bool:
    return estimate[1] - 1e-9 <= truth <= estimate[2] + 1e-9


def plain_width(case: Case, seed: int) -> float:
    """Of Clopper and Pearson's interval, for as many rows drawn with equal chances."""
    pool = case.y[~case.s]
    drawn = np.random.default_rng(seed).choice(pool, AUDITED, replace=False)
    lower, upper = binomtest(int(drawn.sum()), AUDITED).proportion_ci()
    return (upper - lower) * len(pool)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["ranking", "audits"])
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--audits", type=int, default=200)
    parser.add_argument("--datasets", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    cases = {name: CASES[name](arguments.data_dir) for name in arguments.datasets}
    if arguments.what == "ranking":
        print(with_known_negatives(arguments.data_dir))
        columns = {name: ranking(case) for name, case in cases.items()}
    else:
        columns = {name: audits(with_a_known_pool(case), arguments.audits) for name, case in cases.items()}
    print(pd.DataFrame(columns).to_markdown(floatfmt=".3f"))


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
