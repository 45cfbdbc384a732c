"""Each CLI's own dialogs: approvals are answered through the cockpit, and trust is left to the operator."""

import json
import subprocess

import pytest

from tests.real_agents.mock import Call, JavaScript
from tests.support import THREAD


def run_command(agent, command):
    return {
        "claude": Call("Bash", {"command": command, "description": "Create a file"}),
        "codex": Call(
            "exec_command", {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "May I?"}
        ),
        "gemini": Call("run_shell_command", {"command": command, "description": "Create a file"}),
    }[agent.cli]


def write_file(agent, path, text):
    if agent.cli == "codex":
        added = "".join(f"+{line}\n" for line in text.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"
        return JavaScript(f"const patch = {json.dumps(patch)};\ntext(await tools.apply_patch(patch));")
    return Call("Write" if agent.cli == "claude" else "write_file", {"file_path": str(path), "content": text})


def decisions(cockpit):
    return [event for event in cockpit.json("ledger", "export") if event["kind"] == "approval.decided"]


def test_a_command_is_allowed_and_then_refused(agent, cockpit, lab):
    long_name = "made-" + "".join(map(str, range(100, 140)))
    agent.script(run_command(agent, f"touch {long_name}"), "Made it.")
    agent.send("Make a file.")
    request = agent.approval()
    assert f"touch{long_name}" in "".join(request["request"].split())
    assert agent.until(lambda: agent.approval()["exact"]) == f"touch {long_name}"

    held = agent.send("A prompt that must wait.")
    assert "approval" in agent.receipt(held, "held")["reason"]
    assert cockpit.json("queue", "release", held, status=1)
    assert "must wait" not in agent.screen()
    assert agent.approval()["id"].startswith(request["id"])
    assert not (lab.root / long_name).exists()

    cockpit.json("approvals", "answer", request["id"], "yes")
    agent.until(lambda: len(agent.replies()) == 2)
    assert (lab.root / long_name).exists()
    assert agent.replies() == ["Made it.", "Mock reply."]
    assert cockpit.error("approvals", "answer", request["id"], "yes", status=1)["code"] == "APPROVAL_STALE"

    agent.script(run_command(agent, "touch refused.txt"))
    agent.send("Make another.")
    cockpit.json("approvals", "answer", agent.approval()["id"], "no")
    agent.reaches("idle")
    assert agent.ask("Carry on.") == "Mock reply."
    assert not (lab.root / "refused.txt").exists()
    assert len(decisions(cockpit)) == 2


def test_a_file_edit_is_allowed_and_then_refused(newcomer, cockpit, lab):
    agent = newcomer.add(*(["--arg=--sandbox=read-only"] if newcomer.cli == "codex" else []))
    # The change holds a menu of its own, which must not be taken for the choices.
    text = "Shopping\n1. Yes, milk\n2. No, bread\n"
    agent.script(write_file(agent, lab.root / "list.txt", text), "Wrote it.")
    agent.send("Write the list.")
    request = agent.approval()
    assert "list.txt" in request["request"]
    assert not any("milk" in choice["label"] for choice in request["choices"])
    agent.until(lambda: "+1. Yes, milk" in agent.approval()["exact"])
    agent.until(lambda: agent.approval()["gate"]["decision"])
    assert agent.approval()["gate"]["verdict"] == "allow"
    cockpit.json("approvals", "answer", request["id"], "1")
    assert agent.until(agent.replies) == ["Wrote it."]
    assert (lab.root / "list.txt").read_text() == text

    agent.script(write_file(agent, lab.root / "refused.txt", text))
    agent.send("Write another.")
    cockpit.json("approvals", "answer", agent.approval()["id"], "no")
    agent.reaches("idle")
    assert agent.ask("Carry on.") == "Mock reply."
    assert not (lab.root / "refused.txt").exists()


@pytest.mark.parametrize("profile", ["codex"])
def test_a_command_in_javascript_is_exact_only_if_the_script_shows_it(agent, cockpit, lab):
    (lab.root / "sub").mkdir()
    ask = 'sandbox_permissions: "require_escalated", justification: "May I?"'
    written = f"""const cmd = `echo "naïve" > a.txt
ls`;
const results = await Promise.allSettled([tools.exec_command({{cmd: "ls"}})]);
text(await tools.exec_command({{cmd, workdir: "sub", {ask}}}));"""
    computed = f'text(await tools.exec_command({{cmd: ["touch", "b.txt"].join(" "), {ask}}}));'
    agent.script(JavaScript(written), JavaScript(computed), "Done.")
    agent.send("Make two files.")
    assert agent.until(lambda: agent.approval()["exact"]) == f'cd {lab.root}/sub && echo "naïve" > a.txt\nls'
    cockpit.json("approvals", "answer", agent.approval()["id"], "yes")
    agent.until(lambda: "b.txt" in agent.approval()["request"])
    assert agent.approval()["exact"] == ""


def test_a_trust_dialog_is_left_alone(newcomer, cockpit, tmp_path):
    # Codex asks only in a git repository.
    subprocess.run(["git", "init", "--quiet", tmp_path / "stranger"], check=True)
    agent = newcomer.add("--cwd", tmp_path / "stranger", until="blocked")
    held = agent.send("Hello there.")
    assert "trust" in agent.receipt(held, "held")["reason"]
    assert cockpit.json("approvals") == []
    assert cockpit.json("queue", "release", held, status=1)
    assert cockpit.error("agent", "interrupt", agent.name, status=1)["code"] == "DIALOG_OPEN"
    assert agent.explain()["rule"] == "trust"
    assert not agent.heard("Hello there.")

    agent.press(*{"claude": ["Down", "Enter"], "codex": ["Enter"], "gemini": ["Enter"]}[agent.cli])
    assert agent.until(agent.replies) == ["Mock reply."]
    assert len(agent.heard("Hello there.")) == 1


@pytest.mark.parametrize("profile", ["codex-hooks"])
def test_codex_is_heard_through_hooks_after_one_review(newcomer, cockpit):
    agent = newcomer.add(until="blocked")
    held = agent.send("Make a file.")
    assert "review" in agent.receipt(held, "held")["reason"]

    agent.script(run_command(agent, "touch made.txt"), 'Made "it", \\ naïvely.')
    agent.press("Down", "Enter")
    assert agent.until(lambda: agent.approval()["exact"]) == "touch made.txt"
    cockpit.json("approvals", "answer", agent.approval()["id"], "yes")
    assert agent.until(agent.replies) == ['Made "it", \\ naïvely.']

    assert cockpit.json("agent", "restart", agent.name)["outcome"] == "resumed"
    assert agent.ask("Still there?") == "Mock reply."
    assert "Make a file." in agent.heard("Still there?")[0].everything


@pytest.mark.parametrize("profile", ["claude"])
def test_a_late_start_up_dialog_costs_no_prompt(newcomer, cockpit, tmp_path):
    # With a mode of the user's own, Claude draws its input box and only then asks about auto mode.
    (tmp_path / "home" / ".claude").mkdir()
    (tmp_path / "home" / ".claude" / "settings.json").write_text('{"permissions": {"defaultMode": "default"}}')
    roster = ("--agent", f"{newcomer.name}=claude:hypothesis_generator")
    cockpit.json("session", "start", "--thread-id", THREAD, "--question", "Why is the build slow?", *roster)
    newcomer.reaches("blocked")
    assert (
        newcomer.until(lambda: newcomer.prompts()[0]["status"] != "queued" and newcomer.prompts())[0]["status"]
        == "held"
    )
