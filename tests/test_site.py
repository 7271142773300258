"""The manual as a site, and what the project says of itself."""

import doctest
import html
import json
import re
import subprocess
import sys
import tomllib
from collections import Counter

import jsonschema
import pytest
import yaml
from support import ROOT

import pulab
import pulab.inference
import pulab.methods
from pulab.cli import main, make_parser
from pulab.study.config.json_schema import config_schema

SCHEMA = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text(encoding="utf-8"))
PUBLIC = {name: getattr(module, name) for module in (pulab, pulab.inference, pulab.methods) for name in module.__all__}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder], cwd=ROOT, check=True)
    return folder


def test_the_reference_has_every_public_name(site):
    page = (site / "reference.html").read_text(encoding="utf-8")
    for module in (pulab, pulab.inference, pulab.methods):
        assert [name for name in module.__all__ if not re.search(rf'<h3 id="pulab[\w.]*\.{name}"', page)] == []
    assert "How many rows of the population each stands for" in page
    methods = re.findall(r'<h4 id="[\w.]*History\.(\w+)"', page)
    assert methods == ["draw", "answer", "answers", "recall_at_least", "reads_needed"]


def test_the_site_and_its_search_work_offline(site, browse):
    page, events = browse(site / "index.html")
    page.set_viewport_size({"width": 1300, "height": 800})
    page.locator(".md-search__input").press_sequentially("Kolmogorov")
    page.locator(".md-search-result__link").first.click()
    page.wait_for_url("**/classifier-details.html*")
    assert [event for event in events if not str(event).startswith(("file:", "data:"))] == []


def test_the_page_of_commands_has_every_flag_with_its_help(site):
    page = (site / "commands.html").read_text(encoding="utf-8")
    sections = dict(re.findall(r'<h2 id="pulab-(\w+)">(.*?)(?=<h2|</article>)', page, re.DOTALL))
    commands = make_parser()._subparsers._group_actions[0].choices
    assert list(sections) == list(commands)
    for name, parser in commands.items():
        text = html.unescape(re.sub("<[^>]+>", "", sections[name]))
        for action in parser._actions[1:]:  # the first is --help
            assert action.help and action.help % vars(action) in text, (name, action.dest)
            assert all(flag in text for flag in action.option_strings)


@pytest.mark.parametrize("flag", ["--fdr", "--label-frequency", "--by", "fit --no-header"])
def test_the_search_finds_a_flag(site, browse, flag):
    page, _ = browse(site / "index.html")
    page.set_viewport_size({"width": 1300, "height": 800})
    page.locator(".md-search__input").press_sequentially(flag)
    found = page.locator(".md-search-result__link[href*='commands.html']", has_text=flag.split()[-1])
    found.first.wait_for(state="attached")


def test_the_theme_follows_the_system(site, browse):
    page, _ = browse(site / "index.html")
    page.emulate_media(color_scheme="dark")
    page.evaluate("localStorage.clear()")
    page.reload()
    assert page.locator("body").get_attribute("data-md-color-scheme") == "slate"


@pytest.mark.parametrize("name", ["commands", "methods", "leaderboard", "config/index"])
def test_tables_fit_a_phone(site, browse, name):
    page, _ = browse(site / f"{name}.html")
    page.set_viewport_size({"width": 360, "height": 700})
    edges = page.locator("article td").evaluate_all("cells => cells.map(cell => cell.getBoundingClientRect().right)")
    assert edges and max(edges) <= 360


def test_the_tutorials_and_guides_have_at_most_10000_words():
    sections = yaml.safe_load((ROOT / "mkdocs.yml").read_text(encoding="utf-8"))["nav"]
    sections = {title: pages for section in sections if isinstance(section, dict) for title, pages in section.items()}
    pages = [page for title in sections if title.startswith(("Tutorials", "Guides")) for page in sections[title]]
    assert len(pages) > 10
    assert sum(len((ROOT / "docs" / page).read_text(encoding="utf-8").split()) for page in pages) <= 10_000


def test_no_two_classes_share_a_name():
    sources = (file.read_text(encoding="utf-8") for file in ROOT.glob("src/**/*.py"))
    names = Counter(name for source in sources for name in re.findall(r"^class (\w+)", source, re.MULTILINE))
    assert len(names) > 100 and [name for name, count in names.items() if count > 1] == []


def test_every_public_name_has_its_own_docstring():
    public = [getattr(module, name) for module in (pulab, pulab.inference, pulab.methods) for name in module.__all__]
    assert [value for value in public if (value.__doc__ or f"{value.__name__}(").startswith(f"{value.__name__}(")] == []


def test_the_lint_step_validates_the_docstring_of_every_public_name():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["numpydoc_validation"]
    names = [f"{value.__module__.rpartition('.')[2]}.{name}" for name, value in PUBLIC.items()]
    assert [name for name in names if re.search(settings["exclude"][0], name)] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_of_a_public_name_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(verbose=False)
    for examples in doctest.DocTestFinder().find(PUBLIC[name], globs={}):
        assert not runner.run(examples).failed


def test_the_version_is_the_same_everywhere(capsys):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"pulab {version}\n"
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))["version"] == version
    assert f"version = {{{version}}}" in (ROOT / "docs/citing.md").read_text(encoding="utf-8")


def test_the_committed_schema_is_the_models(capsys):
    assert config_schema() == SCHEMA, "run: make schema"
    main(["schema"])
    assert "vpu_cc" in json.dumps(json.loads(capsys.readouterr().out)["properties"]["methods"])
    assert "add it to the gradient" in SCHEMA["$defs"]["Training"]["properties"]["weight_decay"]["description"]


def test_the_schema_takes_every_config_and_example():
    files = [*ROOT.glob("config/*.yaml"), *ROOT.glob("benchmarks/*.yaml"), *ROOT.glob("tests/release/*.yaml")]
    configs = {file.stem: yaml.safe_load(file.read_text(encoding="utf-8")) for file in files}
    configs |= {name: {"catalog": configs[name]} for name in ("catalog", "pinned")}
    pages = "".join(page.read_text(encoding="utf-8") for page in [*ROOT.glob("docs/*.md"), ROOT / "config/README.md"])
    examples = list(map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", pages, re.DOTALL)))
    for config in [*configs.values(), *examples, {"datasets": "wine", "label_frequencies": 0.5, "given_prior": True}]:
        jsonschema.Draft202012Validator(SCHEMA).validate(config)


@pytest.mark.parametrize(
    "config",
    [
        {"seed": 3},
        {"scenarios": ["sc"]},
        {"training": {"epoch": 3}},
        {"training": {"epochs": 0}},
        {"training": {"learning_rate": -1}},
        {"catalog": {"mine": {"kind": "table"}}},
        {"encoders": {"image": {"pooling": "max"}}},
    ],
)
def test_the_schema_marks_a_mistake(config):
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(config)
