import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from granular import FuzzyRuleClassifier
from granular.threads import one_blas_thread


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
