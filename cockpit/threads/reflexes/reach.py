"""How far each reflex can go on a CLI, worked out from that CLI's profile."""

from typing import Literal, NamedTuple

from cockpit.lab.lab import Lab
from panes.profile import Profile


class Reach(NamedTuple):
    level: Literal["acts", "advises", "none"]
    how: str


def reach_of(profile: Profile) -> dict[str, Reach]:
    tools = profile.tools
    replaces, notes = (bool(tools.after) and answer in tools.answers for answer in ("replace", "context"))
    but = ", unless the tool failed" if tools.failure else ""
    if tools.before and "deny" in tools.answers:
        gate = Reach(
            "acts", "denies, or " + ("has the CLI ask" if "ask" in tools.answers else "holds for the operator")
        )
    elif any(rule.state == "approval" for rule in profile.rule):
        gate = Reach("advises", "sees only what the CLI itself asks about, and can refuse that")
    else:
        gate = Reach("none", "sees prompts, and no tool")
    return {
        "gate": gate,
        "sanitize": Reach("acts", f"on tool output{but}, and on what agents share")
        if replaces
        else Reach("advises", "acts on what agents share, but sees no tool output"),
        "verify": Reach("acts", "on tool results and on claims")
        if notes
        else Reach("advises", "checks claims, but sees no tool result"),
        "select": Reach("acts", "narrows the cockpit's own tools, and advises in prompts")
        if profile.mcp.args or profile.mcp.in_project_settings
        else Reach("advises", "in prompts"),
        "focus": Reach("acts", f"on tool output{but}") if replaces else Reach("none", "sees no tool output"),
        "pulse": Reach("acts", "on commands and on rounds") if notes else Reach("advises", "on rounds, by a prompt"),
        "steer": Reach("acts", "may switch the model, if allowed")
        if profile.launch.model_args and profile.launch.resume_args
        else Reach("advises", "can't switch the model"),
    }


def by_profile(lab: Lab) -> dict[str, dict[str, Reach]]:
    return {profile.name: reach_of(profile) for profile in map(lab.profiles.get, lab.profiles.names()) if profile.pane}


def summary(profile: Profile) -> str:
    reach = reach_of(profile)
    names = {
        level: [name for name, one in reach.items() if one.level == level] for level in ("acts", "advises", "none")
    }
    phrases = {"acts": "can act", "advises": "can only advise", "none": "no effect"}
    return "; ".join(f"{phrases[level]}: {', '.join(found)}" for level, found in names.items() if found)
