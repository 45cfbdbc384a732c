"""Starting and stopping an agent's process."""

import os
import secrets
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from cockpit.agents import command_line, environment, supervision, tool_server
from cockpit.agents.prompts import Prompts
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent, AgentAdded, AgentLaunched, AgentStopped
from cockpit.agents.sightings import profile_of
from cockpit.errors import CockpitError
from cockpit.lab.files import locked
from cockpit.lab.lab import Lab
from panes import gemini_home, hook_settings
from panes.profile import Profile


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
    if _merges_into_project(profile) and folder == Path(env.get("HOME") or Path.home()).resolve():
        cause = f"{spec.name} would work in your home folder, where {profile.replies.project_settings} is global."
        raise CockpitError("HOME_FOLDER", f"{cause} The cockpit never edits that. Give it another folder with --cwd.")
    return [os.path.abspath(program), *command[1:]]


def kept_environment(lab: Lab, spec: AgentAdded) -> dict[str, str]:
    """Return the variables to give an agent that is to be like this one."""
    return environment.given(lab, spec)


def can_resume(lab: Lab, agent: Agent) -> str:
    """The id of the CLI's own conversation, if the CLI can take it up again."""
    conversation = lab.ledger.fold(Prompts, agent.thread).of(agent.name)
    turn = placement.own_turn(lab, conversation)
    if turn and not profile_of(lab, agent).launch.resumes_anywhere and _has_moved(lab, agent, conversation.turn_seq):
        return ""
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
    inherited = environment.inherited(lab, agent, profile)
    env = inherited | profile.launch.env | environment.given(lab, spec)
    env |= {"COCKPIT_LAB": str(lab.root), "COCKPIT_THREAD": agent.thread, "COCKPIT_AGENT": spec.name}
    env |= {"COCKPIT_PROFILE": profile.name, "COCKPIT_LAUNCH": launch}
    folder, server = folder_of(lab, spec), supervision.server(lab)
    argv = command_line.compose(lab, spec, check_startable(lab, spec, env), folder, resume, env)
    codex_home = env.get("CODEX_HOME") or str(Path(env.get("HOME") or Path.home(), ".codex"))
    launched = AgentLaunched(
        name=spec.name,
        launch=launch,
        resumed=bool(resume),
        model=model,
        folder=os.path.normpath(lab.root / spec.cwd),
        codex_home=str(folder / codex_home) if profile.replies.source == "codex-rollout" else "",
    )
    with locked(lab.run / "launch.lock", seconds=60):
        env |= _provide_settings(lab, spec, profile, env)
        environment.remember(lab, agent, inherited)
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
        if _merges_into_project(profile) and not shared:
            path, backup = _project_settings(lab, agent.spec, profile)
            hook_settings.take_out(path, command_line.hook_command(profile), backup)
        _clean_gemini_project(lab, agent.spec, profile)


def _provide_settings(lab: Lab, spec: AgentAdded, profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """Write the hooks and the server where a CLI with no flag for them looks. Return the variables that it needs."""
    if not profile.replies.project_settings:
        return {}
    hooks, server = command_line.hook_commands(lab, profile), tool_server.project_entry(lab, profile)
    if _merges_into_project(profile):
        path, backup = _project_settings(lab, spec, profile)
        hook_settings.merge_in(path, (), command_line.hook_command(profile), backup, server, hooks)
        return {}
    _clean_gemini_project(lab, spec, profile)
    homes = lab.private / "homes" / profile.name
    return gemini_home.prepare(homes, gemini_home.of_user(env, folder_of(lab, spec)), env, profile, hooks, server)


def _merges_into_project(profile: Profile) -> bool:
    return profile.replies.project_settings not in ("", gemini_home.SETTINGS)


def _clean_gemini_project(lab: Lab, spec: AgentAdded, profile: Profile) -> None:
    """Take out entries that were once merged into the project. They would hide those of the private home."""
    if profile.replies.project_settings == gemini_home.SETTINGS:
        path, backup = _project_settings(lab, spec, profile)
        if hook_settings.may_hold_ours(path):
            hook_settings.take_out(path, "", backup)


def _has_moved(lab: Lab, agent: Agent, seq: int) -> bool:
    """Return whether the agent's working folder had another path at the time of an event."""
    events = lab.ledger.read(thread=agent.thread, kinds=[AgentLaunched.KIND])
    earlier = [event.body(AgentLaunched) for event in events if event.seq < seq]
    own = [launched for launched in earlier if launched.name == agent.name]
    return bool(own) and own[-1].has_moved(lab.root, agent.spec.cwd)


def _project_settings(lab: Lab, spec: AgentAdded, profile: Profile) -> tuple[Path, Path]:
    path = folder_of(lab, spec) / profile.replies.project_settings
    return path, lab.folder / "backups" / f"{uuid.uuid5(uuid.NAMESPACE_URL, spec.cwd).hex}-{path.name}"
