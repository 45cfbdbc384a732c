"""The Gate at work: on an agent's tool call, and on a prompt that is about to be typed."""

import logging
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from cockpit.agents.launch import folder_of
from cockpit.agents.prompt_events import Receipt
from cockpit.agents.prompts import Prompt
from cockpit.agents.roster import Agent, Roster
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab, find_root, is_lab
from cockpit.lab.names import check_name
from cockpit.lab.settings import ReflexSettings, load_settings
from cockpit.ledger.events import Event, epoch_seconds
from cockpit.reflexes.decisions import ReflexDecided, record
from cockpit.reflexes.gate import permits
from cockpit.reflexes.gate.case import Ground
from cockpit.reflexes.gate.policy import Policy, load_policy, policy_files
from cockpit.reflexes.gate.review import Action, Ruling, review, review_prompt
from cockpit.reflexes.judge import judge_for
from cockpit.threads.directory import Directory, state_of
from cockpit.threads.reflexes import holding
from cockpit.threads.reflexes.scene import Effect, Scene


def ground_of(lab: Lab, agent: Agent | None) -> Ground:
    """The project is the lab, unless the agent has a worktree or works elsewhere."""
    folder = folder_of(lab, agent.spec) if agent else lab.root
    apart = agent and (agent.spec.branch or not folder.is_relative_to(lab.root))
    files = policy_files(lab.root, lab.settings.reflexes)
    return Ground(
        str(folder if apart else lab.root),
        str(lab.root),
        agent.name if agent else "",
        tuple(map(os.path.realpath, files)),
        _blind_since(lab, agent),
    )


def _blind_since(lab: Lab, agent: Agent | None) -> float:
    """An action that is nobody's is held to every thread's round."""
    threads = [one for one in lab.ledger.fold(Directory).open() if agent is None or agent.roles.get(one)]
    sealed = [now.seq for one in threads if (now := state_of(lab, one).round).sealed]
    opened = lab.ledger.get(min(sealed)) if sealed else None
    return epoch_seconds(opened.time) if opened else 0


def rule_on(action: Action, ground: Ground, settings: ReflexSettings, *, judged: bool = True) -> Ruling:
    """A broken policy file leaves the rules in code to deny, and nothing is allowed."""
    try:
        policy = load_policy(policy_files(Path(ground.lab), settings))
    except CockpitError as error:
        plain = review(action, ground, Policy())
        reasons = [*(plain.reasons if plain.verdict != "allow" else ()), f"the policy can't be read: {error}"]
        return Ruling("deny" if plain.verdict == "deny" else "ask", reasons, "unreadable", plain.paths)
    return review(action, ground, policy, judge_for(Path(ground.lab), settings) if judged else None)


def try_action(given: Any, lab_named: str | None, agent_name: str, policy_file: Path | None) -> Ruling:
    """With no lab here or above the action's folder, that folder is the project."""
    root = find_root(lab_named)
    action = Action.of(given, str(root or Path.cwd()))
    if "\0" in action.cwd:
        raise CockpitError("BAD_ACTION", "The action's cwd holds a NUL. Give the folder's path.")
    folder = Path(os.path.realpath(action.cwd))
    if root := root or next(filter(is_lab, (folder, *folder.parents)), None):
        lab = Lab(root)
        agent = lab.ledger.fold(Roster).find(agent_name) if agent_name else None
        ground, settings = ground_of(lab, agent), lab.settings.reflexes
        ground = replace(ground, agent=ground.agent or (agent_name and check_name(agent_name, "an agent")))
    else:
        ground, settings = Ground(str(folder), str(folder)), load_settings(None).reflexes
    policy = load_policy(policy_files(Path(ground.lab), settings, policy_file))
    return review(replace(action, cwd=str(folder)), ground, policy, judge_for(Path(ground.lab), settings))


def note(
    lab: Lab, agent: Agent, ruling: Ruling, inputs: dict[str, Any], *, applied: bool, once: str | None = None
) -> Event:
    return record(lab, agent.thread, _decided(lab, agent, ruling, inputs, applied=applied), once=once)


def _decided(lab: Lab, agent: Agent, ruling: Ruling, inputs: dict[str, Any], *, applied: bool) -> ReflexDecided:
    mode = lab.settings.reflexes.gate
    return ReflexDecided(
        reflex="gate",
        mode=mode,
        agent=agent.name,
        verdict=ruling.verdict,
        reasons=ruling.reasons,
        inputs=inputs,
        policy=ruling.policy,
        applied=applied and mode == "active",
        judge=ruling.judgment.to_json() if ruling.judgment else None,
    )


def inputs_of(lab: Lab, action: Action, ground: Ground, ruling: Ruling) -> dict[str, Any]:
    binds = ruling.verdict == "ask" and lab.settings.reflexes.gate == "active"
    inputs = {"action": action.to_record(), "ground": asdict(ground), "approvable": ruling.approvable}
    return inputs | {"files": permits.fingerprints(ruling.paths) if binds else {}}


def before_tool(scene: Scene) -> Effect:
    try:
        return _before_tool(scene)
    except Exception:
        logging.exception("The Gate failed.")
        verdict = "ask" if "ask" in scene.tools.answers else "deny"
        return Effect(verdict=verdict, reason="The cockpit's Gate could not check or record this.")


def _before_tool(scene: Scene) -> Effect:
    lab, agent, answers = scene.lab, scene.agent, scene.tools.answers
    action = Action(scene.call.name, scene.call.input, os.path.realpath(folder_of(lab, agent.spec) / scene.call.cwd))
    ruling = rule_on(action, ground := ground_of(lab, agent), lab.settings.reflexes)
    inputs, why = inputs_of(lab, action, ground, ruling), "; ".join(ruling.reasons)
    if scene.active and ruling.verdict == "ask" and "ask" not in answers:
        if holding.passes(lab, _decided(lab, agent, ruling, inputs, applied=True), agent, action.digest):
            return Effect()
        then = "You will be told their answer. Go on with other work, and don't try another way round."
        return Effect(verdict="deny", reason=f"The cockpit's Gate holds this for the operator: {why}. {then}")
    note(lab, agent, ruling, inputs, applied=True)
    if ruling.verdict == "allow":
        approved = ruling.approvable and lab.settings.reflexes.auto_approve
        return Effect(verdict="approve", reason=f"The cockpit's Gate allows this: {why}.") if approved else Effect()
    does = "denies this" if ruling.verdict == "deny" else "asks"
    return Effect(verdict=ruling.verdict, reason=f"The cockpit's Gate {does}: {why}.")


def before_prompt(lab: Lab, agent: Agent, prompt: Prompt) -> tuple[Receipt, str] | None:
    """The receipt that the prompt gets in place of being typed."""
    active = lab.settings.reflexes.gate == "active"
    try:
        policy = load_policy(policy_files(lab.root, lab.settings.reflexes))
    except CockpitError as error:
        return ("held", f"waits for the Gate, whose policy can't be read: {error}") if active else None
    if not any(rule.prompt for rule in policy.rule):
        return None
    ruling, inputs, digest = review_prompt(prompt.text, policy), {"prompt": prompt.id}, holding.prompt_digest(prompt)
    why = "; ".join(ruling.reasons)
    if active and ruling.verdict == "ask":
        passes = holding.passes(lab, _decided(lab, agent, ruling, inputs, applied=True), agent, digest)
        return None if passes else ("held", f"is held by the Gate until you answer `cockpit approvals`: {why}")
    note(lab, agent, ruling, inputs, applied=True, once=f"gate:{digest}:{ruling.policy}:{active}")
    return ("failed", f"was denied by the Gate: {why}") if active and ruling.verdict == "deny" else None
