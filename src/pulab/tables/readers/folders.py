"""A folder with a folder of images, or of text files, for each class."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from pulab._support.limits import check_memory
from pulab.errors import InputError, listing
from pulab.tables.readers import decoding
from pulab.tables.readers.options import Reading
from pulab.tables.readers.raw import RawTable

SUFFIXES = {
    "image": {".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"},
    "text": {".txt"},
}
NAMES = {"image": "images of a known kind", "text": ".txt files in a class's folder"}
CLUTTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")


def visible(folder: Path) -> list[Path]:
    return sorted((path for path in folder.iterdir() if not path.name.startswith(CLUTTER)), key=lambda path: path.name)


def is_class_folder(path: Path, kind: str) -> bool:
    content = visible(path) if path.is_dir() else []
    examples = [file for file in content if _is_of(kind, file)]
    fewest = 2 if kind == "text" else 1  # a lone .txt file may be a table
    return len(examples) >= fewest and not any(child.is_dir() for child in content)


def has_loose_images(folder: Path) -> bool:
    return any(_is_of("image", file) for file in visible(folder))


def read_images(folder: Path, needs_classes: bool = True) -> RawTable:
    classes = _classes_by_file(folder)
    files = _examples(folder, list(classes), "image")
    for file in files:
        if needs_classes and not classes[file]:
            raise InputError(f"{file} has no class; move it into its class's folder")
    columns: dict[str, list[object]] = {"image": [{"bytes": None, "path": str(file)} for file in files]}
    if any(classes[file] for file in files):
        columns["label"] = [classes[file] for file in files]
    skipped = [file for file in classes if not _is_of("image", file)]
    return replace(RawTable.of(pa.table(columns), folder), warnings=_left_out(folder, skipped, "image"))


def read_texts(folder: Path, options: Reading) -> RawTable:
    """A file beside the classes' folders, such as README.txt, is no example."""
    classes = _classes_by_file(folder)
    files = _examples(folder, [file for file in classes if classes[file]], "text")
    texts = ["".join(decoding.read_lines(file, options.encoding)).strip() for file in files]
    table = pa.table({"text": pa.array(texts, pa.large_string()), "label": [classes[file] for file in files]})
    skipped = sorted(classes.keys() - set(files))
    return replace(RawTable.of(table, folder), warnings=_left_out(folder, skipped, "text"))


def _classes_by_file(folder: Path) -> dict[Path, str | None]:
    return {file: None if top == file else top.name for top in visible(folder) for file in _files(top)}


def _examples(folder: Path, files: list[Path], kind: str) -> list[Path]:
    examples = [file for file in files if _is_of(kind, file)]
    if not examples:
        wanted = "images" if kind == "image" else ".txt files"
        raise InputError(
            f"{folder} holds neither a train file, such as train.csv, nor a folder of {wanted} for each class; "
            "name the file itself"
        )
    check_memory(sum(file.stat().st_size for file in examples), folder)
    return examples


def _left_out(folder: Path, files: list[Path], kind: str) -> tuple[str, ...]:
    names = listing((file.relative_to(folder).as_posix() for file in files), 5)
    return (f"{len(files)} files are not {NAMES[kind]}, and are left out: {names}",) if files else ()


def _files(path: Path) -> list[Path]:
    return [file for child in visible(path) for file in _files(child)] if path.is_dir() else [path]


def _is_of(kind: str, path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES[kind]
