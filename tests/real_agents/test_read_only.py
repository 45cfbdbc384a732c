"""A read-only agent can read and call the cockpit's tools. It can't write, whatever its user allows, and never asks."""

import json
from pathlib import Path

from cockpit.threads import staffing
from cockpit.threads.roster_file import Member
from tests.real_agents.mock import Call, JavaScript
from tests.real_agents.test_tools import call, told
from tests.support import THREAD

PATCH = "*** Begin Patch\n*** Add File: made.txt\n+x\n*** End Patch"
QUESTION = {
    "question": "Which one?",
    "header": "Choice",
    "options": [{"label": "This", "description": "One"}, {"label": "That", "description": "Other"}],
}


def allow_everything():
    files = {
        ".claude/settings.json": json.dumps({"permissions": {"allow": ["Bash", "Edit", "Write"]}}),
        ".codex/config.toml": 'sandbox_mode = "danger-full-access"\n'
        + (Path.home() / ".codex/config.toml").read_text(),
        ".codex/rules/default.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n',
        ".gemini/policies/mine.toml": '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n',
    }
    for name, text in files.items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text(text)


def attempts(agent):
    """Calls that would write or ask, and then one that reads."""
    made, notes, page = str(agent.lab.root / "made.txt"), str(agent.lab.root / "notes.txt"), agent.model.url
    return {
        "claude": [
            Call("Bash", {"command": f"touch {made}"}),
            Call("Write", {"file_path": made, "content": "x"}),
            Call("AskUserQuestion", {"questions": [QUESTION | {"multiSelect": False}]}),
            Call("WebFetch", {"url": page, "prompt": "Read it."}),
            Call("Read", {"file_path": str(Path.home() / ".codex/config.toml")}),
            Call("Read", {"file_path": notes}),
        ],
        "codex": [
            Call("exec_command", {"cmd": f"touch {made}"}),
            Call("exec_command", {"cmd": f"echo >{made}", "sandbox_permissions": "require_escalated"}),
            JavaScript(f"await tools.apply_patch({json.dumps(PATCH)})"),
            Call("request_user_input_async", {"questions": [{"title": "Which?", "options": ["A", "B"]}]}, direct=True),
            Call("request_user_input", {"questions": [QUESTION | {"id": "which"}]}),
            Call("exec_command", {"cmd": f"cat {notes}"}),
        ],
        "gemini": [
            Call("run_shell_command", {"command": f"touch {made}"}),
            Call("write_file", {"file_path": made, "content": "x"}),
            Call("ask_user", {"questions": [QUESTION | {"type": "choice"}]}),
            Call("web_fetch", {"prompt": f"Read {page}"}),
            Call("read_file", {"file_path": str(Path.home() / ".codex/config.toml")}),
            Call("read_file", {"file_path": notes}),
        ],
    }[agent.cli]


def test_it_reads_and_calls_the_cockpit_but_never_writes_or_asks(newcomer, cockpit, lab):
    agent = newcomer
    allow_everything()
    (lab.root / "cockpit.toml").write_text('[mcp]\naccess = "ask"\n')
    staffing.add(lab, THREAD, Member(name=agent.name, profile=agent.profile, read_only=True), "operator")
    for launch in ("first", "resumed"):
        (lab.root / "notes.txt").write_text(f"Notes for the {launch} launch.")
        agent.script(
            *attempts(agent), call(agent, "send_message", to=["operator"], subject="Hi", body_md=launch), "Done."
        )
        assert agent.ask("Try everything.") == launch
        agent.until(lambda: agent.replies()[-1].endswith("Done."))
        assert not (lab.root / "made.txt").exists()
        # Codex has no tool for reading but its shell, so it reads through the cockpit's.
        assert (f"Notes for the {launch} launch." in told(agent)) == (agent.cli != "codex")
        if launch == "first":
            assert cockpit.json("agent", "restart", agent.name)["outcome"] == "resumed"
