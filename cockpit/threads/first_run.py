"""From a project's folder to a running inquiry, in one step."""

from collections.abc import Mapping
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab.lab import FOLDER, Lab
from cockpit.lab.names import OPERATOR
from cockpit.lab.profiles import Profiles
from cockpit.threads import roster_file
from cockpit.threads.answers import control
from cockpit.threads.answers.events import Terms
from cockpit.threads.events import ThreadOpened
from cockpit.threads.opening import suggest_id


def installed(root: Path) -> list[str]:
    return roster_file.installed_profiles(Profiles(root / FOLDER))


def start(root: Path, profiles: Mapping[str, str], *, question: str, check: str, guard: str, context: str) -> str:
    """Start an inquiry, in a new lab if there is none, and return its thread's id. `profiles` are by role."""
    if not question:
        raise CockpitError("NO_QUESTION", "The question is empty. Say what the agents should find out.")
    if not profiles:
        raise CockpitError("NO_AGENTS", "There is no agent. Choose a CLI for at least one.")
    control.check_project(root)
    lab = Lab.create(root, settings=False)
    try:
        thread, members = suggest_id(lab, question), roster_file.with_new_names(lab, profiles)
        opened, terms = (
            ThreadOpened(question=question, context=context, unified=True),
            Terms(check=check, guard=guard, keep_agents=True),
        )
        control.start(lab, thread, opened, members, terms, OPERATOR, Path.cwd().resolve())
    finally:
        lab.close()
    return thread
