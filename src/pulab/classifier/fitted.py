"""A whole fitted model, from a user's columns to probabilities, and its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, NamedTuple, NotRequired, Self, TypedDict

import numpy as np
from scipy.special import log_expit

from pulab import migrations
from pulab._support.archive import Archive, opened
from pulab.classifier.texts import Projection, ReaderWithTexts, Texts
from pulab.core.scenarios import Scenario, population_logit, prior_from_share, unlabeled_shift
from pulab.errors import InputError, Key
from pulab.estimation.calibration import Calibration
from pulab.estimation.correction import Correction, as_new
from pulab.estimation.ensemble import Ensemble, Members, Model, mean_logits, score
from pulab.estimation.hidden import Top, tops_if_random, tops_on_curve
from pulab.estimation.inputs import Featurizer, Wide
from pulab.estimation.linear import Linear
from pulab.estimation.own import LiveModel, OwnModel
from pulab.estimation.quality import Estimate, impossible
from pulab.tables.columns.layout import Field, Layout, LayoutReader
from pulab.tables.preprocessing import Preprocessor
from pulab.tables.readers import Reading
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
# What a model's figures rest on: the labels alone, a figure from outside, labels that are said to be random, an audit.
Ground = Literal["labels", "outside", "random", "audit"]
OF_TRUTH = "truth_"  # in front of the kinds of a correction's members


class GroupFigures(NamedTuple):
    """What an audit says of the rows with one value of a column."""

    rows: int
    labeled: int
    audited: int
    hidden_positives: Estimate
    label_frequency: Estimate
    quality: dict[str, Estimate]


class About(TypedDict):
    """It is saved as JSON."""

    parameters: dict[str, Any]
    prior_estimate: dict[str, Any] | None
    quality: dict[str, Sequence[float]]
    has_signal: bool
    ground: Ground
    hidden_positives: Sequence[float] | None
    prior: NotRequired[float]  # where known rows have moved it from the one of the labels' models
    prior_interval: NotRequired[Sequence[float]]
    curves: NotRequired[dict[str, dict[str, list]]]  # from an audit: by `Rows`, what a list down to each score holds
    groups: NotRequired[dict[str, dict[str, Any]]]  # from an audit: by name, a `GroupFigures`
    factors: NotRequired[dict[str, tuple[float, float]]]  # for random labels: by `Rows`, how far the prior reaches
    labeled: NotRequired[float]  # and what the labeled rows are worth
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
    correction: Correction | None = None
    scenario: Scenario
    prior: float  # of the ensemble
    labeled_share: float
    layout: Layout | None  # None if it was fitted on an array, on texts or on images
    about: About
    texts: Texts | None = None  # of a table with some
    typical: np.ndarray | None = None  # of a table: some values of each column, to explain a score by

    def logits(self, x: Any, rows: Rows = "new") -> np.ndarray:
        if rows not in ("new", "unlabeled"):
            raise InputError(f"rows must be 'new' or 'unlabeled', got {rows!r}")
        inputs = self.featurizer.transform(x)
        by_fold = self.ensemble.fold_logits(inputs)
        if self.propensities:
            log_unlabeled = log_expit([-score(model, inputs) for model in self.propensities])
            new = mean_logits(population_logit(by_fold, log_unlabeled, self.scenario))
            unlabeled = mean_logits(by_fold + log_unlabeled)
        else:
            new = mean_logits(by_fold)
            unlabeled = new + unlabeled_shift(self.labeled_share, self.prior, self.scenario)
        if self.correction:
            corrected = self.correction.logits(unlabeled, inputs)
            new, unlabeled = as_new(new, unlabeled, corrected), corrected
        return new if rows == "new" else unlabeled

    def reader(self, reading: Reading, encoder: str | None = None) -> Any:
        """Its `read` turns a table into the x of `logits`. `encoder` is the encoder's place, if that has moved."""
        if self.layout and not self.texts:
            return LayoutReader(self.layout, reading)
        from pulab.encoders.encoding import Encoding  # torch takes seconds to import

        if not (self.layout and self.texts):
            return Encoding.as_fitted(self.about["encoder"], encoder)
        encoding = Encoding.as_fitted(self.texts.encoder, encoder)
        return ReaderWithTexts(self.layout, reading, texts=self.texts, encoding=encoding)

    @property
    def hidden_positives(self) -> Estimate | None:
        count = self.about["hidden_positives"]
        return Estimate(*count) if count and self.about["ground"] != "labels" else None

    @property
    def prior_interval(self) -> tuple[float, float]:
        """Without a ground, all that the labels allow."""
        lowest = prior_from_share(0, self.labeled_share, self.scenario)
        lower, upper = self.about.get("prior_interval", (lowest, 1))
        return lower, upper

    @property
    def quality(self) -> dict[str, Estimate]:
        """Empty without a ground, and where the estimates would mean nothing."""
        ground, quality = self.about["ground"], self.about["quality"]
        is_sound = ground == "audit" or (ground == "random" and self.about["has_signal"] and not impossible(quality))
        return _estimates(quality) if is_sound else {}

    @property
    def groups(self) -> dict[str, GroupFigures]:
        def group(saved: dict[str, Any]) -> GroupFigures:
            counts = _estimates({name: saved[name] for name in ("hidden_positives", "label_frequency")})
            figures: dict[str, Any] = {**saved, **counts, "quality": _estimates(saved["quality"])}
            return GroupFigures(**figures)

        return {name: group(saved) for name, saved in self.about.get("groups", {}).items()}

    def tops(self, probabilities: np.ndarray, counts: np.ndarray, rows: Rows) -> list[Top]:
        """What so many of the highest of these probabilities hold."""
        if not self.quality:
            if self.about["ground"] == "random":
                raise InputError(
                    "this fit has no estimate of its quality, as its warning said; fit with ", Key("audit")
                )
            raise InputError(
                "the labels alone cannot tell what the top rows hold. Draw a random audit with draw_audit, and fit "
                "with ",
                Key("audit"),
                ". Or, if the labeled rows are a random choice of the positives, ",
                Key("random_labels", True),
            )
        counts = np.minimum(counts, len(probabilities))
        if self.about["ground"] == "audit":
            return tops_on_curve(probabilities, counts, self.about["curves"][rows])
        return tops_if_random(probabilities, counts, self.about["factors"][rows], self.about["labeled"])

    def score(self, x: np.ndarray) -> np.ndarray:
        return self.logits(x)

    def members(self, scale: float) -> dict[str, Any]:
        return {}

    @property
    def _all_members(self) -> Members:
        of_truth = self.correction.ensemble.members if self.correction else {}
        return self.ensemble.members | {OF_TRUTH + kind: models for kind, models in of_truth.items()}

    def _with_members(self, members: Members) -> Self:
        of_labels = {kind: models for kind, models in members.items() if not kind.startswith(OF_TRUTH)}
        of_truth = {kind.removeprefix(OF_TRUTH): models for kind, models in members.items() if kind not in of_labels}
        correction = self.correction
        return replace(
            self,
            ensemble=self.ensemble._replace(members=of_labels),
            correction=correction and correction._replace(ensemble=correction.ensemble._replace(members=of_truth)),
        )

    def archive(self) -> Archive:
        members = {**self._all_members, "propensity": self.propensities}
        if any(map(_is_own, members)):
            raise InputError(
                "a model with your own estimator or scoring function could only be saved with pickle, which runs code "
                "when it is opened, and pulab's files never do; use pickle, joblib or cloudpickle yourself. That file "
                "needs your versions of your own libraries, and pulab's part of it opens in every later release"
            )
        projections = self.texts.projections if self.texts else {}
        groups = {
            **(self.featurizer.preprocessor.parts if self.featurizer.preprocessor else {}),
            "wide": self.featurizer.wide._asdict(),
            "calibration": self.ensemble.calibration._asdict(),
            "correction": self.correction.ensemble.calibration._asdict() if self.correction else {},
            "typical": {} if self.typical is None else {"values": self.typical},
            **{f"text.{place}": projection._asdict() for place, projection in enumerate(projections.values())},
            **{f"{kind}.{fold}": model._asdict() for kind in members for fold, model in enumerate(members[kind])},
        }
        header = {
            "format": migrations.CLASSIFIER_MODEL,
            "kind": "classifier",
            **{name: getattr(self, name) for name in ("scenario", "prior", "labeled_share", "about")},
            "layout": self.layout and [field._asdict() for field in self.layout.fields],
            "members": {kind: len(folds) for kind, folds in members.items()},
            "averages": self.ensemble.averages,
            "slope": self.correction and self.correction.slope,
            "texts": self.texts and {"encoder": self.texts.encoder, "columns": list(projections)},
        }
        return Archive(header, groups)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        header = archive.header
        members = {
            kind: [KINDS[kind.removeprefix(OF_TRUTH)](**archive.group(f"{kind}.{fold}")) for fold in range(folds)]
            for kind, folds in header["members"].items()
        }
        propensities = members.pop("propensity", ())
        correction = None
        if archive.group("correction"):
            correction = Correction(header["slope"], Ensemble({}, Calibration(**archive.group("correction"))))
        texts = None
        if header["texts"]:
            columns = enumerate(header["texts"]["columns"])
            projections = {name: Projection(**archive.group(f"text.{place}")) for place, name in columns}
            texts = Texts(header["texts"]["encoder"], projections)
        return cls(
            texts=texts,
            typical=archive.group("typical").get("values"),
            featurizer=Featurizer(Preprocessor.from_parts(archive.group), Wide(**archive.group("wide"))),
            ensemble=Ensemble({}, Calibration(**archive.group("calibration")), header["averages"]),
            propensities=propensities,
            correction=correction,
            layout=header["layout"] and Layout(tuple(Field(**field) for field in header["layout"])),
            **{name: header[name] for name in ("scenario", "prior", "labeled_share", "about")},
        )._with_members(dict(members))

    def for_pickle(self) -> dict[str, Any]:
        """pulab's part as a model's file, which names none of its classes, and the user's own objects beside it."""
        members = self._all_members
        ours = {kind: models for kind, models in members.items() if not _is_own(kind)}
        return {
            "file": self._with_members(ours).archive().as_bytes(),
            "kinds": list(members),
            "own": {kind: list(map(tuple, models)) for kind, models in members.items() if _is_own(kind)},
        }

    @classmethod
    def from_pickle(cls, pickled: dict[str, Any]) -> Self:
        archive = Archive.read(BytesIO(pickled["file"]))
        migrations.model(archive.header, Path("the pickle"))
        model = cls.from_archive(archive)
        own = {
            kind: [OWN_KINDS[kind.removeprefix(OF_TRUTH)](*parts) for parts in models]
            for kind, models in pickled["own"].items()
        }
        return model._with_members({kind: {**model._all_members, **own}[kind] for kind in pickled["kinds"]})

    def save(self, path: Path) -> None:
        self.archive().write(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        with opened(path) as archive:
            migrations.model(archive.header, path)
            if archive.header["kind"] != "classifier":
                raise InputError(f"{path} is the model of a study's run; open it with load_results(FOLDER).model(KEY)")
            return cls.from_archive(archive)


def _is_own(kind: str) -> bool:
    return kind.removeprefix(OF_TRUTH) in OWN_KINDS


def _estimates(saved: Mapping[str, Sequence[float]]) -> dict[str, Estimate]:
    return {name: Estimate(*values) for name, values in saved.items()}
