"""The paper scores Oxford Pets on its training rows. Score the same models on those and on held-out rows.

Run it in the folder in which config/stand_in_pets.yaml has run, whose features it reads.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from pulab import sample_pu
from pulab._support import hardware
from pulab._support.files import read_as
from pulab.datasets.prepared import Prepared
from pulab.datasets.splits import Labels
from pulab.study.config.grid import cells
from pulab.study.config.study import Study, built_in
from pulab.study.running.fit import ReadyTask
from pulab.study.running.task import Task
from pulab.study.samples.draws import Stream, draw
from pulab.study.samples.problem import Problem
from pulab.study.samples.split import Split

C = 0.9


def main() -> None:
    study = Study(**built_in("stand_in_pets") | {"label_frequencies": C, "curves": []})
    data = read_as(Prepared, next(Path("results", study.name, "work/features").glob("*.json")))
    x = np.load(data.features.path)
    labels = Labels.load(data.dataset.labels)
    runtime = hardware.resolve("auto", "auto")
    rows = []
    for cell in cells(study):
        scenario = cell.sampling.scenario
        for seed in cell.sampling.seeds:
            drawn = draw(labels, cell.sampling, seed)
            problem = Problem(Split(x, None, drawn.train, drawn.test), labels.y, drawn, scenario, "random", seed)
            # The paper resamples whichever rows it scores.
            again, _ = sample_pu(
                labels.y[drawn.train], scenario=scenario, c=C, random_state=Stream.TEST.generator(seed)
            )
            scored = {"held out": drawn.test[drawn.resampled], "training": drawn.train[again]}
            for method in cell.methods:
                fit = ReadyTask(Task(cell, method, seed, {}, Path()), problem, runtime)
                is_right = (fit.learner.fit(fit.data, fit.context).score(x) >= 0) == labels.y
                accuracies = {name: 100 * is_right[own].mean() for name, own in scored.items()}
                rows.append({"data": scenario, "method": method, **accuracies})
    print(pd.DataFrame(rows).groupby(["data", "method"], sort=False).mean().round(1))


if __name__ == "__main__":
    main()
