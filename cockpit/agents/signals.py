"""The files that the hook drops, and the newest of them, which hints at an agent's state."""

import json
from pathlib import Path

from cockpit.agents.roster import Agent
from cockpit.errors import CockpitError, NewerFormat
from cockpit.lab.lab import Lab
from cockpit.protocol.nesting import TOO_DEEP, nests_too_deep
from panes.profile import Profile
from panes.signals import Signal, from_hook

SIGNAL_FORMAT = 1


def read_signal(profile: Profile, data: bytes, time: float) -> tuple[str, Signal | None]:
    """The launch that sent it, and the signal, unless the profile has no use for that hook."""
    first, _, rest = data.partition(b"\n")
    try:
        header = json.loads(first)
        if header["format"] > SIGNAL_FORMAT:
            raise NewerFormat("The hook's file", header["format"], SIGNAL_FORMAT)
        if nests_too_deep(text := rest.decode(errors="replace")):
            raise ValueError(f"it {TOO_DEEP}")
        payload = json.loads(text)
        return str(header["launch"]), from_hook(profile.replies, dict(payload), time)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise CockpitError("BAD_SIGNAL", f"It is not a hook's JSON payload: {error}.") from error


def latest_path(lab: Lab, agent: str) -> Path:
    return lab.run / "signals" / f"{agent}.json"


def latest(lab: Lab, agent: Agent) -> Signal | None:
    path = latest_path(lab, agent.name)
    try:
        launch, signal = read_signal(lab.profiles.get(agent.spec.profile), path.read_bytes(), path.stat().st_mtime)
    except (OSError, CockpitError):
        return None
    return signal if launch == agent.launch else None
