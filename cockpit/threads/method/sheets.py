"""Cards, confounds, scale checks, the guided loop and the coach, laid out for reading."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from cockpit.instruments.coach import Hint
from cockpit.instruments.confounds import Detection
from cockpit.instruments.loop import STEPS
from cockpit.instruments.operators import Card, cards
from cockpit.instruments.quality import Finding, check_wording
from cockpit.instruments.scale.check import Check, check
from cockpit.protocol.artifact import Item
from cockpit.protocol.phrases import spoken
from cockpit.threads.method.guiding import Walk
from cockpit.threads.sheet import BLANK, Part, Row, Sheet, bar, heading, note, row
from cockpit.threads.state import ThreadState

_VERDICTS = {"ok": ("✓", "good"), "unchecked": ("?", "warn")}
_SEVERITIES = {"error": ("✗", "bad"), "warning": ("!", "warn"), "info": ("i", "muted")}
_STEP_WORDS = ("Sharpen", "Split", "Exclude", "Transpose", "Scale")
_STEP_MARKS = {
    "done": ("✓", "good"),
    "skipped": ("-", "muted"),
    "current": ("▸", "bold accent"),
    "to_come": ("·", "muted"),
}


def card_label(card: Card) -> str:
    """Padded by its symbol's width: the emoji take two cells, as ΔE does."""
    return f"{card.symbol}{' ' * (card.symbol not in ('ΔE', '🔧', '🎭'))} {card.name:<21}"


def cards_sheet(shown: Iterable[Card], applied: Mapping[str, Sequence[str]]) -> Sheet:
    rows = [
        row(
            (card_label(card), "bold"),
            card.summary,
            (f" Applied to {', '.join(applied[card.id])}." if card.id in applied else "", "good"),
            wrap=24,
            view=("operator", card.id),
        )
        for card in shown
    ]
    return Sheet("Operators", rows)


def card_sheet(card: Card) -> Sheet:
    rows = [note(card.summary, "bold"), BLANK, note(card.detail, ""), *heading("Use it when")]
    rows += [row(f" - {line}", wrap=3) for line in card.when]
    rows += [*heading("Ask"), *(row(f" {number}. {line}", wrap=4) for number, line in enumerate(card.questions, 1))]
    rows += [BLANK, row(("Example: ", "bold"), card.example, wrap=2), row(("Pitfall: ", "bold"), card.pitfall, wrap=2)]
    return Sheet(card.title, rows)


def confound_rows(found: Detection, raised: Mapping[str, str], item: str = "") -> Iterator[Row]:
    yield row((f" {found.summary}", "muted"), wrap=1, item=item)
    for suspect in found.suspects:
        one = suspect.confound
        status = (f"  raised as {raised[one.id]}", "good") if one.id in raised else (f"  {one.id}", "muted")
        yield row(" ", *bar(suspect.likelihood, 6, "warn"), (f" {one.name}", "bold"), status, item=item)
        yield row(f"{'':<8}{one.question}", (f" Cues: {', '.join(suspect.cues)}.", "muted"), wrap=8, item=item)


def confounds_sheet(found: Sequence[tuple[Item, Detection, Mapping[str, str]]]) -> Sheet:
    rows = [line for item, one, raised in found for line in (BLANK, _title(item), *confound_rows(one, raised, item.id))]
    return Sheet("Confounds, guessed from words", rows[1:] or [note("There is no live hypothesis to look at.")])


def scale_rows(found: Check, item: str = "") -> Iterator[Row]:
    for step in found.steps:
        mark, look = _VERDICTS.get(step.verdict, ("✗", "bad"))
        yield row((f" {mark} ", look), step.text, (f"  {step.reason}", look), wrap=3, item=item)
    if not found.steps:
        yield row((" ? ", "warn"), found.reason, wrap=3, item=item)


def scales_sheet(found: Sequence[tuple[Item, Check]]) -> Sheet:
    rows: list[Row] = []
    for item, result in found:
        verdict = (f"  {spoken(result.verdict)}", _VERDICTS.get(result.verdict, ("", "bold bad"))[1])
        rows += [BLANK, _title(item, verdict)]
        rows += [row((f" {item.text('calculation')[:600]}", "muted"), wrap=1, item=item.id)] * bool(result.steps)
        rows += scale_rows(result, item.id)
    wrong = sum(result.wrong for _, result in found)
    title = f"Scale checks · {wrong} of {len(found)} wrong" if found else "Scale checks"
    return Sheet(title, rows[1:] or [note("No assumption has a calculation. The Scale-Check operator asks for one.")])


def finding_rows(found: Iterable[Finding], item: str = "") -> Iterator[Row]:
    for one in found:
        mark, look = _SEVERITIES[one.severity]
        guess = " (a guess from its words)" * one.guess
        advice = (f" {one.why} {one.suggestion}", "muted")
        yield row((f" {mark} ", look), f"It {one.message}{guess}.", advice, wrap=3, item=item)


def quality_sheet(found: Sequence[tuple[Item, list[Finding]]]) -> Sheet:
    rows = [
        line
        for item, findings in found
        for line in (BLANK, _title(item, ("" if findings else "  ✓ passes", "good")), *finding_rows(findings, item.id))
    ]
    return Sheet("Hypothesis quality", rows[1:] or [note("There is no live hypothesis to check.")])


def hint_rows(hint: Hint, level: str) -> list[Row]:
    """A beginner is told why, with an example; an advanced user only what."""
    rows = [row((hint.text, "bold"), (" (a guess)" * hint.guess, "muted"), wrap=0, item=hint.item)]
    rows += [note(hint.why, "")] * (level != "advanced" or hint.kind == "scale")
    if level == "beginner" and (card := cards().get(hint.card)):
        rows += [
            BLANK,
            row((f"{card.title}: ", "bold"), card.summary, wrap=2),
            row(("Example: ", "bold"), card.example, wrap=2),
        ]
    return rows


def steps_row(walk: Walk) -> Row:
    marks = [(_STEP_MARKS[walk.status_of(step)], name) for step, name in zip(STEPS, _STEP_WORDS, strict=True)]
    return row(*((f"{mark} {name}  ", look) for (mark, look), name in marks), wrap=0)


def remarks_on(walk: Walk, question_id: str) -> list[Row]:
    """The checkpoints: what the coach and the scale check make of an answer that was just given."""
    if question_id == "mechanism":
        return list(finding_rows(check_wording(walk.answers.get("claim", ""), walk.answers.get("mechanism", ""))))
    if question_id == "calculation" and walk.answers.get("calculation"):
        return list(scale_rows(check(walk.answers["calculation"])))
    return []


def question_rows(walk: Walk) -> list[Row]:
    if (question := walk.question) is None:
        made = ", ".join(dict.fromkeys(walk.made.values())) or "nothing"
        return [note(f"The loop is complete, and wrote {made}. Next, run its test, or put it to the tribunal.", "")]
    card = cards().get(question.step)
    return [
        *([note(card.summary)] if card else []),
        row((walk.text, "bold"), (" (optional)" * question.optional, "muted"), wrap=0),
        note(f"Example: {question.example}"),
    ]


def loop_sheet(walk: Walk, state: ThreadState, before: Sequence[Row] = ()) -> Sheet:
    rows = [*before, *([BLANK] if before else []), steps_row(walk), BLANK, *question_rows(walk)]
    if suggestion := walk.suggestion(state):
        rows.append(row(("So far: ", "muted"), suggestion, wrap=2))
    return Sheet(f"Guided loop on {walk.hypothesis}", rows)


def _title(item: Item, *more: Part) -> Row:
    return row((f"{item.id} {item.title[:60]}", "bold"), *more, wrap=3, item=item.id)
