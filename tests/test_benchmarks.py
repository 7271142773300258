"""The benchmarks are too slow for the tests, but they must not fall behind the library's names."""

import importlib
from pathlib import Path

import pytest

BENCHMARKS = sorted((Path(__file__).parents[1] / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("path", BENCHMARKS, ids=lambda path: path.stem)
def test_a_benchmark_finds_all_that_it_imports(path):
    assert Path(importlib.import_module(path.stem).__file__).samefile(path)
