"""Lint: the rules that a program can decide about an artifact."""

from cockpit.protocol.document import Document
from cockpit.protocol.lint import content, engine, provenance, registers, structure
from cockpit.protocol.lint.engine import Context, Report, Rule, Severity, Violation
from cockpit.protocol.lint.folding import fold

__all__ = ["RULES", "Context", "Report", "Rule", "Severity", "Violation", "fold", "lint", "listed"]

_ALL = [*structure.rules, *content.rules, *registers.rules, *provenance.rules]
RULES: dict[str, Rule] = {rule.id: rule for rule in _ALL}
assert len(RULES) == len(_ALL), "two lint rules have one id"


def lint(document: Document, context: Context) -> Report:
    return engine.run(RULES.values(), document, context)


def listed() -> list[Rule]:
    """By section, and the gravest first."""
    return sorted(RULES.values(), key=lambda rule: (rule.id[1], "EWI".index(rule.id[0]), rule.id))
