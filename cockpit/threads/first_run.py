"""From an empty folder to a running thread, in one step."""

from collections.abc import Mapping
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab.lab import FOLDER, Lab
from cockpit.lab.names import OPERATOR
from cockpit.lab.profiles import Profiles
from cockpit.threads import roster_file, sessions
from cockpit.threads.events import ThreadOpened
from cockpit.threads.opening import suggest_id


def installed(root: Path) -> list[str]:
    return roster_file.installed_profiles(Profiles(root / FOLDER))


def start(root: Path, question: str, context: str, profiles: Mapping[str, str]) -> str:
    """`profiles` are by role. Makes the lab if there is none, and returns the thread's id."""
    if not question.strip():
        raise CockpitError("NO_QUESTION", "The question is empty. Say what the group should find out.")
    if not profiles:
        raise CockpitError("NO_AGENTS", "Every role is empty. Give at least one to an agent.")
    lab = Lab.create(root)
    try:
        thread, members = suggest_id(lab, question), roster_file.with_new_names(lab, profiles)
        sessions.start(lab, thread, ThreadOpened(question=question.strip(), context=context.strip()), members, OPERATOR)
    finally:
        lab.close()
    return thread
