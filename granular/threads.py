"""Work shared among threads, with its results and its errors in the order of the items."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ContextDecorator, ExitStack, suppress
from functools import cache
from itertools import islice
from numbers import Integral
from threading import Lock, Thread
from typing import Any

from granular.errors import GranularError

_MOST_STREAMING = 4  # threads in one stage of a stream, each of which holds a chunk in memory
_BEFORE_THREADS = 2  # items; most streams are no longer, or are read no further


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs` as in scikit-learn, except that None is every core that the process may use."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if n_jobs is None:
        limits = (os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"))
        return min([cores, *(int(limit) for limit in limits if limit.isdecimal() and int(limit))])
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise GranularError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}")
    return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """The results in order. If several items fail, the first one's error is raised."""
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    failures: dict[int, Exception] = {}

    def drain() -> None:
        with suppress(IndexError):  # nothing is left
            while not failures:
                position, item = waiting.popleft()
                try:
                    results[position] = work(item)
                except Exception as error:
                    failures[position] = error

    # A pool that is kept would not survive a fork, and a new one would leave this thread idle.
    helpers = [Thread(target=drain) for _ in range(min(threads, len(items)) - 1)]
    try:
        for helper in helpers:
            helper.start()
        drain()
    finally:
        waiting.clear()
        for helper in filter(Thread.is_alive, helpers):
            helper.join()
    if failures:
        raise failures[min(failures)]
    return [results[position] for position in range(len(items))]


def streamed[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result]:
    """Like `map`, with that many other threads working a few items ahead.

    One thread takes the items in order. Closing the generator waits for those that are under way.
    """
    from concurrent.futures import Future, ThreadPoolExecutor  # slow to import

    items, threads = iter(items), min(threads, _MOST_STREAMING)
    yield from map(work, islice(items, _BEFORE_THREADS) if threads else items)
    pool, pending = ThreadPoolExecutor(threads or 1), deque[Future[Result]]()
    try:
        while True:
            try:
                pending.append(pool.submit(work, next(items)))
            except StopIteration:
                break
            except Exception as error:  # an earlier item's error comes first
                pending.append(Future())
                pending[-1].set_exception(error)
                break
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def helper_count(n_jobs: int | None) -> int:
    """The threads for `streamed`: none where only one may run."""
    threads = thread_count(n_jobs)
    return threads if threads > 1 else 0


class _OneBlasThread(ContextDecorator):
    """Keeps BLAS to one thread, until the last of the threads that asked has finished.

    Its threads spin between a learner's small products, and its sums depend on how many there are.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._undo = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


@cache  # finding the libraries takes milliseconds
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own, which must be there to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


one_blas_thread = _OneBlasThread()
