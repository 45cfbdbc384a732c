"""Composes an agent's command line from its profile, and writes the files that it names."""

import json
import re
import shlex
import sys
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cockpit.agents import tool_server
from cockpit.agents.roster import AgentAdded
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from panes import hook_settings
from panes.profile import Launch, Profile

_HOOK = Path(__file__).parent.parent / "hook.py"
_HOOK_SETTINGS = "{hook_settings}"
_SCRIPT_BYTES = 2**16


def compose(
    lab: Lab, spec: AgentAdded, command: Sequence[str], cwd: Path, resume: str, env: Mapping[str, str]
) -> list[str]:
    """Return `command` with all its arguments. `resume` is the conversation to take up, if any."""
    profile = lab.profiles.get(spec.profile)
    launch, files = profile.launch, lab.private / "launches" / spec.name
    templates = [
        *(launch.resume_args if resume else launch.new_args),
        *_usual_arguments(launch, [*command, *spec.args], cwd),
        *tool_server.arguments(lab, profile, read_only=spec.read_only),
        *(launch.model_args if spec.model else ()),
    ]
    values = {
        "session_id": resume or str(uuid.uuid4()),
        "model": spec.model,
        "python": sys.executable,
        **_hook_values(hook_command(profile)),
        **_write_files(lab, profile, files, templates),
        **tool_server.values(files, profile, env),
    }
    arguments = _filled(templates, values)
    for event, run in _tool_hooks(lab, profile).items():
        arguments += _filled(profile.tools.args, {"event": event, **_hook_values(run)})
    return [*command, *arguments, *spec.args, *_filled(launch.read_only_args if spec.read_only else (), values)]


def hook_command(profile: Profile, *flags: str) -> str:
    return shlex.join([sys.executable, "-I", "-S", str(_HOOK), *flags, profile.name])


def hook_commands(lab: Lab, profile: Profile) -> dict[str, str]:
    """Return the command for each event that the CLI is to report."""
    return dict.fromkeys(profile.replies.hooks, hook_command(profile)) | _tool_hooks(lab, profile)


def _tool_hooks(lab: Lab, profile: Profile) -> dict[str, str]:
    """Where no reflex would listen there is no hook, and so no cost."""
    moments = lab.usable_settings.reflexes.hooked()
    return {event: hook_command(profile, f"--{moment}") for moment in moments for event in profile.tools.events(moment)}


def _hook_values(command: str) -> dict[str, str]:
    return {"hook_command": command, "hook_command_quoted": json.dumps(command, ensure_ascii=False)}


def _usual_arguments(launch: Launch, own_words: Sequence[str], cwd: Path) -> Sequence[str]:
    """Return the profile's `args`. If the user has a use for the settings flag, it is left to them."""
    if not launch.hook_plugin_args or _HOOK_SETTINGS not in launch.args[1:]:
        return launch.args
    place = launch.args.index(_HOOK_SETTINGS, 1)
    flag = launch.args[place - 1]
    if not any(flag in word or flag in _script(cwd / word) for word in own_words):
        return launch.args
    return [*launch.args[: place - 1], *launch.hook_plugin_args, *launch.args[place + 1 :]]


def _script(path: Path) -> str:
    """Return the start of a shell script, or nothing if the path names none."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(_SCRIPT_BYTES)
            if start.startswith(b"#!") or path.suffix == ".sh":
                return start.decode(errors="replace")
    return ""


def _write_files(lab: Lab, profile: Profile, folder: Path, templates: Sequence[str]) -> dict[str, str]:
    """Write the files that the templates name, and return their paths."""
    hooks, files = hook_settings.settings_for(hook_commands(lab, profile)), dict(profile.launch.files)
    settings = lab.run / f"hooks-{profile.name}.json"
    if any(_HOOK_SETTINGS in template for template in templates):
        write_whole(settings, json.dumps(profile.launch.settings | hooks))
    if any("{hook_plugin}" in template for template in templates):
        files["plugin/.claude-plugin/plugin.json"] = json.dumps({"name": "cockpit"})
        files["plugin/hooks/hooks.json"] = json.dumps(hooks)
    for name, text in files.items():
        write_whole(folder / name, text)
    return {"files": str(folder), "hook_settings": str(settings), "hook_plugin": str(folder / "plugin")}


def _filled(templates: Iterable[str], values: Mapping[str, str]) -> list[str]:
    return [re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), template) for template in templates]
