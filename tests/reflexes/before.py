"""Plays a CLI's side of the hook before a tool."""

import json
import os
import subprocess

from cockpit.agents.roster import Roster
from tests.support import wait_for


def hook_of(lab, name):
    """A function from a shell command, or a raw payload, to the hook's verdict. That is None if it prints nothing."""
    agent = lab.ledger.fold(Roster).get(name)
    wait_for((lab.runtime / "reflexes").exists)
    wait_for((lab.run / "reflexes").exists)
    hooks = json.loads((lab.run / f"hooks-{agent.spec.profile}.json").read_text())["hooks"]
    pane = {"LAB": str(lab.root), "AGENT": name, "PROFILE": agent.spec.profile, "LAUNCH": agent.launch}
    env = os.environ | {f"COCKPIT_{key}": value for key, value in pane.items()}

    def run(command, cwd=lab.root):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        payload = command if isinstance(command, bytes) else json.dumps(call | {"cwd": str(cwd)}).encode()
        hook = hooks["PreToolUse"][0]["hooks"][0]["command"]
        ran = subprocess.run(hook, shell=True, input=payload, env=env, capture_output=True, check=True, timeout=30)
        assert not ran.stderr
        return json.loads(ran.stdout)["hookSpecificOutput"]["permissionDecision"] if ran.stdout else None

    return run
