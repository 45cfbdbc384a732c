"""What happens to an agent's deltas as they enter a thread that the cockpit tests.

Patches are frozen, and conditions are checked for their form. While an inquiry runs, only tests decide: no agent can
kill a rival, reword it, or write a verdict.
"""

from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol import conditions
from cockpit.protocol.artifact import as_text
from cockpit.protocol.deltas import Delta, Rejection, Repair, excerpt
from cockpit.protocol.reading import Reading
from cockpit.protocol.schema import ASSUMPTIONS, CRITIQUES, HYPOTHESES, TESTS, WORKSPACE, short_id
from cockpit.threads.answers import storage
from cockpit.threads.answers.inquiry import Judgements, digest_of, inquiry_of
from cockpit.threads.state import ThreadState

# The fields that only the cockpit and the operator write while an inquiry runs.
_RESERVED = {
    HYPOTHESES.name: ("state", "credited", "undermined_by"),
    TESTS.name: (
        "status",
        "verdicts",
        "actual_outcomes",
        "last_run",
        "result",
        "potency_result",
        "assumptions",
        "undermined_by",
    ),
    ASSUMPTIONS.name: ("status",),
}
_MOST_PATCH_CHARACTERS = 2**20


def admit(lab: Lab, state: ThreadState, author: str, reading: Reading) -> None:
    """Change a reading in place, so that it holds what may apply, and says what was left out."""
    # A late answer to an inquiry that has ended is held to the same rules, until a round is opened by hand.
    if (state.asking or state.inquiry_round == state.round.number) and author != OPERATOR:
        _Referee(lab, state, author, reading).run()
    for one in reading.deltas:
        if one.section == TESTS.name:
            _check_conditions(one, reading)
        if state.asked and one.operation != "KILL" and one.section in (HYPOTHESES.name, TESTS.name):
            _freeze_patch(lab, state.id, author, one, reading)
    reading.deltas = [one for one in reading.deltas if one.payload]
    reading.rejections.sort(key=lambda rejection: rejection.line)


def _check_conditions(test: Delta, reading: Reading) -> None:
    checks = test.payload.get("checks") or {}
    if not isinstance(checks, dict):
        fix = f'EDIT {test.target}, with "checks": {{"H1": "misses > 1000"}}.'
        reading.rejections.append(
            Rejection(line=test.line, code="BAD_CONDITION", message="checks is not an object", fix=fix)
        )
        del test.payload["checks"]
        return
    for condition in filter(None, map(as_text, (*checks.values(), test.payload.get("control")))):
        try:
            conditions.names_in(condition)
        except conditions.Void as void:
            cause = f"{test.target}'s condition {excerpt(condition)} can't be used: {void}"
            fix = f"The rest of the delta applied. EDIT {test.target} to correct it."
            reading.rejections.append(Rejection(line=test.line, code="BAD_CONDITION", message=cause, fix=fix))


def _freeze_patch(lab: Lab, thread: str, author: str, one: Delta, reading: Reading) -> None:
    """Put the exact diff in place of `workspace`, or of a diff as its author wrote it."""
    written = as_text(one.payload.get("patch"))
    if not written or (one.section == TESTS.name and short_id(written)):
        return
    try:
        project = storage.project_of(lab, thread)
        patch = project.changes(author) if written.strip().lower() == WORKSPACE else project.read_patch(written)
        if not patch:
            raise CockpitError("BAD_PATCH", "It changes nothing.")
        if len(patch.text) > _MOST_PATCH_CHARACTERS:
            raise CockpitError("BAD_PATCH", f"It is over the limit of 1 MiB, with {', '.join(patch.files[:5])}.")
    except (CockpitError, OSError) as error:
        fix = f"The rest of the delta applied. EDIT {one.target} to set its patch."
        message = f"{one.target}'s patch can't be used. {str(error).rstrip('.')}"
        reading.rejections.append(Rejection(line=one.line, code="BAD_PATCH", message=message, fix=fix))
        # A test that lost its patch would run on the wrong code, so it keeps the one that makes it void.
        if one.section != TESTS.name:
            del one.payload["patch"]
        return
    one.payload["patch"] = patch.text
    if one.operation == "EDIT":
        # The same words may stand for another patch later in the turn.
        one.digest = digest_of(one.digest, patch.digest)


class _Referee:
    """Keeps one author's deltas to what is that author's to say."""

    def __init__(self, lab: Lab, state: ThreadState, author: str, reading: Reading) -> None:
        self._state, self._author, self._reading = state, author, reading
        self._judged = lab.ledger.fold(Judgements, state.id).latest
        stage = inquiry_of(lab, state.id).open_stage
        self._in_challenge = stage is not None and stage.opened.stage == "challenge"
        self._ids = state.ids.copy()
        for one in reading.deltas:
            self._ids.note(one, author, state.round.number)

    def run(self) -> None:
        reading, had_deltas = self._reading, bool(self._reading.deltas)
        reading.deltas = [kept for one in reading.deltas if (kept := self._allowed(one)) and kept.payload]
        # Whoever only agreed with the cockpit, or tried to speak for it, has still answered.
        reading.passed = reading.passed or (had_deltas and not reading.deltas and not reading.rejections)

    def _allowed(self, one: Delta) -> Delta | None:
        item = self._state.artifact.items.get(one.target)
        is_own = item is None or item.added.author == self._author
        if one.section not in _RESERVED:
            is_foreign_critique = one.section == CRITIQUES.name and not is_own and one.operation == "KILL"
            return None if is_foreign_critique else one
        self._leave_out(one, _RESERVED[one.section], "only tests decide that here")
        if one.operation == "KILL" and item and not item.killed:
            is_shared = set(item.strings("credited")) - {self._author}
            judged = self._judged.get(item.id)
            if not is_own or is_shared or (judged and any(v.verdict != "void" for v in judged.verdicts)):
                return self._as_objection(one)
        elif one.operation == "EDIT" and item and not is_own and one.section != ASSUMPTIONS.name:
            open_to_all = (
                ("same_as", *(() if item.text("patch") else ("patch",))) if one.section == HYPOTHESES.name else ()
            )
            if foreign := [name for name in one.payload if name not in open_to_all]:
                cause = f"{item.id} is {item.added.author}'s, so you can't change its {', '.join(foreign)}"
                fix = f"ADD a {item.section.noun} of your own."
                self._reading.rejections.append(Rejection(line=one.line, code="NOT_YOURS", message=cause, fix=fix))
                one.payload = {name: value for name, value in one.payload.items() if name in open_to_all}
        if self._in_challenge:
            self._leave_out(one, ("same_as",), "twins are not merged during a challenge")
        return one

    def _leave_out(self, one: Delta, names: tuple[str, ...], why: str) -> None:
        if found := [name for name in names if name in one.payload]:
            one.payload = {name: value for name, value in one.payload.items() if name not in found}
            message = f"left out {', '.join(found)}: {why}"
            self._reading.repairs.append(Repair(line=one.line, code="RESERVED_KEY", message=message))

    def _as_objection(self, kill: Delta) -> Delta:
        payload: dict[str, Any] = {
            "name": f"Against {kill.target}",
            "target": kill.target,
            "attack": kill.payload["reason"],
        }
        target = self._ids.next_id(CRITIQUES.name)
        objection = kill.model_copy(
            update={"operation": "ADD", "section": CRITIQUES.name, "target": target, "payload": payload}
        )
        self._ids.note(objection, self._author, self._state.round.number)
        message = f"kept the KILL of {kill.target} as the objection {target}: only a test can kill it"
        self._reading.repairs.append(Repair(line=kill.line, code="OPERATION", message=message))
        return objection
