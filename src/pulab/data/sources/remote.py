"""Hub datasets and archives, both through `datasets`, which caches them."""

from pathlib import Path
from typing import Any

from pulab.data import readers
from pulab.data.entry import Entry
from pulab.data.readers import RawTable
from pulab.data.retrying import download
from pulab.errors import InputError, listing

SPLITS = ("train", "test")
REMEDY = "set data_dir and put it at <data_dir>/{}/train.parquet, with test.parquet beside it if it has a test split"


def read_hub(name: str, entry: Entry, downloads: Path) -> dict[str, RawTable]:
    import datasets

    def attempt(afresh: bool) -> Any:
        builder = datasets.load_dataset_builder(
            entry.hub, entry.subset, data_files=entry.file, revision=entry.revision, cache_dir=str(downloads)
        )
        config = builder.config
        # `datasets` would read the text "NA" as missing, so pulab reads the CSV files that have a header.
        if builder.name == "csv" and not (config.column_names or config.names):
            return {str(split): _manager(downloads, afresh).download(f) for split, f in config.data_files.items()}
        builder.download_and_prepare(download_mode="force_redownload" if afresh else None)
        return builder.as_dataset()

    splits = download(attempt, str(entry.hub), REMEDY.format(name))
    if "train" not in splits:
        raise InputError(f"{entry.hub} has no 'train' split, only {listing(splits)}; name a 'file'")

    def table(split: str) -> RawTable:
        if isinstance(splits[split], datasets.Dataset):
            return RawTable.of(splits[split].with_format("arrow")[:], f"{entry.hub} ({split})")
        return RawTable.stack([readers.read(Path(f), entry.label_names, entry)["train"] for f in splits[split]])

    return {split: table(split) for split in SPLITS if split in splits}


def unpack(name: str, address: str, downloads: Path) -> Path:
    def attempt(afresh: bool) -> Path:
        if not (folder := Path(_manager(downloads, afresh).download_and_extract(address))).is_dir():
            raise ValueError("it is not a whole zip or tar archive")
        return folder

    return download(attempt, address, REMEDY.format(name))


def _manager(downloads: Path, afresh: bool) -> Any:
    import datasets

    config = datasets.DownloadConfig(cache_dir=str(downloads.resolve()), force_download=afresh, force_extract=afresh)
    return datasets.DownloadManager(download_config=config, base_path=str(Path.cwd()))
