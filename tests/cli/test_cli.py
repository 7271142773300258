import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from pulab.cli import main
from pulab.inference import screen

PU = "--df 9 --alpha 0.01 --scenario ss --prior 0.2"


@pytest.fixture
def pulab(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command):
        try:
            main(command.split())
        except SystemExit as stop:
            return str(stop.code)
        return capsys.readouterr().out

    return run


@pytest.fixture
def leads(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.3
    table = pd.DataFrame(
        {
            "=age": rng.normal(40 + 5 * y, 10).round(1),
            "town": rng.choice(["NA", "b", "c"], 3000),
            "same": 1,
            "bought": np.where(y & (rng.random(3000) < 0.5), "x", ""),
        }
    )
    table.to_csv(tmp_path / "leads.csv", index=False, sep=";", decimal=",")
    return table


@pytest.mark.parametrize(
    "flags, answer",
    [
        ("--information 0.053 --df 9 --alpha 0.01 --power 0.99", "takes 367 rows."),
        (f"--w 0.1 {PU} --labeled-share 0.05", "takes 10179 rows."),
        (f"--w 0.1 {PU} --n 5000", "takes 484 labels among 5000 rows."),
        (f"--w 0.1 {PU} --n 5000 --prior 20%", "takes 484 labels among 5000 rows."),
        (f"--information 0.053 {PU} --labeled-share 0.05 --n 1743", "with power 0.990."),
        (f"--w 0.1 {PU} --n 5000 --prior 0.1..0.3", "takes 484 labels among 5000 rows at the median"),
        (f"--w 0.1 {PU} --n 5000 --prior beta:2,2 --scenario cc", "no number of labels is enough"),
    ],
)
def test_power_answers_in_a_sentence_and_draws_its_curve(pulab, flags, answer):
    assert answer in pulab(f"power {flags} --plot curve.png")
    assert Image.open("curve.png").width > 500


def test_power_as_json(pulab):
    answer = json.loads(pulab(f"power --w 0.5 {PU} --labeled-share 0.05 --json"))
    assert (answer["sample_size"], answer["given"]["power"], len(answer["warnings"])) == (408, 0.8, 1)


@pytest.mark.parametrize(
    "flags, message",
    [
        (f"{PU} --labeled-share 0.3", "--labeled-share (0.3) must be below the prior"),
        (f"{PU} --n 100", "cannot be reached with 100 rows"),
        (f"{PU} --n 100 --prior high", "--prior: cannot read 'high'"),
        ("--df 9 --n 100 --prior 0.2", "scenario must be"),
        ("--df 9 --n 100 --power 0.8", "nothing is left to compute"),
        ("--df 9 --plot curve", "must end in .png"),
    ],
)
def test_power_refuses(pulab, flags, message):
    assert message in pulab(f"power --w 0.1 {flags}")


def test_a_file_is_screened_as_its_data_frame_is(pulab, leads):
    expected = screen(leads.drop(columns="bought"), leads["bought"] == "x")
    found = pd.DataFrame(json.loads(pulab("test leads.csv --label Bought --json"))["columns"]).set_index("column")
    pd.testing.assert_frame_equal(found.drop(columns="read_as"), expected)
    assert pulab("test leads.csv --label bought --out found.csv").startswith("1 of 2 columns are related")
    assert pd.read_csv("found.csv")["Column"].tolist() == ["'=age", "town", "same"]


@pytest.mark.parametrize(
    "content, flags, message",
    [
        ("x,s\n1,1\n2,0\n3,\n", "", "Is 0 a known negative"),
        ("x,s\n1,a\n2,b\n", "", "holds 'a', 'b'. Name the value that marks a labeled row with --positive"),
        ("x,s\n1,a\n2,b\n", "--positive c", "has no class 'c'"),
        ("x,s\n1,\n2,\n", "", "no row is labeled"),
        ("x,s\n1,1\n2,1\n", "", "every row is labeled"),
        ("x;s\n1.234;1\n2;0\n", "", "set --decimal point or --decimal comma"),
        ("x,s\n1,1\n2,0\n3a,0\n", "", "set --category 'x'"),
        ("x,s\n1,1\n2,0\n", "--encoding nope", "--encoding: unknown encoding"),
        ("x,s\n1,1\n2,0\n", "--out t.csv", "--out would overwrite"),
    ],
)
def test_test_refuses(pulab, tmp_path, content, flags, message):
    (tmp_path / "t.csv").write_text(content)
    assert message in pulab(f"test t.csv --label s {flags}")


def test_the_commands_import_no_torch(leads, tmp_path):
    commands = "main(['test', 'leads.csv', '--label', 'bought']); main(['power', '--w', '0.1', '--df', '1'])"
    script = f"import sys; from pulab.cli import main; {commands}; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 60))
CONFIG_FAULTS = {
    "cannot read study.yaml": None,
    "study.yaml holds no keys": b"",
    "study.yaml, line 2: not valid YAML": b"seeds: 1\n\tname: a",
    "not valid YAML (could not determine a constructor": b"name: !!python/object/apply:os.getcwd []",
    "not UTF-8": "seeds: 1".encode("utf-16"),
    "nested deeper than the limit of 20": b"a: " + b"[" * 5000,
    "more values than the limit": BOMB.encode(),
    "study.yaml, line 1: nested deeper": b"a: &a [*a]",
    "study.yaml: more values than the limit": b"a0: &a0 {k: 1}\n"
    + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 10}]}}\n" for n in range(9)).encode(),
    "larger than the limit": b"#" * 1_000_001,
}


@pytest.mark.parametrize("message", CONFIG_FAULTS)
def test_run_checks_the_file_before_snakemake_loads_it(pulab, tmp_path, message):
    if CONFIG_FAULTS[message] is not None:
        (tmp_path / "study.yaml").write_bytes(CONFIG_FAULTS[message])
    assert message in pulab("run --cores 1 study.yaml")


def test_a_dotted_key_gets_the_form_that_works(pulab):
    assert "write 'training={epochs: 2}'" in pulab("run -n --config seeds=1 training.epochs=2")
