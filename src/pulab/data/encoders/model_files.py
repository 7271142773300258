"""Find or download an encoder's files, and name them by their content."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pulab.data.retrying import download
from pulab.errors import InputError
from pulab.files import digest

SETTINGS = ["*.json", "*.txt", "*.model"]
# By preference. transformers reads the second kind with `weights_only`, which runs no code.
WEIGHTS = ["*.safetensors", "*pytorch_model*.bin"]
EXPORTS = ["onnx", "openvino", "coreml"]


@dataclass(frozen=True)
class ModelFiles:
    folder: str
    checksum: str
    revision: str | None  # the hub's commit
    size: int


def fetch_model(model: str, kind: str, revision: str | None = None) -> ModelFiles:
    is_local = Path(model).is_dir()
    for weights in WEIGHTS:
        folder = Path(model) if is_local else _download(model, kind, [*SETTINGS, weights], revision)
        if _files(folder, [weights]):
            contents = {
                file.relative_to(folder).as_posix(): _sha256(file) for file in _files(folder, [*SETTINGS, weights])
            }
            return ModelFiles(str(folder), digest(contents), None if is_local else folder.name, size_of(folder))
    raise InputError(f"encoders.{kind}: {model} holds no weights; name a model saved by transformers")


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in _files(folder, [*SETTINGS, *WEIGHTS]) if file.exists())


def _download(model: str, kind: str, patterns: list[str], revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    def attempt(afresh: bool) -> Path:
        exports = [f"{name}/*" for name in EXPORTS]
        wanted: dict[str, Any] = {"revision": revision, "allow_patterns": patterns, "ignore_patterns": exports}
        folder = Path(snapshot_download(model, force_download=afresh, **wanted))
        for file in _files(folder, patterns):
            if not _matches_its_hash(file):
                raise ValueError(f"{file.name} is damaged")
        return folder

    return download(attempt, f"the model {model}", f"copy its files to a folder and set encoders: {{{kind}: FOLDER}}")


def _matches_its_hash(file: Path) -> bool:
    """The hub's cache links each file to a blob that is named by its SHA-256, or by git's SHA-1."""
    name = file.readlink().name if file.is_symlink() else ""
    if re.fullmatch("[0-9a-f]{40}", name):
        return name == hashlib.sha1(b"blob %d\0" % file.stat().st_size + file.read_bytes()).hexdigest()
    return not re.fullmatch("[0-9a-f]{64}", name) or name == _sha256(file)


def _files(folder: Path, patterns: list[str]) -> list[Path]:
    def is_used(top: str) -> bool:
        return top not in EXPORTS and not top.startswith(".")

    return [f for pattern in patterns for f in folder.rglob(pattern) if is_used(f.relative_to(folder).parts[0])]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
