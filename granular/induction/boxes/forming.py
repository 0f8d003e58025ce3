"""Forms one class's boxes: cover its points, and cut the other points out.

A box's support is the open range between two codes on each ordered axis, and the codes that are
not barred on each unordered one. Its core is the span of the points that it has taken.

Each axis is divided into slices, and an index has a bit for each box whose support may reach into
each slice. Only the boxes that are in all of a point's slices need to be tried on it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from granular.arrays import Floats
from granular.induction.boxes.row_grid import ABSENT, Codes, RowGrid
from granular.jit.kernels import jit, trailing_zeros

# A bit for each box, a list of boxes, and for each point how many boxes it has been cut out of.
type Scratch = tuple[NDArray[np.uint64], Codes, Codes]

MAX_BOXES = 20_000  # for one class
BELOW, LOW, HIGH, ABOVE = range(4)  # the corners of a trapezoid; -1 and the axis's size are open
FREE, IN_CORE, BARRED = range(3)
_FAMILIAR = 0.5  # the discount for a cut that adds no condition, which keeps rules short
_SLICES = 64  # of an ordered axis; an unordered one has a slice for each code


def _kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return jit(function, _nrt=False)  # none allocates, and counting references took half the time


class SliceIndex(NamedTuple):
    points: Codes  # (points, axes)
    sizes: Codes  # (axes)
    offsets: Codes  # (axes): where an unordered axis starts in `marks`, else -1
    widths: Codes  # (axes): the codes in a slice
    first_slice: Codes  # (axes): where it starts in `reach`
    reach: NDArray[np.uint64]  # (slices, boxes / 64)


class Boxes(NamedTuple):
    anchors: Codes  # (boxes): a point
    corners: Codes  # (boxes, axes, 4)
    marks: NDArray[np.int8]  # (boxes, codes of the unordered axes)
    is_cut: NDArray[np.bool_]  # (boxes, axes)
    covered: Floats  # (boxes): the weight of the points that it has taken


def form_boxes(grid: RowGrid, own: Floats, foreign: NDArray[np.bool_]) -> Boxes | None:
    """The boxes, the fullest first; None if they pass the limit.

    own: for each point, the weight of its rows that have the class.
    foreign: whether it has rows without the class. A point may be both.
    """
    room, axes = min(MAX_BOXES, int(np.count_nonzero(own))), len(grid.axes)
    space = _space(grid, room)
    boxes = Boxes(
        np.zeros(room, np.int32),
        np.zeros((room, axes, 4), np.int32),
        np.zeros((room, space.sizes[space.offsets >= 0].sum()), np.int8),
        np.zeros((room, axes), np.bool_),
        np.zeros(room),
    )
    ranks, found = np.arange(room, dtype=np.int32), np.empty(room, np.int32)
    scratch = np.empty(space.reach.shape[1], np.uint64), found, np.zeros(len(own), np.int32)
    count, changes = 0, 1
    while changes:
        ranks[np.argsort(-boxes.covered[:count], kind="stable")] = np.arange(count)
        count, changes = _epoch(space, boxes, own, foreign, ranks, scratch, count)
        if count < 0:
            return None
    fullest = np.argsort(-boxes.covered[:count], kind="stable")[: np.count_nonzero(boxes.covered)]
    return Boxes._make(part[fullest] for part in boxes)


def _space(grid: RowGrid, room: int) -> SliceIndex:
    sizes, offsets = grid.sizes, grid.offsets
    widths = np.where(offsets >= 0, 1, sizes // _SLICES + 1).astype(np.int32)
    slices = sizes // widths + 1
    reach = np.full((slices.sum(), room // 64 + 1), ~np.uint64(0))
    first_slice = (np.cumsum(slices) - slices).astype(np.int32)
    return SliceIndex(grid.points, sizes, offsets, widths, first_slice, reach)


@_kernel
def _epoch(
    space: SliceIndex,
    boxes: Boxes,
    own: Floats,
    foreign: NDArray[np.bool_],
    ranks: Codes,
    scratch: Scratch,
    count: int,
) -> tuple[int, int]:
    """One pass over the points. Returns the number of boxes, or -1, and of commits and cuts.

    `ranks` orders the boxes by what they took in the last epoch, and then the new ones.
    """
    changes, (_, found, cleared) = 0, scratch
    for box in range(count):
        _reset_core(space, boxes, box)
    for point in range(len(own)):
        # Supports only shrink, so a point that is not the class's can be in new boxes alone.
        first = 0 if own[point] > 0 else cleared[point]
        firing = _find_firing(space, boxes, point, (first, count), scratch)
        cleared[point] = count
        if own[point] > 0:
            best = found[0] if firing else count
            for box in found[:firing]:
                best = box if ranks[box] < ranks[best] else best
            if not firing:
                if count == len(ranks):
                    return -1, changes
                _commit(space, boxes, count, point)
                count, changes = count + 1, changes + 1
            _widen_core(space, boxes, best, point)
            boxes.covered[best] += own[point]
        for box in found[: firing * foreign[point]]:
            if boxes.anchors[box] != point:
                _cut(space, boxes, box, point)
                changes += 1
    return count, changes


@_kernel
def _find_firing(
    space: SliceIndex, boxes: Boxes, point: int, among: tuple[int, int], scratch: Scratch
) -> int:
    """List in `scratch` the boxes that have the point in their support, and return how many."""
    (bits, found, _), codes, corners = scratch, space.points[point], boxes.corners
    first, count = among
    if first == count:
        return 0
    start, end, firing = first // 64, (count + 63) // 64, 0
    for word in range(end - start):
        bits[word] = ~np.uint64(0)
    for axis in range(len(codes)):
        if codes[axis] != ABSENT:
            own_slice = space.first_slice[axis] + codes[axis] // space.widths[axis]
            reaching = space.reach[own_slice, start:]
            for word in range(end - start):
                bits[word] &= reaching[word]
    for word in range(start, end):
        left = bits[word - start]
        while left:
            box = 64 * word + np.int64(trailing_zeros(left))
            if box >= count:
                break
            left &= left - np.uint64(1)
            for axis in range(len(codes)):
                below, above = corners[box, axis, BELOW], corners[box, axis, ABOVE]
                if codes[axis] != ABSENT and not below < codes[axis] < above:
                    break
            else:
                found[firing], firing = box, firing + 1
    return firing


@_kernel
def _commit(space: SliceIndex, boxes: Boxes, box: int, point: int) -> None:
    boxes.anchors[box] = point
    for axis in range(len(space.sizes)):
        boxes.corners[box, axis, BELOW], boxes.corners[box, axis, ABOVE] = -1, space.sizes[axis]
    _reset_core(space, boxes, box)


@_kernel
def _reset_core(space: SliceIndex, boxes: Boxes, box: int) -> None:
    boxes.covered[box] = 0.0
    for k in range(boxes.marks.shape[1]):
        if boxes.marks[box, k] == IN_CORE:
            boxes.marks[box, k] = FREE
    for axis in range(len(space.sizes)):
        code = space.points[boxes.anchors[box], axis]
        boxes.corners[box, axis, LOW] = boxes.corners[box, axis, HIGH] = code
        if space.offsets[axis] >= 0:
            boxes.marks[box, space.offsets[axis] + code] = IN_CORE


@_kernel
def _widen_core(space: SliceIndex, boxes: Boxes, box: int, point: int) -> None:
    corners = boxes.corners
    for axis in range(len(space.sizes)):
        code = space.points[point, axis]
        if space.offsets[axis] >= 0:
            boxes.marks[box, space.offsets[axis] + code] = IN_CORE
        elif code != ABSENT:
            corners[box, axis, LOW] = min(corners[box, axis, LOW], code)
            corners[box, axis, HIGH] = max(corners[box, axis, HIGH], code)


@_kernel
def _cut(space: SliceIndex, boxes: Boxes, box: int, point: int) -> None:
    """Put the point outside the support, on the axis where that loses least."""
    best, least = -1, np.inf
    for axis in range(len(space.sizes)):
        code, anchor = space.points[point, axis], space.points[boxes.anchors[box], axis]
        if code != anchor and code != ABSENT and anchor != ABSENT:
            loss = _loss(space, boxes, box, axis, code, anchor)
            if loss < least:
                best, least = axis, loss
    code, anchor = space.points[point, best], space.points[boxes.anchors[box], best]
    corners = boxes.corners[box, best]
    own_slice = code // space.widths[best]
    first, end = own_slice, own_slice + 1  # the slices that the support leaves
    if space.offsets[best] >= 0:
        boxes.marks[box, space.offsets[best] + code] = BARRED
    elif code < anchor:
        corners[BELOW], corners[LOW] = code, max(corners[LOW], code + 1)
        first, end = 0, (code + 1) // space.widths[best]
    else:
        corners[ABOVE], corners[HIGH] = code, min(corners[HIGH], code - 1)
        first, end = (
            (code - 1) // space.widths[best] + 1,
            space.sizes[best] // space.widths[best] + 1,
        )
    for place in range(space.first_slice[best] + first, space.first_slice[best] + end):
        space.reach[place, box // 64] &= ~(np.uint64(1) << np.uint64(box % 64))
    boxes.is_cut[box, best] = True


@_kernel
def _loss(space: SliceIndex, boxes: Boxes, box: int, axis: int, code: int, anchor: int) -> float:
    """The share of a slope, or of the categories, that a cut loses; in the core, 1 plus that.

    Widths count distinct values, so neither scale nor outliers matter.
    """
    first = space.offsets[axis]
    if first >= 0:
        in_core = allowed = 0
        for mark in boxes.marks[box, first : first + space.sizes[axis]]:
            in_core, allowed = in_core + (mark == IN_CORE), allowed + (mark != BARRED)
        return 1 + 1 / in_core if boxes.marks[box, first + code] == IN_CORE else 1 / allowed
    below, low, high, above = boxes.corners[box, axis]
    if low <= code <= high:
        return float(1 + ((code - low if code < anchor else high - code) + 1) / (high - low + 1))
    edge, core, is_bounded = (
        (below, low, below >= 0) if code < anchor else (above, high, above < space.sizes[axis])
    )
    return float((code - edge) / (core - edge) * (_FAMILIAR if is_bounded else 1.0))
