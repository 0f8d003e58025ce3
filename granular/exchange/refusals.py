"""Collects what an export cannot express, each with its line."""

from __future__ import annotations

from granular.errors import Problem, RulesError
from granular.exchange.remarks import Remark
from granular.language.writer import statement_text
from granular.model.conditions import IsMissing, atoms
from granular.model.model import Model
from granular.model.statements import Output, Statement
from granular.rulebase import RuleBase


class Refusals:
    def __init__(self, rules: RuleBase, target: str) -> None:
        self._rules, self._target = rules, target
        self._problems: dict[Problem, None] = {}

    def __call__(self, statement: Statement, what: str, remedy: str) -> None:
        text = statement_text(statement, self._rules.model)
        message = f"{self._target} cannot express {what}; {remedy}"
        place = self._rules.file, statement.layout.line, 1, len(text), text
        self._problems[Problem(message, *place)] = None

    def raise_any(self) -> None:
        if self._problems:
            raise RulesError(self._problems)


def refuse_what_is_not_plain(model: Model, refuse: Refusals) -> None:
    """The parts of the language that a plain Mamdani system has no way to say."""
    for let in model.lets.values():
        refuse(let, f"'let {let.name}'", "make it an input, and compute it in the data")
    for declared in model.inputs.values():
        if declared.missing:
            remedy = "remove them, and leave out the rows that have one"
            refuse(declared, f"the missing codes of {declared.name!r}", remedy)
    for rule in model.rules:
        for atom, _ in atoms(rule.condition):
            if isinstance(atom, IsMissing):
                refuse(rule, f"'{atom.variable} is missing'", "it has no unknown values")
    for decide in model.decisions.values():
        refuse(decide, "'decide'", "remove the line to export the degrees alone")
    for output in model.all(Output):
        shapeless = [name for name in output.classes if name not in model.terms[output.name]]
        if output.any_of:
            refuse(output, "'any of'", "remove those words to export the degrees alone")
        # A defuzzifier tells that the number matters, so stand-in shapes will not do.
        if shapeless and (
            model.terms[output.name] or Remark.read(output.layout.beside).defuzzifier
        ):
            refuse(output, f"the class {shapeless[0]!r} without a shape", "give it one")
