"""What today's rules, another policy or other settings would have decided. Nothing is run or recorded.

No judge is asked, so the other reflexes' decisions that rested on one are left out. So are Verify's: it has no
settings, and the outputs that it read are not kept.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from cockpit.agents.prompts import Prompt, Prompts
from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.lab.settings import ReflexSettings
from cockpit.ledger.events import BodyRedacted, Event
from cockpit.mail.messages import Message, MessageSent
from cockpit.reflexes.decisions import ReflexDecided, decisions
from cockpit.reflexes.focus import keeping
from cockpit.reflexes.gate.case import Ground
from cockpit.reflexes.gate.permits import Holds
from cockpit.reflexes.gate.policy import Policy, load_policy, policy_files
from cockpit.reflexes.gate.review import Action, review, review_prompt
from cockpit.reflexes.pulse import loops
from cockpit.reflexes.pulse.history import History, ToolRan
from cockpit.reflexes.sanitize.screening import screen
from cockpit.reflexes.steer import difficulty
from cockpit.threads.reflexes import focusing, pulsing, sanitizing, selecting, steering
from cockpit.threads.reflexes.hindsight import entry

TRIED_SETTINGS = ("focus_characters", "pulse_repeats", "pulse_rounds")


class Trial(NamedTuple):
    lab: Lab
    thread: str | None
    settings: ReflexSettings
    policy: Policy

    def made_by(self, reflex: str) -> Iterator[tuple[Event, ReflexDecided]]:
        return (one for one in decisions(self.lab, self.thread, reflex) if not one[1].judge)

    def prompt_of(self, event: Event, decided: ReflexDecided) -> Prompt | None:
        named = decided.inputs.get("prompt") or decided.inputs.get("source", "").removeprefix("prompt ")
        return self.lab.ledger.fold(Prompts, event.thread).all.get(named)

    def passed(self, reflex: str, agent: str, source: str, verdict: str = "pass") -> ReflexDecided:
        """What a reflex lets by is not recorded."""
        mode = self.lab.settings.reflexes.mode(reflex)
        return ReflexDecided(
            reflex=reflex, mode=mode, agent=agent, verdict=verdict, inputs={"source": source}, policy=""
        )


class Again(NamedTuple):
    event: Event
    then: ReflexDecided
    verdict: str
    reasons: list[str]
    # For a reflex whose verdict is always the same word.
    differs: bool = False


def replay(
    lab: Lab, thread: str | None, policy_file: Path | None, reflex: str = "", settings: Mapping[str, str] | None = None
) -> dict[str, Any]:
    policy = load_policy(policy_files(lab.root, lab.settings.reflexes, policy_file))
    trial, answers = Trial(lab, thread, _tried(lab, settings or {}), policy), lab.ledger.fold(Holds, thread).answers
    summary, changes, verdicts = list[dict[str, Any]](), list[dict[str, Any]](), Counter[str]()
    for name, (again, version) in REPLAYED.items():
        if reflex not in ("", name) or (not reflex and name != "gate" and lab.settings.reflexes.mode(name) == "off"):
            continue
        counts, before, version = Counter[str](), len(changes), version or policy.version
        for one in again(trial):
            counts[one.verdict] += 1
            if one.differs or one.verdict != one.then.verdict:
                operator = {True: "approved", False: "refused", None: None}[answers.get(one.event.seq)]
                now = {"verdict": one.verdict, "reasons": one.reasons, "policy": version}
                changes.append(entry(one.event, one.then) | {"operator": operator, "now": now})
        found = {"replayed": counts.total(), "verdicts": dict(counts), "changed": len(changes) - before}
        summary.append({"name": name, "policy": version} | found)
        verdicts += counts
    totals = {"policy": policy.version, "replayed": verdicts.total(), "verdicts": dict(verdicts)}
    return totals | {"reflexes": summary, "changes": changes}


def _tried(lab: Lab, given: Mapping[str, str]) -> ReflexSettings:
    if unknown := next((key for key in given if key not in TRIED_SETTINGS), None):
        raise CockpitError("BAD_SETTING", f"A replay can't try {unknown!r}. Set one of: {', '.join(TRIED_SETTINGS)}.")
    try:
        return ReflexSettings.model_validate(lab.settings.reflexes.model_dump() | dict(given), strict=False)
    except ValidationError as error:
        problem = error.errors()[0]
        raise CockpitError("BAD_SETTING", f"{problem['loc'][0]}: {problem['msg']}. Give another value.") from None


def _gate(trial: Trial) -> Iterator[Again]:
    for event, decided in decisions(trial.lab, trial.thread, "gate"):
        if "action" in (inputs := decided.inputs):
            ruling = review(Action(**inputs["action"]), Ground(**inputs["ground"]), trial.policy)
        elif prompt := trial.prompt_of(event, decided):
            ruling = review_prompt(prompt.text, trial.policy)
        else:
            continue
        yield Again(event, decided, ruling.verdict, ruling.reasons)


def _sanitize(trial: Trial) -> Iterator[Again]:
    """The body of every message between agents, and the prompts and kept outputs in which it found something."""
    lab = trial.lab
    by_source = {one.inputs.get("source"): one for _, one in decisions(lab, trial.thread, "sanitize")}
    for event in lab.ledger.read(thread=trial.thread, kinds=[MessageSent.KIND]):
        if event.redacted or event.actor == OPERATOR or (sent := Message.of(event).sent).source == "cockpit":
            continue
        source, readers = f"the body of message {event.seq}", [one for one in sent.recipients if one != OPERATOR]
        if readers and not (then := by_source.get(source) or trial.passed("sanitize", readers[0], source)).judge:
            screened = screen(sent.body)
            yield Again(event, then, screened.verdict, screened.reasons)
    for event, decided in trial.made_by("sanitize"):
        with suppress(BodyRedacted):
            if prompt := trial.prompt_of(event, decided):
                screened = screen(prompt.first_text, trusted=sanitizing.operators_words(lab, prompt.thread, prompt))
            elif "output" in decided.inputs and "readers" not in decided.inputs:
                screened = screen(keeping.whole(lab, decided.inputs["output"], OPERATOR).text)
            else:
                continue
            yield Again(event, decided, screened.verdict, screened.reasons)


def _select(trial: Trial) -> Iterator[Again]:
    for event, decided in trial.made_by("select"):
        agent, prompt = trial.lab.ledger.fold(Roster).find(decided.agent), trial.prompt_of(event, decided)
        if agent and prompt and decided.verdict == "select":
            reasons = selecting.chosen_again(trial.lab, agent, prompt)
            then, now = ({one.partition(": ")[0] for one in these} for these in (decided.reasons, reasons))
            yield Again(event, decided, "select" if reasons else "pass", reasons, then != now)


def _focus(trial: Trial) -> Iterator[Again]:
    for event, decided in trial.made_by("focus"):
        size, budget = decided.inputs["characters"], trial.settings.focus_characters
        yield Again(event, decided, "cut" if size > budget else "pass", [f"{size} characters, against {budget}"])


def _pulse(trial: Trial) -> Iterator[Again]:
    """Each tool call is put to two histories: the one on record, and the one that these settings would have made."""
    histories = dict[tuple[str | None, str], tuple[History, History]]()
    for event in trial.lab.ledger.read(thread=trial.thread, kinds=[ToolRan.KIND]):
        with suppress(BodyRedacted):
            ran, whose = event.body(ToolRan), (event.thread, event.actor)
            if whose not in histories or histories[whose][0].task != ran.task:
                histories[whose] = History(ran.task), History(ran.task)
            step, (then, now) = loops.Step(ran.label, ran.action, ran.result, ran.failed, ran.wrote), histories[whose]
            loop = loops.in_steps([*now.steps, step], trial.settings.pulse_repeats)
            before = trial.passed("pulse", event.actor, ran.label, _on_taking(then, step, ran.loop))
            yield Again(event, before, _on_taking(now, step, loop.key if loop else ""), [loop.reason] if loop else [])
    for event, decided in trial.made_by("pulse"):
        if "moved" in decided.inputs:
            loop = loops.in_rounds(decided.inputs["moved"], trial.settings.pulse_rounds)
            yield Again(event, decided, decided.verdict if loop else "pass", [loop.reason] if loop else [])


def _on_taking(history: History, step: loops.Step, loop: str) -> str:
    verdict = {0: "nudge", 1: "call"}.get(history.times_seen(loop), "pass") if loop else "pass"
    history.take(step, loop)
    return verdict


def _steer(trial: Trial) -> Iterator[Again]:
    for event, decided in trial.made_by("steer"):
        if prompt := trial.prompt_of(event, decided):
            level, reason = difficulty.of(selecting.without_picks(prompt.text), prompt.queued.purpose)
            yield Again(event, decided, "cheaper" if level == "easy" else "primary", [reason])


# The Gate's version is its policy's.
REPLAYED: dict[str, tuple[Callable[[Trial], Iterator[Again]], str]] = {
    "gate": (_gate, ""),
    "sanitize": (_sanitize, sanitizing.POLICY),
    "select": (_select, selecting.POLICY),
    "focus": (_focus, focusing.POLICY),
    "pulse": (_pulse, pulsing.POLICY),
    "steer": (_steer, steering.POLICY),
}
