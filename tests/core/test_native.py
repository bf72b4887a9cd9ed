import json
import os
import subprocess
import sys

import numpy as np
import pytest

from onoma.core.arrays import Float64Matrix, Int64Matrix
from onoma.core.native.kernel import kernel
from onoma.core.native.loader import supports_precompiled
from onoma.core.native.precompile import collect_kernels

DISABLE_PRECOMPILED = (
    "from onoma.core.native import loader; loader.supports_precompiled = lambda: False\n"
)
TAG_AND_TRAIN = """
import json, sys, onoma
text = "Mira Holt left Oslo for Siemens on 3 May. Holt said so, and Oslo agreed."
docs = [onoma.Doc(text, [onoma.Entity(0, 9, "PER"), onoma.Entity(15, 19, "LOC")])] * 30
recipes = "default", "maxent", "semi-crf", "crf-gibbs", "tree", "gazetteer"
taggers = [onoma.load(), *(onoma.train(docs, recipe) for recipe in recipes)]
print(json.dumps([[tagger(text).entities for tagger in taggers], "numba" in sys.modules]))
"""
requires_precompiled = pytest.mark.skipif(
    not supports_precompiled(), reason="the precompiled kernels are for x86-64 Linux with AVX2"
)


@kernel
def sum_weighted_column(values: Int64Matrix | Float64Matrix, weight: float) -> float:
    total = 0.0
    for row in range(len(values)):
        total += values[row, 1] * weight
    return total


@kernel
def raise_if_nonzero(size: int) -> int:
    if size:
        raise ValueError("nonzero")
    return size


def run_python(code, cache_directory):
    environment = {**os.environ, "XDG_CACHE_HOME": str(cache_directory)}
    result = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_kernel_compiles_each_declared_signature(dtype):
    assert sum_weighted_column(np.arange(6, dtype=dtype).reshape(3, 2), 0.5) == 4.5


def test_kernel_rejects_noncontiguous_array():
    with pytest.raises(TypeError, match="contiguous"):
        sum_weighted_column(np.arange(6).reshape(2, 3).T, 0.5)


@pytest.mark.parametrize("values", [np.zeros((3, 2), np.int32), np.zeros(6), 1])
def test_kernel_rejects_undeclared_signature(values):
    with pytest.raises(TypeError, match="declares"):
        sum_weighted_column(values, 0.5)


def test_kernel_that_raises_is_rejected():
    with pytest.raises(TypeError, match="may allocate or raise"):
        raise_if_nonzero(3)


@requires_precompiled
def test_build_hook_precompiled_every_kernel():
    """After changing a kernel, run `python -m onoma.core.native.precompile`."""
    object_files = collect_kernels()

    assert len(object_files) > 30
    assert [path.name for path in object_files if not path.exists()] == []


@pytest.mark.slow
@requires_precompiled
def test_precompiled_and_fallback_kernels_agree(tmp_path):
    precompiled, imported_numba = json.loads(run_python(TAG_AND_TRAIN, tmp_path))
    fallback, fallback_imported_numba = json.loads(
        run_python(DISABLE_PRECOMPILED + TAG_AND_TRAIN, tmp_path)
    )

    assert (imported_numba, fallback_imported_numba) == (False, True)
    for expected, actual in zip(precompiled, fallback, strict=True):
        assert expected
        assert [row[:4] for row in actual] == [row[:4] for row in expected]
        assert [row[4] for row in actual] == pytest.approx([row[4] for row in expected], abs=2e-3)


@pytest.mark.slow
def test_loader_recovers_from_corrupt_or_unwritable_cache(tmp_path):
    code = DISABLE_PRECOMPILED
    code += "from onoma.text.tokenizer import tokenize; print(tokenize(['a b']).starts)"
    assert run_python(code, tmp_path) == "[0 2]\n"
    (path,) = tmp_path.glob("onoma/kernels/*/*")
    path.write_bytes(path.read_bytes()[:-50])
    assert run_python(code, tmp_path) == "[0 2]\n"
    (tmp_path / "file").touch()
    assert run_python(code, tmp_path / "file") == "[0 2]\n"
