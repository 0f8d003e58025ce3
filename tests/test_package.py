import os
import tomllib
from pathlib import Path

import pytest

import granular

ROOT = Path(__file__).parent.parent
EXAMPLES = sorted((ROOT / "rulebases").glob("*.rules"))


def test_every_subpackage_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.relative_to(ROOT).parts[:-1]) for path in ROOT.glob("granular/**/*.py")}
    assert set(listed) == found | {"granular.examples", "granular.grammar"}


@pytest.mark.skipif("NUMBA_CACHE_DIR" in os.environ, reason="the user's choice comes first")
def test_machine_code_is_kept_in_the_users_cache_folder():
    import numba

    from granular.induction.prism import mdl_cuts
    from granular.jit.standalone import cache_folder

    kernel = next(each for each in vars(mdl_cuts).values() if hasattr(each, "dispatcher"))
    assert Path(kernel.dispatcher.stats.cache_path).parent == cache_folder().parent
    assert not cache_folder().is_relative_to(ROOT)
    assert not numba.config.CACHE_DIR


def test_every_public_name_loads():
    for name in granular.__all__:
        assert getattr(granular, name).__doc__


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_each_example_is_formatted_and_passes_its_own_tests(path):
    text = path.read_text("utf-8")
    assert "\nexpect " in text and str(granular.parse(text)) == text
    assert granular.check(granular.load(path)).passed


@pytest.mark.parametrize("name", ["relevance", "check", "to_sql", "to_fll", "class_graph"])
def test_a_learner_or_a_path_in_place_of_rules_gets_advice(name):
    for wrong, advice in [(granular.PrismClassifier(), "rulebase_"), ("a.rules", "granular.load")]:
        with pytest.raises(granular.GranularError, match=advice):
            getattr(granular, name)(wrong)
