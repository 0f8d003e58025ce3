"""The table of REPL commands, and the choice of one for a line."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click
from rich.table import Column, Table

from granular.cli.output import print_error, print_note, print_view
from granular.cli.repl import asking, auditing, changing, data, exporting
from granular.cli.repl.lines import (
    TAKE_A_STATEMENT,
    Line,
    starts_labelled_rule,
    starts_statement,
    without_comment,
)
from granular.cli.repl.session import Session
from granular.display.console import text
from granular.errors import GranularError
from granular.files import TABLE_SUFFIXES
from granular.language.tokens import tokenize
from granular.model.names import suggestion


class Command(NamedTuple):
    usage: str
    summary: str
    run: Callable[[Session, Line], None]


def _help(_session: Session, _line: Line) -> None:
    table = Table.grid(Column(style="bold", no_wrap=True), Column(), padding=(0, 2))
    table.add_row("age=30 hours=47", "Set values, keeping the rest; age=? makes one missing.")
    table.add_row("if ... then ...", "Add a rule, or add or retype any other statement.")
    table.add_row("old = rising(5, 9)", "Reshape or add a term. Put 'age:' first to say whose.")
    for name, command in COMMANDS.items():
        table.add_row(text(f"{name} {command.usage}"), text(command.summary))
    print_view(table)
    print_note("RULE is a label or 'line 12'. A '!' as in 'quit!' discards or overwrites.")
    print_note("learn, predict, graph, report and convert have options; see 'learn --help'.")


def _load(session: Session, line: Line) -> None:
    names = [Path(word).suffix.lower() for word in (line.name, *line.rest.split()[:1])]
    (data.table if set(names) & TABLE_SUFFIXES else changing.load)(session, line)


COMMANDS = {
    "degrees": Command("", "Show the current values and degrees again.", asking.answer),
    "why": Command("[CLASS]", "Explain the degrees, or a class; also 'explain'.", asking.why),
    "why-not": Command(
        "CLASS", "Find the least change that gives it; --fixed INPUTS.", auditing.why_not
    ),
    "terms": Command("[INPUT]", "Show the memberships of an input's terms.", asking.terms),
    "clear": Command("", "Forget all the values.", asking.clear),
    "show": Command("", "Print the rules.", asking.show),
    "relevance": Command("", "Show the features that each class's rules use.", asking.relevance),
    "check": Command(
        "[--strict] [--all]", "Run the tests, and look for gaps and conflicts.", auditing.check
    ),
    "diff": Command(
        "[FILE] [--all]", "Compare with the saved rules, or with a file.", auditing.diff
    ),
    "add": Command("STATEMENT", "The same as typing the statement.", changing.add),
    "replace": Command("RULE if ...", "Put another rule in a rule's place.", changing.replace),
    "drop": Command("RULE", "Remove a rule, or a let, term or decide.", changing.drop),
    "undo": Command("", "Take back the last change.", changing.undo),
    "table": Command("DATA", "Open a table.", data.table),
    "row": Command("N", "Take the values from the table's row N, counted from 1.", data.row),
    "learn": Command("COLUMN", "Learn rules from the table.", data.learn),
    "evaluate": Command("[COLUMN]", "Score the rules on the table.", auditing.evaluate),
    "predict": Command("[OUT]", "Classify the table's rows.", exporting.predict),
    "graph": Command("[OUT]", "Show how the classes relate.", exporting.with_any_table),
    "report": Command("OUT.html", "Write a page for a reviewer.", exporting.with_any_table),
    "convert": Command("OUT", "Export the rules as .sql or .fll.", exporting.convert),
    "load": Command("FILE", "Open a rule file or a table.", _load),
    "reload": Command("", "Read the rule file again.", changing.load),
    "save": Command("[FILE]", "Write the rules, with their comments.", changing.save),
    "help": Command("", "Show this list.", _help),
    "quit": Command("", "Leave; so does Ctrl-D.", changing.leave),
}
_ALIASES = {"exit": "quit", "q": "quit", "?": "help", "explain": "why", "rules": "show"}
_FEWER_OPTIONS = ("check", "diff", "evaluate")  # than the commands of the same name
VERBS = {*COMMANDS, *_ALIASES}


def execute(session: Session, typed: str) -> bool:
    """Carry out one entry, and say whether that worked. A mistake is printed, and ends nothing."""
    try:
        _dispatch(session, typed.strip())
    except BrokenPipeError:
        raise
    except (GranularError, OSError) as error:
        print_error(error)
    except click.ClickException as error:
        print_error(GranularError(error.format_message()))
    except click.exceptions.Exit:  # after a command's --help
        return True
    except Exception:  # a fault of ours must not cost the user's edits
        traceback.print_exc(file=sys.stderr)
    else:
        return True
    return False


def _dispatch(session: Session, typed: str) -> None:
    if "\ufffd" in typed:  # or a name would be saved with this in place of its letters
        raise GranularError("this line is not UTF-8 text")
    tokens, line = tokenize(typed), Line.of(typed)
    if line.verb not in TAKE_A_STATEMENT:
        line = Line.of(without_comment(typed))
    verb = _ALIASES.get(line.verb, line.verb)
    is_label = verb not in TAKE_A_STATEMENT and starts_labelled_rule(tokens)  # as `Check age:` is
    if verb in COMMANDS and not (is_label or line.rest.startswith("=")):
        _refuse_extras(verb, line)
        COMMANDS[verb].run(session, line)
    elif starts_statement(tokens):
        changing.add(session, Line("add", False, typed))
    elif "=" in typed:
        asking.assign(session, without_comment(typed).removeprefix("query "))
    else:
        hint = suggestion(line.verb, COMMANDS)
        hint = hint if hint.endswith("?") else "; type 'help', or values as in age=30"
        raise GranularError(f"there is no command {line.verb[:40]!r}{hint}")


def _refuse_extras(verb: str, line: Line) -> None:
    """A word that was passed over, such as `check --level 0.9`, would give a false answer."""
    usage = COMMANDS[verb].usage
    for word in line.rest.split():
        if f"[{word}]" in usage:
            continue
        if verb in _FEWER_OPTIONS and word.startswith("--"):
            raise GranularError(f"{verb} has no {word[:40]} here; save, and run `granular {verb}`")
        if not usage or usage.startswith("[--"):
            raise GranularError(f"{verb} takes nothing such as {word[:40]!r}")
