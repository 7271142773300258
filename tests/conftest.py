import shutil
import string
import uuid

import pytest
import small_study
from filelock import FileLock
from support import FIT, LABEL, ROOT, leads

from pulab.cli import main


@pytest.fixture(autouse=True)
def own_embedding_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PULAB_CACHE", str(tmp_path_factory.getbasetemp() / "embeddings" / uuid.uuid4().hex))


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the paper's datasets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def finished_study(tmp_path_factory, worker_id):
    """The folder in which the workflow has run a small study, and what it printed. All workers share it: copy it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "finished_study"
    with FileLock(f"{folder}.lock"):
        if not (folder / "printed").exists():
            done = small_study.run(small_study.prepare(folder, small_study.NARROW), "collect")
            (folder / "printed").write_text(done.stdout + done.stderr)
    return folder, (folder / "printed").read_text()


@pytest.fixture(scope="session")
def text_model(tmp_path_factory):
    """A small random BERT that reads letter by letter."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("models") / "letters"
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase]
    tokens += [f"##{letter}" for letter in string.ascii_lowercase]
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens), hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32
    )
    BertModel(config).save_pretrained(folder)
    BertTokenizer({token: i for i, token in enumerate(tokens)}, model_max_length=128).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def image_model(tmp_path_factory):
    """SwiftFormer-XS with random weights."""
    import torch
    from transformers import SwiftFormerConfig, SwiftFormerModel, ViTImageProcessorPil

    folder = tmp_path_factory.mktemp("models") / "swiftformer-xs"
    torch.manual_seed(0)
    SwiftFormerModel(SwiftFormerConfig()).save_pretrained(folder)
    ViTImageProcessorPil().save_pretrained(folder)
    return folder


@pytest.fixture
def pulab(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    leads()[0].to_csv("leads.csv", index=False)

    def run(command, succeeds=True):
        try:
            main(command.split())
        except SystemExit as stop:
            assert not succeeds, stop.code
            return str(stop.code)
        assert succeeds
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def model(pulab):
    from pulab import PUClassifier

    pulab(f"fit leads.csv {LABEL} {FIT} --out model")
    return PUClassifier.load("model").predict_proba(leads()[0][["spend", "plan", "joined"]])[:, 1]


@pytest.fixture(scope="module")
def browse():
    """Open a file offline on a narrow screen. It returns the page, and a list of its requests and errors."""
    from playwright.sync_api import sync_playwright

    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser_path:
        pytest.skip("needs Chromium")

    def open_page(file, address=""):
        page, events = browser.new_page(viewport={"width": 360, "height": 700}, offline=True), []
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", events.append)
        page.goto(file.as_uri() + address)
        return page, events

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path)
        yield open_page
        browser.close()
