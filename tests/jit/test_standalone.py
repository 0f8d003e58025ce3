"""Machine code that is saved by one process and loaded by the next."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest

from granular.audit.proof.clock import Clock
from granular.engine.vm import machine_code
from granular.jit.standalone import Standalone
from granular.tables.float32 import SCALES

KERNEL = """
def weighted(values, scale):
    total = 0
    for row in range(len(values)):
        total += values[row, 1] * scale[0] + scale[1][row]
    return total + {extra}
"""
CALL = """
import sys, numpy as np, kernel
from granular.jit.standalone import Standalone
values = np.arange(12).reshape(4, 3)[::2]
print(Standalone(kernel.weighted)(values, (10, np.int8([1, 2]))), "numba" in sys.modules)
"""


@pytest.fixture
def call(tmp_path):
    def call(extra=0, **environment):
        (tmp_path / "kernel.py").write_text(KERNEL.format(extra=extra))
        cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-W", "error::RuntimeWarning", "-c", CALL]
        options = {"env": os.environ | cache | environment, "cwd": tmp_path, "text": True}
        return subprocess.check_output(command, **options).split()

    return call


def test_saved_code_loads_without_numba_until_it_is_damaged_or_outdated(call, tmp_path):
    assert call() == ["83", "True"]
    assert call() == ["83", "False"]
    (saved,) = (tmp_path / "cache" / "granular").iterdir()
    saved.write_bytes(saved.read_bytes()[:-9])
    assert call() == ["83", "True"]
    assert call() == ["83", "False"]
    assert call(extra=1) == ["84", "True"]
    assert call(extra=1, NUMBA_CPU_NAME="generic") == ["84", "True"]


def test_a_kernel_runs_with_nowhere_to_save_it_and_with_numba_switched_off(call, tmp_path):
    (tmp_path / "cache").write_text("a file, so no folder can be made here")
    assert call() == ["83", "True"]
    assert call(NUMBA_DISABLE_JIT="1") == ["83", "False"]


def test_the_engine_needs_no_numba_once_it_is_saved():
    script = """
import sys, numpy as np, pandas as pd, granular
rules = granular.parse("input x\\noutput y: a, b\\nif x > 5 then a\\nif x < 5 then b")
assert rules.classify(pd.DataFrame({"x": np.arange(400_000.0)})).best[6] == "a"
print("numba" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_an_unaligned_array_is_refused():
    odd = np.frombuffer(bytearray(17), np.float64, offset=1)
    with pytest.raises(TypeError, match="aligned"):
        machine_code.widen(np.float32([1, 2]), SCALES, odd)


def test_nothing_is_compiled_ahead_or_for_a_modest_file_if_it_cannot_be_saved(tmp_path):
    script = """
import subprocess
from granular.engine.vm.jit_policy import compiling_ahead
from granular.tables.text_volume import volume
volume.opened, subprocess.Popen = 2**25, None
with compiling_ahead():
    assert not volume.repays_compiling
"""
    (tmp_path / "file").write_text("")
    nowhere = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "file")}
    subprocess.run([sys.executable, "-c", script], env=nowhere, check=True)


def test_compiling_uses_up_no_time_limit(monkeypatch):
    monkeypatch.setattr(Standalone, "_load", lambda *_: time.sleep(0.6))
    clock = Clock(0.5)
    Standalone(len).entry(())
    assert clock.left() > 0
