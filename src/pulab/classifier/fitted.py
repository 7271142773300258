"""A whole fitted model, from a user's columns to probabilities, and its file."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from pulab._support.files import check_format, replacing
from pulab._support.limits import check_memory
from pulab.core.scenarios import Scenario
from pulab.errors import InputError
from pulab.estimation.calibration import HIGHEST_C, Calibration
from pulab.estimation.crossfit import Inputs
from pulab.estimation.ensemble import Ensemble
from pulab.estimation.linear import Linear
from pulab.estimation.trees import Trees
from pulab.networks.frozen import Network
from pulab.tables.columns.layout import Field, Layout
from pulab.tables.preprocessing import Preprocessor

FORMAT = 1
KINDS: dict[str, Any] = {"linear": Linear, "trees": Trees, "network": Network}
Rows = Literal["new", "unlabeled"]


@dataclass(frozen=True)
class Fitted:
    inputs: Inputs
    ensemble: Ensemble
    scenario: Scenario
    prior: float
    labeled_share: float
    layout: Layout | None  # None if it was fitted on an array, on texts or on images
    about: dict[str, Any]  # JSON: its parameters, its estimated quality, and any encoder

    def logits(self, columns: np.ndarray, rows: Rows = "new") -> np.ndarray:
        return self.ensemble.logits(self.inputs.transform(columns)) + self.shift(rows)

    def shift(self, rows: Rows) -> float:
        """A row that stayed unlabeled in ss data is positive with probability (1 − c)p / (1 − cp)."""
        if rows not in ("new", "unlabeled"):
            raise InputError(f"rows must be 'new' or 'unlabeled', got {rows!r}")
        is_depleted = rows == "unlabeled" and self.scenario == "ss"
        return float(np.log1p(-min(self.labeled_share / self.prior, HIGHEST_C))) if is_depleted else 0.0

    def save(self, path: Path) -> None:
        """One .npz archive, whatever its name: arrays of numbers, and JSON under "header"."""
        preprocessor = asdict(self.inputs.preprocessor)
        levels = preprocessor.pop("levels")
        members = self.ensemble.members
        groups = {
            "inputs": {"centre": self.inputs.centre, "scale": self.inputs.scale},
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
            np.savez_compressed(file, allow_pickle=False, header=np.array(json.dumps(header).encode()), **arrays)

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
            Inputs(**group("inputs"), preprocessor=Preprocessor(**group("preprocessor"), levels=levels)),
            Ensemble(dict(members), Calibration(**group("calibration"))),
            layout=header["layout"] and Layout(tuple(Field(**field) for field in header["layout"])),
            **{name: header[name] for name in ("scenario", "prior", "labeled_share", "about")},
        )
