"""Does a supervised model score as it should on each dataset of the leaderboard? Shifted labels show here.

Usage: python benchmarks/supervised.py DATA_DIR [DATASET ...]
"""

import io
import sys
from pathlib import Path

import numpy as np
from lightgbm import LGBMClassifier
from PIL import Image
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from pulab.datasets.location import cache_folder
from pulab.datasets.splits import Labels
from pulab.study.config.study import Study, built_in
from pulab.study.metrics import evaluate
from pulab.study.running.preparing import read_dataset

MOST_ROWS = {"tabular": 40_000, "text": 40_000, "image": 5000}


def inputs_and_model(dataset, kind):
    table = dataset.read_inputs()
    trees = LGBMClassifier(n_jobs=1, verbosity=-1)
    if kind == "tabular":
        frame = table.to_pandas().set_axis(range(table.num_columns), axis="columns")
        return frame.astype(dict.fromkeys(dataset.categorical, "category")), trees
    values = table.column(0).to_pylist()
    if kind == "image":
        return np.array([np.ravel(Image.open(io.BytesIO(image))) for image in values]), trees
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=2)
    return np.array(values, object), make_pipeline(letters, LogisticRegression(C=10, max_iter=1000))


def scores_of(dataset, kind):
    """On the source's own split or a random one. Without a truth in training, cross-validated on the test rows."""
    x, model = inputs_and_model(dataset, kind)
    labels = Labels.load(dataset.labels)
    rng = np.random.default_rng(0)
    train, test = labels.split(rng.permutation(len(x)), labels.groups)
    if not dataset.has_training_truth:
        folds = StratifiedKFold(shuffle=True, random_state=0)
        return cross_val_predict(
            model, x.take(test, axis=0), labels.y[test], cv=folds, method="predict_proba"
        ), labels.y[test]
    train = rng.permutation(train[labels.is_known[train]])[: MOST_ROWS[kind]]
    return model.fit(x.take(train, axis=0), labels.y[train]).predict_proba(x.take(test, axis=0)), labels.y[test]


if __name__ == "__main__":
    boards = [built_in(name) for name in ("leaderboard", "natural", "species")]
    study = Study(**boards[0], data_dir=Path(sys.argv[1]))
    for name in sys.argv[2:] or [name for board in boards for name in board["datasets"]]:
        entry = study.entry(name)
        probabilities, y = scores_of(read_dataset(name, entry, cache_folder(name, entry, study.cache_dir)), entry.kind)
        found = evaluate(probabilities[:, 1] - 0.5, y == 1)
        print(name, *(f"{metric} {100 * found[metric]:.1f}" for metric in ("accuracy", "auc", "average_precision")))
