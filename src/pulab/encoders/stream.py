"""Encode a column batch by batch into a memory-mapped file, carrying on after an interruption."""

import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
import transformers
from safetensors import SafetensorError
from tqdm import tqdm

from pulab._support import limits
from pulab._support.caching import is_whole
from pulab._support.files import read_json, write_json
from pulab._support.hardware import one_thread, without_tf32
from pulab._support.limits import check_disk
from pulab._support.runtime import Precision, Runtime
from pulab.encoders.settings import Encoder, ImageEncoder, TextEncoder
from pulab.errors import InputError, first_line

log = logging.getLogger(__name__)

PROBE_ROWS = 32
LOWEST_COSINE = 0.995
BATCHES_PER_CHECKPOINT = 64


class Model(Protocol):
    def batches(self, values: pa.ChunkedArray, /) -> list[np.ndarray]: ...

    def encode(self, values: list[Any], /) -> np.ndarray: ...


def encode_to_file(
    name: str,
    values: pa.ChunkedArray,
    encoder: Encoder,
    folder: str,
    runtime: Runtime,
    path: Path,
    threads: int,
) -> Precision:
    """Write the embeddings of `values` to `path`, and return the precision that they were computed in."""
    with one_thread():
        model, precision = choose_model(values, encoder, folder, runtime)
        write_embeddings(name, model, values, path, threads)
    return precision


@without_tf32()
def choose_model(values: pa.ChunkedArray, encoder: Encoder, folder: str, runtime: Runtime) -> tuple[Model, Precision]:
    """Use bf16 only if this model keeps its fp32 embeddings in it, on rows spread over this data."""
    check_lengths(values, encoder)
    probe = _pick(values, np.linspace(0, len(values) - 1, PROBE_ROWS, dtype=int))
    exact = load_model(encoder, folder, runtime._replace(precision="fp32"))
    if runtime.precision == "fp32":
        return exact, "fp32"
    rounded = load_model(encoder, folder, runtime)
    pair = (torch.from_numpy(model.encode(probe)) for model in (exact, rounded))
    cosine = torch.cosine_similarity(next(pair), next(pair)).min().item()
    log.info("Lowest cosine between bf16 and fp32 on %d rows: %.4f", PROBE_ROWS, cosine)
    return (rounded, "bf16") if cosine >= LOWEST_COSINE else (exact, "fp32")


@without_tf32()
def write_embeddings(name: str, model: Model, values: pa.ChunkedArray, path: Path, threads: int) -> None:
    """Threads take whole batches, so their number changes no embedding."""
    batches = model.batches(values)
    # This first call also settles the tokenizer's state before threads share it.
    shape = len(values), model.encode(_pick(values, batches[0])).shape[1]
    partial = path.with_suffix(".partial.npy")
    progress = path.with_suffix(".progress.json")
    if not (is_whole(partial) and is_whole(progress)):
        progress.unlink(missing_ok=True)
        check_disk(4 * shape[0] * shape[1], path.parent)
        np.lib.format.open_memmap(partial, "w+", np.float32, shape)
        write_json(progress, 0)
    _fill(name, model, values, batches, partial, progress, threads)
    partial.replace(path)
    progress.unlink()


def _fill(
    name: str,
    model: Model,
    values: pa.ChunkedArray,
    batches: list[np.ndarray],
    partial: Path,
    progress: Path,
    threads: int,
) -> None:
    """Encode the batches into a file.

    The file is mapped only in here, since Windows cannot rename it until the map is closed.
    """
    done = read_json(progress)
    embeddings = np.load(partial, mmap_mode="r+")

    def encode(rows: np.ndarray) -> int:
        torch.set_num_threads(1)  # the setting is per thread
        vectors = model.encode(_pick(values, rows))
        if not np.isfinite(vectors).all():
            raise InputError("the encoder gives values that are not finite; try precision: fp32 or another model")
        embeddings[rows] = vectors
        return len(rows)

    finished = sum(map(len, batches[:done]))
    interval = 0.5 if sys.stderr.isatty() else 30
    bar = tqdm(desc=f"Encoding {name}", total=len(values), initial=finished, unit=" rows", mininterval=interval)
    with bar, ThreadPoolExecutor(threads) as pool:
        for start in range(done, len(batches), BATCHES_PER_CHECKPOINT):
            group = batches[start : start + BATCHES_PER_CHECKPOINT]
            for count in pool.map(encode, group):
                bar.update(count)
            embeddings.flush()
            write_json(progress, start + len(group))


def check_lengths(texts: pa.ChunkedArray, encoder: Encoder) -> None:
    if not _reads_whole(encoder):
        return
    longest = pc.max(pc.utf8_length(texts)).as_py()
    if longest > limits.CHARACTERS:
        start = texts.filter(pc.equal(pc.utf8_length(texts), longest))[0].as_py()[:30]
        raise InputError(
            f"the text that starts with {start!r} has {longest} characters, above the limit of {limits.CHARACTERS}; "
            "shorten or remove it"
        )


def _reads_whole(encoder: Encoder) -> bool:
    return isinstance(encoder, TextEncoder) and encoder.long_texts == "windows"


def _pick(values: pa.ChunkedArray, rows: np.ndarray) -> list[Any]:
    return [values[row].as_py() for row in rows.tolist()]  # `take` would copy the whole column first


def load_model(encoder: Encoder, folder: str, runtime: Runtime) -> Model:
    dtype = torch.bfloat16 if runtime.precision == "bf16" else torch.float32
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()  # it would list an unused head; `check_loaded` judges the rest
    try:
        if isinstance(encoder, ImageEncoder):
            from pulab.encoders.image import ImageModel

            return ImageModel(folder, runtime.device, dtype, encoder)
        from pulab.encoders.text import TextModel

        return TextModel(folder, runtime.device, dtype, _reads_whole(encoder))
    except (OSError, ValueError, ImportError, RuntimeError, UnpicklingError, SafetensorError) as error:
        raise InputError(f"cannot load the model {encoder.model} ({first_line(error)})") from None
