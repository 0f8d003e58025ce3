"""An evaluation for reading."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from granular.audit.evaluation import Evaluation
from granular.display.console import text
from granular.display.figures import plain_table
from granular.induction.estimates import Estimate
from granular.language.figures import percent
from granular.model.names import count, listing

_MOST_RULES = 60
_MOST_ROWS = 20
_MOST_CLASSES = 30  # in a confusion table; past that, only the commonest mistakes are listed
_WIDEST_HEADING = 11
_SHARES = ("accuracy", "precision", "recall", "specificity", "auc")


def evaluation_view(found: Evaluation) -> RenderableType:
    parts: list[RenderableType] = [*_headline(found), _summary(found)]
    parts += _section("Classes, with 95% intervals", _class_table(found.classes))
    if len(found.levels):
        parts += _section("Granules", _class_table(found.granules))
        parts += _section("Levels, the coarsest first", _level_table(found))
    title = "Hits and misses" if found.multilabel else "Confusion: true label down, answer across"
    parts += _section(title, _Confusion(found.confusion, found.multilabel is None))
    if len(found.rules):
        parts += _section("Rules", *_rule_table(found.rules))
    if len(found.unclaimed.rows):
        parts += _section("Rows that no class claims", *_unclaimed(found))
    return Group(*parts)


def _section(title: str, *parts: RenderableType) -> list[RenderableType]:
    return [Text(f"\n{title}", "bold"), *parts]


def _headline(found: Evaluation) -> Iterator[Text]:
    rows, rules = count(found.rows, "row"), found.rulebase
    if folds := found.folds:
        sizes = f"{folds.rules:,.0f} rules and {folds.conditions:,.0f} conditions"
        yield text(f"{found.output} on {rows}, held out in {folds.count} folds", "bold")
        yield Text(f"{sizes} a fold; all rows give fingerprint {found.fingerprint}", "dim")
    else:
        name = "" if rules.file.startswith("<") else f"{rules.file}: "
        yield text(f"{name}{found.output} on {rows}", "bold")
        yield Text(f"fingerprint {found.fingerprint}", "dim")
    if found.unlabelled:
        yield Text(f"Set aside {count(found.unlabelled, 'row')} with no label.", "yellow")
    if unknown := found.unknown_labels:
        rows = count(sum(unknown.values()), "row")
        yield text(f"The rules have no class {listing(unknown, 'or')} ({rows}).", "yellow")
    yield Text()


def _percent(share: float) -> str:
    return "–" if math.isnan(share) else percent(share)


def _interval(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"{percent(low)}–{percent(high)}".replace("%", "")


def _summary(found: Evaluation) -> Table:
    table = Table.grid(padding=(0, 2))
    for justify in ("left", "right", "left", "left"):
        table.add_column(justify=justify, no_wrap=len(table.columns) < 3)

    def add(name: str, figure: float | str, note: str = "") -> None:
        ends = _interval(figure.low, figure.high) if isinstance(figure, Estimate) else ""
        shown = figure if isinstance(figure, str) else _percent(figure)
        table.add_row(name, Text(shown, "bold"), Text(ends, "dim"), Text(note, "dim"))

    spread = f"sd over folds {found.folds.spread:.1%}" if found.folds else ""
    if several := found.multilabel:
        add("macro F1", f"{several.macro_f1:.3f}")
        add("micro F1", f"{several.micro_f1:.3f}")
        add("Hamming loss", f"{several.hamming_loss:.3f}", "the share of wrong cells")
        add("Jaccard", f"{several.jaccard:.3f}", f"{several.labels_a_row:.2f} true labels a row")
    add("all labels right" if several else "accuracy", found.accuracy, spread)
    if found.guessed_accuracy != found.accuracy:
        add("  when guessing", found.guessed_accuracy, "if every row must get an answer")
    if not several:
        add("balanced accuracy", found.balanced_accuracy, "the mean recall")
    size = "" if math.isnan(found.answer_size) else f"mean answer size {found.answer_size:.2f}"
    add("hit rate", found.hit_rate, size)
    add("no match", found.no_match, count(found.statuses["no-match"], "row"))
    for status in ("tie", "undecided"):
        if rows := found.statuses[status]:
            fate = "guessed" if found.guess else "counted as wrong"
            add(status, rows / found.rows, f"{count(rows, 'row')}, {fate}")
    if finest := found.finest:
        answers = f"{_percent(finest.classes)} get a class, {_percent(finest.granules)} a granule"
        add(f"finest at {finest.threshold:g}", finest.accuracy, answers)
    return table


def _with_interval(row: pd.Series[Any], name: str) -> Text:
    ends = _interval(row[f"{name}_low"], row[f"{name}_high"])
    return Text.assemble(_percent(row[name]), ("\n" * bool(ends) + ends, "dim"))


def _class_table(scores: pd.DataFrame) -> Table:
    table = plain_table("", "rows", *_SHARES[:-1], "AUC")
    for name, row in scores.iterrows():
        shares = (_with_interval(row, share) for share in _SHARES)
        table.add_row(text(str(name)), f"{row['rows']:,.0f}", *shares)
    return table


def _level_table(found: Evaluation) -> Table:
    table = plain_table("", "", "accuracy", "guessing", "hit rate", "size", left=2)
    for level, row in found.levels.iterrows():
        names = row["names"]
        table.add_row(
            str(level),
            text(", ".join(names) if level != len(found.levels) else f"the {len(names)} classes"),
            _with_interval(row, "accuracy"),
            _percent(row["guessed_accuracy"]),
            _percent(row["hit_rate"]),
            "–" if math.isnan(row["answer_size"]) else f"{row['answer_size']:.2f}",
        )
    return table


@dataclass(frozen=True)
class _Confusion:
    counts: pd.DataFrame
    square: bool

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if self.square and max(self.counts.shape) > _MOST_CLASSES:
            yield Text("Too many classes for a table; these are the commonest mistakes.", "dim")
            yield self._mistakes()
            return
        labels = [str(label) for label in self.counts.index]
        first = min(max(map(cell_len, labels)), options.max_width // 3)
        for group in self._groups(options.max_width - first):
            table = plain_table("", *(str(self.counts.columns[k]) for k in group))
            table.columns[0].max_width = first
            for column, k in zip(table.columns[1:], group, strict=True):
                column.width = self._width(k)
            for row, label in enumerate(labels):
                table.add_row(text(label), *(self._cell(row, k) for k in group))
            yield table

    def _width(self, column: int) -> int:
        words = str(self.counts.columns[column]).split(" ")
        heading = min(_WIDEST_HEADING, max(map(cell_len, words)))
        return max(heading, len(f"{self.counts.iloc[:, column].max():,}"))

    def _groups(self, room: int) -> Iterator[list[int]]:
        group: list[int] = []
        for column in range(self.counts.shape[1]):
            if group and sum(self._width(k) + 2 for k in [*group, column]) > room - 1:
                yield group
                group = []
            group.append(column)
        yield group

    def _cell(self, row: int, column: int) -> Text:
        rows = int(self.counts.to_numpy()[row, column])
        right = self.counts.index[row] == self.counts.columns[column]
        return Text(f"{rows:,}", "green" * right) if rows else Text("·", "dim")

    def _mistakes(self) -> Table:
        counts = self.counts.to_numpy()
        table = plain_table("true", "answer", "rows", left=2)
        cells = sorted(zip(*counts.nonzero(), strict=True), key=lambda cell: -counts[cell])
        named = ((self.counts.index[r], self.counts.columns[c], counts[r, c]) for r, c in cells)
        for true, answer, rows in [cell for cell in named if cell[0] != cell[1]][:_MOST_ROWS]:
            table.add_row(text(true), text(answer), f"{rows:,}")
        return table


def _rule_table(rules: pd.DataFrame) -> Iterator[RenderableType]:
    table = plain_table("line", "rule", "covers", "precision", "only", left=2)
    table.columns[0].min_width, table.columns[1].ratio, table.expand = 4, 1, True
    for _, row in rules.nlargest(_MOST_RULES, "covered").sort_values("line").iterrows():
        figures = f"{row['covered']:,}", _percent(row["precision"]), f"{row['only']:,}"
        table.add_row(str(row["line"]), text(row["text"]), *figures)
    yield table
    yield Text("only: rows of its class that it covers and no other rule of the class does", "dim")
    if len(rules) > _MOST_RULES:
        yield Text(f"The {_MOST_RULES} widest of {len(rules):,} rules; --json has them all.", "dim")


def _unclaimed(found: Evaluation) -> Iterator[Text]:
    unclaimed = found.unclaimed
    yield text(f"{count(len(unclaimed.rows), 'row')}: {_some(unclaimed.rows, len(unclaimed.rows))}")
    if labels := unclaimed.labels:
        counted = (f"{name} ({rows:,})" for name, rows in labels.items())
        yield text(f"Their labels: {_some(counted, len(labels))}")
    if unclaimed.rule:
        others = count(unclaimed.covered - unclaimed.correct, "other row")
        alike = unclaimed.correct > max(1, len(unclaimed.rows) / 3)
        verdict = "A class or a rule may be missing." if alike else "They have little in common."
        yield Text(f"{verdict} This covers {unclaimed.correct:,} of them and {others}:")
        yield text(f"  {unclaimed.rule}", "cyan")


def _some(items: Iterable[object], total: int) -> str:
    shown = ", ".join(str(item) for item, _ in zip(items, range(_MOST_ROWS), strict=False))
    return shown + (f" and {total - _MOST_ROWS:,} more" if total > _MOST_ROWS else "")
