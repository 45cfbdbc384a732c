"""How items refer to each other."""

from functools import lru_cache

from cockpit.protocol.artifact import Artifact, Item, as_text
from cockpit.protocol.deltas import Delta
from cockpit.protocol.schema import HYPOTHESES, TESTS, ids_in, short_id

# Fields whose keys are hypotheses, fields that list ids, and fields that hold one id.
KEYED_FIELDS = ("predictions", "expected_outcomes", "checks", "boldness", "actual_outcomes", "verdicts")
LIST_FIELDS = ("conflicts_with", "affects", "assumptions", "joins")
ID_FIELDS = ("target", "parent", "same_as", "resolved_by", "test_used")
# Fields of prose in which ids are read too.
PROSE_FIELDS = ("discriminates", "load", "reason")
POINTING_FIELDS = frozenset((*KEYED_FIELDS, *LIST_FIELDS, *ID_FIELDS, *PROSE_FIELDS, "patch"))


@lru_cache(maxsize=4096)
def key_id(key: str) -> str | None:
    """The item that a key such as `H1` or `H1-roles-help` stands for."""
    return next(iter(ids_in(key)), None) or short_id(key)


def said_of(item: Item, field: str, hypothesis: str) -> str:
    """What one of the KEYED_FIELDS holds for a hypothesis."""
    return next((as_text(text) for key, text in item.mapping(field).items() if key_id(key) == hypothesis), "")


def expected_of(test: Item, hypothesis: str) -> str:
    """Return what a test expects under a hypothesis: the outcome in words, or else the condition."""
    return said_of(test, "expected_outcomes", hypothesis) or said_of(test, "checks", hypothesis)


def tested_by(test: Item, hypotheses: list[Item]) -> set[str]:
    """The hypotheses that a test speaks of, by id or by name."""
    named = {key_id(key) or key for key in test.mapping("expected_outcomes") | test.mapping("checks")}
    discriminates = test.text("discriminates")
    lowered = discriminates.lower()
    by_name = {item.id for item in hypotheses if item.text("name") and item.text("name").lower() in lowered}
    return {item_id for item_id in (*named, *ids_in(discriminates), *by_name) if item_id.startswith(HYPOTHESES.prefix)}


def killed_by_test(artifact: Artifact, hypothesis: Item) -> bool:
    """Say whether a hypothesis was killed in the name of a test, or against a result that it violated."""
    if not hypothesis.killed:
        return False
    tests, named = artifact.section(TESTS), ids_in(hypothesis.text("kill_reason"))
    return any(test.id == hypothesis.text("test_used") for test in tests) or any(
        test.id in named or said_of(test, "verdicts", hypothesis.id) == "violated"
        for test in tests
        if test.state in ("passed", "failed")
    )


def dependents(artifact: Artifact, assumption: Item) -> list[Item]:
    """What rests on an assumption: what it lists or names in its load, and what lists it."""
    named = {*assumption.strings("affects"), *ids_in(assumption.text("load"))}
    return [
        item
        for item in artifact.items.values()
        if item.id != assumption.id and (item.id in named or assumption.id in item.strings("assumptions"))
    ]


def ids_cited(item: Item) -> list[str]:
    """The ids in the fields that exist to point at other items."""
    written = [text for name in (*LIST_FIELDS, *ID_FIELDS) for text in item.strings(name)]
    return list(dict.fromkeys(found for text in written for found in ids_in(text)))


def ids_referred_to(delta: Delta) -> list[str]:
    """Return the numbered ids in a delta's target and in its fields that point at items, as they were written."""
    written = [] if delta.operation == "ADD" else [delta.target]
    for name, value in delta.payload.items():
        if name in POINTING_FIELDS and not (name == "patch" and "\n" in as_text(value)):
            written += map(as_text, value if isinstance(value, dict | list) else [value])
    return [found for text in written for found in ids_in(short_id(text) or text)]


def lineage(artifact: Artifact, item: Item) -> dict[str, list[str]]:
    ancestors: list[str] = []
    current = item
    while (parent := artifact.items.get(current.text("parent"))) and parent.id not in (item.id, *ancestors):
        ancestors.append((current := parent).id)
    children = [other.id for other in artifact.section(HYPOTHESES) if other.text("parent") == item.id]
    return {"ancestors": ancestors, "children": children}
