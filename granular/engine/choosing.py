"""Best class and status from bounds. Like `kernel`, plain Python that numba can also compile."""

from __future__ import annotations

from typing import Any

from granular.engine.vm.primitives import Matrix, Vector
from granular.model.statements import NOT_OK

STATUSES = ("ok", *NOT_OK)
OK, TIE, NO_MATCH, UNDECIDED = range(4)
HIGHEST, FIRST, EVERY = range(3)  # how an output chooses: by degree, by `decide`, by `any of`
CHOSEN, OPEN = 1, 2  # a class is open if its unknown degree is why the row is undecided
TOLERANCE = 1e-9  # relative; far above rounding errors, and far below a difference that is meant

# A manner, the classes that have a level, those levels, and the `else` class or -1.
type Policy = tuple[int, Vector, Vector, int]


def choose(
    lower: Matrix,
    upper: Matrix,
    degrees: Matrix,
    policy: Policy,
    guess: bool,
    marks: Matrix,
    status: Vector,
) -> int:
    """Fill `status` (rows) and the zeroed `marks` (classes, rows) from bounds (classes, rows).

    The status rests on the bounds alone. Where they leave it undecided, a guess goes by `degrees`.
    Return the number of rows.
    """
    for row in range(len(status)):
        status[row] = _choose_row(lower, upper, policy, marks, row)
        if status[row] == UNDECIDED:
            _keep_chosen(marks, row, 0)
            if guess:
                _choose_row(degrees, degrees, policy, marks, row)
        if guess and policy[0] != EVERY and status[row] != OK and _keep_chosen(marks, row, 1) == 0:
            marks[0][row] |= CHOSEN
    return len(status)


def _choose_row(lower: Matrix, upper: Matrix, policy: Policy, marks: Matrix, row: int) -> int:
    manner, order, levels, fallback = policy
    if manner == HIGHEST:
        return _by_degree(lower, upper, marks, row)
    chosen = undecided = False
    for step in range(len(order)):
        if reaches(lower[order[step]][row], levels[step]):
            marks[order[step]][row] |= CHOSEN
            chosen = True
            if manner == FIRST:
                break
        elif reaches(upper[order[step]][row], levels[step]):
            marks[order[step]][row] |= OPEN
            undecided = True
    if fallback >= 0 and not chosen:
        marks[fallback][row] |= CHOSEN
        chosen = True
    return UNDECIDED if undecided else OK if chosen else NO_MATCH


def _keep_chosen(marks: Matrix, row: int, most: int) -> int:
    kept = 0
    for k in range(len(marks)):
        if kept == most:
            marks[k][row] &= OPEN
        kept += marks[k][row] & CHOSEN
    return kept


def reaches(degree: Any, level: Any) -> Any:
    """Whether a degree is at a level, but for rounding. Either may be an array."""
    return degree >= level * (1.0 - TOLERANCE)


def _by_degree(lower: Matrix, upper: Matrix, marks: Matrix, row: int) -> int:
    highest = 0.0
    for k in range(len(marks)):
        highest = max(highest, lower[k][row])
    contenders = uncertain = 0
    for k in range(len(marks)):
        if reaches(upper[k][row], highest):
            contenders += 1
            chosen = highest > 0.0 and reaches(lower[k][row], highest)
            is_open = not reaches(lower[k][row], upper[k][row])
            marks[k][row] |= CHOSEN * chosen + OPEN * is_open
            uncertain += is_open
    if uncertain > 0 and not (contenders == 1 and highest > 0.0):
        return UNDECIDED
    return NO_MATCH if highest == 0.0 else TIE if contenders > 1 else OK
