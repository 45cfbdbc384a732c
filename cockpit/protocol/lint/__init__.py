"""Lint: the rules that a program can decide about an artifact."""

from cockpit.protocol.document import Document
from cockpit.protocol.lint import content, engine, provenance, registers, structure
from cockpit.protocol.lint.engine import Context, Report, Rule, Severity, Violation

__all__ = ["RULES", "Context", "Report", "Rule", "Severity", "Violation", "lint"]

RULES: dict[str, Rule] = {
    rule.id: rule for module in (structure, content, registers, provenance) for rule in module.rules
}


def lint(document: Document, context: Context) -> Report:
    return engine.run(RULES.values(), document, context)
