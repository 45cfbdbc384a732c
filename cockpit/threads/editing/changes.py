"""Changes to an artifact that come from a command. They are deltas, like an agent's, and can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.protocol.artifact import Item
from cockpit.protocol.deltas import BadDelta, Delta, Rejection
from cockpit.protocol.diff import ItemDiff, diff
from cockpit.protocol.loose_json import storable
from cockpit.protocol.normalise import normalise
from cockpit.protocol.reading import Reading, Setting, place, read_message
from cockpit.protocol.schema import Section, session_in, short_id
from cockpit.threads.directory import open_state, session_names, state_of
from cockpit.threads.editing import interventions
from cockpit.threads.events import ArtifactChanged, DeltasToggled, InterventionSeverity, InterventionType
from cockpit.threads.state import Step, ThreadState, Toggle


@dataclass(frozen=True)
class Author:
    """A change by anyone who is not on the roster is an intervention, and `rationale` is its reason."""

    name: str
    rationale: str = ""
    severity: InterventionSeverity | None = None


@dataclass
class Changed:
    """`items` are those that the deltas named; `effects` is everything that changed, with what followed."""

    items: list[Item]
    effects: list[ItemDiff]

    def to_json(self) -> dict[str, Any]:
        own = self.items[-1].to_json() if self.items else {}
        return own | {"changes": [effect.to_json() for effect in self.effects]}


def find_item(state: ThreadState, written: str, section: Section | None = None) -> Item:
    """By a short id such as `H2`, or a compound one such as `H-RS20251230-002`."""
    item = state.artifact.items.get(short_id(written) or "")
    session = session_in(written)
    if session and session.casefold() not in session_names(state.id):
        raise CockpitError("UNKNOWN_ITEM", f"{written} belongs to {session}, not to {state.id}. Name that thread.")
    if item is None or section not in (None, item.section):
        known = ", ".join(other.id for other in state.artifact.in_order() if section in (None, other.section))
        noun = section.noun if section else "item"
        fix = f"Use one of: {known[:300]}." if known else "It has none yet."
        raise CockpitError("UNKNOWN_ITEM", f"{state.id} has no {noun} {written!r}. {fix}")
    return item


def delta(operation: str, section: Section, target: str, payload: dict[str, Any]) -> dict[str, Any]:
    """What was not given (None) is left out."""
    given = {name: value for name, value in payload.items() if value is not None}
    return {"operation": operation, "section": section.name, "target_id": target, "payload": given}


def change(
    lab: Lab, thread: str, author: Author, written: Sequence[dict[str, Any]], *, routine: bool = False
) -> Changed:
    """Apply all of the deltas or none. A routine change, such as a test's result, is no intervention."""
    try:
        deltas = [normalise(storable(one), []) for one in written]
    except ValueError as error:
        raise CockpitError("INVALID_PAYLOAD", f"{error}. Give it as text.") from error
    except BadDelta as error:
        raise refusal(error.at(0)) from error
    with lab.ledger.transaction():
        reading = Reading()
        place([(one, []) for one in deltas], _setting(open_state(lab, thread), author), reading)
        return _commit(lab, thread, author, reading, routine)


def inject(lab: Lab, thread: str, author: Author, text: str) -> Changed:
    """Apply the deltas in a text, which is read as a reply would be."""
    with lab.ledger.transaction():
        setting = _setting(open_state(lab, thread), author)
        setting.expected = True
        return _commit(lab, thread, author, read_message(text, setting), routine=False)


def refusal(rejection: Rejection) -> Refused:
    place = f"Line {rejection.line}: " if rejection.line else ""
    return Refused(rejection.code, f"{place}{rejection.message}. {rejection.fix}")


def toggle(lab: Lab, thread: str, author: Author, message: int, number: int | None, *, included: bool) -> Changed:
    """Exclude or restore a message's deltas: the one with this number, from 1, or all."""
    with lab.ledger.transaction():
        step = step_of(open_state(lab, thread), message)
        if number is not None and not 1 <= number <= len(step.deltas):
            raise CockpitError("UNKNOWN_DELTA", f"Message {message} has deltas 1 to {len(step.deltas)}, not {number}.")
        wanted = range(len(step.deltas)) if number is None else [number - 1]
        if not (indexes := [index for index in wanted if (index in step.excluded) == included]):
            raise Refused("NO_CHANGE", f"That is already {'included' if included else 'excluded'}.")
        return _toggle(
            lab, thread, author, "restore" if included else "exclude", Toggle(step.stamp.seq, indexes, included)
        )


def undo(lab: Lab, thread: str, author: Author, action: Literal["undo", "redo"]) -> Changed:
    """Take back the last command's change, or put back the last one taken back. Either is a new event."""
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        stack = state.undo_stack if action == "undo" else state.redo_stack
        if not stack:
            fix = " To take out an agent's delta, use `cockpit delta exclude`." if action == "undo" else ""
            raise Refused(f"NOTHING_TO_{action.upper()}", f"There is no command to {action} in {thread}.{fix}")
        return _toggle(lab, thread, author, action, stack[-1]._replace(included=not stack[-1].included))


def step_of(state: ThreadState, message: int) -> Step:
    if step := next((step for step in state.steps.values() if step.stamp.message == message), None):
        return step
    raise CockpitError("UNKNOWN_DELTA", f"Message {message} has no delta in {state.id}. See `cockpit delta list`.")


def delta_behind(state: ThreadState, item: Item, field: str) -> tuple[Step, int]:
    """The agent's delta that killed an item, else that last wrote a field, else that added it; and its number."""
    path = "killed" if item.killed else field if field != "name" else ""
    step = state.steps[item.sources.get(path, item.added).seq]
    if step.stamp.message is None:
        raise Refused("NO_DELTA", "A command wrote that, not an agent's message. Undo the command instead.")
    own = [
        (number, one)
        for number, one in enumerate(step.deltas, 1)
        if one.target == item.id and number - 1 not in step.excluded
    ]
    if not own:
        raise Refused("NO_DELTA", f"That followed from another item's change, in message {step.stamp.message}.")
    name = path.partition(".")[0]
    wrote = [number for number, one in own if name in one.payload or (item.killed and one.operation == "KILL")]
    return step, wrote[-1] if wrote else own[0][0]


def _setting(state: ThreadState, author: Author) -> Setting:
    # Round 0, because a command uses real ids: no alias may hide one.
    return Setting(state.artifact, state.ids, author.name, round=0, sessions=session_names(state.id))


def _commit(lab: Lab, thread: str, author: Author, reading: Reading, routine: bool) -> Changed:
    if (
        (state := state_of(lab, thread)).asked
        and author.name != COCKPIT
        and (not routine or lab.ledger.fold(Roster).find(author.name))
    ):
        from cockpit.threads.answers import arrival

        arrival.admit(lab, state, author.name, reading)
    if reading.rejections:
        raise refusal(reading.rejections[0])
    if not reading.deltas:
        raise Refused("NO_CHANGE", "There is no delta to apply.")
    before = state_of(lab, thread).artifact.scratch()
    event = lab.ledger.append(ArtifactChanged(deltas=reading.deltas), actor=author.name, thread=thread)
    if not routine and lab.ledger.fold(Roster).find(author.name) is None:
        operations = {one.operation for one in reading.deltas}
        kind: InterventionType = "delta_injection" if "ADD" in operations else "artifact_edit"
        severity = author.severity or ("major" if "KILL" in operations else None)
        target = _targets(reading.deltas)
        rationale = author.rationale or f"No reason was given for the change to {target}."
        interventions.record(
            lab, thread, author.name, kind, rationale, target=target, severity=severity, event=event.seq
        )
    after = state_of(lab, thread).artifact
    return Changed([after.items[one.target] for one in reading.deltas], diff(before, after))


def _toggle(
    lab: Lab, thread: str, author: Author, action: Literal["exclude", "restore", "undo", "redo"], what: Toggle
) -> Changed:
    state = state_of(lab, thread)
    before, target = state.artifact.scratch(), _targets([state.steps[what.step].deltas[i] for i in what.indexes])
    event = lab.ledger.append(DeltasToggled(action=action, **what._asdict()), actor=author.name, thread=thread)
    kind: InterventionType = "delta_exclusion" if action in ("exclude", "restore") else "artifact_edit"
    rationale = author.rationale or f"{action.capitalize()} of the change to {target}."
    interventions.record(
        lab, thread, author.name, kind, rationale, target=target, severity=author.severity, event=event.seq
    )
    return Changed([], diff(before, state_of(lab, thread).artifact))


def _targets(deltas: Sequence[Delta]) -> str:
    return ", ".join(dict.fromkeys(one.target for one in deltas))
