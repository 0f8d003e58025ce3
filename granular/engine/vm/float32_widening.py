"""`tables.float32.as_printed` in one compiled pass."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray


def widen(
    singles: NDArray[np.float32], scales: NDArray[np.float64], out: NDArray[np.float64]
) -> bool:
    """Fill `out`, and say whether `scales` served for every value."""
    bits, missed = singles.view(np.uint32), 0
    for row in range(len(singles)):  # by itself, so that the next loop is vectorised
        out[row] = scales[bits[row] >> 23]
    for row in range(len(singles)):
        single, scale = singles[row], out[row]
        coarse = np.rint(single * scale) / scale
        scale *= 1.0 if np.float32(coarse) == single else 10.0
        found = np.rint(single * scale) / scale
        out[row] = found
        missed += (np.float32(found) != single) & (single == single)
    return missed == 0
