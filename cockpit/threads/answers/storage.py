"""Where an inquiry keeps its frozen project and the operator's variables: outside the project and the ledger."""

import json
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab import places
from cockpit.lab.files import locked, write_whole
from cockpit.lab.lab import Lab, is_lab
from cockpit.sandbox import runs
from cockpit.sandbox.files import remove_tree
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


def has_project(lab: Lab, thread: str) -> bool:
    """Return whether this lab's frozen project is still here. A copy of the lab's folder has none of its own."""
    root = _saved(lab, thread).get("lab", str(lab.root))
    return store_of(lab, thread).exists() and (root == str(lab.root) or not is_lab(Path(root)))


def project_of(lab: Lab, thread: str) -> Project:
    """Return the frozen project, which follows a lab that has been moved."""
    if not has_project(lab, thread):
        cause = f"The copy of the project that {thread} studied is gone, or belongs to another folder or machine."
        raise CockpitError("NO_PROJECT", f"{cause} Ask again with `cockpit ask`.")
    project, earlier = Project.open(store_of(lab, thread)), Path(_saved(lab, thread).get("lab", lab.root))
    if earlier != lab.root and earlier.is_relative_to(project.root):
        project = project.moved_to([lab.root, *lab.root.parents][len(earlier.relative_to(project.root).parts)])
        keep_variables(lab, thread, variables_of(lab, thread))
    return project


def grants_of(terms: Terms) -> Grants:
    return Grants(tuple(terms.allow_paths), tuple(terms.allow_ports), tuple(terms.allow_env))


def keep_variables(lab: Lab, thread: str, variables: Mapping[str, str]) -> None:
    """Keep the operator's variables, since the supervisor that runs the check may have been started from elsewhere."""
    write_whole(
        _variables_path(lab, thread),
        json.dumps({"format": _FORMAT, "lab": str(lab.root), "env": dict(variables)}),
        private=True,
    )


def variables_of(lab: Lab, thread: str) -> dict[str, str]:
    return dict(_saved(lab, thread).get("env", os.environ))


def forget_secrets(lab: Lab, thread: str, terms: Terms) -> None:
    """Keep only the variables that a sandboxed run gets. The rest were for the one run outside."""
    if _saved(lab, thread).get("lab") == str(lab.root):
        keep_variables(lab, thread, runs.environment(variables_of(lab, thread), grants_of(terms)))


def remove(lab: Lab, thread: str) -> None:
    """Delete the frozen project, the agents' copies and the variables."""
    if has_project(lab, thread):
        _variables_path(lab, thread).unlink(missing_ok=True)
        remove_tree(store_of(lab, thread))


def _saved(lab: Lab, thread: str) -> dict[str, Any]:
    try:
        return dict(json.loads(_variables_path(lab, thread).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _variables_path(lab: Lab, thread: str) -> Path:
    return lab.private / "variables" / f"{thread}.json"
