"""The form of pulab's model files: one .npz archive with groups of arrays, and JSON under "header". No pickle."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pulab._support.files import replacing


def write_archive(path: Path, header: Mapping[str, Any], groups: Mapping[str, Mapping[Any, Any]]) -> None:
    arrays = {f"{group}/{name}": array for group, parts in groups.items() for name, array in parts.items()}
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, header=np.array(json.dumps(header).encode()), **arrays)


def read_group(arrays: Mapping[str, np.ndarray], name: str) -> dict[str, Any]:
    return {key.partition("/")[2]: arrays[key] for key in arrays if key.startswith(f"{name}/")}
