"""The lifecycle commands, each written as the deltas that it amounts to."""

from typing import Any

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.protocol.artifact import Item, as_text
from cockpit.protocol.deltas import BadDelta
from cockpit.protocol.lifecycle import LIFECYCLES, as_new_result, can_enter, state_of, target_of
from cockpit.protocol.links import key_id
from cockpit.protocol.schema import ANOMALIES, ASSUMPTIONS, CRITIQUES, HYPOTHESES, TESTS, Section
from cockpit.threads.directory import open_state
from cockpit.threads.editing.changes import Author, Changed, change, delta, find_item, refusal
from cockpit.threads.state import ThreadState

CONFIDENCES = ("speculative", "low", "medium", "high")
_NAME_WORDS = 8


def create(lab: Lab, thread: str, author: Author, section: Section, fields: dict[str, Any]) -> Changed:
    with lab.ledger.transaction():
        return change(lab, thread, author, [addition(open_state(lab, thread), section, fields)])


def edit(lab: Lab, thread: str, author: Author, item_id: str, values: dict[str, Any]) -> Changed:
    """`values` are by field, dotted for a key in a map. A list is set to what is given, not added to."""
    with lab.ledger.transaction():
        item = find_item(open_state(lab, thread), item_id)
        whole = {name: value for name, value in values.items() if "." not in name}
        keyed: dict[str, dict[str, Any]] = {}
        for name in values.keys() - whole.keys():
            keyed.setdefault(name.partition(".")[0], {})[name.partition(".")[2]] = values[name]
        payloads = [payload for payload in (whole and whole | {"replace": True}, keyed) if payload]
        return change(
            lab, thread, author, [delta("EDIT", item.section, item.id, {}) | {"payload": one} for one in payloads]
        )


def kill(
    lab: Lab, thread: str, author: Author, item_id: str, section: Section | None, test: str | None = None
) -> Changed:
    """The author's rationale is the reason."""
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        item = find_item(state, item_id, section)
        if item.section is HYPOTHESES or item.killed:
            _target(item, "kill")
        payload = _with_real_ids(state, {"reason": author.rationale, "test_used": test})
        changed = change(lab, thread, author, [delta("KILL", item.section, item.id, payload)])
        agent = lab.ledger.fold(Roster).find(author.name)
        if agent and thread in agent.roles and lab.usable_settings.reflexes.verify != "off":
            from cockpit.threads.reflexes import verifying

            step = next(reversed(open_state(lab, thread).steps.values()))
            verifying.hold_to_the_record(lab, thread, agent, "", step.deltas, step.stamp.seq)
        return changed


def move(
    lab: Lab, thread: str, author: Author, section: Section, item_id: str, verb: str, fields: dict[str, Any]
) -> Changed:
    """`fields` record the move: its evidence, its response. Accepting a critique as fatal kills its target."""
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        item = find_item(state, item_id, section)
        fields = _with_real_ids(state, fields) | {str(section.state): _target(item, verb)}
        deltas = [delta("EDIT", section, item.id, fields)]
        if section is CRITIQUES:
            deltas[0]["payload"]["current_status"] = fields["status"]
            if fields.get("action") == "killed" and (victim := state.artifact.items.get(item.text("target"))):
                reason = fields.get("response") or f"{item.id} was accepted"
                deltas.insert(0, delta("KILL", victim.section, victim.id, {"reason": reason}))
        return change(lab, thread, author, deltas)


def refine(lab: Lab, thread: str, author: Author, item_id: str, fields: dict[str, Any]) -> Changed:
    """A new hypothesis, with what it does not restate taken from its parent."""
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        parent = find_item(state, item_id, HYPOTHESES)
        kept = {name: parent.fields.get(name) for name in ("mechanism", "anchors", "third_alternative", "assumptions")}
        child = kept | {name: value for name, value in fields.items() if value is not None}
        deltas = [
            delta("EDIT", HYPOTHESES, parent.id, {"state": _target(parent, "refine")}),
            addition(state, HYPOTHESES, child | {"parent": parent.id, "origin": "refinement"}),
        ]
        return change(lab, thread, author, deltas)


def spawn(lab: Lab, thread: str, author: Author, anomaly_id: str, fields: dict[str, Any]) -> Changed:
    with lab.ledger.transaction():
        anomaly = find_item(open_state(lab, thread), anomaly_id, ANOMALIES)
        return create(lab, thread, author, HYPOTHESES, fields | {"parent": anomaly.id, "origin": "anomaly_spawned"})


def execute(lab: Lab, thread: str, author: Author, test_id: str, *, potent: bool, fields: dict[str, Any]) -> Changed:
    """Record what a test showed. If its potency check failed, it showed nothing, and its status is `error`."""
    with lab.ledger.transaction():
        test = find_item(open_state(lab, thread), test_id, TESTS)
        fields = fields | {"status": "passed" if potent else "error", "potency_result": "pass" if potent else "fail"}
        return change(lab, thread, author, [delta("EDIT", TESTS, test.id, as_new_result(test, fields))], routine=True)


def bind(lab: Lab, thread: str, author: Author, test_id: str, hypothesis_id: str, *, matched: bool) -> Changed:
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        test, hypothesis = find_item(state, test_id, TESTS), find_item(state, hypothesis_id, HYPOTHESES)
        if problem := _inconclusive(test):
            raise Refused("NO_RESULT", f"{test.id} {problem}. Record a result with `cockpit test execute {test.id}`.")
        observed = author.rationale or test.text("result") or as_text(test.mapping("last_run").get("summary"))
        fields = {
            "verdicts": {hypothesis.id: "matched" if matched else "violated"},
            "actual_outcomes": {hypothesis.id: observed},
        }
        return change(lab, thread, author, [delta("EDIT", TESTS, test.id, fields)], routine=True)


def suggest_kills(state: ThreadState, test_id: str, confidence: str | None = None) -> list[dict[str, str]]:
    """Live hypotheses whose prediction the test violated. `confidence` is the least that the result must have."""
    test = find_item(state, test_id, TESTS)
    held = test.text("confidence") if test.text("confidence") in CONFIDENCES else "medium"
    if _inconclusive(test) or CONFIDENCES.index(held) < CONFIDENCES.index(confidence or CONFIDENCES[0]):
        return []
    suggestions = []
    for key, verdict in test.mapping("verdicts").items():
        item = state.artifact.items.get(key_id(key) or "")
        if verdict == "violated" and item and item.section is HYPOTHESES and can_enter(item, "killed"):
            expected, seen = (as_text(test.mapping(name).get(key)) for name in ("expected_outcomes", "actual_outcomes"))
            reason = (
                f"{test.id} violated its prediction"
                + (f" ({expected})" if expected else "")
                + (f": {seen}" if seen else "")
            )
            suggestions.append({"hypothesis": item.id, "name": item.title, "test": test.id, "reason": reason})
    return suggestions


def _inconclusive(test: Item) -> str:
    if test.text("potency_result") == "fail":
        return "failed its potency check, so it can refute nothing"
    if causes := test.strings("undermined_by"):
        return f"rests on the falsified {', '.join(causes)}"
    return "" if state_of(test) in ("passed", "failed") else f"is {state_of(test)}, which is no result"


def _target(item: Item, verb: str) -> str:
    if item.killed and item.section is not HYPOTHESES:
        raise Refused("ILLEGAL_MOVE", f"{item.id} is killed, so it can't {verb}. No move is legal: killed is final.")
    try:
        return target_of(item, verb)
    except BadDelta as error:
        raise refusal(error.at(0)) from error


def name_from(text: str) -> str:
    words = text.split()
    return " ".join(words[:_NAME_WORDS]).rstrip(".") + ("…" if len(words) > _NAME_WORDS else "")


def addition(state: ThreadState, section: Section, fields: dict[str, Any]) -> dict[str, Any]:
    """The delta that adds an item, with the fields that follow from those given."""
    fields = _with_real_ids(state, fields)
    if not (name := name_from(str(fields.get(section.main) or ""))):
        raise CockpitError("EMPTY_PAYLOAD", f"A new {section.noun} needs its {section.main}. Give it some text.")
    if "name" in section.fields and not fields.get("name"):
        fields["name"] = name
    if "third_alternative" in (fields.get("category"), fields.get("origin")):
        fields["third_alternative"] = True
    if fields.get("type") == "scale_physics":
        fields["scale_check"] = True
    if section in (ASSUMPTIONS, ANOMALIES, CRITIQUES):
        fields["status"] = LIFECYCLES[section.name].initial
    if section is CRITIQUES:
        fields |= {
            "current_status": "active",
            "real_third_alternative": bool(fields.get("proposed_alternative")) or None,
        }
    return delta("ADD", section, "", fields)


def _with_real_ids(state: ThreadState, fields: dict[str, Any]) -> dict[str, Any]:
    """A command that names an item which does not exist is a mistake, so it is refused and not only linted."""
    fields = dict(fields)
    for name, section in (("test_used", TESTS), ("resolved_by", HYPOTHESES), ("parent", None), ("target", None)):
        if fields.get(name) and fields[name] not in ("framing", "methodology"):
            fields[name] = find_item(state, fields[name], section).id
    test = state.artifact.items.get(fields.get("test_used") or "")
    if test and state_of(test) != "untested" and (problem := _inconclusive(test)):
        raise Refused("NO_RESULT", f"{test.id} {problem}. Run it again, or leave --test out.")
    for name in ("affects", "conflicts_with"):
        if fields.get(name):
            fields[name] = [find_item(state, written).id for written in fields[name]]
    return fields
