"""From a path in any format to a `RuleBase`."""

from __future__ import annotations

import warnings
from pathlib import Path

from granular.errors import FileError, Problem
from granular.files import TABLE_SUFFIXES, StrPath, foreign_format, read_text
from granular.language.limits import MAX_FILE_BYTES
from granular.rulebase import RuleBase, parse


def load(path: StrPath) -> RuleBase:
    """Read a rule file, or import a fuzzy system from a file named .fll, .fcl or .fis."""
    rules, _, losses = load_with_notes(path)
    for loss in losses:
        warnings.warn_explicit(loss.message, UserWarning, loss.file, loss.line)
    return rules


def load_with_notes(path: StrPath) -> tuple[RuleBase, list[Problem], list[Problem]]:
    """The rules, what an import changed without changing a degree, and what it could not read."""
    if "\n" in str(path):
        raise FileError("expected a path, not the text of rules; pass that to `granular.parse`")
    if Path(path).suffix.lower() in TABLE_SUFFIXES:
        raise FileError(f"{path} is named as a table, not as rules; the rule file comes first")
    text = read_text(path, MAX_FILE_BYTES)
    if (kind := foreign_format(path)) is None:
        return parse(text, str(path)), [], []
    from granular.exchange.importing.translation import translate  # a rule file should not wait

    return translate(text, str(path), kind)
