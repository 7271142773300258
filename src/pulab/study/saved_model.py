"""The model of one run, as `save: models` keeps it."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import log_expit

from pulab._support.archive import read_group, write_archive
from pulab._support.files import check_format
from pulab.classifier.fitted import Fitted
from pulab.classifier.learner import TrainedClassifier
from pulab.core.data import PUData
from pulab.core.learner import Scorer, Trained
from pulab.core.scenarios import population_logit
from pulab.core.settings import NETWORKS, Training
from pulab.errors import InputError
from pulab.networks.building import build_network
from pulab.networks.frozen import FrozenMLP, TrainedFactors
from pulab.networks.trees import TrainedTrees, Trees
from pulab.tables.preprocessing import Preprocessor
from pulab.training.monitor import TrainedNetwork

FORMAT = 1


def write_model(
    path: Path, trained: Trained, data: PUData, settings: Training, preprocessor: Preprocessor | None, is_built_in: bool
) -> bool:
    """Whether it could be written. A plug-in's own function could only be pickled."""
    if isinstance(trained, TrainedClassifier):
        trained.save(path)
        return True
    header: dict[str, Any] = {"format": FORMAT, "assumed": data.assumed, "width": data.x.shape[1]}
    if isinstance(trained, TrainedTrees):
        kind, parts = "trees", [trained.trees._asdict()]
    elif isinstance(trained, TrainedFactors):
        kind, parts = "linear", [trained.of_class._asdict(), trained.of_label._asdict()]
    elif isinstance(trained, TrainedNetwork):
        # Of the built-in methods only LBE has no single network: its two are the factors of P(labeled | x).
        can_score = settings.network in NETWORKS and (trained.module or is_built_in)
        modules = [trained.module] if trained.module else trained.networks
        kind = "networks" if can_score else "weights"
        parts = [{name: values.cpu().numpy() for name, values in own.state_dict().items()} for own in modules]
        header |= {"training": settings.model_dump(), "image_shape": data.image_shape, "threshold": trained.threshold}
    else:
        return False
    groups = {f"part.{number}": part for number, part in enumerate(parts)}
    header |= {"kind": kind, "parts": len(parts)}
    write_archive(path, header, groups | (preprocessor.parts if preprocessor else {}))
    return True


@dataclass(frozen=True)
class SavedModel:
    """`score(x)` calls a row positive from 0. `weights` has the arrays of each network or forest, by name."""

    score: Scorer
    weights: list[dict[str, np.ndarray]]


def read_model(path: Path) -> SavedModel:
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].item())
    if "kind" not in header:
        return SavedModel(Fitted.load(path).logits, [])
    check_format(header["format"], FORMAT, path)
    group = partial(read_group, arrays)
    weights = [group(f"part.{number}") for number in range(header["parts"])]
    return SavedModel(partial(_score, header, weights, Preprocessor.from_parts(group)), weights)


def _score(header: dict[str, Any], weights: list[Any], preprocessor: Preprocessor | None, x: Any) -> np.ndarray:
    if header["kind"] == "weights":
        raise InputError("this model's network or score is a plug-in's code; load its .weights into your own network")
    rows = np.asarray(x, float if preprocessor else np.float32)
    width = len(preprocessor.numeric) + len(preprocessor.levels) if preprocessor else header["width"]
    if rows.ndim != 2 or rows.shape[1] != width:
        raise InputError(f"x must have the shape (rows, {width}); got {rows.shape}")
    inputs = preprocessor.transform(rows) if preprocessor else rows
    of_class, *others = (_part(header, own)(inputs) for own in weights)
    if others:
        return population_logit(of_class, log_expit(-others[0]), header["assumed"])
    return of_class - header.get("threshold", 0)


def _part(header: dict[str, Any], weights: dict[str, Any]) -> Scorer:
    if header["kind"] != "networks":
        return (Trees if header["kind"] == "trees" else FrozenMLP)(**weights).score
    nothing = np.empty(0)
    shape = header["image_shape"] and tuple(header["image_shape"])
    layout = PUData(x=np.empty((0, header["width"])), rows=nothing, labeled=nothing, groups=nothing, image_shape=shape)
    module = build_network(layout, Training(**header["training"]), seed=0).eval().requires_grad_(False)
    module.load_state_dict({name: torch.from_numpy(values) for name, values in weights.items()})
    return lambda x: torch.cat([module(batch) for batch in torch.tensor(x).split(512)])[:, 0].numpy()
