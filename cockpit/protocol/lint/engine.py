"""What a rule is, what it may look at, and how rules are run."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from cockpit.protocol.anchors import texts_of
from cockpit.protocol.artifact import Item
from cockpit.protocol.deltas import excerpt
from cockpit.protocol.document import Document
from cockpit.protocol.lifecycle import LIFECYCLES, is_merged
from cockpit.protocol.project_anchors import CheckPlace, cited, unchecked
from cockpit.protocol.quotations import Misquote, Quotation
from cockpit.protocol.schema import ANOMALIES, ASSUMPTIONS, HYPOTHESES, SECTIONS, Section, snake
from cockpit.protocol.status import is_solved

Severity = Literal["error", "warning", "info"]
_SEVERITIES: dict[str, Severity] = {"E": "error", "W": "warning", "I": "info"}
_RANK = {"error": 0, "warning": 1, "info": 2}
# These ask for more work. It is not due until the first round is answered, nor once there is an answer.
_QUOTAS = frozenset(
    (
        *("ER-002", "WR-001", "IR-001", "EH-001", "EH-002", "EH-003", "WH-005", "EP-001"),
        *("ET-001", "WT-003", "EA-001", "EA-002", "EC-001", "WC-001", "WM-001"),
    )
)
# These find a gap in an item that an answer can do without.
_GAPS = frozenset(("ET-002", "ET-003", "EA-003", "EC-002"))

# The item that a finding is about, if any; what is wrong; and perhaps more facts, for the JSON.
Findings = Iterable[tuple[str | None, str] | tuple[str | None, str, dict[str, Any]]]


@dataclass
class Context:
    """What lint knows beyond the artifact. None means that such citations can't be checked."""

    transcript: Collection[int] | None = None
    evidence: Collection[str] | None = None
    passage_exists: Callable[[str], bool] | None = None
    check_place: CheckPlace = unchecked
    # These two are also given the event at which the citation was written, or 0.
    sections_at: Callable[[int], Iterable[int]] = lambda _: ()
    misquote: Callable[[Quotation, int], Misquote | None] | None = None
    # (item, what was changed) for each prediction that was changed after its result
    late_predictions: Collection[tuple[str, str]] = ()
    # (hypothesis, which killed one it repeats)
    repeats: Collection[tuple[str, str]] = ()
    # The first round still waits for an answer.
    waiting: bool = False
    min_hypotheses: int = 2
    max_hypotheses: int = 5
    severity: Mapping[str, Severity | Literal["off"]] = field(default_factory=dict)


class Subject:
    """A document under lint, with what many rules need worked out once."""

    def __init__(self, document: Document, context: Context) -> None:
        self.meta, self.artifact, self.layout = document.meta, document.artifact, document.layout
        self.context = context
        self._live = {
            name: [item for item in self.artifact.live(section) if not is_merged(item)]
            for name, section in SECTIONS.items()
        }
        # Only this tool writes `format`.
        self.is_own = "format" in self.meta
        # A thread that `ask` started is judged by its runs, and not by how much was written.
        self.needs_no_more = self.meta.get("asked") is True or is_solved(self.artifact)

    @cached_property
    def rivals(self) -> list[Item]:
        """Return the hypotheses with the killed ones, since killing them is the point.

        Another tool's unsolved artifact is held to that tool's rule, which counts only the live ones.
        """
        if self.is_own or self.needs_no_more:
            return self.artifact.section(HYPOTHESES)
        return self.live(HYPOTHESES)

    def places(self, anchor: str) -> dict[str, str | None]:
        """Return the lines and commits that an anchor cites, each with what is wrong with it."""
        return cited(anchor, self.context.check_place)

    def live(self, section: Section) -> list[Item]:
        return self._live[section.name]

    @cached_property
    def all_live(self) -> list[Item]:
        return [item for items in self._live.values() for item in items]

    @cached_property
    def prose(self) -> dict[str, str]:
        """All of each live item's text, and the reason for each kill, by id."""
        return {
            item.id: item.text("kill_reason") if item.killed else "\n".join(texts_of(item))
            for item in self.artifact.in_order()
            if not is_merged(item)
        }


@dataclass(frozen=True)
class Rule:
    """An id's first letter is its default severity. Ids never change."""

    id: str
    demand: str
    fix: str
    check: Callable[[Subject], Findings]

    @property
    def severity(self) -> Severity:
        return _SEVERITIES[self.id[0]]


class RuleSet(list[Rule]):
    def add(self, rule_id: str, demand: str, fix: str) -> Callable[[Callable[[Subject], Findings]], None]:
        return lambda check: self.append(Rule(rule_id, demand, fix, check))

    def require(self, rule_id: str, section: Section, name: str, why: str) -> None:
        """Every live item of a section must have a field."""
        words = name.replace("_", " ")

        def check(subject: Subject) -> Findings:
            return [(item.id, f"{item.id} has no {words}") for item in subject.live(section) if not item.stated(name)]

        self.append(Rule(rule_id, f"Every {section.noun} gives its {words}: {why}.", f"EDIT it to set {name}.", check))

    def known_status(self, rule_id: str, section: Section) -> None:
        states = LIFECYCLES[section.name].states

        @self.add(rule_id, f"Every {section.noun}'s status is on its scale.", f"Use one of: {', '.join(states)}.")
        def check(subject: Subject) -> Findings:
            for item in subject.live(section):
                # Other tools write a comment after the status.
                known = any(f"{snake(item.state[:40])}_".startswith(f"{state}_") for state in states)
                if not known and (item.state or section in (ASSUMPTIONS, ANOMALIES)):
                    yield (
                        item.id,
                        f"{item.id} has " + (f"the status {excerpt(item.state)}" if item.state else "no status"),
                    )

    def at_least(self, rule_id: str, section: Section, count: int, why: str) -> None:
        def check(subject: Subject) -> Findings:
            if (found := len(subject.live(section))) < count:
                yield None, f"{section.title} has {found} of the {count} items it needs"

        demand = f"{section.title} has at least {count} live items: {why}."
        self.append(Rule(rule_id, demand, f"ADD to {section.name}.", check))


@dataclass(frozen=True)
class Violation:
    id: str
    severity: Severity
    message: str
    fix: str
    item: str | None
    details: dict[str, Any] = field(default_factory=dict, hash=False)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "details"} | self.details


@dataclass
class Report:
    violations: list[Violation]

    @property
    def summary(self) -> dict[str, int]:
        counted = [violation.severity for violation in self.violations]
        return {"errors": counted.count("error"), "warnings": counted.count("warning"), "info": counted.count("info")}

    @property
    def valid(self) -> bool:
        return not self.summary["errors"]

    def to_json(self) -> dict[str, Any]:
        return {"valid": self.valid, "summary": self.summary, "violations": [one.to_json() for one in self.violations]}


def run(rules: Iterable[Rule], document: Document, context: Context) -> Report:
    subject = Subject(document, context)
    violations = []
    for rule in rules:
        if rule.id in _QUOTAS and (subject.needs_no_more or context.waiting):
            continue
        usual = "info" if rule.id in _GAPS and subject.needs_no_more else rule.severity
        severity = context.severity.get(rule.id.upper(), usual)
        if severity != "off":
            violations += [
                Violation(rule.id, severity, one[1], rule.fix, one[0], *one[2:]) for one in rule.check(subject)
            ]
    return Report(sorted(violations, key=lambda violation: (_RANK[violation.severity], violation.id)))
