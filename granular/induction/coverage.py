"""How many rows each rule covers and gets right."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from granular.engine.blocks import Blocks, Floats
from granular.engine.choosing import TOLERANCE
from granular.engine.circuit import Circuit, Op
from granular.engine.probe import Probe
from granular.model.conditions import ClassRef
from granular.model.model import Model

Truth: TypeAlias = Mapping[ClassRef, NDArray[np.bool_]]  # for each class, the rows that have it

COVERING_DEGREE = 0.5  # so `x > 45 ± 5` covers the rows that `x >= 45` would


class Coverage(NamedTuple):
    """For each rule: the rows whose condition degree reaches one half, and those it is right on."""

    covered: Floats
    correct: Floats


def coverage(
    circuit: Circuit,
    columns: Blocks,
    truth: Truth,
    weights: Floats | None = None,
    n_jobs: int | None = None,
) -> Coverage:
    """A rule is right on a row that has a class which it concludes, or one inside its granule."""
    model = circuit.model
    parts = _conjuncts(circuit)
    gates, slots = np.unique([gate for own in parts for gate in own], return_inverse=True)
    probe, starts = Probe(circuit, gates.tolist()), np.cumsum([0, *map(len, parts)])[:-1]
    groups: dict[tuple[ClassRef, ...], int] = {}
    group_of = [groups.setdefault(rule.conclusions, len(groups)) for rule in model.rules]
    right = np.array([rows_within(model, targets, truth, columns.rows) for targets in groups])

    def work(start: int, block: Floats, complete: bool) -> Floats:
        span = slice(start, start + block.shape[1])
        degrees = np.empty((len(gates), block.shape[1]))
        probe.fill(block, complete, degrees)
        holds = _packed(degrees >= COVERING_DEGREE * (1 - TOLERANCE))
        covers = np.bitwise_and.reduceat(holds[slots], starts)
        bits = np.array([covers, covers & _packed(right[:, span])[group_of]])
        if weights is None:
            return np.asarray(np.bitwise_count(bits).sum(axis=2), dtype=np.float64)
        rows = np.unpackbits(bits.view(np.uint8), axis=2, count=block.shape[1])
        return np.asarray(np.einsum("...i,i", rows, weights[span]))

    totals = columns.map(work, n_jobs, width=len(gates) + len(slots) // 16) if model.rules else []
    return Coverage(*sum(totals, np.zeros((2, len(model.rules)))))


def _conjuncts(circuit: Circuit) -> list[tuple[int, ...]]:
    """For each rule, gates that must all reach a degree for its condition to reach it.

    Many rules may be made of a few tests. It is then quicker to run those, and join them as bits.
    """
    gates = circuit.gates
    parts = [gates[at].operands if gates[at].op is Op.MIN else (at,) for at in circuit.firing]
    return parts if len(set().union(*parts)) < len(parts) else [(at,) for at in circuit.firing]


def _packed(rows: NDArray[np.bool_]) -> NDArray[np.uint64]:
    words = np.zeros((len(rows), -(-rows.shape[1] // 64)), np.uint64)
    bits = np.packbits(rows, axis=1)
    words.view(np.uint8)[:, : bits.shape[1]] = bits
    return words


def rows_within(
    model: Model, targets: tuple[ClassRef, ...], truth: Truth, rows: int
) -> NDArray[np.bool_]:
    """The rows that have one of the targets, or a class inside one."""
    within = np.zeros(rows, dtype=bool)
    for target in set(targets).union(*map(model.inside, targets)) & truth.keys():
        within |= truth[target]
    return within
