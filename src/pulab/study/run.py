"""One run: train one method on one sample, and score it."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import torch

from pulab.data.preprocessing import Preprocessor
from pulab.methods import METHODS
from pulab.study import origin
from pulab.study.grid import Cell
from pulab.study.metrics import METRICS, evaluate
from pulab.study.samples import Sample, Stream
from pulab.study.store import Run
from pulab.training import hardware, loop
from pulab.training.network import build_mlp
from pulab.training.settings import Runtime

CURVE_DECIMALS = 5


@hardware.one_thread()
@hardware.flushing_denormals()
def train_run(
    cell: Cell,
    method_id: str,
    seed: int,
    x: np.ndarray,
    y: np.ndarray,
    sample: Sample,
    runtime: Runtime,
    categorical: Sequence[int] | None,
) -> Run:
    """`x` holds a table's columns, of which some are `categorical`, or embeddings if that is None.

    Embeddings may be a mapped file: on a CPU, batches are read from it and no copy is made.
    """
    started = time.process_time()  # of the core: other work on the machine does not count
    if categorical is not None:
        x = Preprocessor.fit(x[sample.train], categorical).transform(x)
    features, rows, labeled, test = (
        torch.from_numpy(array).to(runtime.device) for array in (x, sample.rows, sample.labeled, sample.test)
    )
    prior, is_positive = float(y[sample.train].mean()), y[sample.test] == 1
    settings, (method, assumed) = cell.training, METHODS[method_id]
    module = build_mlp(x.shape[1], settings.hidden, Stream.WEIGHTS.torch_seed(seed)).to(runtime.device)
    network = loop.prepare(module, settings, runtime.precision)

    def test_scores() -> np.ndarray:
        return loop.predict(network, features, test).cpu().numpy()

    curves = defaultdict(list)
    for terms in loop.train(
        network,
        features,
        rows,
        labeled,
        method=method,
        assumed=assumed,
        prior=prior,
        settings=settings,
        seed=Stream.BATCHES.torch_seed(seed),
    ):
        values = {name: term.item() for name, term in terms.items()}
        if cell.curves:
            values["test_accuracy"] = float(((test_scores() >= 0) == is_positive).mean())
        for name, value in values.items():
            curves[name].append(round(value, CURVE_DECIMALS))
        if not np.isfinite(list(values.values())).all():
            break

    scores = test_scores()
    diverged = not np.isfinite([*scores, *values.values()]).all()
    test_sets: dict[str, Any] = {"population": slice(None), "resampled": sample.resampled}
    return Run(
        metrics={
            name: dict.fromkeys(METRICS) if diverged else evaluate(scores[chosen], is_positive[chosen])
            for name, chosen in test_sets.items()
        },
        facts={
            "prior": prior,
            "n_labeled": int(sample.labeled.sum()),
            "n_unlabeled": int((~sample.labeled).sum()),
            "surrogate_share": round(float(np.mean(curves["surrogate_share"])), CURVE_DECIMALS),
        },
        curves={} if diverged else dict(curves),
        origin={
            "hardware": hardware.describe(runtime.device),
            "software": origin.versions("pulab", "torch", "numba", "numpy"),
            "commit": origin.commit(),
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.process_time() - started, 2),
        },
    )
