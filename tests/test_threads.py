import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from granular import FuzzyRuleClassifier
from granular.threads import one_blas_thread, streamed


@pytest.mark.parametrize("threads", [0, 1, 3])
def test_a_stream_keeps_its_order_and_reads_only_a_little_ahead(threads):
    taken = []
    items = (taken.append(n) or n for n in range(100))
    for n, result in enumerate(streamed(lambda n: -n, items, threads)):
        assert result == -n and len(taken) <= n + threads + 1
    assert n == 99


def test_items_are_worked_on_side_by_side():
    both = threading.Barrier(2, timeout=30)
    assert list(streamed(lambda n: n < 2 or both.wait() < 2, range(4), 2)) == [True] * 4


@pytest.mark.parametrize(("bad", "error"), [(5, ZeroDivisionError), (9, OSError)])
def test_the_earliest_error_is_raised_after_the_results_before_it(bad, error):
    def items():
        yield from range(7)
        raise OSError

    results, before = [], threading.active_count()
    with pytest.raises(error):
        results.extend(streamed(lambda n: 1 / (n - bad), items(), 4))
    assert len(results) == min(bad, 7) and threading.active_count() <= before


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_a_fit_has_one_blas_thread_and_then_gives_back_the_others():
    x, seen = np.arange(60.0)[:, None], set()
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        FuzzyRuleClassifier().fit(x, x[:, 0] > 9, progress=lambda _: seen.update(blas_threads()))
        assert seen <= {1} and blas_threads() == before
        with one_blas_thread:
            with one_blas_thread:
                pass
            assert blas_threads() <= {1}
        assert blas_threads() == before
