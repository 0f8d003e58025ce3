"""Tables as people save them: files to DataFrames, and back."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from granular.tables.extending import extend_table as extend_table
    from granular.tables.options import ReadOptions as ReadOptions
    from granular.tables.reading import declared_types as declared_types
    from granular.tables.reading import read_table as read_table
    from granular.tables.training import TrainingTable as TrainingTable
    from granular.tables.training import read_training as read_training
    from granular.tables.writing import write_table as write_table

# Each name is imported on first use, so that `options` and `headings` need not wait for pandas.
_HOMES = {
    "extend_table": "extending",
    "ReadOptions": "options",
    "declared_types": "reading",
    "read_table": "reading",
    "TrainingTable": "training",
    "read_training": "training",
    "write_table": "writing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
