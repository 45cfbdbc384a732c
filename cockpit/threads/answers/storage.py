"""Where an inquiry keeps its frozen project and the operator's variables: outside the project and the ledger."""

import json
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab import places
from cockpit.lab.files import locked, write_whole
from cockpit.lab.lab import Lab
from cockpit.sandbox import runs
from cockpit.sandbox.project import Project
from cockpit.sandbox.runs import Grants
from cockpit.threads.answers.events import Terms
from cockpit.threads.directory import Directory

_FORMAT = 1


def store_of(lab: Lab, thread: str) -> Path:
    return lab.private / "projects" / thread


def working(lab: Lab, thread: str, *, seconds: float) -> AbstractContextManager[None]:
    """Hold the lock that lets one loop at a time work on an inquiry."""
    return locked(lab.run / "inquiries" / f"{thread}.lock", seconds=seconds)


def own_files(lab: Lab, thread: str) -> list[Path]:
    """Return the lab's files, which no copy holds. The project may keep files of its own in `artifacts/`."""
    threads = dict.fromkeys([*lab.ledger.fold(Directory).threads, thread])
    return [lab.folder, lab.root / places.SETTINGS_FILE, *map(lab.artifacts, threads)]


def project_of(lab: Lab, thread: str) -> Project:
    try:
        return Project.open(store_of(lab, thread))
    except CockpitError as error:
        cause = f"The copy of the project that {thread} studied is not on this machine any more."
        raise CockpitError(error.code, f"{cause} Ask again with `cockpit ask`.") from error


def grants_of(terms: Terms) -> Grants:
    return Grants(tuple(terms.allow_paths), tuple(terms.allow_ports), tuple(terms.allow_env))


def keep_variables(lab: Lab, thread: str, variables: Mapping[str, str]) -> None:
    """Keep the operator's variables, since the supervisor that runs the check may have been started from elsewhere."""
    write_whole(_variables_path(lab, thread), json.dumps({"format": _FORMAT, "env": dict(variables)}), private=True)


def variables_of(lab: Lab, thread: str) -> dict[str, str]:
    try:
        return dict(json.loads(_variables_path(lab, thread).read_bytes())["env"])
    except (OSError, ValueError, KeyError, TypeError):
        return dict(os.environ)


def forget_secrets(lab: Lab, thread: str, terms: Terms) -> None:
    """Keep only the variables that a sandboxed run gets. The rest were for the one run outside."""
    if _variables_path(lab, thread).exists():
        keep_variables(lab, thread, runs.environment(variables_of(lab, thread), grants_of(terms)))


def remove(lab: Lab, thread: str) -> None:
    _variables_path(lab, thread).unlink(missing_ok=True)
    if store_of(lab, thread).exists():
        project_of(lab, thread).remove()


def _variables_path(lab: Lab, thread: str) -> Path:
    return lab.private / "variables" / f"{thread}.json"
