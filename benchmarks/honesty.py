"""Does the classifier say what it cannot know, and does it fit real tables? True classes only score.

python benchmarks/honesty.py DATA_DIR [rare noise diagnosis scar wide species]. The last needs `pip install elapid`.
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.datasets import load_breast_cancer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from pulab import PUClassifier, check_scar, diagnose_scenario, sample_pu
from pulab.estimation.crossfit import Folds
from pulab.estimation.hidden import hidden_positives
from pulab.estimation.priors import estimate_from_folds

FAR_OFF = 5
SPECIES_A_REGION = 6


def table(folder: Path, name: str, positive: object) -> tuple[pd.DataFrame, np.ndarray]:
    x = pd.read_parquet(folder / name / "train.parquet")
    return x, (x.pop("label") == positive).to_numpy()


def rare(folder: Path, first_seed: int) -> Iterator[str]:
    """15,000 rows with 1 to 2% positives and 80 to 200 labels, and no prior. The network plays no part."""
    cases = []
    for (name, positive), seed in product({"adult": ">50K", "bank": "yes"}.items(), range(first_seed, first_seed + 20)):
        x, y = table(folder, name, positive)
        rng = np.random.default_rng(seed)
        positives = rng.integers(150, 301)
        labels = rng.integers(80, min(200, int(0.75 * positives)) + 1)
        rows = [rng.choice(np.flatnonzero(side), n, False) for side, n in ((y, positives), (~y, 15_000 - positives))]
        folds = Folds.read(x.iloc[np.concatenate(rows)], np.arange(15_000) < labels, seed)
        estimate = estimate_from_folds(folds, "ss")
        count = hidden_positives(replace(folds.data, assumed="ss", prior=estimate.prior), estimate)
        truth = positives - labels
        is_far = not truth / FAR_OFF <= count.value <= truth * FAR_OFF
        cases.append([count.lower <= truth <= count.upper, estimate.is_open, is_far, is_far and not estimate.is_open])
    covered, is_open, far, silently = np.mean(cases, axis=0)
    yield f"Rare positives, {len(cases)} samples: the count's interval covers the true value in {covered:.0%}."
    yield f"It cannot tell in {is_open:.0%}. The count is far off in {far:.0%}, and silently in {silently:.0%}."


def noise(folder: Path, first_seed: int) -> Iterator[str]:
    claims = []
    for seed in range(first_seed, first_seed + 100):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(rng.choice([300, 1000, 2000]), rng.choice([3, 20])))
        s = rng.random(len(x)) < rng.choice([0.05, 0.2])
        clf = PUClassifier(scenario="ss", prior=0.4, epochs=10, random_state=seed).fit(x, s)
        claims.append(clf.evidence_.has_signal)
    yield f"Noise, {len(claims)} samples: a signal is claimed in {np.mean(claims):.0%}."


def diagnosis(folder: Path, first_seed: int) -> Iterator[str]:
    for labels in (3, 10, 30):
        wrong = []
        for scenario, seed in product(("ss", "cc"), range(first_seed, first_seed + 30)):
            rng = np.random.default_rng(seed)
            y = rng.random(400 + labels) < 0.4
            if scenario == "cc":
                y[:labels] = True
            s = y & (y.cumsum() <= labels)
            x = rng.normal(size=(len(y), 3)) + np.outer(y, [2, 2, 2])
            wrong.append(diagnose_scenario(x, s, prior=0.4, random_state=seed).verdict not in (scenario, "undecided"))
        of_ss, of_cc = np.reshape(wrong, (2, -1)).mean(axis=1)
        yield f"{labels} labels, 30 samples each: wrong verdicts for {of_ss:.0%} of ss and {of_cc:.0%} of cc data."


def scar(folder: Path, first_seed: int) -> Iterator[str]:
    """At c = 0.5. The biased labels are S2 of Teisseyre, Furmańczyk & Mielniczuk (2024), with k = 2."""
    data = {"Wdbc": load_breast_cancer(return_X_y=True), "Banknote": table(folder, "banknote", 0)}
    for name, (x, y) in (data | {"Wine": table(folder, "wine", 1)}).items():
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(x, y)
        tilt = 2 * logit(model.predict_proba(x)[:, 1].clip(0.001, 0.999)) / np.sqrt(min(20, x.shape[1]))
        shift = min(np.linspace(-10, 10, 100), key=lambda b: abs(expit(tilt[y == 1] + b).mean() - 0.5))
        rejected = []
        for chance, seed in product((0.5, expit(tilt + shift)), range(first_seed, first_seed + 25)):
            s = (y == 1) & (np.random.default_rng(seed).random(len(y)) < chance)
            rejected.append(check_scar(x, s, scenario="ss", prior=y.mean(), random_state=seed).p_value < 0.05)
        random, biased = np.reshape(rejected, (2, -1)).mean(axis=1)
        yield f"{name}, 25 samples each: it rejects {random:.0%} of random labels, and {biased:.0%} of biased ones."


def wide(folder: Path, first_seed: int) -> Iterator[str]:
    rng = np.random.default_rng(first_seed)
    codes = (5000 * rng.random((40_000, 5)) ** 2).astype(int)
    y = rng.random(len(codes)) < expit(rng.normal(0, 1.5, (5000, 5))[codes, range(5)].sum(axis=1) - 4)
    frame = pd.DataFrame(codes).add_prefix("c").astype("category")
    one_hot = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression(max_iter=1000))
    tasks = {"5,000 levels": (frame[:30_000], y[:30_000], frame[30_000:], y[30_000:], one_hot)}
    train, test = (pd.read_parquet(folder / "20news" / f"{split}.parquet") for split in ("train", "test"))
    words = TfidfVectorizer(min_df=2).fit(train["text"])
    parts = [(words.transform(part["text"]), (part["label"] <= 10).to_numpy()) for part in (train, test)]
    tasks["TF-IDF of 20news"] = (*parts[0], *parts[1], LogisticRegression(max_iter=1000))
    for name, (x, y, test_x, test_y, baseline) in tasks.items():
        _, s = sample_pu(y, scenario="ss", c=0.5, random_state=first_seed)
        models = PUClassifier(scenario="ss", prior=y.mean(), random_state=first_seed), baseline
        ours, theirs = (average_precision_score(test_y, model.fit(x, s).decision_function(test_x)) for model in models)
        yield f"{name}: average precision {ours:.3f}, or {ours / theirs:.3f}× that of logistic regression."


def down_sampled_forest(x: np.ndarray, s: np.ndarray, test: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each tree gets as many background sites as presences (Valavi et al., 2022)."""
    votes = np.zeros(len(test))
    for _ in range(300):
        rows = np.concatenate([rng.choice(np.flatnonzero(side), s.sum()) for side in (s, ~s)])
        tree = DecisionTreeClassifier(max_features="sqrt", random_state=rng.integers(2**31)).fit(x[rows], s[rows])
        votes += tree.predict_proba(test)[:, 1]
    return votes


def species(folder: Path, first_seed: int) -> Iterator[str]:
    """A random few of each region's species with 20 records or more, scored on its independent surveys."""
    from elapid import MaxentModel

    rng = np.random.default_rng(first_seed)
    scores = []
    for region in sorted((folder / "species").iterdir()):
        presences, background = (pd.read_parquet(region / f"{name}.parquet") for name in ("presence", "background"))
        predictors = list(presences.columns[presences.columns.get_loc("group") + 1 :])
        counts = presences["spid"].value_counts().sort_index()
        for name in rng.choice(counts.index[counts >= 20], SPECIES_A_REGION, replace=False):
            own = presences[presences["spid"] == name]
            surveys = next(part for part in map(pd.read_parquet, sorted(region.glob("test*"))) if name in part)
            frame = pd.concat([own[predictors], background[predictors], surveys[predictors]], ignore_index=True)
            frame = frame.astype(dict.fromkeys({"vegsys", "calc"} & {*predictors}, "category"))
            s = np.arange(len(own) + len(background)) < len(own)
            x, test = frame[: len(s)], frame[len(s) :]
            numbers = pd.get_dummies(frame).to_numpy(float)
            clf = PUClassifier(scenario="cc", prior="auto", random_state=first_seed).fit(x, s)
            forest = down_sampled_forest(numbers[: len(s)], s, numbers[len(s) :], rng)
            maxent = MaxentModel(n_cpus=1)
            maxent.fit(x, s.astype(int))
            rankings = clf.decision_function(test), forest, maxent.predict(test)
            scores.append([*(roc_auc_score(surveys[name], ranking) for ranking in rankings), clf.prior_ < 0.0002])
    ours, of_forest, of_maxent, on_the_bound = np.mean(scores, axis=0)
    yield f"{len(scores)} species: mean AUC {ours:.3f}; down-sampled forest {of_forest:.3f}; MaxEnt {of_maxent:.3f}."
    yield f"The prior is on its lower bound for {on_the_bound:.0%} of them."


def main() -> None:
    parts = {part.__name__: part for part in (rare, noise, diagnosis, scar, wide, species)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--first-seed", type=int, default=0, help="choose defaults on 1000 and above")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name in arguments.parts:
            for line in parts[name](arguments.data_dir, arguments.first_seed):
                print(line, flush=True)


if __name__ == "__main__":
    main()
