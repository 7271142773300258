"""Hub datasets and archives, both through `datasets`, which caches them."""

from pathlib import Path

import pyarrow as pa

from pulab.data.entry import Entry
from pulab.errors import InputError, first_line, listing


def read_hub(name: str, entry: Entry, downloads: Path) -> dict[str, pa.Table]:
    import datasets

    try:
        splits = datasets.load_dataset(
            entry.hub, entry.subset, data_files=entry.file, revision=entry.revision, cache_dir=str(downloads)
        )
    except Exception as error:  # the hub client, HTTP and each file format raise their own kinds
        raise _unavailable(name, str(entry.hub), error) from None
    if "train" not in splits:
        raise InputError(f"{entry.hub} has no 'train' split, only {listing(splits)}")
    return {split: splits[split].with_format("arrow")[:] for split in ("train", "test") if split in splits}


def unpack(name: str, address: str, downloads: Path) -> Path:
    import datasets

    config = datasets.DownloadConfig(cache_dir=str(downloads.resolve()))
    manager = datasets.DownloadManager(download_config=config, base_path=str(Path.cwd()))
    try:
        folder = Path(manager.download_and_extract(address))
    except Exception as error:
        raise _unavailable(name, address, error) from None
    if not folder.is_dir():
        raise InputError(f"{address} is not a zip or tar archive")
    return folder


def _unavailable(name: str, address: str, error: Exception) -> InputError:
    return InputError(
        f"cannot download {address} ({first_line(error)}). To supply it from disk, set data_dir and put it "
        f"at <data_dir>/{name}/train.parquet, with test.parquet beside it if it has a test split"
    )
