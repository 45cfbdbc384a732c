"""Finds a turn's speech, and enters it: objections become critiques, and concessions settle them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cockpit.agents.prompts import Prompts
from cockpit.errors import CockpitError
from cockpit.instruments.debates import DEFENDERS
from cockpit.instruments.speeches import Mark, read_speech
from cockpit.lab.lab import Lab
from cockpit.ledger.events import epoch_seconds
from cockpit.mail import messages
from cockpit.mail.messages import Message
from cockpit.protocol import reading
from cockpit.protocol.artifact import Item
from cockpit.protocol.deltas import BadDelta, Delta
from cockpit.protocol.lifecycle import can_enter
from cockpit.protocol.loose_json import storable
from cockpit.protocol.normalise import normalise
from cockpit.protocol.schema import CRITIQUES
from cockpit.threads.directory import session_names, state_of
from cockpit.threads.editing import lifecycles
from cockpit.threads.editing.changes import delta
from cockpit.threads.events import MessageRead
from cockpit.threads.state import ThreadState
from cockpit.threads.tribunal.record import Debate, Said, Turn, TurnSpoken

_OTHER_BUSINESS = re.compile(r"\s*(?:ACK|CLAIM|HANDOFF|BLOCKED|INFO):", re.IGNORECASE)


def next_speech(lab: Lab, state: ThreadState, debate: Debate) -> tuple[Turn, Message] | None:
    """The first message that answers a turn which has no speech yet, even one whose deadline has passed."""
    if not (silent := [turn for turn in debate.turns.values() if not turn.spoken]):
        return None
    used = {turn.spoken.message for turn in debate.turns.values() if turn.spoken}
    mail = [one for one in messages.in_thread(lab, state.id, after=silent[0].seq) if one.id not in used]
    prompts = lab.ledger.fold(Prompts, state.id)
    for message in mail:
        if turn := next((turn for turn in reversed(silent) if _answers(prompts, state, turn, message)), None):
            # An agent with tools may mail its speech, and end its turn with a bare "Sent."
            same_turn = [one for one in mail if one.sender == message.sender and one.sent.turn == message.sent.turn]
            marked = [one for one in same_turn if message.sent.turn and read_speech(one.sent.body)]
            # A turn that paused, or met a limit, answers its prompt in several messages. The last is the speech.
            parts = [one for one in mail if one.sender == message.sender and one.sent.prompt == message.sent.prompt]
            last = parts[-1] if message.sent.prompt else message
            return turn, marked[-1] if marked and last.sent.turn == message.sent.turn else last
    return None


def _answers(prompts: Prompts, state: ThreadState, turn: Turn, message: Message) -> bool:
    prompt, sent = prompts.all.get(turn.opened.prompt), message.sent
    if message.sender != turn.seat.agent or message.id < turn.seq or prompt is None:
        return False
    # One that was sent again has a new id.
    copies = [one for one in prompts.of(message.sender).sent if one.time >= prompt.time and one.text == prompt.text]
    if sent.source in ("hook", "transcript"):
        return any(one.id == sent.prompt and one.ended for one in copies)
    written = epoch_seconds(message.time)
    has_it = any(written >= one.attempted_at if one.attempted_at else one.status == "delivered" for one in copies)
    if sent.turn or not has_it:
        return False
    is_for_a_round = (
        reading.looks_like_attempt(sent.subject, sent.body)
        or reading.NOTHING_TO_ADD in sent.body
        or any(step.stamp.message == message.id for step in state.steps.values())
    )
    return bool(read_speech(sent.body)) or not (is_for_a_round or _OTHER_BUSINESS.match(sent.subject))


def enter(lab: Lab, thread: str, debate: Debate, turn: Turn, message: Message) -> None:
    """Its deltas are a further reading of the message, so blame leads to the speech and they can be excluded."""
    state, speaker = state_of(lab, thread), message.sender
    own = [Said(kind="objection", text=one.text("attack"), critique=one.id) for one in _sent_as_deltas(state, message)]
    setting = reading.Setting(state.artifact, state.ids, speaker, round=0, sessions=session_names(thread))
    said: list[Said] = []
    changes: dict[int, Delta] = {}
    for mark in read_speech(message.sent.body):
        line = Said.of(mark)
        # Every command passes through here, so a line that can't become a delta is only recorded.
        with suppress(BadDelta, CockpitError, ValueError):
            line, change = _interpret(state, debate, turn, mark)
            if change:
                changes[len(said)] = normalise(storable(change), [])
        said.append(line)
    found = reading.Reading()
    reading.place([(one, []) for one in changes.values()], setting, found)
    for place, one in changes.items():
        if one.operation == "ADD" and any(kept.target == one.target for kept in found.deltas):
            said[place].critique = one.target
    if found.deltas:
        read = MessageRead(
            message=message.id, parser=reading.PARSER_VERSION, round=state.round.number, deltas=found.deltas, aside=True
        )
        lab.ledger.append(read, actor=speaker, thread=thread)
    said += [one for one in own if one.critique not in {line.critique for line in said}]
    lab.ledger.append(
        TurnSpoken(id=debate.id, turn=turn.seq, message=message.id, said=said), actor=speaker, thread=thread
    )


def _sent_as_deltas(state: ThreadState, message: Message) -> Iterator[Item]:
    return (item for item in state.artifact.live(CRITIQUES) if item.added.message == message.id)


def _interpret(state: ThreadState, debate: Debate, turn: Turn, mark: Mark) -> tuple[Said, dict[str, Any] | None]:
    """What a marked line amounts to, and the delta that it calls for."""
    about, position = state.artifact.items.get(mark.about), turn.seat.position
    critique = about if about and about.section is CRITIQUES else None
    if mark.kind == "objection":
        # From the item's own side, an objection is to the opposing argument, unless it names another item.
        if critique or (position in ("proposition", "respondent") and not about):
            return Said.of(mark, kind="answer" if position in DEFENDERS else "point", critique=mark.about), None
        target = about.id if about else debate.opened.item
        return _objection(state, debate, mark, "framing" if target == "RT" else target)
    if mark.kind != "concession" or critique is None:
        return Said.of(mark, critique=critique.id if critique else ""), None
    if critique.added.author == turn.seat.agent and _is_same_voice(debate, turn, critique):
        kind, status = "withdrawal", "dismissed"
    elif position in DEFENDERS and critique.text("target") == debate.opened.item.replace("RT", "framing"):
        kind, status = "concession", "accepted"
    else:
        return Said.of(mark, kind="point", critique=critique.id), None
    fields = {"status": status, "current_status": status, "response": mark.text or f"Settled in {debate.id}."}
    change = delta("EDIT", CRITIQUES, critique.id, fields) if can_enter(critique, status) else None
    return Said.of(mark, kind=kind, critique=critique.id), change


def _is_same_voice(debate: Debate, turn: Turn, critique: Item) -> bool:
    """One agent may play two personas, and neither can withdraw the other's objection."""
    raised = [other.seat for other, said in debate.lines("objection") if said.critique == critique.id]
    return not raised or turn.seat in raised


def _objection(state: ThreadState, debate: Debate, mark: Mark, target: str) -> tuple[Said, dict[str, Any] | None]:
    for earlier in state.artifact.live(CRITIQUES):
        if earlier.text("target") == target and earlier.text("attack").casefold() == mark.text.casefold():
            return Said.of(mark, critique=earlier.id), None
    fields = {"target": target, "attack": mark.text, "evidence": mark.evidence or None, "debate": debate.id}
    return Said.of(mark), lifecycles.addition(state, CRITIQUES, fields | {"severity": mark.severity or None})
