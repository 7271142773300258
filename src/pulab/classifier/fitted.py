"""A whole fitted model, from a user's columns to probabilities, and its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, NotRequired, Self, TypedDict

import numpy as np
from scipy.special import log_expit

from pulab import migrations
from pulab._support.archive import Archive, opened
from pulab.core.scenarios import Scenario, population_logit, unlabeled_shift
from pulab.errors import InputError
from pulab.estimation.calibration import Calibration
from pulab.estimation.ensemble import Ensemble, Model, mean_logits, score
from pulab.estimation.inputs import Featurizer, Wide
from pulab.estimation.linear import Linear
from pulab.estimation.own import LiveModel, OwnModel
from pulab.estimation.quality import Estimate, impossible
from pulab.tables.columns.layout import Field, Layout
from pulab.tables.preprocessing import Preprocessor
from pulab.training.networks.frozen import FrozenMLP
from pulab.training.networks.trees import CategoryTrees, Trees

KINDS: dict[str, Any] = {
    "linear": Linear,
    "boosted": CategoryTrees,
    "trees": Trees,
    "network": FrozenMLP,
    "propensity": FrozenMLP,
}
OWN_KINDS: dict[str, Any] = {"own": OwnModel, "live": LiveModel}
Rows = Literal["new", "unlabeled"]


class About(TypedDict):
    """It is saved as JSON."""

    parameters: dict[str, Any]
    prior_estimate: dict[str, Any] | None
    quality: Mapping[str, Sequence[float]]
    has_signal: bool
    hidden_positives: Sequence[float]
    width: NotRequired[int]  # X's number of columns
    encoder: NotRequired[dict[str, Any]]  # for texts and images
    classes: NotRequired[list[Any]]  # these two from PUClassifier
    has_names: NotRequired[bool]
    kept: NotRequired[list[int]]  # the places of X's columns that it reads, unless it reads all
    names: NotRequired[list[str]]  # then those of all X's columns
    usual: NotRequired[Sequence[Sequence[Any]]]  # for a table, each column's `Usual`
    label: NotRequired[dict[str, Any]]  # a file's label `column`, and its `positive` values


@dataclass(frozen=True, kw_only=True)
class Fitted:
    featurizer: Featurizer
    ensemble: Ensemble
    propensities: Sequence[Model] = ()  # for each fold, if the method models the chance of a label
    scenario: Scenario
    prior: float
    labeled_share: float
    layout: Layout | None  # None if it was fitted on an array, on texts or on images
    about: About

    def logits(self, x: Any, rows: Rows = "new") -> np.ndarray:
        if rows not in ("new", "unlabeled"):
            raise InputError(f"rows must be 'new' or 'unlabeled', got {rows!r}")
        inputs = self.featurizer.transform(x)
        logits = self.ensemble.fold_logits(inputs)
        if self.propensities:
            log_unlabeled = log_expit([-score(model, inputs) for model in self.propensities])
            is_new = rows == "new"
            logits = population_logit(logits, log_unlabeled, self.scenario) if is_new else logits + log_unlabeled
        elif rows == "unlabeled":
            return mean_logits(logits) + unlabeled_shift(self.labeled_share, self.prior, self.scenario)
        return mean_logits(logits)

    @property
    def quality(self) -> dict[str, Estimate]:
        """Empty where the estimates would mean nothing."""
        quality = self.about["quality"]
        is_sound = self.about["has_signal"] and not impossible(quality)
        return {name: Estimate(*values) for name, values in quality.items()} if is_sound else {}

    def prior_factors(self, rows: Rows) -> tuple[float, float]:
        """The ends of an estimated prior's interval, as factors on these rows' probabilities."""
        estimate = self.about["prior_estimate"] or {}
        middle, ends = ("prior", "interval") if rows == "new" else ("unlabeled_positive_share", "share_interval")
        if ends not in estimate:
            return 1, 1
        lower, upper = estimate[ends]
        return lower / estimate[middle], upper / estimate[middle]

    def score(self, x: np.ndarray) -> np.ndarray:
        return self.logits(x)

    def members(self, scale: float) -> dict[str, Any]:
        return {}

    def archive(self) -> Archive:
        members = {**self.ensemble.members, "propensity": self.propensities}
        if members.keys() - KINDS.keys():
            raise InputError(
                "a model with your own estimator or scoring function could only be saved with pickle, which runs code "
                "when it is opened, and pulab's files never do; use pickle, joblib or cloudpickle yourself. That file "
                "needs your versions of your own libraries, and pulab's part of it opens in every later release"
            )
        groups = {
            **(self.featurizer.preprocessor.parts if self.featurizer.preprocessor else {}),
            "wide": self.featurizer.wide._asdict(),
            "calibration": self.ensemble.calibration._asdict(),
            **{f"{kind}.{fold}": model._asdict() for kind in members for fold, model in enumerate(members[kind])},
        }
        header = {
            "format": migrations.CLASSIFIER_MODEL,
            "kind": "classifier",
            **{name: getattr(self, name) for name in ("scenario", "prior", "labeled_share", "about")},
            "layout": self.layout and [field._asdict() for field in self.layout.fields],
            "members": {kind: len(folds) for kind, folds in members.items()},
            "averages": self.ensemble.averages,
        }
        return Archive(header, groups)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        header = archive.header
        members = {
            kind: [KINDS[kind](**archive.group(f"{kind}.{fold}")) for fold in range(folds)]
            for kind, folds in header["members"].items()
        }
        propensities = members.pop("propensity", ())
        return cls(
            featurizer=Featurizer(Preprocessor.from_parts(archive.group), Wide(**archive.group("wide"))),
            ensemble=Ensemble(dict(members), Calibration(**archive.group("calibration")), header["averages"]),
            propensities=propensities,
            layout=header["layout"] and Layout(tuple(Field(**field) for field in header["layout"])),
            **{name: header[name] for name in ("scenario", "prior", "labeled_share", "about")},
        )

    def for_pickle(self) -> dict[str, Any]:
        """pulab's part as a model's file, which names none of its classes, and the user's own objects beside it."""
        members = self.ensemble.members
        ours = {kind: models for kind, models in members.items() if kind in KINDS}
        return {
            "file": replace(self, ensemble=self.ensemble._replace(members=ours)).archive().as_bytes(),
            "kinds": list(members),
            "own": {kind: list(map(tuple, models)) for kind, models in members.items() if kind not in KINDS},
        }

    @classmethod
    def from_pickle(cls, pickled: dict[str, Any]) -> Self:
        archive = Archive.read(BytesIO(pickled["file"]))
        migrations.model(archive.header, Path("the pickle"))
        model = cls.from_archive(archive)
        own = {kind: [OWN_KINDS[kind](*parts) for parts in models] for kind, models in pickled["own"].items()}
        members = {kind: {**model.ensemble.members, **own}[kind] for kind in pickled["kinds"]}
        return replace(model, ensemble=model.ensemble._replace(members=members))

    def save(self, path: Path) -> None:
        self.archive().write(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        with opened(path) as archive:
            migrations.model(archive.header, path)
            if archive.header["kind"] != "classifier":
                raise InputError(f"{path} is the model of a study's run; open it with load_results(FOLDER).model(KEY)")
            return cls.from_archive(archive)
