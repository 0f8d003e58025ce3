"""A table for a rule base, with the columns that hold its true labels."""

from __future__ import annotations

from typing import Any

import pandas as pd

from granular.audit.evaluation.labels import label_columns, label_names
from granular.model.model import Model
from granular.tables import declared_types, read_table


def read_labelled(
    model: Model, path: str, targets: list[str], output: str | None, reading: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The table and its label columns, which stay text so that `007` and `None` are classes.

    Without `targets`, the labels are the columns named after an output or its labels, if any are.
    """
    choices = label_names(model, targets, output)
    types = declared_types(model)
    classes = tuple(name for each in model.outputs.values() for name in each.classes)
    for name in {name for names in choices for name in names} - model.used_inputs.keys():
        types["categories"][name] = classes
    table = read_table(path, file_rows=True, **types, **reading)
    return table, label_columns(model, table, targets, output)
