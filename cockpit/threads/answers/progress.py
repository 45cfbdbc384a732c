"""What an inquiry has done and is doing, in lines for whoever watches."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from cockpit.lab.lab import Lab
from cockpit.ledger.events import Event
from cockpit.protocol.phrases import clip, counted
from cockpit.protocol.schema import HYPOTHESES, TESTS
from cockpit.threads.answers import events as e
from cockpit.threads.answers import guards, outputs, wording
from cockpit.threads.events import ArtifactChanged, MessageRead

_ACTIVITY_SECONDS = 24 * 3600
_MODELS = {
    model.KIND: model
    for model in (
        *(e.AskResumed, e.SetupRan, e.CheckRan, e.GuardRan, e.StageOpened, e.PassedOver, e.PatchTried, e.TestJudged),
        *(MessageRead, ArtifactChanged),
    )
}
_STAGES = {"hypothesise": "hypotheses", "design": "tests and patches"}


class Step(NamedTuple):
    seq: int
    time: str
    text: str
    # good, bad, warn, or nothing.
    look: str = ""


def announce(lab: Lab, thread: str, activity: str) -> None:
    if activity != doing(lab, thread):
        lab.ledger.store.announce(_topic(thread), activity, seconds=_ACTIVITY_SECONDS, wake=True)


def doing(lab: Lab, thread: str) -> str:
    """Return what a running inquiry last said that it is doing."""
    return str(lab.ledger.store.announced(_topic(thread)) or "")


def steps(lab: Lab, thread: str, after: int = -1) -> list[Step]:
    """Return what has happened since an event, oldest first."""
    return [
        Step(event.seq, event.time, " ".join(text.split()), look)
        for event in list(lab.ledger.read(after=after, thread=thread, kinds=list(_MODELS)))
        for text, look in _lines(event, event.body(_MODELS[event.kind]))
    ]


def _topic(thread: str) -> str:
    return f"ask-{thread}"


def _lines(event: Event, body: Any) -> Iterator[tuple[str, str]]:
    match body:
        case e.AskResumed():
            yield f"Taken up again: {body.reason}.", ""
        case e.SetupRan():
            yield "The setup command ran.", ""
        case e.CheckRan() if body.failures:
            how = "" if body.runs == 1 else f" once in {body.runs} runs"
            yield (
                f"Reproduced: `{clip(body.command, 80)}` failed{how} (exit {body.exit_code}, {body.seconds:.3g} s).",
                "",
            )
        case e.CheckRan():
            how = f"is void: {body.void}" if body.void else f"passed in all of {counted(body.runs, 'run')}"
            yield f"The check `{clip(body.command, 80)}` {how}.", "warn"
        case e.GuardRan():
            yield f"The guard `{clip(body.command, 80)}`: {body.void or guards.describe(body.result)}.", ""
        case e.StageOpened() if body.stage == "challenge":
            fresh = ", in a new conversation" if body.fresh else ""
            yield f"Round {body.round}: {body.agents[0]} challenges {body.hypothesis}{fresh}.", ""
        case e.StageOpened():
            yield f"Round {body.round}: asked {wording.listed(body.agents)} for {_STAGES[body.stage]}.", ""
        case e.PassedOver():
            yield f"{body.agent} is passed over: it {body.reason}.", "warn"
        case MessageRead() if body.deltas or body.passed or body.rejections:
            yield f"{event.actor} {_answered(body)}.", ""
        case ArtifactChanged():
            for one in body.deltas:
                if one.payload.get("state") == "dormant" and one.payload.get("same_as"):
                    yield f"{one.target} says the same as {one.payload['same_as']}, and is merged into it.", ""
        case e.TestJudged():
            refutes = any(one.verdict == "violated" for one in body.verdicts)
            said = " ".join(outputs.verdict_lines(body)) or f"It ran, with exit {body.exit_code}."
            yield (
                f"{body.test}{' on' if body.verdicts else '.'} {said}",
                "warn" if body.void else "bad" if refutes else "",
            )
        case e.PatchTried() if body.result == "cures":
            yield f"{body.hypothesis}'s patch cures it. {wording.arms(body)}", "good"
        case e.PatchTried():
            yield f"{body.hypothesis}'s patch: {body.reason}.", "warn" if body.result == "held" else "bad"


def _answered(read: MessageRead) -> str:
    added = [one for one in read.deltas if one.operation == "ADD" and one.section in (HYPOTHESES.name, TESTS.name)]
    names = [f"{one.target} {clip(str(one.payload.get('name', '')), 50)}".strip() for one in added]
    if names:
        said = f"offers {'; '.join(names[:6])}"
    elif read.deltas:
        said = f"changes {wording.listed(list(dict.fromkeys(one.target for one in read.deltas)))}"
    else:
        said = "has nothing to add" if read.passed else "answers"
    return f"{said}, with a fault: {read.rejections[0].message}" if read.rejections else said
