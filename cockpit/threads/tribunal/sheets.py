"""Debates and the tribunal, laid out for reading."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from cockpit.instruments.personas import PERSONAS, Offer
from cockpit.protocol.artifact import Artifact
from cockpit.protocol.phrases import counted, spoken
from cockpit.threads.sheet import BLANK, Row, Sheet, heading, note, row
from cockpit.threads.tribunal.briefing import spoken_as
from cockpit.threads.tribunal.record import Debate, Turn
from cockpit.threads.tribunal.synthesis import Entry, synthesis

_LOOKS = {"objection": "bad", "concession": "good", "withdrawal": "good", "question": "info", "verdict": "accent"}
_LOOKS |= {"dissent": "warn"}


def debate_sheet(debate: Debate, artifact: Artifact) -> Sheet:
    item = artifact.items.get(debate.opened.item)
    rows = [
        row(
            (f"{debate.opened.item} ", "bold"),
            item.text(item.section.main) if item else "",
            wrap=3,
            item=debate.opened.item if debate.closed else "",
        ),
        note(" · ".join(f"{seat.agent}, {spoken_as(seat)}" for seat in debate.opened.seats)),
    ]
    if debate.closed:
        rows += _synthesis(debate, artifact)
    # While it runs, the latest round is the one to see without scrolling.
    for number, turns in sorted(debate.rounds().items(), reverse=not debate.closed):
        kinds = [said.kind for turn in turns for said in turn.said]
        objections, concessions = kinds.count("objection"), kinds.count("concession") + kinds.count("withdrawal")
        tally = f"  {counted(objections, 'objection')} · {counted(concessions, 'concession')}"
        rows += [BLANK, row((f"Round {number}", "bold"), (tally, "muted"))]
        rows += [line for turn in turns for line in _turn(debate, turn)]
    for seq in debate.unput:
        question, fate = debate.questions[seq], "never put to" if debate.closed else "waiting for"
        agent = debate.opened.seats[question.seat].agent
        rows.append(row((f" Your question, {fate} {agent}: ", "info"), question.text, wrap=3))
    if debate.to_come:
        rows += [BLANK, note("To come: " + ", ".join(debate.opened.seats[one.seat].agent for one in debate.to_come))]
    return Sheet(f"{debate.title} {debate.id} · {debate.progress}", rows)


def _turn(debate: Debate, turn: Turn) -> Iterator[Row]:
    source = ("message", str(turn.spoken.message)) if turn.spoken else ("prompt", turn.opened.prompt)
    if asked := debate.questions.get(turn.opened.question or -1):
        yield row((" You asked: ", "info"), asked.text, wrap=3)
    status = {
        "waiting": (f"  speaking, until {datetime.fromtimestamp(turn.opened.deadline):%H:%M:%S}", "accent"),
        "missed": (f"  no speech: {turn.missed}", "warn"),
        "late": ("  late", "warn"),
        "spoken": ("", ""),
    }[turn.status]
    if turn.status == "waiting" and turn is not debate.floor:
        status = ("  its record was redacted", "muted")
    yield row(
        (f" {turn.seat.agent}", "bold"),
        (f" {spoken_as(turn.seat)}", "muted"),
        status,
        view=source if source[1] else None,
    )
    for said in turn.said:
        label = f"   {said.kind} {said.critique}".rstrip() + (f" ({said.severity})" if said.severity else "")
        yield row((f"{label}: ", _LOOKS.get(said.kind, "muted")), said.text, wrap=5, item=said.critique, view=source)
    if turn.spoken and not turn.said:
        yield row((f"   It marked no line. The whole speech is message {source[1]}.", "muted"), wrap=3, view=source)


def _synthesis(debate: Debate, artifact: Artifact) -> Iterator[Row]:
    found = synthesis(debate, artifact)
    if debate.opened.format == "hearing" and not found.verdicts:
        return
    yield from heading("Synthesis")
    if not found.verdicts:
        yield note(" No verdict was given.")
    for title, look, entries in (
        ("Verdict", "accent", found.verdicts),
        ("Dissent", "warn", found.dissent),
        ("Agreed", "good", found.agreed),
        ("Conceded", "good", found.conceded),
        ("Withdrawn", "good", found.withdrawn),
        ("Next", "info", found.next_steps),
    ):
        for place, entry in enumerate(entries):
            yield _entry((f" {title * (not place):<10}", look), entry)
            yield from (_entry((f"{'':<11}answer: ", "muted"), answer, named=False) for answer in entry.answers)


def _entry(label: tuple[str, str], entry: Entry, *, named: bool = True) -> Row:
    by = f" ({entry.speaker}" + (f"; since {entry.since})" if entry.since else ")")
    text = f"“{entry.objection}” {entry.text}".strip() if entry.objection else entry.text
    name = (f"{entry.critique} " if entry.critique and named else "", "bold")
    return row(label, name, text, (by, "muted"), wrap=11, item=entry.critique, view=("message", str(entry.message)))


def debate_rows(found: Sequence[Debate]) -> list[Row]:
    return [
        row(
            (f"{one.id:<4}", "bold"),
            f"{one.title} on {one.opened.item}  ",
            (one.progress, "muted"),
            view=("debate", one.id),
        )
        for one in reversed(found)
    ]


def tribunal_sheet(offers: Sequence[Offer], found: Sequence[Debate]) -> Sheet:
    rows = []
    for persona in PERSONAS.values():
        rows += [
            BLANK,
            row((persona.name, "bold"), (f"  {persona.role}", "muted")),
            row(f" {persona.purpose}.", wrap=1),
        ]
        own = [offer for offer in offers if offer.persona is persona]
        rows += [row((" Offered: ", "accent"), one.reason, item=one.trigger.item) for one in own]
        if not own:
            rows.append(row((f" Waits for: {', '.join(map(spoken, persona.triggers))}.", "muted"), wrap=1))
    return Sheet("Tribunal", [*debate_rows(found), *rows[not found :]])
