"""Find or download an encoder's files, and name them by their content."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pulab.errors import InputError, first_line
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


def fetch_model(model: str, kind: str) -> ModelFiles:
    is_local = Path(model).is_dir()
    for weights in WEIGHTS:
        folder = Path(model) if is_local else _download(model, kind, [*SETTINGS, weights])
        if _files(folder, [weights]):
            contents = {
                file.relative_to(folder).as_posix(): _sha256(file) for file in _files(folder, [*SETTINGS, weights])
            }
            return ModelFiles(str(folder), digest(contents), None if is_local else folder.name)
    raise InputError(f"encoders.{kind}: {model} holds no weights; name a model saved by transformers")


def _download(model: str, kind: str, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        exports = [f"{name}/*" for name in EXPORTS]
        return Path(snapshot_download(model, allow_patterns=patterns, ignore_patterns=exports))
    except Exception as error:  # the hub client and HTTP raise many kinds
        raise InputError(
            f"cannot download the model {model} ({first_line(error)}). To supply it from disk, copy its files "
            f"to a folder and set encoders: {{{kind}: FOLDER}}"
        ) from None


def _files(folder: Path, patterns: list[str]) -> list[Path]:
    def is_used(top: str) -> bool:
        return top not in EXPORTS and not top.startswith(".")

    return [f for pattern in patterns for f in folder.rglob(pattern) if is_used(f.relative_to(folder).parts[0])]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
