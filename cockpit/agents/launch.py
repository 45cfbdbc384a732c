"""Starting and stopping an agent's process."""

import json
import os
import re
import secrets
import shlex
import shutil
import sys
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from cockpit.agents import supervision, tool_server
from cockpit.agents.prompts import Prompts
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent, AgentAdded, AgentLaunched, AgentStopped
from cockpit.agents.sightings import profile_of
from cockpit.errors import CockpitError, NewerFormat
from cockpit.lab.files import locked, write_whole
from cockpit.lab.lab import Lab
from panes import hook_settings
from panes.profile import Profile

_HOOK = Path(__file__).parent.parent / "hook.py"
_ENVIRONMENT_FORMAT = 1


def folder_of(lab: Lab, spec: AgentAdded) -> Path:
    return (lab.root / spec.cwd).resolve()


def check_startable(lab: Lab, spec: AgentAdded, env: Mapping[str, str]) -> list[str]:
    """The agent's command, with its program as a full path."""
    profile = lab.profiles.get(spec.profile)
    lab.tmux.require_version()
    command = spec.command or list(profile.launch.command)
    if not command:
        fix = f"Give one after --, as in `cockpit agent add --name {spec.name} -- my-agent`, or in a roster file."
        raise CockpitError("NO_COMMAND", f"The profile {profile.name} has no command of its own. {fix}")
    if not (folder := folder_of(lab, spec)).is_dir():
        raise CockpitError("NO_FOLDER", f"{spec.name}'s working folder {folder} does not exist. Create it.")
    named = str(folder / os.path.expanduser(command[0])) if os.sep in command[0] else command[0]
    if (program := shutil.which(named, path=env.get("PATH"))) is None:
        hint = profile.launch.install_hint if not spec.command else ""
        fix = f"Install it: {hint}" if hint else "Install it, or give its full path."
        raise CockpitError("NO_CLI", f"{spec.name} needs `{command[0]}`, which is not installed or not on PATH. {fix}")
    if spec.model and not profile.launch.model_args:
        raise CockpitError(
            "NO_MODEL_FLAG", f"The profile {profile.name} can't choose a model. Pass it in args instead."
        )
    if profile.replies.project_settings and folder == Path(env.get("HOME") or Path.home()).resolve():
        cause = f"{spec.name} would work in your home folder, where {profile.replies.project_settings} is global."
        raise CockpitError("HOME_FOLDER", f"{cause} The cockpit never edits that. Give it another folder with --cwd.")
    return [os.path.abspath(program), *command[1:]]


def keep_environment(lab: Lab, name: str, env: Mapping[str, str]) -> None:
    if env:
        write_whole(_environment_path(lab, name), json.dumps({"format": _ENVIRONMENT_FORMAT, "env": env}), private=True)


def can_resume(lab: Lab, agent: Agent) -> str:
    """The id of the CLI's own conversation, if the CLI can take it up again."""
    turn = placement.own_turn(lab, lab.ledger.fold(Prompts, agent.thread).of(agent.name))
    kept = turn and turn.session_id and os.path.exists(os.path.expanduser(turn.transcript or "/"))
    return turn.session_id if turn and kept and lab.profiles.get(agent.spec.profile).launch.resume_args else ""


def start(lab: Lab, agent: Agent, actor: str, *, resume: str = "", model: str = "") -> None:
    """Open its pane, in place of any that it has. `resume` is the conversation to take up."""
    from panes.server import Process

    placement.check_local(lab, agent)
    placement.check_runnable(lab, agent)
    spec, profile = agent.spec, lab.profiles.get(agent.spec.profile)
    spec = spec.model_copy(update={"model": model}) if model else spec
    launch = f"L{secrets.token_hex(6)}"
    env = {name: value for name, value in os.environ.items() if name not in profile.launch.unset_env}
    env |= profile.launch.env | kept_environment(lab, spec)
    env |= {"COCKPIT_LAB": str(lab.root), "COCKPIT_THREAD": agent.thread, "COCKPIT_AGENT": spec.name}
    env |= {"COCKPIT_PROFILE": profile.name, "COCKPIT_LAUNCH": launch}
    argv = [*check_startable(lab, spec, env), *_arguments(lab, spec, profile, resume, env)]
    folder, server = folder_of(lab, spec), supervision.server(lab)
    codex_home = env.get("CODEX_HOME") or str(Path(env.get("HOME") or Path.home(), ".codex"))
    launched = AgentLaunched(
        name=spec.name,
        launch=launch,
        resumed=bool(resume),
        model=model,
        codex_home=str(folder / codex_home) if profile.replies.source == "codex-rollout" else "",
    )
    with locked(lab.run / "launch.lock", seconds=60):
        if profile.replies.project_settings:
            path, backup = _project_settings(lab, spec, profile)
            entry = tool_server.project_entry(lab, profile, read_only=spec.read_only)
            hook_settings.merge_in(
                path, profile.replies.hooks, _hook_command(profile), backup, entry, _tool_hooks(lab, profile)
            )
        old = [pane for pane in lab.tmux.panes() if pane.agent == spec.name]
        lab.ledger.append(launched, actor=actor, thread=agent.thread)
        for pane in old:
            server.kill(pane)
        server.spawn(Process(argv, folder, env), agent=spec.name, thread=agent.thread, launch=launch)


def stop(lab: Lab, agent: Agent, actor: str) -> None:
    """Its queue is kept. What was merged into a project file is taken out once no agent needs it."""
    with locked(lab.run / "launch.lock", seconds=60):
        for pane in lab.tmux.panes():
            if pane.agent == agent.name:
                supervision.server(lab).kill(pane)
        if not agent.stopped:
            lab.ledger.append(AgentStopped(name=agent.name), actor=actor, thread=agent.thread)
        profile = profile_of(lab, agent)
        running = [other.spec for other in placement.local_agents(lab) if not other.stopped]
        shared = any((spec.cwd, spec.profile) == (agent.spec.cwd, agent.spec.profile) for spec in running)
        if profile.replies.project_settings and not shared:
            path, backup = _project_settings(lab, agent.spec, profile)
            hook_settings.take_out(path, _hook_command(profile), backup)


def _arguments(lab: Lab, spec: AgentAdded, profile: Profile, resume: str, env: Mapping[str, str]) -> list[str]:
    launch, hook, tool_hooks = profile.launch, _hook_command(profile), _tool_hooks(lab, profile)
    templates = [
        *(launch.resume_args if resume else launch.new_args),
        *launch.args,
        *tool_server.arguments(lab, profile, read_only=spec.read_only),
        *(launch.model_args if spec.model else ()),
    ]
    settings = lab.run / f"hooks-{profile.name}.json"
    if any("{hook_settings}" in template for template in templates):
        write_whole(settings, json.dumps(hook_settings.settings_for(profile.replies.hooks, hook, tool_hooks)))
    files = lab.private / "launches" / spec.name
    for name, text in launch.files.items():
        write_whole(files / name, text)
    values = {
        "files": str(files),
        "session_id": resume or str(uuid.uuid4()),
        "model": spec.model,
        "hook_settings": str(settings),
        "hook_command": hook,
        "hook_command_quoted": json.dumps(hook, ensure_ascii=False),
        "python": sys.executable,
        **tool_server.values(files, profile, env),
    }
    arguments = _filled(templates, values)
    for event, command in tool_hooks.items():
        quoted = json.dumps(command, ensure_ascii=False)
        arguments += _filled(
            profile.tools.args, {"event": event, "hook_command": command, "hook_command_quoted": quoted}
        )
    return [*arguments, *spec.args, *_filled(launch.read_only_args if spec.read_only else (), values)]


def _filled(templates: Iterable[str], values: Mapping[str, str]) -> list[str]:
    return [re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), template) for template in templates]


def _hook_command(profile: Profile, *flags: str) -> str:
    return shlex.join([sys.executable, "-I", "-S", str(_HOOK), *flags, profile.name])


def _tool_hooks(lab: Lab, profile: Profile) -> dict[str, str]:
    """Each event's command. Where no reflex would listen there is no hook, and so no cost."""
    moments = lab.usable_settings.reflexes.hooked()
    return {
        event: _hook_command(profile, f"--{moment}") for moment in moments for event in profile.tools.events(moment)
    }


def _project_settings(lab: Lab, spec: AgentAdded, profile: Profile) -> tuple[Path, Path]:
    path = folder_of(lab, spec) / profile.replies.project_settings
    return path, lab.folder / "backups" / f"{uuid.uuid5(uuid.NAMESPACE_URL, spec.cwd).hex}-{path.name}"


def _environment_path(lab: Lab, name: str) -> Path:
    return lab.private / "environment" / f"{name}.json"


def kept_environment(lab: Lab, spec: AgentAdded) -> dict[str, str]:
    if not spec.env_names:
        return {}
    path = _environment_path(lab, spec.name)
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] > _ENVIRONMENT_FORMAT:
            raise NewerFormat(str(path), saved["format"], _ENVIRONMENT_FORMAT)
        return dict(saved["env"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"{spec.name}'s variables ({', '.join(spec.env_names)}) should be in {path}, which can't be read."
        raise CockpitError("NO_ENVIRONMENT", f"{cause} Remove the agent and add it again.") from error
