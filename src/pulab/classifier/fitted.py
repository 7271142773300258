"""A whole fitted model, from a user's columns to probabilities, and its file."""

import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, NotRequired, Self, TypedDict

import numpy as np
from scipy.special import log_expit

from pulab._support.archive import read_group, write_archive
from pulab._support.files import check_format
from pulab._support.limits import check_memory
from pulab.core.scenarios import Scenario, population_logit, unlabeled_shift
from pulab.errors import InputError
from pulab.estimation.calibration import Calibration
from pulab.estimation.ensemble import Ensemble, Model, mean_logits, score
from pulab.estimation.inputs import Encoder, Wide
from pulab.estimation.linear import Linear
from pulab.networks.frozen import FrozenMLP
from pulab.networks.trees import Trees
from pulab.tables.columns.layout import Field, Layout
from pulab.tables.preprocessing import Preprocessor

FORMAT = 2  # format 1 averages its folds' scores, and has no wide inputs and no propensities
KINDS: dict[str, Any] = {"linear": Linear, "trees": Trees, "network": FrozenMLP, "propensity": FrozenMLP}
Rows = Literal["new", "unlabeled"]


class About(TypedDict):
    """It is saved as JSON."""

    parameters: dict[str, Any]
    prior_estimate: dict[str, Any] | None
    quality: Mapping[str, Sequence[float]]
    has_signal: NotRequired[bool]  # these two from format 2
    hidden_positives: NotRequired[Sequence[float]]
    width: NotRequired[int]  # X's number of columns
    encoder: NotRequired[dict[str, Any]]  # for texts and images
    classes: NotRequired[list[Any]]  # these two from PUClassifier
    has_names: NotRequired[bool]


@dataclass(frozen=True, kw_only=True)
class Fitted:
    encoder: Encoder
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
        inputs = self.encoder.transform(x)
        logits = self.ensemble.fold_logits(inputs)
        if self.propensities:
            log_unlabeled = log_expit([-score(model, inputs) for model in self.propensities])
            is_new = rows == "new"
            logits = population_logit(logits, log_unlabeled, self.scenario) if is_new else logits + log_unlabeled
        elif rows == "unlabeled":
            return mean_logits(logits) + unlabeled_shift(self.labeled_share, self.prior, self.scenario)
        return mean_logits(logits)

    def prior_factors(self, rows: Rows) -> tuple[float, float]:
        """The ends of an estimated prior's interval, as factors on these rows' probabilities."""
        estimate = self.about["prior_estimate"] or {}
        middle, ends = ("prior", "interval") if rows == "new" else ("unlabeled_positive_share", "share_interval")
        if ends not in estimate:
            return 1, 1
        lower, upper = estimate[ends]
        return lower / estimate[middle], upper / estimate[middle]

    def save(self, path: Path) -> None:
        """One .npz archive, whatever its name: arrays of numbers, and JSON under "header"."""
        if self.encoder.is_own:
            raise InputError(
                "a model with your own estimator could only be saved with pickle, which runs code when it is opened, "
                "and pulab's files never do; use joblib or skops, or fit without 'estimator'"
            )
        members = {**self.ensemble.members, "propensity": self.propensities}
        groups = {
            **(self.encoder.preprocessor.parts if self.encoder.preprocessor else {}),
            "wide": self.encoder.wide._asdict(),
            "calibration": self.ensemble.calibration._asdict(),
            **{f"{kind}.{fold}": model._asdict() for kind in members for fold, model in enumerate(members[kind])},
        }
        header = {
            "format": FORMAT,
            **{name: getattr(self, name) for name in ("scenario", "prior", "labeled_share", "about")},
            "layout": self.layout and [field._asdict() for field in self.layout.fields],
            "members": {kind: len(folds) for kind, folds in members.items()},
            "averages": self.ensemble.averages,
        }
        write_archive(path, header, groups)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with zipfile.ZipFile(path) as archive:
                check_memory(sum(member.file_size for member in archive.infolist()), path)
            with np.load(path, allow_pickle=False) as arrays:
                header = json.loads(arrays["header"].item())
                check_format(header["format"], FORMAT, path)
                return cls._from_parts(header, arrays)
        except InputError:
            raise
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise InputError(f"cannot read the model {path}: {error.strerror}") from None
        except (zipfile.BadZipFile, zlib.error, OSError, EOFError, KeyError, ValueError, TypeError, RuntimeError):
            raise InputError(
                f"{path} is not a model of pulab, or is damaged; copy it again, or fit a new one"
            ) from None

    @classmethod
    def _from_parts(cls, header: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        group = partial(read_group, arrays)
        members = {k: [KINDS[k](**group(f"{k}.{fold}")) for fold in range(n)] for k, n in header["members"].items()}
        propensities = members.pop("propensity", ())
        return cls(
            encoder=Encoder(Preprocessor.from_parts(group), Wide(**group("wide"))),
            ensemble=Ensemble(dict(members), Calibration(**group("calibration")), header.get("averages", "scores")),
            propensities=propensities,
            layout=header["layout"] and Layout(tuple(Field(**field) for field in header["layout"])),
            **{name: header[name] for name in ("scenario", "prior", "labeled_share", "about")},
        )
