"""Pulse: nudges an agent that is going round in circles, and calls the operator if it goes on."""

import json
from typing import TYPE_CHECKING

from cockpit.agents.prompts import ABOUT_MAIL, Prompts
from cockpit.agents.roster import Agent
from cockpit.lab.lab import Lab
from cockpit.reflexes import calls
from cockpit.reflexes.pulse import loops
from cockpit.reflexes.pulse.history import Histories, ToolRan
from cockpit.reflexes.sanitize.credentials import masked
from cockpit.threads.reflexes.acting import PURPOSE, Reflex
from cockpit.threads.state import ThreadState

if TYPE_CHECKING:
    from cockpit.threads.reflexes.scene import Effect, Scene

POLICY = "pulse-1"
_STEPS, _ROUNDS = "pulse", "pulse rounds"


def after_tool(scene: "Scene") -> "Effect | None":
    from cockpit.reflexes.verify import results
    from cockpit.threads.reflexes import tool_calls

    lab, agent, call = scene.lab, scene.agent, scene.call
    # A model words its description anew each time.
    action = masked(call.command or json.dumps([call.name, call.input], sort_keys=True))
    output = masked(call.output[:4000] + call.output[4000:][-4000:])
    failed = bool(call.failed) or (bool(call.command) and results.read(call.command, output, None).outcome == "failed")
    prints = loops.fingerprint(action, exact=True), loops.fingerprint(output)
    step = loops.Step(tool_calls.label(call), *prints, failed, tool_calls.writes(call))
    reflex = Reflex(lab, "pulse", POLICY, agent.name, agent.thread)
    with lab.ledger.transaction():
        task = f"{scene.mode} {_task(lab, agent)}"
        history = lab.ledger.fold(Histories, agent.thread).of(agent.name, task)
        loop = loops.in_steps([*history.steps, step], lab.settings.reflexes.pulse_repeats)
        before = history.times_seen(loop.key) if loop else 0
        ran = ToolRan(task=task, loop=loop.key if loop else "", **step._asdict())
        lab.ledger.append(ran, actor=agent.name, thread=agent.thread)
        if not lab.ledger.fold(Histories, agent.thread).of(agent.name, task).is_stuck:
            calls.close(lab, agent.thread, agent.name, _STEPS)
        if loop is None or before > 1:
            return None
        decision = reflex.record("call" if before else "nudge", [loop.reason], {"source": step.label, "loop": loop.key})
        if before:
            reflex.call_operator(_STEPS, f"is going round in circles, after a nudge: {loop.reason}", decision)
            return None
        return tool_calls.note(scene, f"Cockpit: {loop.reason}. {loop.advice}")


def between_rounds(lab: Lab, state: ThreadState, members: list[Agent]) -> str:
    """As a round ends. Returns the nudge for the next round's prompts, if one is due."""
    if not members:
        return ""
    seeds = {seq for seq, step in state.steps.items() if step.seed}
    changed = {
        one.stamp.round for one in state.artifact.history if one.before != one.after and one.stamp.seq not in seeds
    }
    moved, rounds = [one.number in changed for one in state.rounds], lab.usable_settings.reflexes.pulse_rounds
    reflex = Reflex(lab, "pulse", POLICY, members[0].name, state.id)
    if (loop := loops.in_rounds(moved, rounds)) is None:
        calls.close(lab, state.id, reflex.agent, _ROUNDS)
        return ""
    inputs = {"source": f"round {state.round.number}", "moved": moved}
    if not lab.ledger.find(once := f"pulse:{state.id}:{loop.key}:{reflex.active}"):
        reflex.record("nudge", [loop.reason], inputs, once=once)
        return f"From the cockpit: {loop.reason}. {loop.advice}" if reflex.active else ""
    decision = reflex.record("call", [loop.reason], inputs, once=f"{once}:call")
    who = "and the others are" if members[1:] else "is"
    reflex.call_operator(_ROUNDS, f"{who} getting nowhere, after a nudge: {loop.reason}", decision)
    return ""


def _task(lab: Lab, agent: Agent) -> str:
    """The prompt that it is working on. Another one starts the count afresh."""
    sent = reversed(lab.ledger.fold(Prompts, agent.thread).of(agent.name).sent)
    return next((one.id for one in sent if one.attempted_at and one.queued.purpose not in (PURPOSE, ABOUT_MAIL)), "")
