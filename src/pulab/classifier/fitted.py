"""A whole fitted model, from a user's columns to probabilities, and its file."""

import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NotRequired, Self, TypedDict

import numpy as np

from pulab._support.files import check_format, replacing
from pulab._support.limits import check_memory
from pulab.core.scenarios import Scenario, unlabeled_shift
from pulab.errors import InputError
from pulab.estimation.calibration import Calibration
from pulab.estimation.ensemble import Ensemble
from pulab.estimation.linear import Linear
from pulab.networks.frozen import FrozenMLP
from pulab.networks.trees import Trees
from pulab.tables.columns.layout import Field, Layout
from pulab.tables.preprocessing import Preprocessor, Tails

FORMAT = 1
KINDS: dict[str, Any] = {"linear": Linear, "trees": Trees, "network": FrozenMLP}
Rows = Literal["new", "unlabeled"]


class About(TypedDict):
    """It is saved as JSON."""

    parameters: dict[str, Any]
    prior_estimate: dict[str, Any] | None
    quality: Mapping[str, Sequence[float]]
    encoder: NotRequired[dict[str, Any]]  # for texts and images
    classes: NotRequired[list[Any]]  # these two from PUClassifier
    has_names: NotRequired[bool]


@dataclass(frozen=True)
class Fitted:
    preprocessor: Preprocessor
    ensemble: Ensemble
    scenario: Scenario
    prior: float
    labeled_share: float
    layout: Layout | None  # None if it was fitted on an array, on texts or on images
    about: About

    def logits(self, columns: np.ndarray, rows: Rows = "new") -> np.ndarray:
        return self.ensemble.logits(self.preprocessor.transform(columns)) + self.shift(rows)

    def shift(self, rows: Rows) -> float:
        if rows not in ("new", "unlabeled"):
            raise InputError(f"rows must be 'new' or 'unlabeled', got {rows!r}")
        return unlabeled_shift(self.labeled_share, self.prior, self.scenario) if rows == "unlabeled" else 0.0

    def save(self, path: Path) -> None:
        """One .npz archive, whatever its name: arrays of numbers, and JSON under "header"."""
        preprocessor = dict(vars(self.preprocessor))
        levels = preprocessor.pop("levels")
        tails = preprocessor.pop("tails")
        members = self.ensemble.members
        groups = {
            "inputs": tails._asdict(),
            "preprocessor": preprocessor,
            "levels": levels,
            "calibration": self.ensemble.calibration._asdict(),
            **{f"{kind}.{fold}": model._asdict() for kind in members for fold, model in enumerate(members[kind])},
        }
        header = {
            "format": FORMAT,
            **{name: getattr(self, name) for name in ("scenario", "prior", "labeled_share", "about")},
            "layout": self.layout and [field._asdict() for field in self.layout.fields],
            "members": {kind: len(folds) for kind, folds in members.items()},
        }
        arrays = {f"{group}/{name}": array for group, parts in groups.items() for name, array in parts.items()}
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, header=np.array(json.dumps(header).encode()), **arrays)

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
        def group(name: str) -> dict[str, Any]:
            return {key.partition("/")[2]: arrays[key] for key in arrays if key.startswith(f"{name}/")}

        levels = {int(column): codes for column, codes in group("levels").items()}
        members = {k: [KINDS[k](**group(f"{k}.{fold}")) for fold in range(n)] for k, n in header["members"].items()}
        return cls(
            Preprocessor(**group("preprocessor"), levels=levels, tails=Tails(**group("inputs"))),
            Ensemble(dict(members), Calibration(**group("calibration"))),
            layout=header["layout"] and Layout(tuple(Field(**field) for field in header["layout"])),
            **{name: header[name] for name in ("scenario", "prior", "labeled_share", "about")},
        )
