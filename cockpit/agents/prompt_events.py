"""The events of prompts, their receipts, and the turns that answer them."""

from typing import Literal

from cockpit.ledger.events import Body

Receipt = Literal["queued", "held", "delivered", "uncertain", "failed"]


class PromptQueued(Body):
    KIND = "prompt.queued"
    id: str
    agent: str
    text: str
    # kickoff, round, operator, debate, repair, warning, recovery, brief, recall, mail or message
    purpose: str = "message"
    round: int = 0
    # Shared by the prompts of one broadcast.
    batch: str = ""
    typed: bool = False
    raw: bool = False
    first: bool = False
    # The name of the operator who sent it, if they have one.
    operator: str = ""


class PromptEdited(Body):
    KIND = "prompt.edited"
    id: str
    text: str
    # Whether the operator typed the new text.
    typed: bool = True


class PromptReleased(Body):
    KIND = "prompt.released"
    id: str


class PromptAttempted(Body):
    """Written before the paste. With no receipt after it, the prompt may or may not have arrived."""

    KIND = "prompt.attempted"
    id: str


class PromptWithdrawn(Body):
    """tmux refused the paste, because the pane had just changed. Nothing was typed, so the prompt waits again."""

    KIND = "prompt.withdrawn"
    id: str


class PromptReceipt(Body):
    KIND = "prompt.receipt"
    id: str
    status: Receipt
    reason: str = ""
    # The operator has looked into an uncertain prompt. That does not say whether it arrived.
    set_aside: bool = False


class WakesCapped(Body):
    """Whether mail is waiting for an agent that mail has woken as often as it may."""

    KIND = "prompt.wakes_capped"
    agent: str
    capped: bool


class TurnStarted(Body):
    """The actor is the agent."""

    KIND = "turn.started"
    turn: str
    prompt: str = ""
    session_id: str = ""
    transcript: str = ""
    # When the CLI says that it began, in seconds since the epoch.
    at: float | None = None
    # The turn had paused or ended, and the CLI has taken it up again by itself.
    resumed: bool = False


class TurnEnded(Body):
    """`problem` says why there is no reply, or why the reply in `message` is not whole."""

    KIND = "turn.ended"
    turn: str
    prompt: str = ""
    message: int | None = None
    problem: str = ""
    # When the CLI says that it ended; 0 if the CLI did not say.
    at: float | None = None


class TurnPaused(Body):
    """The agent waits for a background task, and its turn will go on. `message` is what it has said so far."""

    KIND = "turn.paused"
    turn: str
    prompt: str = ""
    message: int | None = None
    at: float = 0


class TurnUnheard(Body):
    """The agent took a prompt, but neither a hook nor a transcript showed that. `cause` ends with the fix."""

    KIND = "turn.unheard"
    cause: str


class LimitMet(Body):
    """The agent's turn ended at a usage limit. `prompt`, if there is one, is to be typed again at `until`."""

    KIND = "turn.limit_met"
    prompt: str = ""
    until: float


class LimitReset(Body):
    """The wait for a usage limit is over. Of the prompts that met it, those in `repeat` are queued again."""

    KIND = "turn.limit_reset"
    agent: str
    repeat: list[str] = []


class LimitDialogLeft(Body):
    """Written before the key that closes a usage limit's dialog, at the reset."""

    KIND = "turn.limit_dialog_left"
    agent: str
