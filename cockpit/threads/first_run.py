"""From an empty folder to a running thread, in one step."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab.lab import FOLDER, Lab
from cockpit.lab.names import OPERATOR
from cockpit.lab.profiles import Profiles
from cockpit.threads import roster_file, sessions
from cockpit.threads.events import ThreadOpened
from cockpit.threads.opening import suggest_id
from cockpit.threads.roles import PREFERRED_PROFILE
from cockpit.threads.roster_file import Member


def installed(root: Path) -> list[str]:
    profiles = Profiles(root / FOLDER)
    return [name for name in PREFERRED_PROFILE.values() if shutil.which(profiles.get(name).launch.command[0])]


def suggested(found: list[str]) -> list[str]:
    """A profile for each role."""
    found = found or ["external"]
    return [
        name if name in found else found[place % len(found)] for place, name in enumerate(PREFERRED_PROFILE.values())
    ]


def start(root: Path, question: str, context: str, profiles: Mapping[str, str]) -> str:
    """`profiles` are by role. Makes the lab if there is none, and returns the thread's id."""
    if not question.strip():
        raise CockpitError("NO_QUESTION", "The question is empty. Say what the group should find out.")
    if not profiles:
        raise CockpitError("NO_AGENTS", "Every role is empty. Give at least one to an agent.")
    lab = Lab.create(root)
    try:
        names, thread = roster_file._unused_names(lab), suggest_id(lab, question)
        members = [
            Member(name=name, profile=profile, role=role)
            for name, (role, profile) in zip(names, profiles.items(), strict=False)
        ]
        sessions.start(lab, thread, ThreadOpened(question=question.strip(), context=context.strip()), members, OPERATOR)
    finally:
        lab.close()
    return thread
