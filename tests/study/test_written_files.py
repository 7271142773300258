"""A study writes over nothing of its user's, and results that disagree do not merge in silence."""

import re
from dataclasses import replace

import pytest
from support import gaussians, made_up_results, png, write_files

from pulab import InputError, load_results, run_study
from pulab._support.files import publish
from pulab.study.config.loading import read_config
from pulab.study.storage.record import add_to_record

STUDY = {
    "name": "s",
    "datasets": "mine",
    "scenarios": "ss",
    "label_frequencies": 0.5,
    "seeds": 1,
    "methods": "linear_ss",
}


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "path, config, message",
    [
        ("data/runs.csv", {"record": "data"}, "'record' would overwrite data/runs.csv"),
        ("results/s/runs.csv", {}, "lies in results/s, where this study writes"),
        ("mine.csv", {"record": "results/s"}, "record: results/s is written anew"),
        ("mine.csv", {"record": "notes"}, "notes/trials.csv, which is not pulab's results"),
        ("mine.csv", {"name": "theirs"}, "results/theirs/curves.csv, which is not pulab's results"),
        ("mine.csv", {"cache_dir": "mine.csv"}, "cache_dir: cannot write mine.csv/datasets"),
    ],
)
def test_a_harmful_output_is_refused_before_any_work(tmp_path, path, config, message):
    table = gaussians().to_csv(index=False).encode()
    write_files(tmp_path, {path: table, "notes/trials.csv": b"a,b", "results/theirs/curves.csv": b"a,b"})
    before = contents(tmp_path)
    with pytest.raises(InputError, match=re.escape(message)):
        run_study(STUDY | {"catalog": {"mine": {"path": path, "kind": "tabular", "positive": 1}}} | config, tmp_path)
    assert contents(tmp_path) == before


def test_results_never_become_a_class(tmp_path):
    write_files(tmp_path, {"light/1.png": png(200), "dark/1.png": png(0)})
    with pytest.raises(InputError, match="results/s would become part of the data"):
        run_study(STUDY | {"catalog": {"mine": {"path": ".", "kind": "image", "positive": "light"}}}, tmp_path)


def test_a_record_replaces_no_other_file(tmp_path):
    (tmp_path / "runs.csv").write_text("a,b")
    with pytest.raises(InputError, match="would overwrite"):
        add_to_record(made_up_results(lambda **_: 0.5), tmp_path)
    assert (tmp_path / "runs.csv").read_text() == "a,b"


def test_each_file_names_its_own_folder(tmp_path):
    stems = ["первый", "второй", "my study", "a+b", "a=b", "🙂", "🙃", "x" * 70, "x" * 71]
    for stem in stems:
        (tmp_path / f"{stem}.yaml").write_text("seeds: 1")
    names = [read_config(tmp_path / f"{stem}.yaml")["name"] for stem in stems]
    assert names[:3] == ["первый", "второй", "my_study"] and len(set(names)) == len(stems)


def test_only_what_pulab_wrote_and_nobody_edited_is_deleted(tmp_path):
    out = tmp_path / "out"
    publish(write_files(tmp_path / "first", {"kept": b"1", "sub/stale": b"1", "edited": b"1"}), out)
    write_files(out, {"edited": b"mine", "notes": b"mine"})
    publish(write_files(tmp_path / "second", {"kept": b"2"}), out)
    found = {file.name: content for file, content in contents(out).items() if not file.name.startswith(".")}
    assert found == {"kept": b"2", "edited": b"mine", "notes": b"mine"}


def test_other_numbers_under_one_key(tmp_path, caplog):
    first, second = (made_up_results(lambda score=score, **_: score) for score in (0.5, 0.52))
    elsewhere = replace(second, origins=second.origins.assign(hardware="Another CPU"))
    for name, results in {"first": first, "second": second, "elsewhere": elsewhere}.items():
        results.write(tmp_path / name)
    with pytest.raises(InputError, match="other numbers for nnpu_ss on wine under the same key"):
        load_results(tmp_path / "first", tmp_path / "second")
    load_results(tmp_path / "first", tmp_path / "first")
    assert not caplog.text
    load_results(tmp_path / "first", tmp_path / "elsewhere")
    assert "24 runs of 'nnpu_ss', 'nnpu_cc' were trained on two machines, and differ by up to 2.00" in caplog.text
