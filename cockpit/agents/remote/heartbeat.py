"""What a host's supervisor tells the others: that it is there, what it takes, and its agents' states."""

from typing import Any

from pydantic import BaseModel, ValidationError

from cockpit.errors import Refused
from cockpit.lab import host, hosts, presence
from cockpit.lab.lab import Lab

TAKES = ("prompts", "approvals", "watching", "control")
SET_CLOCKS = "Set them within two minutes; `cockpit store status` holds a host's against the server's."
# A supervisor leaves when its agents have all ended, and that stays true of them.
_FAREWELL_SECONDS = 30 * 86_400


class Heartbeat(BaseModel):
    takes: list[str]
    agents: dict[str, dict[str, Any]]
    # False in its last word.
    running: bool = True


def takes(lab: Lab) -> list[str]:
    return [what for what in TAKES if getattr(lab.usable_settings.team, f"remote_{what}")]


def beat(lab: Lab, agents: dict[str, dict[str, Any]], *, wake: bool, running: bool = True) -> None:
    seconds = lab.usable_settings.team.silence_seconds if running else _FAREWELL_SECONDS
    said = Heartbeat(takes=takes(lab), agents=agents, running=running)
    presence.say(lab, _topic(host.host_id(lab)), said.model_dump(), seconds=seconds, wake=wake)


def latest(lab: Lab, host_id: str) -> Heartbeat | None:
    """None if the host is silent."""
    heard = hear_from(lab, host_id, _topic(host_id))
    try:
        return None if heard is None else Heartbeat.model_validate(heard)
    except ValidationError:
        return None


def own_agents(lab: Lab) -> dict[str, dict[str, Any]] | None:
    return said.agents if (said := latest(lab, host.host_id(lab))) and said.running else None


def is_running(lab: Lab, host_id: str) -> bool:
    return (said := latest(lab, host_id)) is not None and said.running


def hear_from(lab: Lab, host_id: str, topic: str) -> Any:
    """Only what was signed with the key that this host last introduced itself by."""
    heard = _heard(lab, host_id, topic)
    return heard.value if heard and heard.is_fresh else None


def skew(lab: Lab, host_id: str) -> float:
    """How far a host's clock is ahead of this one's. 0 if it is near enough, or the host says nothing."""
    return heard.skew if (heard := _heard(lab, host_id, _topic(host_id))) else 0


def clock_fault(lab: Lab, host_id: str) -> str:
    """Empty unless the two clocks are too far apart."""
    seconds = skew(lab, host_id)
    return f"{hosts.name_of(lab, host_id)}'s clock is {presence.skew_in_words(seconds)} this host's" if seconds else ""


def check_clock(lab: Lab, host_id: str) -> None:
    if fault := clock_fault(lab, host_id):
        raise Refused("CLOCKS_DIFFER", f"Nothing was done: {fault}. {SET_CLOCKS}")


def refusal(name: str, what: str) -> str:
    """With the fix, for a receipt or an error."""
    return f"{name} takes no remote {what}; its operator can set remote_{what} = true under [team] in cockpit.toml"


def _heard(lab: Lab, host_id: str, topic: str) -> presence.Heard | None:
    heard = presence.hear(lab, topic)
    return heard if heard and heard.key == hosts.key_of(lab, host_id) else None


def _topic(host_id: str) -> str:
    return f"host-{host_id}"
