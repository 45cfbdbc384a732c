"""An agent's variables: those given to it, and those that it inherited, which a restart from another shell needs.

Both are kept in the user's state folder. Of an inherited secret only the name is kept.
"""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Agent, AgentAdded
from cockpit.errors import CockpitError, NewerFormat
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from cockpit.sandbox import grants
from panes.profile import Profile

_FORMAT = 1
# These describe one shell, or say where the cockpit's own files are.
_NEVER_KEPT = re.compile(r"(COCKPIT|XDG|TMUX|TERM).*|PWD|OLDPWD|SHLVL|COLUMNS|LINES|_")
_KEY = re.compile(r"KEY|TOKEN")


def give(lab: Lab, name: str, env: Mapping[str, str]) -> None:
    """Keep the variables that a new agent was given, and forget what an earlier one of its name inherited."""
    _inherited_path(lab, name).unlink(missing_ok=True)
    if env:
        _write(_given_path(lab, name), env=env)


def given(lab: Lab, spec: AgentAdded) -> dict[str, str]:
    if not spec.env_names:
        return {}
    path = _given_path(lab, spec.name)
    try:
        return dict(_read(path)["env"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"{spec.name}'s variables ({', '.join(spec.env_names)}) should be in {path}, which can't be read."
        raise CockpitError("NO_ENVIRONMENT", f"{cause} Remove the agent and add it again.") from error


def inherited(lab: Lab, agent: Agent, profile: Profile) -> dict[str, str]:
    """Return this process's variables, and those of the agent's last launch that it lacks.

    Once the agent has taken a prompt, it also keeps its program and the folder that holds its conversation.
    """
    earlier, withheld = _last_launch(lab, agent)
    env = earlier | dict(os.environ)
    env |= {name: value for name in withheld if name not in env and (value := _from_tmux(lab, name))}
    if earlier:
        paths = [os.environ.get("PATH", ""), earlier.get("PATH", "")]
        if lab.ledger.fold(Prompts, agent.thread).of(agent.name).last_typed:
            paths.reverse()
            fixed = ("HOME", *profile.launch.home_env)
            env = {name: value for name, value in env.items() if name not in fixed}
            env |= {name: earlier[name] for name in fixed if name in earlier}
        env["PATH"] = os.pathsep.join(dict.fromkeys(os.pathsep.join(filter(None, paths)).split(os.pathsep)))
    present = {*env, *profile.launch.env, *profile.launch.unset_env, *agent.spec.env_names}
    if name := next((name for name in profile.launch.login_env if name in withheld and name not in present), None):
        cause = f"{agent.name} was logged in by {name}, which is not set here. The cockpit keeps no secret."
        raise CockpitError("NO_LOGIN", f"{cause} Set it and try again, or set it to nothing to go without it.")
    return {name: value for name, value in env.items() if name not in profile.launch.unset_env}


def remember(lab: Lab, agent: Agent, env: Mapping[str, str]) -> None:
    """Keep what a launch inherited, for the next."""
    env = {name: value for name, value in env.items() if not _NEVER_KEPT.fullmatch(name)}
    kept = grants.environment(env, grants.Grants(env=[name for name in env if _is_harmless(name, env[name])]))
    lost = [name for name in _last_launch(lab, agent)[1] if name not in env and _KEY.search(name)]
    _write(_inherited_path(lab, agent.name), env=kept, withheld=sorted(env.keys() - kept), missing=lost)


def missing(lab: Lab, agent: Agent) -> list[str]:
    """Return the names of the keys that the agent's last launch lacked, though the one before had them."""
    return list(_saved(lab, agent).get("missing", []))


def _is_harmless(name: str, value: str) -> bool:
    """Whether a variable that a sandbox would withhold is only a switch, a file's path or a proxy's address."""
    is_address = name.lower().endswith("_proxy") and "@" not in value
    return is_address or value in ("", "0", "1", "true", "false") or (os.path.isabs(value) and os.path.isfile(value))


def _from_tmux(lab: Lab, name: str) -> str:
    """Return a variable of the shell that started the lab's tmux server, which holds them in memory."""
    return lab.tmux.run("show-environment", "-g", "--", name).text.partition("=")[2].removesuffix("\n")


def _last_launch(lab: Lab, agent: Agent) -> tuple[dict[str, str], list[str]]:
    saved = _saved(lab, agent)
    return saved.get("env", {}), saved.get("withheld", [])


def _saved(lab: Lab, agent: Agent) -> dict[str, Any]:
    try:
        return _read(_inherited_path(lab, agent.name))
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _read(path: Path) -> dict[str, Any]:
    saved = dict(json.loads(path.read_bytes()))
    if saved["format"] > _FORMAT:
        raise NewerFormat(str(path), saved["format"], _FORMAT)
    return saved


def _write(path: Path, **fields: object) -> None:
    write_whole(path, json.dumps({"format": _FORMAT, **fields}), private=True)


def _given_path(lab: Lab, name: str) -> Path:
    return lab.private / "environment" / f"{name}.json"


def _inherited_path(lab: Lab, name: str) -> Path:
    return lab.private / "environment" / "inherited" / f"{name}.json"
