"""A folder with a folder of images for each class."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from pulab._support.limits import check_memory
from pulab.errors import InputError, listing
from pulab.tables.readers.raw import RawTable

SUFFIXES = {".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
CLUTTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")


def visible(folder: Path) -> list[Path]:
    return sorted((path for path in folder.iterdir() if not path.name.startswith(CLUTTER)), key=lambda path: path.name)


def is_class_folder(path: Path) -> bool:
    content = visible(path) if path.is_dir() else []
    return any(map(_is_image, content)) and not any(child.is_dir() for child in content)


def has_loose_images(folder: Path) -> bool:
    return any(map(_is_image, visible(folder)))


def read(folder: Path, needs_classes: bool = True) -> RawTable:
    found = [(top, file) for top in visible(folder) for file in _files(top)]
    images = [(top, file) for top, file in found if _is_image(file)]
    if not images:
        raise InputError(
            f"{folder} holds neither a train file, such as train.csv, nor a folder of images for each class; "
            "name the file itself"
        )
    for top, file in images:
        if top == file and needs_classes:
            raise InputError(f"{file} has no class; move it into its class's folder")
    check_memory(sum(file.stat().st_size for _, file in images), folder)
    files = [{"bytes": None, "path": str(file)} for _, file in images]
    labels = [None if top == file else top.name for top, file in images]
    table = RawTable.of(pa.table({"image": files, **({"label": labels} if any(labels) else {})}), folder)
    skipped = [file.relative_to(folder).as_posix() for top, file in found if top != file and not _is_image(file)]
    warning = f"{len(skipped)} files are not images of a known kind, and are left out: {listing(skipped, 5)}"
    return replace(table, warnings=(warning,) if skipped else ())


def _files(path: Path) -> list[Path]:
    return [file for child in visible(path) for file in _files(child)] if path.is_dir() else [path]


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES
