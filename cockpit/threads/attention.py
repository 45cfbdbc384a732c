"""Whether an agent needs a human, and why."""

import time
from typing import NamedTuple

from cockpit.agents.prompts import ASKS_FOR_DELTAS, NO_REPLY, Conversation
from cockpit.agents.roster import Agent
from cockpit.agents.sightings import Sighting
from cockpit.reflexes.calls import Calls
from cockpit.threads.state import Round

# A CLI passes through screens that no rule knows while it redraws.
_UNKNOWN_SECONDS = 3


class Need(NamedTuple):
    """`kind` stays the same for as long as the need lasts; `reason` follows the agent's name."""

    kind: str
    reason: str


def need_of(agent: Agent, sighting: Sighting, conversation: Conversation, current: Round, calls: Calls) -> Need | None:
    state, name = sighting.state, agent.name
    if agent.stopped:
        return None
    if state == "approval":
        return Need(state, "asks for an approval")
    if state == "blocked":
        return Need(state, sighting.note or "shows a dialog")
    if state == "unreachable":
        return Need(state, sighting.note)
    if state == "dead":
        fix = f"agent restart {name}" if sighting.pane else "session resume"
        return Need(state, f"{sighting.note}; `cockpit {fix}` brings it back")
    if conversation.deferred and conversation.limit and state in ("idle", "limited"):
        reset = time.strftime("%H:%M on %d %b", time.localtime(conversation.limit.until))
        return Need("limited", f"is rate-limited, and will be sent its prompt again at {reset}")
    if state == "limited":
        return Need(state, "is rate-limited" + (f", and may go on {_when(sighting.reset)}" if sighting.reset else ""))
    if state == "unknown" and time.time() - sighting.since >= (0 if sighting.pane is None else _UNKNOWN_SECONDS):
        return Need(state, sighting.note or "shows a screen that no rule knows")
    if conversation.unheard:
        return Need("unheard", f"can't be heard: {conversation.unheard}")
    if sighting.stalled:
        return Need("stalled", "is stalled: it is working, but its screen shows no progress")
    if uncertain := next((prompt for prompt in conversation.unseen if prompt.in_doubt), None):
        return Need("uncertain", f"may not have got {uncertain.id}: {uncertain.reason}")
    if standing := calls.about(name):
        return Need(f"reflex {standing[-1].decision}", standing[-1].reason)
    if sighting.folder_moved:
        return Need("moved", f"can't run commands since the project moved; `cockpit agent restart {name}` mends that")
    # Until the queue is held for it, the text may be the last prompt's own, seen just before its Enter.
    is_held = any(one.waiting and one.status == "held" for one in conversation.queue[:1])
    if sighting.draft and state == "idle" and is_held:
        return Need("draft", "has half-typed text in its input box, which holds its queue")
    if state not in ("idle", "external") or conversation.queue or conversation.paused:
        return None
    if current.trouble.get(name) == "given up":
        return Need("rejected", "sent deltas that were rejected, and has had its tries at mending them")
    if conversation.wakes_capped:
        return Need("mail", f"has mail, but mail has woken it too often in a row; `cockpit mail wake {name}` goes on")
    last = conversation.last_task()
    asked = last is not None and last.queued.purpose in ASKS_FOR_DELTAS and last.queued.round == current.number
    if asked and name in current.heard and name not in current.answered and not conversation.no_reply:
        return Need("no-deltas", "has written, but has sent no deltas for this round; prompt it for some")
    if not conversation.no_reply:
        return None
    has_spoken = conversation.turn and conversation.last_reply and conversation.last_reply[0] == conversation.turn.turn
    what = "did not finish its answer" if has_spoken else "ended its turn without an answer"
    # A prompt that the user's own hook turns away leaves its reason only on the screen.
    hint = "; its pane shows why, if a hook of yours blocked it" if conversation.no_reply == NO_REPLY else ""
    return Need("no-reply", f"{what}: {conversation.no_reply}{hint}")


def deafness(need: Need) -> tuple[str, str]:
    """Return the cause and the fix, as two sentences, in a need of the kind "unheard"."""
    cause, _, fix = need.reason.rpartition("; ")
    return f"{cause}.", f"{fix[:1].upper()}{fix[1:]}."


def _when(reset: str) -> str:
    return reset if reset.startswith(("in ", "at ")) else f"at {reset}"
