"""With numba switched off or broken, everything gives the same results as plain Python."""

import os
import subprocess
import sys

import numpy as np
import pytest

from granular.jit.compiler import compiler
from granular.jit.kernels import jit
from granular.threads import thread_count

LEARN_AND_PREDICT = """
import numpy as np, pandas as pd, granular
from granular.engine.vm.jit_policy import pace
pace.allowance = 0
rng = np.random.default_rng(0)
X = pd.DataFrame({"dose": rng.integers(0, 50, 90) / 2, "ward": rng.choice(list("abc"), 90)})
y = np.where((X.dose > 9) & (X.ward != "b"), "ill", "well")
X.loc[:3, "dose"] = np.nan
for name in ("FuzzyRule", "Prism", "FuzzyBox"):
    model = getattr(granular, name + "Classifier")().fit(X, y)
    print(model.rulebase_, model.predict_proba(X).round(9).tolist())
"""


def run(before="", **environment):
    command = [sys.executable, "-W", "always::RuntimeWarning", "-c", before + LEARN_AND_PREDICT]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def test_switched_off_or_changed_numba_gives_the_same_rules_and_answers():
    compiled, _ = run()
    assert run(NUMBA_DISABLE_JIT="1") == (compiled, "")
    results, said = run("import numba.extending; del numba.extending.lower_builtin")
    assert results == compiled and said.count("numba cannot compile") == 1


def test_a_kernel_that_does_not_compile_is_interpreted_after_one_warning(monkeypatch):
    monkeypatch.setattr(compiler, "works", True)
    kernel = jit(lambda x: len(f"{x:.1f}"))
    with pytest.warns(RuntimeWarning, match="run as plain Python") as said:
        assert [kernel(2.0), kernel(10.0)] == [3, 4]
    assert len(said) == 1


def test_a_kernels_own_error_is_raised():
    with pytest.raises(ValueError, match="negative"):
        jit(lambda size: np.empty(size))(-1)
    assert compiler.works


@pytest.mark.skipif(thread_count(-1) == 1, reason="it needs a second core")
def test_a_second_process_leaves_the_engine_in_the_cache(tmp_path):
    script = """
import sys
from granular.engine.vm import jit_policy
with jit_policy.compiling_ahead():
    assert jit_policy._loads()
assert "numba" not in sys.modules
"""
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], env=cold, check=True)
