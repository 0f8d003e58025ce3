"""REPL commands that test the rules, against themselves, another version or a table."""

from __future__ import annotations

import re
from dataclasses import replace

import granular
from granular.cli.output import print_view
from granular.cli.repl.asking import find_name
from granular.cli.repl.data import frame
from granular.cli.repl.lines import Line, split_words
from granular.cli.repl.session import Session
from granular.errors import GranularError


def check(session: Session, line: Line) -> None:
    from granular.display.findings import findings_view
    from granular.display.progress import progress_bar

    with progress_bar("Checking") as progress:
        findings = granular.check(session.rules, strict="--strict" in line.words, progress=progress)
    print_view(findings_view(findings, "--all" in line.words))
    session.check_failed |= not findings.passed


def why_not(session: Session, line: Line) -> None:
    target, _, fixed = line.rest.partition("--fixed")
    if not target.strip():
        raise GranularError("name a class, as in 'why-not approve --fixed age'")
    name = " ".join(split_words(target))
    print_view(granular.why_not(session.rules, session.row, name, fixed=split_words(fixed, ",")))


def diff(session: Session, line: Line) -> None:
    from granular.display.diff import diff_view

    rest, everything = re.subn(r"(^|\s)--all(?!\S)", "", line.rest)
    path = replace(line, rest=rest.strip()).path
    old = granular.load(path) if path else session.workspace.as_on_disk().rules
    table = frame(session) if session.table_arguments else None
    print_view(diff_view(granular.diff(old, session.rules, table), bool(everything)))


def evaluate(session: Session, line: Line) -> None:
    rules, table = session.rules, frame(session)
    names = [find_name(n, list(table.columns), "column") for n in split_words(line.rest, ",")]
    print_view(granular.evaluate(rules, table, table[names] if names else None))
