"""Find or download an encoder's files, and name them by their content."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pulab._support.files import digest
from pulab._support.retrying import PROBE_SECONDS, Damaged, download, probe
from pulab.encoders.settings import PIXELS
from pulab.encoders.signature import known_checksum
from pulab.errors import InputError, Key

TEXT_FILES = ["*.json", "*.txt", "*.model"]
# Those of them that a loader reads. A repository holds others too, such as a list of its training data.
SETTINGS = [
    *("config*.json", "modules.json", "sentence_*.json", "adapter_config.json", "router_config.json", "*.index.json"),
    *("*token*", "*vocab*", "*merges*", "*processor*", "*.model"),
]
# By preference. transformers reads the second kind with `weights_only`, which runs no code.
WEIGHTS = ["*.safetensors", "*pytorch_model*.bin"]
EXPORTS = ["onnx", "openvino", "coreml"]
REMEDY = "copy its files to a folder and "


@dataclass(frozen=True)
class ModelFiles:
    folder: str
    checksum: str  # of the weights and the settings
    checksum_of_all: str  # with the files that no loader reads: stored runs and models may go by it
    revision: str | None  # the hub's commit
    size: int


def fetch_model(model: str, kind: str, revision: str | None = None) -> ModelFiles:
    if model == PIXELS and kind == "image":
        return ModelFiles("", PIXELS, PIXELS, None, 0)
    is_local = Path(model).is_dir()
    for weights in WEIGHTS:
        folder = Path(model) if is_local else _download(model, kind, [*TEXT_FILES, weights], revision)
        if _files(folder, [weights]):
            return _describe(folder, weights, kind, None if is_local else folder.name)
    raise _no_weights(model, kind)


def check_model(model: str, kind: str) -> None:
    """Raise if `fetch_model` would fail, as far as that shows without a download."""
    if Path(model).is_dir():
        if not _files(Path(model), WEIGHTS):
            raise _no_weights(model, kind)
    elif (model, kind) != (PIXELS, "image"):
        probe(lambda: _ask_the_hub(model), f"the model {model}", REMEDY, Key("encoders", kind))


def _no_weights(model: str, kind: str) -> InputError:
    return InputError(f"{model} holds no weights; name a model saved by transformers", key=f"encoders.{kind}")


def _ask_the_hub(model: str) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    if not try_to_load_from_cache(model, "config.json"):
        with suppress(EntryNotFoundError):  # the repository answers, and a few models need no such file
            get_hf_file_metadata(hf_hub_url(model, "config.json"), timeout=PROBE_SECONDS)


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in _files(folder, [*TEXT_FILES, *WEIGHTS]) if file.exists())


def _describe(folder: Path, weights: str, kind: str, revision: str | None) -> ModelFiles:
    hashes = {file.relative_to(folder).as_posix(): _sha256(file) for file in _files(folder, [*TEXT_FILES, weights])}
    read = {name: hashes[name] for name in hashes if any(map(Path(name).match, [*SETTINGS, weights]))}
    weight_bytes = sum(file.stat().st_size for file in _files(folder, [weights]))
    checksum = known_checksum(digest(read), str(folder), kind, weight_bytes)
    return ModelFiles(str(folder), checksum, digest(hashes), revision, size_of(folder))


def _download(model: str, kind: str, patterns: list[str], revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    def attempt(afresh: bool) -> Path:
        exports = [f"{name}/*" for name in EXPORTS]
        wanted: dict[str, Any] = {"revision": revision, "allow_patterns": patterns, "ignore_patterns": exports}
        folder = Path(snapshot_download(model, force_download=afresh, **wanted))
        for file in _files(folder, patterns):
            if not _matches_its_hash(file):
                raise Damaged(f"{file.name} is damaged")
        return folder

    return download(attempt, f"the model {model}", REMEDY, Key("encoders", kind))


def _matches_its_hash(file: Path) -> bool:
    """The hub's cache links each file to a blob that is named by its SHA-256, or by git's id in SHA-1 or SHA-256."""
    name = file.readlink().name if file.is_symlink() else ""
    if re.fullmatch("[0-9a-f]{40}", name):
        return name == _git_id(file, "sha1")
    return not re.fullmatch("[0-9a-f]{64}", name) or name == _sha256(file) or name == _git_id(file, "sha256")


def _git_id(path: Path, algorithm: str) -> str:
    header = b"blob %d\0" % path.stat().st_size
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, header)).hexdigest()


def _files(folder: Path, patterns: list[str]) -> list[Path]:
    def is_used(top: str) -> bool:
        return top not in EXPORTS and not top.startswith(".")

    return [f for pattern in patterns for f in folder.rglob(pattern) if is_used(f.relative_to(folder).parts[0])]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
