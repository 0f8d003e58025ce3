"""Classifies a folder of Parquet files a few files at a time, here or on a Dask cluster."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event

import pandas as pd

from granular.batch.dask_cluster import run_on_cluster
from granular.batch.extending import extend_table
from granular.batch.parquet_dataset import Part, find_parts, join_parts
from granular.batch.scorer import Scorer
from granular.errors import DataError, FileError
from granular.files import copy_permissions, scratch_folder
from granular.interrupts import uninterrupted
from granular.model.names import listing
from granular.tables import ReadOptions, declared_types
from granular.tables.headings import names_beside
from granular.tables.invalid_cells import InvalidCells
from granular.tables.writing import JsonReport, names_a_folder, output_suffix
from granular.threads import in_threads, thread_count

# The statuses of each output, and the invalid cells of each column.
type Counts = tuple[int, dict[str, Counter[str]], Counter[str]]  # rows, statuses and invalid cells

_MOST_FILES_AT_ONCE = 4  # each holds a chunk in memory


def classify_folder(
    source: str,
    scorer: Scorer,
    output: str,
    *,
    scheduler: str | None,
    report: JsonReport | None,
    reading: ReadOptions,
    invalid_counts: Counter[str] | None = None,
) -> list[str]:
    """Write each row with its results, add to both kinds of counts, and return what was skipped.

    An output without a suffix is a new folder with a file for each file of the source; any other
    is one table. Either appears whole or not at all. Workers must see the same paths as we do.
    """
    parts, others = find_parts(Path(source).absolute())
    is_stream = output == "-" or Path(output).is_fifo() or Path(output).is_char_device()
    target = None if is_stream else Path(os.path.realpath(output))
    to_folder = names_a_folder(output)
    if not to_folder:
        output_suffix(output)
    if target is not None:
        _check_target(target, Path(source), to_folder)
    taken = list(dict.fromkeys(name for part in parts for name in (*part.columns, *part.keys)))
    with _draft(target) as draft:
        for part in parts:
            (draft / part.within).parent.mkdir(parents=True, exist_ok=True)
        # Most of the time goes into writing Parquet, so threads share out files and not rows.
        work = partial(_classify_part, replace(scorer, n_jobs=1), draft, taken, reading)
        for rows, counts, invalid in (
            _side_by_side(work, parts, scorer.n_jobs)
            if scheduler is None
            else run_on_cluster(scheduler, work, parts)
        ):
            if invalid_counts is not None:
                invalid_counts.update(invalid)
            scorer.rows += rows
            for name, count in counts.items():
                scorer.counts[name] += count
        if to_folder and target is not None:
            with uninterrupted:
                draft.replace(target)
        else:
            join_parts(parts, draft, output, report)
    names = [path.name for path in others]
    return [f"what is not Parquet: {listing(names)}"] if names else []


def _side_by_side(
    work: Callable[..., Counts], parts: list[Part], n_jobs: int | None
) -> list[Counts]:
    """Ctrl-C reaches only the main thread, so it tells the others to give up their files."""
    stop = Event()

    def until_stopped(part: Part) -> Counts:
        try:
            return work(part, stop)
        except (KeyboardInterrupt, SystemExit):
            stop.set()
            raise

    try:
        return in_threads(until_stopped, parts, min(thread_count(n_jobs), _MOST_FILES_AT_ONCE))
    finally:
        stop.set()  # if it came while this thread was waiting for them


def _check_target(target: Path, source: Path, to_folder: bool) -> None:
    if target.is_relative_to(os.path.realpath(source)):
        raise FileError(f"the output {target} would become a part of {source}; put it elsewhere")
    if to_folder and target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise FileError(f"cannot write the folder {target}: it exists and is not an empty folder")


@contextmanager
def _draft(target: Path | None) -> Iterator[Path]:
    """An empty folder, beside the target so that workers see it and it can take that name."""
    with ExitStack() as stack:
        try:
            holder = stack.enter_context(scratch_folder(target and target.parent))
        except OSError as error:
            raise FileError(f"cannot write {target}: {error.strerror}") from None
        (draft := holder / "parts").mkdir()  # with the usual permissions, unlike the holder
        if target and target.is_dir():
            copy_permissions(target, draft)
        yield draft


def _classify_part(
    scorer: Scorer,
    draft: Path,
    taken: list[str],
    reading: ReadOptions,
    part: Part,
    stop: Event | None = None,
) -> Counts:
    scorer, model = replace(scorer), scorer.rules.model  # with counts of its own
    invalid = InvalidCells(model)

    def classify(frame: pd.DataFrame) -> pd.DataFrame:
        if stop is not None and stop.is_set():
            raise CancelledError
        results = scorer(frame := frame.assign(**part.keys))
        if scorer.is_lenient:
            invalid.add(frame)
        return results.set_axis(names_beside(taken, list(results.columns)), axis="columns")

    if not draft.is_dir():
        raise FileError(f"a worker cannot see {draft.parent}; -o must be on storage that all share")
    written = draft.parent / f"{os.urandom(8).hex()}.parquet"  # a part may have any suffix
    try:
        extend_table(part.path, classify, written, **declared_types(model), **reading)
    except DataError as error:
        raise DataError(f"{part.path}: {error}") from None
    written.replace(draft / part.within)
    return scorer.rows, scorer.counts, invalid.counts
