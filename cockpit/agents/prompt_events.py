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


class TurnEnded(Body):
    """`problem` says why there is no reply."""

    KIND = "turn.ended"
    turn: str
    prompt: str = ""
    message: int | None = None
    problem: str = ""
