"""Hub datasets and archives, both through `datasets`, which caches them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pulab.data import readers
from pulab.data.entry import Entry
from pulab.data.readers import RawTable
from pulab.errors import InputError, first_line, listing

SPLITS = ("train", "test")


def read_hub(name: str, entry: Entry, downloads: Path) -> dict[str, RawTable]:
    import datasets

    with _downloading(name, str(entry.hub)):
        builder = datasets.load_dataset_builder(
            entry.hub, entry.subset, data_files=entry.file, revision=entry.revision, cache_dir=str(downloads)
        )
        config = builder.config
        # `datasets` would read the text "NA" as missing, so pulab reads the CSV files that have a header.
        is_csv = builder.name == "csv" and not (config.column_names or config.names)
        if is_csv:
            splits = {str(split): _manager(downloads).download(files) for split, files in config.data_files.items()}
        else:
            builder.download_and_prepare()
            splits = builder.as_dataset()
    if "train" not in splits:
        raise InputError(f"{entry.hub} has no 'train' split, only {listing(splits)}; name a 'file'")

    def table(split: str) -> RawTable:
        if is_csv:
            return RawTable.stack([readers.read(Path(f), entry.label_names, entry)["train"] for f in splits[split]])
        return RawTable.of(splits[split].with_format("arrow")[:], f"{entry.hub} ({split})")

    return {split: table(split) for split in SPLITS if split in splits}


def unpack(name: str, address: str, downloads: Path) -> Path:
    with _downloading(name, address):
        folder = Path(_manager(downloads).download_and_extract(address))
    if not folder.is_dir():
        raise InputError(f"{address} is not a zip or tar archive")
    return folder


def _manager(downloads: Path) -> Any:
    import datasets

    config = datasets.DownloadConfig(cache_dir=str(downloads.resolve()))
    return datasets.DownloadManager(download_config=config, base_path=str(Path.cwd()))


@contextmanager
def _downloading(name: str, address: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub client, HTTP and each file format raise their own kinds
        raise InputError(
            f"cannot download {address} ({first_line(error)}). To supply it from disk, set data_dir and put it "
            f"at <data_dir>/{name}/train.parquet, with test.parquet beside it if it has a test split"
        ) from None
