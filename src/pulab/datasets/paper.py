"""The paper's 18 datasets as it used them. They stand here, since a user may edit any file of config/."""

from typing import NamedTuple

from pulab._support.files import digest
from pulab.core.settings import Training
from pulab.datasets.entry import ANNOTATIONS, Entry


class PapersDataset(NamedTuple):
    kind: str
    reading: str  # `fingerprint` of its catalog entry
    training: Training = Training()
    lossy_copy: str | None = None  # the checksum of the recompressed images that the committed record was run on


# In the order of the paper's Tables 2 and 3.
DATASETS = {
    "beans": PapersDataset("image", "bb63dbd720", Training(batch_size=64), lossy_copy="c953b461e19ba36dbac8"),
    "cifar10": PapersDataset("image", "14a879c320"),
    "chest_xray": PapersDataset("image", "e469f2387c", lossy_copy="d4469060c2b4ba4d4b4a"),
    "dog_food": PapersDataset("image", "c49d1be3b2", lossy_copy="a95b24724dedd79ed491"),
    "eurosat": PapersDataset("image", "118777d614"),
    "fashion_mnist": PapersDataset("image", "c4c2ddd0a6"),
    "mnist": PapersDataset("image", "748d7a32f0"),
    "oxford_pets": PapersDataset("image", "000cdcb399", lossy_copy="fdb45e228f8992476a89"),
    "snacks": PapersDataset("image", "b991d2d990", lossy_copy="0af266f8ce3e0e905241"),
    "california": PapersDataset("tabular", "87fb87438c", Training(epochs=100, batch_size=128, learning_rate=2e-5)),
    "credit": PapersDataset("tabular", "f815d81ab6", Training(epochs=100, batch_size=128, learning_rate=2e-5)),
    "electricity": PapersDataset("tabular", "502324ca19", Training(epochs=200, learning_rate=5e-5)),
    "wine": PapersDataset("tabular", "32a6678083", Training(epochs=100, batch_size=64)),
    "20news": PapersDataset("text", "8e6296f4c9", Training(learning_rate=5e-5)),
    "hate_speech": PapersDataset("text", "9b1ab55d66", Training(batch_size=64)),
    "imdb": PapersDataset("text", "0dcd758aa8"),
    "poem_sentiment": PapersDataset("text", "f65f219fc0", Training(epochs=150, batch_size=64)),
    "sms_spam": PapersDataset("text", "aca43836ab", Training(epochs=100, batch_size=64)),
}


def fingerprint(entry: Entry) -> str:
    """A short name for an entry's source and for how it is read."""
    return digest(entry.model_dump(mode="json", exclude={*ANNOTATIONS, "revision"}, exclude_defaults=True))[:10]
