"""Watches an agent that was just launched, so that no command says it has started when it has died."""

import time

from cockpit.agents.roster import Agent
from cockpit.agents.sightings import final_output, profile_of
from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from panes.classify import Clues, classify
from panes.screen import Frame

_LOOK_SECONDS = 0.05
# A program with no known input box counts as started once it has lived this long.
_PLAIN_SECONDS = 0.5
# An unknown screen that is still for this long may be waiting for the operator.
_STILL_SECONDS = 3


def watch(lab: Lab, agent: Agent) -> str:
    """Wait until the agent shows a screen that its profile knows. Return what stands in its way, if anything.

    Raise AGENT_DIED if it ends first.
    """
    profile = profile_of(lab, agent)
    pane = next((pane for pane in lab.tmux.panes() if pane.launch == agent.launch), None)
    shown, changed_at = "", time.time()
    while (frame := lab.tmux.frame(pane) if pane else None) and not frame.pane.dead:
        now = time.time()
        if frame.screen.text != shown:
            shown, changed_at = frame.screen.text, now
        verdict, age = classify(profile, frame.screen, Clues(quiet_for=now - changed_at)), now - agent.launched_at
        if not profile.input_box:
            if abs(age) > _PLAIN_SECONDS:
                return ""
        elif verdict.state not in ("starting", "unknown"):
            return f"it {verdict.note}" if verdict.state == "blocked" and verdict.note else ""
        elif abs(age) > profile.launch.start_seconds or (
            verdict.state == "unknown" and shown and now - changed_at > _STILL_SECONDS
        ):
            return "it has not yet shown that it is ready"
        time.sleep(_LOOK_SECONDS)
    if frame and not profile.input_box and frame.pane.ending == "exited with status 0":
        return "it has already finished"
    raise _died(lab, agent, frame)


def _died(lab: Lab, agent: Agent, frame: Frame | None) -> Refused:
    ending, said = (frame.pane.ending, final_output(lab.tmux, frame.pane)) if frame else ("its pane is gone", [])
    fix = f"Mend that and run `cockpit agent restart {agent.name}`"
    fix += ", with --fresh if its conversation is lost." if agent.launched and agent.launched.resumed else "."
    return Refused("AGENT_DIED", "\n    ".join([f"{agent.name} ended as it started ({ending}).", *said]) + f"\n{fix}")
