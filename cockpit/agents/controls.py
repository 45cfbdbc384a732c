"""What the operator can do to a running pane."""

import difflib
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from cockpit.agents.prompts import Prompts
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent
from cockpit.agents.sightings import profile_of
from cockpit.errors import Refused
from cockpit.lab.files import locked
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from panes.classify import Verdict, classify
from panes.framing import is_pasted_prompt
from panes.screen import Frame, Pane, Screen

_EFFECT_SECONDS = 3
_RETURN_SECONDS = 0.4
_REST_SECONDS = 0.6
_LOOK_SECONDS = 0.03


def pane_of(lab: Lab, agent: Agent) -> Pane:
    if not agent.spec.pane:
        raise Refused("NO_PANE", f"{agent.name} is external and has no pane. Reach it with `cockpit send`.")
    placement.check_local(lab, agent, f"watch it with `cockpit agent tail -f {agent.name}`")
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
    """Another host shows the screen alone, and no scrollback."""
    if _is_remote(lab, agent):
        from cockpit.agents.remote import screens

        return screens.Viewer(lab).await_screen(agent).lines[-lines:]
    return Screen(lab.tmux.history(pane_of(lab, agent), lines)).lines[-lines:]


def added_lines(earlier: list[str], later: list[str]) -> list[str]:
    """The lines that are new or have changed, allowing for scrolling."""
    blocks = difflib.SequenceMatcher(None, earlier, later, autojunk=False).get_opcodes()
    return [line for action, _, _, start, end in blocks if action != "equal" for line in later[start:end]]


def keyboard(lab: Lab, agent: Agent) -> AbstractContextManager[None]:
    """Held from a look until its key has had its effect. The same key twice would answer or quit something else."""
    return locked(lab.run / "keyboards" / f"{agent.name}.lock", seconds=30)


def interrupt(lab: Lab, agent: Agent, actor: str = OPERATOR) -> bool:
    """Stop the turn, and see it stop. False if there was none. On a dialog the key is an answer, so that is refused."""
    if _is_remote(lab, agent):
        return bool(_ask(lab, agent, "interrupt", actor))
    with keyboard(lab, agent):
        interrupted = _last_typed(lab, agent)
        frame, before = look(lab, agent)
        _check_no_dialog(agent, before)
        if not profile_of(lab, agent).input_box:
            return _interrupt_plain_program(lab, agent, frame)
        if before.state in ("idle", "starting") or not _stop_turn(lab, agent, frame, before):
            return False
        # Claude puts a prompt that it had not begun to answer back in its box, where it would hold the queue.
        returned = not before.draft and _await(lab, agent, lambda now: is_pasted_prompt(now.draft), _RETURN_SECONDS)
        if returned and _last_typed(lab, agent) == interrupted:
            _clear(lab, agent)
    return True


def _stop_turn(lab: Lab, agent: Agent, frame: Frame, before: Verdict) -> bool:
    """Press until the turn ends. With vim keys the first press only leaves insert mode."""
    typing = profile_of(lab, agent).typing
    if before.state != "working":
        # At a limit, the key calls off the retry, if there is one.
        lab.tmux.press(frame.pane, typing.interrupt_key)
        return _await(lab, agent, lambda now: now.rule != before.rule, _EFFECT_SECONDS)

    def has_stopped(now: Verdict) -> bool:
        return now.state != "working" and not now.covered

    for key in filter(None, (typing.interrupt_key, typing.interrupt_key, typing.other_interrupt_key)):
        if key == typing.clear_key:
            _await_safe_clear_key(lab, agent)
        frame, now = look(lab, agent)
        if has_stopped(now):
            return True
        _check_no_dialog(agent, now)
        # The other key may also empty the input box.
        if key == typing.interrupt_key or not now.draft:
            _press(lab, agent, frame, key)
            if _await(lab, agent, has_stopped, _EFFECT_SECONDS):
                return True
    raise _still_working(agent)


def _interrupt_plain_program(lab: Lab, agent: Agent, frame: Frame) -> bool:
    """It has stopped if it ends, or if its screen answers the key and then comes to rest."""
    if not lab.tmux.press(frame.pane, profile_of(lab, agent).typing.interrupt_key):
        return False
    shown, pressed_at = frame.screen, time.monotonic()
    changed_at = pressed_at
    while (now := lab.tmux.frame(frame.pane)) and not now.pane.dead:
        if now.screen != shown:
            shown, changed_at = now.screen, time.monotonic()
        if time.monotonic() - changed_at > _REST_SECONDS:
            return changed_at > pressed_at
        if time.monotonic() - pressed_at > _EFFECT_SECONDS:
            raise _still_working(agent)
        time.sleep(_LOOK_SECONDS)
    return True


def _still_working(agent: Agent) -> Refused:
    fix = f"Look at it with `cockpit agent attach {agent.name}`, or run `cockpit agent restart {agent.name}`."
    return Refused("NOT_INTERRUPTED", f"{agent.name} was sent the key that stops a turn, and is still working. {fix}")


def _check_no_dialog(agent: Agent, verdict: Verdict) -> None:
    if verdict.covered or verdict.state in ("approval", "blocked"):
        fix = f"Answer it with `cockpit approvals` or `cockpit agent attach {agent.name}`."
        raise Refused("DIALOG_OPEN", f"{agent.name} shows a dialog, or a screen that no rule knows. {fix}")


def clear_draft(lab: Lab, agent: Agent, actor: str = OPERATOR) -> str:
    """Empty the input box, and return what it held. With no draft the key could quit the CLI, so none is sent."""
    if _is_remote(lab, agent):
        return str(_ask(lab, agent, "clear", actor))
    with keyboard(lab, agent):
        return _clear(lab, agent)


def _is_remote(lab: Lab, agent: Agent) -> bool:
    return agent.spec.pane and not placement.is_local(lab, agent)


def _ask(lab: Lab, agent: Agent, deed: str, actor: str) -> object:
    from cockpit.agents.remote import requests

    return requests.ask(lab, agent, deed, actor)


def _clear(lab: Lab, agent: Agent) -> str:
    _await_safe_clear_key(lab, agent)
    frame, before = look(lab, agent)
    if before.covered:
        _check_no_dialog(agent, before)
    if not before.draft or before.state == "approval":
        return ""
    if before.state == "working":
        fix = f"Wait for it, or run `cockpit agent interrupt {agent.name}` first."
        raise Refused("AGENT_WORKING", f"{agent.name} is working, and the key that clears would stop its turn. {fix}")
    _press(lab, agent, frame, profile_of(lab, agent).typing.clear_key)
    if not _await(lab, agent, lambda now: not now.draft and not now.covered, _EFFECT_SECONDS):
        fix = f"Empty it by hand, after `cockpit agent attach {agent.name}`."
        raise Refused("NOT_CLEARED", f"{agent.name} was sent the key that clears, and its text is still there. {fix}")
    return before.draft


def _press(lab: Lab, agent: Agent, frame: Frame, key: str) -> None:
    lab.tmux.press(frame.pane, key)
    if key == profile_of(lab, agent).typing.clear_key:
        _cleared_mark(lab, agent).touch()


def _await_safe_clear_key(lab: Lab, agent: Agent) -> None:
    """Wait until the key would not count as a second press, which quits some CLIs."""
    with suppress(FileNotFoundError):
        since = abs(time.time() - _cleared_mark(lab, agent).stat().st_mtime)
        time.sleep(max(0, profile_of(lab, agent).typing.quit_seconds - since))


def _cleared_mark(lab: Lab, agent: Agent) -> Path:
    return lab.run / "keyboards" / f"{agent.name}.cleared"


def _last_typed(lab: Lab, agent: Agent) -> str | None:
    prompt = lab.ledger.fold(Prompts, agent.thread).of(agent.name).last_typed
    return prompt.id if prompt else None


def _await(lab: Lab, agent: Agent, reached: Callable[[Verdict], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    with suppress(Refused):
        while not reached(look(lab, agent)[1]):
            if time.monotonic() > deadline:
                return False
            time.sleep(_LOOK_SECONDS)
        return True
    return False
