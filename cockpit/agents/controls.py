"""What the operator can do to a running pane."""

import difflib

from cockpit.agents.roster import Agent
from cockpit.agents.sightings import profile_of
from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from panes.classify import Verdict, classify
from panes.screen import Frame, Pane, Screen


def pane_of(lab: Lab, agent: Agent) -> Pane:
    if not agent.spec.pane:
        raise Refused("NO_PANE", f"{agent.name} is external and has no pane. Reach it with `cockpit send`.")
    if pane := next((pane for pane in lab.tmux.panes() if pane.launch == agent.launch), None):
        return pane
    raise Refused("NO_PANE", f"{agent.name} has no pane now. Bring it back: `cockpit agent restart {agent.name}`.")


def look(lab: Lab, agent: Agent) -> tuple[Frame, Verdict]:
    """The live pane as it is this instant."""
    frame = lab.tmux.frame(pane_of(lab, agent))
    if frame is None or frame.pane.dead:
        raise Refused("AGENT_DEAD", f"{agent.name} has ended. Bring it back: `cockpit agent restart {agent.name}`.")
    return frame, classify(profile_of(lab, agent), frame.screen)


def tail(lab: Lab, agent: Agent, lines: int) -> list[str]:
    return Screen(lab.tmux.history(pane_of(lab, agent), lines)).lines[-lines:]


def added_lines(earlier: list[str], later: list[str]) -> list[str]:
    """The lines that are new or have changed, allowing for scrolling."""
    blocks = difflib.SequenceMatcher(None, earlier, later, autojunk=False).get_opcodes()
    return [line for action, _, _, start, end in blocks if action != "equal" for line in later[start:end]]


def interrupt(lab: Lab, agent: Agent) -> bool:
    """False if there was no turn to stop. On a dialog the same key would be an answer, so that is refused."""
    frame, verdict = look(lab, agent)
    profile = profile_of(lab, agent)
    if verdict.covered or verdict.state in ("approval", "blocked"):
        fix = f"Answer it with `cockpit approvals` or `cockpit agent attach {agent.name}`."
        raise Refused("DIALOG_OPEN", f"{agent.name} shows a dialog, or a screen that no rule knows. {fix}")
    if verdict.state == "idle" and profile.input_box:
        return False
    return lab.tmux.press(frame.pane, profile.typing.interrupt_key)


def clear_draft(lab: Lab, agent: Agent) -> str:
    """Empty the input box, and return what it held. With no draft the key could quit the CLI, so none is sent."""
    frame, verdict = look(lab, agent)
    if verdict.draft and verdict.state not in ("working", "approval"):
        lab.tmux.press(frame.pane, profile_of(lab, agent).typing.clear_key)
        return verdict.draft
    return ""
