"""Parquet files, and folders of images by class."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pulab.errors import InputError, first_line

IMAGE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


def read(path: Path) -> dict[str, pa.Table]:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_file():
        return {"train": read_parquet(path)}
    for suffix, read_split in ((".parquet", read_parquet), ("", read_images)):
        places = {split: path / f"{split}{suffix}" for split in ("train", "test")}
        if places["train"].exists():
            return {split: read_split(place) for split, place in places.items() if place.exists()}
    return {"train": read_images(path)}


def read_parquet(path: Path) -> pa.Table:
    try:
        table = pq.read_table(path)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file ({first_line(error)}); save it as one") from None
    # pandas saves a frame's index as a column. In a file sorted by class it would give the label away.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return table.drop_columns([name for name in index if name in table.column_names])


def read_images(folder: Path) -> pa.Table:
    """Each image's class is the name of the folder that holds it."""
    files = [
        file
        for file in sorted(folder.rglob("*"), key=Path.as_posix)
        if file.suffix.lower() in IMAGE_SUFFIXES
        and not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder} holds neither train.parquet nor a folder of images for each class")
    for file in files:
        if file.parent == folder:
            raise InputError(f"{file} has no class; move it into its class's folder")
    images = [{"bytes": None, "path": str(file)} for file in files]
    return pa.table({"image": images, "label": [file.parent.name for file in files]})
