"""The roles of a research group."""

import re

from cockpit.errors import CockpitError
from cockpit.protocol.schema import snake

ROLES = ("hypothesis_generator", "test_designer", "adversarial_critic")
# The tribunal's. An agent with one of these takes part in rounds too.
PERSONA_ROLES = ("devils_advocate", "experiment_designer", "brenner_channeler", "synthesis")
# The CLI that each role gets first when the roster is made from what is installed.
PREFERRED_PROFILE = dict(zip(ROLES, ("codex", "claude", "gemini"), strict=True))

_SHORT_NAMES = dict(zip(("generator", "designer", "critic"), ROLES, strict=True))
_SHORT_NAMES |= {"advocate": "devils_advocate", "devil_s_advocate": "devils_advocate", "channeler": "brenner_channeler"}
_TAGS = dict(
    zip(
        ROLES,
        (
            ("gpt", "codex", "codex_cli", "human", "research_collaborator"),
            ("opus", "claude", "claude_code"),
            ("gemini", "gemini_cli"),
        ),
        strict=True,
    )
)


def role_named(written: str) -> str | None:
    role = _SHORT_NAMES.get(snake(written), snake(written))
    return role if role in (*ROLES, *PERSONA_ROLES) else None


def check_role(written: str) -> str:
    if (role := role_named(written)) is None:
        known = ", ".join((*ROLES, *PERSONA_ROLES))
        raise CockpitError("UNKNOWN_ROLE", f"{written!r} is not a role. Use one of: {known}.")
    return role


def role_in_subject(subject: str) -> str | None:
    """The role that `DELTA[tag]:` claims. It counts only for a sender who is not on the roster."""
    found = re.match(r"\s*DELTA\[([^\]]{1,60})\]", subject, re.IGNORECASE)
    tag = re.sub(r"[ -]", "_", found[1].strip().lower()) if found else ""
    return next((role for role, tags in _TAGS.items() if tag in (role, role.replace("_", ""), *tags)), None)
