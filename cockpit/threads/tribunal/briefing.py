"""Writes the prompt for one turn."""

from cockpit.agents.roster import Agent
from cockpit.instruments.debates import MARKS, STAGES
from cockpit.instruments.personas import PERSONAS
from cockpit.lab.lab import Lab
from cockpit.mail import messages
from cockpit.threads import compose, sending
from cockpit.threads.state import ThreadState
from cockpit.threads.tribunal.docket import Seat, Slot
from cockpit.threads.tribunal.record import Debate, Turn

_MOST_OF_A_SPEECH = 4000
_LATEST_TURNS = 24
_SEVERITY = "An objection is minor, moderate, serious or critical. Use the ids of the record above in place of C1."


def prompt_for(lab: Lab, state: ThreadState, debate: Debate, slot: Slot, agent: Agent, question: str) -> str:
    seat, item = debate.opened.seats[slot.seat], state.artifact.items[debate.opened.item]
    task, marks = STAGES[slot.stage]
    record = [_turn(lab, debate, turn) for turn in list(debate.turns.values())[-_LATEST_TURNS:] if turn.spoken]
    seconds = debate.opened.deadline_seconds
    values = {
        "title": debate.title,
        "debate": debate.id,
        "round": str(slot.round),
        "position": spoken_as(seat),
        "persona": compose.role_brief(lab, seat.persona) if seat.persona else "",
        "record": "\n\n".join(["# What has been said", *record]) if record else "",
        "asked": question and f"# The operator asks you\n\n{question}",
        "task": task.format(item="the question as it is framed" if item.id == "RT" else item.id),
        "time": f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{seconds:.0f} seconds",
        "marks": "\n".join(MARKS[mark] for mark in marks) + (f"\n\n{_SEVERITY}" if "objection" in marks else ""),
    }
    return compose.about_item(lab, state, sending.addressee(lab, agent, state.id), "debate", item, values)


def spoken_as(seat: Seat) -> str:
    is_cast = seat.position == "examiner" and seat.persona in PERSONAS
    return PERSONAS[seat.persona].name if is_cast else seat.position


def _turn(lab: Lab, debate: Debate, turn: Turn) -> str:
    """Quoted, so that a speech is not taken for an instruction, nor an echo of it for the listener's own words."""
    assert turn.spoken
    lines = [f"{said.kind} {said.critique}".strip().upper() + f": {said.text}" for said in turn.said]
    if not lines and (event := lab.ledger.get(turn.spoken.message)) and not event.redacted:
        lines = messages.Message.of(event).sent.body.splitlines()
    asked = debate.questions.get(turn.opened.question or -1)
    head = f"Round {turn.opened.round}, {turn.seat.agent} ({spoken_as(turn.seat)})"
    head += f", asked by the operator “{' '.join(asked.text[:500].split())}”" if asked else ""
    return f"{head}:\n" + "\n".join(f"> {line}" for line in lines)[:_MOST_OF_A_SPEECH]
