"""The artifact's seven sections: their ids, their fields, and the other names that both go by."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

FieldKind = Literal["text", "patch", "flag", "list", "map", "score", "object", "references"]

SCORE_KEYS = ("likelihood_ratio", "cost", "speed", "ambiguity")
RELATIONS = ("extends", "refines", "refutes", "informed_by", "supersedes", "replicates")
KILL_FIELDS = ("killed", "killed_by", "killed_at", "kill_reason")
# As a patch, this stands for what the author has changed in its own copy of the project.
WORKSPACE = "workspace"
# What a test says to the cockpit, which will do in place of what it says in words.
STAND_INS = {
    "procedure": "command",
    "expected_outcomes": "checks",
    "discriminates": "checks",
    "potency_check": "control",
}


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    kind: FieldKind = "text"
    required: bool = False
    synonyms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Section:
    name: str
    prefix: str
    title: str
    noun: str
    synonyms: tuple[str, ...]
    listed: tuple[Field, ...]
    # The field that says what the item is, and the one that holds its lifecycle state.
    main: str
    state: str | None = None
    fields: dict[str, Field] = field(init=False)
    _names: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        names = {other: known.name for known in self.listed for other in (*known.synonyms, snake(known.label))}
        object.__setattr__(self, "fields", {known.name: known for known in self.listed})
        object.__setattr__(self, "_names", names | {known.name: known.name for known in self.listed})

    def field_named(self, written: str) -> str | None:
        """The field that a key or label stands for, in any letter case."""
        return self._names.get(written) or self._names.get(snake(written))


@lru_cache(maxsize=1024)
def snake(words: str) -> str:
    """`Potency check`, `potencyCheck` and `POTENCY-CHECK` all become `potency_check`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", words)).strip("_").lower()


_NAME = Field("name", "Name", synonyms=("title",))
_ANCHORS = Field("anchors", "Anchors", "list", True, ("anchor", "citations", "sources", "grounding"))
_CITES = Field("anchors", "Anchors", "list", synonyms=_ANCHORS.synonyms)
_RESTS_ON = Field("assumptions", "Assumptions", "list", synonyms=("depends_on",))
_PATCH = Field("patch", "Patch", "patch")
_REFERENCES = Field("references", "References", "references")

RESEARCH_THREAD = Section(
    "research_thread",
    "RT",
    "Research Thread",
    "research thread",
    ("rt", "thread", "question", "research_question"),
    (
        Field("statement", "RT", required=True, synonyms=("question", "research_question")),
        Field("context", "Context", required=True, synonyms=("background",)),
        Field("why_it_matters", "Why it matters", required=True, synonyms=("why", "significance")),
        _ANCHORS,
        Field("check", "Check"),
        Field("guard", "Guard"),
    ),
    main="statement",
)
HYPOTHESES = Section(
    "hypothesis_slate",
    "H",
    "Hypothesis Slate",
    "hypothesis",
    ("hypotheses", "hypothesis", "hypotheses_slate"),
    (
        _NAME,
        Field("claim", "Claim", required=True, synonyms=("statement", "hypothesis")),
        Field("mechanism", "Mechanism", required=True),
        _ANCHORS,
        Field("third_alternative", "Third alternative", "flag", synonyms=("is_third_alternative",)),
        Field("state", "State", synonyms=("status",)),
        Field("parent", "Parent"),
        Field("same_as", "Same as"),
        Field("joins", "Joins", "list"),
        Field("credited", "Credited", "list"),
        Field("differs", "Differs"),
        _PATCH,
        _RESTS_ON,
        _REFERENCES,
    ),
    main="claim",
    state="state",
)
PREDICTIONS = Section(
    "predictions_table",
    "P",
    "Predictions Table",
    "prediction",
    ("predictions", "prediction", "prediction_table"),
    (
        Field("condition", "Observation/Condition", required=True, synonyms=("observation",)),
        Field("predictions", "Predictions", "map", True, ("outcomes", "expected_outcomes")),
        _CITES,
        _REFERENCES,
    ),
    main="condition",
)
TESTS = Section(
    "discriminative_tests",
    "T",
    "Discriminative Tests",
    "test",
    ("tests", "test", "discriminative_test", "discriminating_tests", "experiments"),
    (
        _NAME,
        Field("test_id", "Test ID"),
        Field("procedure", "Procedure", required=True, synonyms=("test_description", "method", "design", "protocol")),
        Field("discriminates", "Discriminates", required=True, synonyms=("separates", "distinguishes")),
        Field("expected_outcomes", "Expected outcomes", "map", True, ("outcomes", "expected", "expected_results")),
        Field("boldness", "Boldness", "map"),
        Field("potency_check", "Potency check", required=True, synonyms=("potency", "potency_controls")),
        Field("feasibility", "Feasibility"),
        Field("score", "Evidence-per-week score", "score", synonyms=("scores",)),
        Field("command", "Command"),
        Field("checks", "Checks", "map"),
        Field("control", "Control"),
        Field("rev", "Rev"),
        _PATCH,
        Field("repeat", "Repeat"),
        Field("about", "About"),
        Field("status", "Status", synonyms=("state",)),
        Field("last_run", "Last run", "object"),
        Field("actual_outcomes", "Actual outcomes", "map"),
        Field("verdicts", "Verdicts", "map"),
        _RESTS_ON,
        _CITES,
        _REFERENCES,
    ),
    main="procedure",
    state="status",
)
ASSUMPTIONS = Section(
    "assumption_ledger",
    "A",
    "Assumption Ledger",
    "assumption",
    ("assumptions", "assumption", "assumptions_ledger"),
    (
        _NAME,
        Field("statement", "Statement", required=True, synonyms=("assumption", "claim")),
        Field("load", "Load", required=True, synonyms=("load_description",)),
        Field("test", "Test", required=True, synonyms=("check", "how_to_test")),
        Field("status", "Status", synonyms=("state",)),
        Field("scale_check", "Scale check", "flag", synonyms=("is_scale_check",)),
        Field("calculation", "Calculation"),
        Field("implication", "Implication"),
        Field("affects", "Affects", "list", synonyms=("affects_hypotheses", "affects_tests")),
        _RESTS_ON,
        _CITES,
        _REFERENCES,
    ),
    main="statement",
    state="status",
)
ANOMALIES = Section(
    "anomaly_register",
    "X",
    "Anomaly Register",
    "anomaly",
    ("anomalies", "anomaly"),
    (
        _NAME,
        Field("observation", "Observation", required=True, synonyms=("anomaly",)),
        Field("conflicts_with", "Conflicts with", "list", True, ("conflicts",)),
        Field("status", "Quarantine status", synonyms=("state",)),
        Field("resolution_plan", "Resolution plan", synonyms=("resolution",)),
        _CITES,
        _REFERENCES,
    ),
    main="observation",
    state="status",
)
CRITIQUES = Section(
    "adversarial_critique",
    "C",
    "Adversarial Critique",
    "critique",
    ("critiques", "critique", "adversarial_critiques"),
    (
        _NAME,
        Field("target", "Target"),
        Field("attack", "Attack", required=True, synonyms=("critique", "objection")),
        Field(
            "evidence", "Evidence", required=True, synonyms=("evidence_to_confirm", "evidence_that_would_confirm_this")
        ),
        Field("current_status", "Current status", required=True),
        Field("real_third_alternative", "Real third alternative", "flag"),
        Field("proposed_alternative", "Proposed alternative"),
        Field("status", "Status", synonyms=("state",)),
        _CITES,
        _REFERENCES,
    ),
    main="attack",
    state="status",
)

SECTIONS = {
    section.name: section
    for section in (RESEARCH_THREAD, HYPOTHESES, PREDICTIONS, TESTS, ASSUMPTIONS, ANOMALIES, CRITIQUES)
}
BY_PREFIX = {section.prefix: section for section in SECTIONS.values()}
_SECTION_NAMES = {name: section for section in SECTIONS.values() for name in (section.name, *section.synonyms)}

ITEM_ID = re.compile(r"(?<![\w#-])([HPTAXC])(\d{1,9})(?!\w)")
# `H-cache-1` is an author's own name for an item, and not a compound id.
_ID_FORMS = re.compile(r"(DT|[HPTAXC])(?:-RS[\w.-]*-|-\w[\w.-]*-(?=\d{3})|[-_ ])?(\d{1,9})", re.IGNORECASE)


def section_named(written: str) -> Section | None:
    return _SECTION_NAMES.get(written) or _SECTION_NAMES.get(re.sub(r"^\d_", "", snake(written)))


def short_id(written: str) -> str | None:
    """`h2`, `H-002` and `H-RS20251230-002` all become `H2`."""
    written = written.strip()
    if written.upper() == "RT":
        return "RT"
    found = _ID_FORMS.fullmatch(written) if len(written) < 200 else None
    return f"{found[1][-1].upper()}{int(found[2])}" if found else None


def session_in(written: str) -> str:
    """The middle of a compound id."""
    return written.strip().partition("-")[2].rpartition("-")[0] if short_id(written) else ""


def ids_in(text: str) -> list[str]:
    return [found[0] for found in ITEM_ID.finditer(text)]


@lru_cache(maxsize=65536)
def id_number(item_id: str) -> int:
    found = ITEM_ID.fullmatch(item_id)
    return int(found[2]) if found else 0
