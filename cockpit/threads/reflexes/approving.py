"""The approvals queue with the Gate in it: its verdict on each dialog, and the actions and prompts that it holds."""

import os
import re
import time
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from cockpit.agents import approvals, queue
from cockpit.agents.approvals import Advice, Approval
from cockpit.agents.launch import folder_of
from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import Sighting, profile_of
from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.ledger.events import Event, epoch_seconds
from cockpit.ledger.folds import Fold
from cockpit.reflexes.decisions import ReflexDecided
from cockpit.reflexes.gate import permits
from cockpit.reflexes.gate.permits import DecisionAnswered, Holds
from cockpit.reflexes.gate.review import Action, Ruling
from cockpit.reflexes.gate.tools import PATCH_START, script_of
from cockpit.reflexes.sanitize.credentials import masked
from cockpit.threads.reflexes import gating, holding
from panes.dialogs import Choice
from panes.screen import squeezed

_HELD_ID = re.compile(r"(.+):g(\d{1,18})", re.IGNORECASE)
# A CLI's report of what it asks for may come a moment after its dialog.
_REPORT_WAITS = (0.0, 0.2, 0.8)
_FRESH_SECONDS = 5


class _Recent(Fold):
    """Each agent's last few tool calls. A CLI may put several to its hook before it asks about the first."""

    READS = (ReflexDecided,)

    def __init__(self) -> None:
        super().__init__()
        self.of: dict[str, deque[tuple[Event, ReflexDecided]]] = defaultdict(lambda: deque(maxlen=12))

    def apply(self, event: Event, body: ReflexDecided) -> None:
        if body.reflex == "gate" and "action" in body.inputs:
            self.of[body.agent].appendleft((event, body))


def pending(lab: Lab, agents: Sequence[Agent], sightings: Mapping[str, Sighting] | None = None) -> list[Approval]:
    """Oldest first."""
    by_name = {agent.name: agent for agent in agents}
    waiting = approvals.pending(lab, agents, sightings)
    if lab.usable_settings.reflexes.gate != "off":
        lab.settings = lab.usable_settings
        waiting = [replace(one, advice=_advice(lab, by_name[one.agent], one)) for one in waiting]
    waiting += [holding.as_approval(lab, agent, held) for agent in agents for held in holding.held_for(lab, agent)]
    return sorted(waiting, key=lambda approval: approval.since)


def _advice(lab: Lab, agent: Agent, approval: Approval) -> Advice:
    mode = lab.settings.reflexes.gate
    if found := _decision_on(lab, agent, approval):
        return Advice(found[1].verdict, tuple(found[1].reasons), mode, found[0].seq)
    ruling = _from_dialog(lab, agent, approval, judged=False)[1]
    return Advice(ruling.verdict, tuple(ruling.reasons), mode, None)


def _decision_on(lab: Lab, agent: Agent, approval: Approval) -> tuple[Event, ReflexDecided] | None:
    answers = lab.ledger.fold(Holds, agent.thread).answers
    for event, decided in lab.ledger.fold(_Recent, agent.thread).of[agent.name]:
        if event.seq in answers or epoch_seconds(event.time) < agent.launched_at:
            continue
        if "dialog" in decided.inputs:
            about = decided.inputs["dialog"] == approval.id
        else:
            about = _is_about(approval, Action(**decided.inputs["action"]))
        if about:
            return event, decided
    return None


def _is_about(approval: Approval, action: Action) -> bool:
    script, shown = script_of(action.tool_input), squeezed(approval.request.text)
    if script and PATCH_START not in script:
        return script == masked(approval.exact) if approval.exact else approval.request.is_about(script)
    # A command's dialog may well mention a file that was just read or edited.
    if approval.exact and not re.search(r"(?m)^(?:\+\+\+ |\*\*\* |\w+: )", approval.exact):
        return False
    return not re.search(r"(?i)\b(?:command|shell)\b", approval.request.text.partition("\n")[0]) and all(
        os.path.basename(word) in shown for word in action.summary.split()[1:] or [action.tool_name.rpartition("_")[2]]
    )


def _from_dialog(lab: Lab, agent: Agent, approval: Approval, *, judged: bool) -> tuple[Action, Ruling]:
    """With no hook, all that is known is what the CLI reported, and that it probably runs in the agent's folder."""
    tool = "apply_patch" if approval.exact.startswith(PATCH_START) else "Bash"
    action = Action(tool, {"command": approval.exact}, str(folder_of(lab, agent.spec)))
    ruling = gating.rule_on(action, gating.ground_of(lab, agent), lab.settings.reflexes, judged=judged)
    if not approval.exact or re.match(r"\+\+\+ |Index: |\w+: ", approval.exact):
        ruling = Ruling("ask", ["its CLI has not said exactly what it would do"], ruling.policy)
    return action, replace(ruling, approvable=False)


def attend(lab: Lab, name: str) -> None:
    """At a new dialog, do through the queue what the CLI's hooks can't: record, refuse or auto-approve."""
    agent, settings = lab.ledger.fold(Roster).get(name), lab.settings.reflexes
    tools, active = profile_of(lab, agent).tools, settings.gate == "active"
    # A CLI that can't be made to ask shows a dialog only for what the hook was not told, such as leaving its sandbox.
    by_queue = "ask" in tools.answers and "approve" not in tools.answers
    if tools.before and not (active and settings.auto_approve and by_queue):
        return
    for seconds in _REPORT_WAITS:
        time.sleep(seconds)
        if not (waiting := approvals.pending(lab, [agent])):
            return
        if (approval := waiting[0]).exact:
            break
    with suppress(Refused):
        if not tools.before:
            _judge_dialog(lab, agent, approval)
        elif _was_just_allowed(lab, agent, approval):
            approvals.answer(lab, approval.id, "yes", COCKPIT)


def _judge_dialog(lab: Lab, agent: Agent, approval: Approval) -> None:
    action, ruling = _from_dialog(lab, agent, approval, judged=True)
    inputs = gating.inputs_of(lab, action, gating.ground_of(lab, agent), ruling) | {"dialog": approval.id}
    gating.note(lab, agent, ruling, inputs, applied=ruling.verdict == "deny", once=f"gate:{approval.id}")
    if ruling.verdict == "deny" and lab.settings.reflexes.gate == "active":
        approvals.answer(lab, approval.id, "no", COCKPIT)
        news = f"The cockpit's Gate refused that: {'; '.join(ruling.reasons)}. Go on without it."
        queue.enqueue(lab, agent.thread, agent.name, news, COCKPIT)


def _was_just_allowed(lab: Lab, agent: Agent, approval: Approval) -> bool:
    """This very command, and not the like of it some time ago."""
    if not approval.exact or not (found := _decision_on(lab, agent, approval)):
        return False
    event, decided = found
    fresh = decided.applied and approval.since - epoch_seconds(event.time) < _FRESH_SECONDS
    same = script_of(decided.inputs["action"]["tool_input"]) == approval.exact
    return fresh and same and decided.verdict == "allow" and bool(decided.inputs["approvable"])


def answer(lab: Lab, approval_id: str, wanted: str, actor: str) -> tuple[Approval, Choice]:
    if held := _HELD_ID.fullmatch(approval_id):
        return holding.answer(lab, lab.ledger.fold(Roster).get(held[1]), int(held[2]), wanted, actor)
    if lab.usable_settings.reflexes.gate == "off":
        return approvals.answer(lab, approval_id, wanted, actor)
    lab.settings, about = lab.usable_settings, list[int]()

    def check(agent: Agent, approval: Approval, choice: Choice) -> None:
        if found := _decision_on(lab, agent, approval):
            about.append(found[0].seq)
            files = found[1].inputs["files"]
            if not choice.refuses and (changed := permits.changed(files)):
                # The dialog stays open, so what is there now becomes what a second answer is bound to.
                action, ground = Action(**found[1].inputs["action"]), gating.ground_of(lab, agent)
                ruling = gating.rule_on(action, ground, lab.settings.reflexes, judged=False)
                gating.note(lab, agent, ruling, found[1].inputs | {"files": permits.fingerprints(files)}, applied=True)
                raise holding.lapsed(agent, changed, "Look at it again, and answer again.")

    approval, choice = approvals.answer(lab, approval_id, wanted, actor, check)
    for seq in about:
        lab.ledger.append(
            DecisionAnswered(decision=seq, granted=not choice.refuses), actor=actor, thread=approval.thread
        )
    return approval, choice
