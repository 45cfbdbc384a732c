"""What a debate came to. It is worked out from the record, so no judge's summary can drop an objection."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from cockpit.instruments.debates import DEFENDERS
from cockpit.protocol.artifact import Artifact
from cockpit.protocol.lifecycle import state_of
from cockpit.threads.tribunal.record import Debate, Said, Turn


@dataclass(frozen=True)
class Entry:
    speaker: str
    text: str
    message: int
    critique: str = ""
    objection: str = ""
    # What has become of that critique since, if it is no longer active.
    since: str = ""
    answers: list["Entry"] = field(default_factory=list)


@dataclass(frozen=True)
class Synthesis:
    verdicts: list[Entry]
    agreed: list[Entry]
    conceded: list[Entry]
    withdrawn: list[Entry]
    # Each objection that was neither conceded nor withdrawn, answered or not; then each stated dissent.
    dissent: list[Entry]
    next_steps: list[Entry]


def synthesis(debate: Debate, artifact: Artifact) -> Synthesis:
    def entries(*kinds: str) -> list[Entry]:
        return [_entry(turn, said) for turn, said in debate.lines(*kinds)]

    def granted(kind: str) -> list[Entry]:
        """With the objection's own words, so that it is plain what was given up."""
        attacks = {name: item.text("attack") for name, item in artifact.items.items()}
        return [replace(one, objection=attacks.get(one.critique, "")) for one in entries(kind)]

    settled = {said.critique for _, said in debate.lines("concession", "withdrawal") if said.critique}
    standing: dict[str, Entry] = {}
    for turn, said in debate.lines("objection"):
        if said.critique not in settled:
            answers = [
                _entry(other, reply)
                for other, reply in debate.lines("answer")
                if said.critique and reply.critique == said.critique and other.seat.position in DEFENDERS
            ]
            item = artifact.items.get(said.critique)
            now = "taken out" if item is None else "killed" if item.killed else state_of(item)
            since = "" if now == "active" or not said.critique else now
            standing.setdefault(said.critique or said.text, _entry(turn, said, since=since, answers=answers))
    dissent = [*standing.values(), *entries("dissent")]
    return Synthesis(
        entries("verdict"), entries("agreed"), granted("concession"), granted("withdrawal"), dissent, entries("next")
    )


def summary_json(debate: Debate) -> dict[str, Any]:
    opened, floor = debate.opened, debate.floor
    return {
        "id": debate.id,
        "format": opened.format,
        "item": opened.item,
        "status": debate.status,
        "reason": debate.closed.reason or None if debate.closed else None,
        "started_at": debate.time,
        "participants": [seat.model_dump() for seat in opened.seats],
        "speaker": floor and floor.seat.agent,
        "deadline": floor and floor.opened.deadline,
        "turns_left": len(debate.to_come) + len(debate.unput) * (not debate.closed),
    }


def to_json(debate: Debate, artifact: Artifact) -> dict[str, Any]:
    answers = {turn.opened.question: turn.spoken.message for turn in debate.turns.values() if turn.spoken}
    questions = [
        {"to": debate.opened.seats[one.seat].agent, "text": one.text, "answer": answers.get(seq)}
        for seq, one in debate.questions.items()
    ]
    return summary_json(debate) | {
        "rounds": [_round_json(number, turns) for number, turns in debate.rounds().items()],
        "questions": questions,
        "synthesis": asdict(synthesis(debate, artifact)),
    }


def _round_json(number: int, turns: list[Turn]) -> dict[str, Any]:
    def listed(*kinds: str) -> list[dict[str, Any]]:
        lines = ((turn, said) for turn in turns for said in turn.said if said.kind in kinds)
        return [{"speaker": turn.seat.agent, **said.model_dump()} for turn, said in lines]

    return {
        "round": number,
        "turns": [
            turn.seat.model_dump()
            | {"stage": turn.opened.stage, "status": turn.status, "reason": turn.missed or None}
            | {"message": turn.spoken and turn.spoken.message, "said": [said.model_dump() for said in turn.said]}
            for turn in turns
        ],
        "points": listed("point"),
        "objections": listed("objection"),
        "concessions": listed("concession", "withdrawal"),
    }


def _entry(turn: Turn, said: Said, **more: Any) -> Entry:
    return Entry(turn.seat.agent, said.text, turn.spoken.message if turn.spoken else 0, said.critique, **more)
