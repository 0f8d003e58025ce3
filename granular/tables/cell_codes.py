"""A column as its distinct texts and a code for each row, by the quickest way at hand."""

from __future__ import annotations

from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from granular.tables import text_kernels
from granular.tables.cells import as_text
from granular.tables.text_volume import volume


def cell_codes(column: pa.Array) -> tuple[list[str | None], NDArray[Any]]:
    """The distinct texts, and each row's place among them."""
    if not pa.types.is_dictionary(column.type):
        column = as_text(column)
        if volume.repays_compiling and (found := text_kernels.encoded(column)):
            return found
        column = column.dictionary_encode()
    texts, rows = column.dictionary.tolist(), column.indices
    if rows.null_count:
        texts, rows = [*texts, None], rows.cast(pa.int32()).fill_null(len(texts))
    return texts, rows.to_numpy()
