"""The formats of a debate: who sits where, who speaks when, and what each turn is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from cockpit.protocol.schema import snake

JUDGE = "judge"
# Who speaks for the item. Only they can concede an objection to it.
DEFENDERS = ("proposition", "respondent", "contestant")
ROUNDS, MOST_ROUNDS = 2, 10


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    good_for: str
    # The positions in the order in which they speak, each with its stage in the first round and in later ones.
    order: tuple[tuple[str, str, str], ...]
    fewest_rounds: int = 1


FORMATS = {
    one.name: one
    for one in (
        Format(
            "oxford_style",
            "Oxford debate",
            "How strong is it? For, against, and a judge",
            (("proposition", "case", "defence"), ("opposition", "attack", "rebuttal")),
        ),
        Format(
            "socratic",
            "Socratic debate",
            "What does it rest on? One asks, and one answers",
            (("questioner", "questions", "follow_up"), ("respondent", "answers", "answers")),
        ),
        Format(
            "steelman_contest",
            "Steelman contest",
            "What is its best form? Two build, then attack",
            (("contestant", "steelman", "contest"), ("contestant", "steelman", "contest")),
            fewest_rounds=2,
        ),
    )
}
TITLES = {name: one.title for name, one in FORMATS.items()} | {"tribunal": "Tribunal", "hearing": "Hearing"}
_SHORT_NAMES = {"oxford": "oxford_style", "steelman": "steelman_contest"}

# By stage: what the speaker is to do, and the marks that it calls for.
STAGES = {
    "case": ("Make the strongest honest case for {item}, and say what it forbids.", ("point",)),
    "attack": ("Show why {item} should not be believed. Go for what matters most.", ("objection", "concede")),
    "defence": (
        "Take each standing objection in turn. Answer it, or concede it if it is right.",
        ("answer", "concede", "point"),
    ),
    "rebuttal": (
        "Withdraw those of your objections that were answered, press the others, and add only what is new.",
        ("withdraw", "point", "objection"),
    ),
    "questions": ("Ask up to three short questions that bring out what {item} assumes. Assert nothing.", ("question",)),
    "follow_up": (
        "Follow the weakest answer with further questions. Object only to what the answers have exposed.",
        ("question", "objection", "withdraw"),
    ),
    "answers": (
        "Answer each question directly, on behalf of {item}. Where you don't know, say so.",
        ("reply", "answer", "concede"),
    ),
    "findings": ("State as objections the weaknesses that the answers exposed.", ("objection", "withdraw")),
    "steelman": (
        "Build the strongest version of {item} that you can: sharper, and still able to fail. If someone has "
        "built one already, build a different one.",
        ("point",),
    ),
    "contest": (
        "Restate the other contestant's version as they would wish it put, then attack that version. Concede what "
        "is right in their objections.",
        ("objection", "answer", "concede"),
    ),
    "examination": (
        "Examine {item} in your own manner. Don't repeat an objection that has been made.",
        ("objection", "point", "question", "next"),
    ),
    "synthesis": (
        "Weigh what was said, and add no argument of your own. Where the speakers still differ, report each view "
        "with its holder. Don't split the difference.",
        ("verdict", "agreed", "dissent", "next"),
    ),
    "question": ("Answer the operator's question directly.", ("reply", "objection", "concede")),
}
MARKS = {
    "point": "POINT: <one argument>",
    "objection": "OBJECTION (serious): <what is wrong>\nEVIDENCE: <what would show that you are right>",
    "answer": "ANSWER C1: <why that objection fails>",
    "reply": "ANSWER: <your answer to one question>",
    "concede": "CONCEDE C1: <what you grant; leave out the id if it is not an objection>",
    "withdraw": "WITHDRAW C1: <why you drop your own objection>",
    "question": "QUESTION: <one question>",
    "verdict": "VERDICT: <stands, weakened, refuted or undecided, and why>",
    "agreed": "AGREED: <something that every speaker accepts>",
    "dissent": "DISSENT: <a view that is still held against the rest, and by whom>",
    "next": "NEXT: <the test or step that would settle most>",
}


def format_named(written: str) -> Format | None:
    return FORMATS.get(_SHORT_NAMES.get(snake(written), snake(written)))


def schedule(chosen: Format, rounds: int, positions: Sequence[str]) -> list[tuple[int, int, str]]:
    """(round, seat, stage) for each turn. The first seats are the format's own, and a judge's may follow."""
    turns = [
        (number, seat, first if number == 1 else later)
        for number in range(1, rounds + 1)
        for seat, (_, first, later) in enumerate(chosen.order)
    ]
    closing = [(rounds + 1, 0, "findings")] if chosen.name == "socratic" else []
    return [*turns, *closing, *((rounds + 1, seat, "synthesis") for seat, one in enumerate(positions) if one == JUDGE)]
