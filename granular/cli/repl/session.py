"""What the REPL remembers between lines."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from granular.cli.assignments import full_row
from granular.cli.repl.document import Workspace
from granular.cli.repl.lines import Line
from granular.errors import GranularError
from granular.model.values import InvalidValue, reader_for
from granular.rulebase import RuleBase

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Session:
    workspace: Workspace = field(default_factory=Workspace)
    values: dict[str, object] = field(default_factory=dict)
    data: str | None = None  # the open table's path
    reading: dict[str, Any] = field(default_factory=dict)  # the options that it was opened with
    table: tuple[object, pd.DataFrame] | None = None  # with the column types that it was read for
    finished: bool = False
    # Kept for a script only: at a prompt, the user has seen these and moved on.
    failed_lines: list[int] = field(default_factory=list)
    check_failed: bool = False

    @property
    def rules(self) -> RuleBase:
        if not self.workspace.document.rules.model.statements:
            raise GranularError("there are no rules yet; load or learn some, or type them")
        return self.workspace.document.rules

    @property
    def row(self) -> dict[str, object]:
        return full_row(self.rules.model, self.values)

    def forget_invalid_values(self) -> list[str]:
        """Drop the values that the rules, after a change, no longer take; returns their names."""
        inputs, forgotten = self.workspace.document.rules.model.inputs, []
        for name, value in list(self.values.items()):
            try:
                reader_for(inputs[name])(value)
            except (KeyError, InvalidValue):
                del self.values[name]
                forgotten.append(name)
        return forgotten

    def require_table(self) -> str:
        if self.data is None:
            raise GranularError("there is no table yet; open one, as in 'table people.csv'")
        return self.data

    def require_saved(self, line: Line) -> None:
        if self.workspace.unsaved and not line.forced:
            raise GranularError(
                f"the rules have unsaved changes; 'save' them, or discard them with '{line.verb}!'"
            )
