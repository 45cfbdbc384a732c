"""The Gate beside a stand-in agent: the real hook, socket and supervisor. The commands are judged and never run."""

import json
import socket

from tests.crew import crew_fixture  # noqa: F401
from tests.reflexes.before import hook_of
from tests.reflexes.beside import FAKE_KEY, configure, decided, reflex_events
from tests.support import wait_for


def test_from_shadow_to_active_and_on_through_bad_input(crew, cockpit, lab, tmp_path):
    agent = crew.add("Amber")
    hook = hook_of(lab, "Amber")
    assert [hook("rm -r /"), hook("touch made.txt")] == [None, None]
    wait_for(lambda: len(decided(lab, "gate")) == 2)
    assert {(one.verdict, one.mode, one.applied) for one in decided(lab, "gate")} == {
        ("deny", "shadow", False),
        ("ask", "shadow", False),
    }

    agent.order(show="approval")
    [request] = wait_for(lambda: cockpit.json("approvals"))
    assert "The Gate says ask (in shadow):\n  - it writes made.txt" in cockpit("approvals").out
    cockpit.json("approvals", "answer", request["id"], "yes")
    report = cockpit.json("reflex", "report")
    assert [(one["subject"], one["operator"]) for one in report["differences"]] == [("touch made.txt", "approved")]
    assert report["would_have_stopped"] == 1
    assert "touch made.txt" in cockpit("reflex", "report").out + cockpit("reflex", "log").out

    (tmp_path / "new.toml").write_text('[[rule]]\nverdict = "deny"\ncommand = "touch"\n')
    [change] = cockpit.json("reflex", "replay", "--policy", tmp_path / "new.toml")["changes"]
    assert (change["verdict"], change["now"]["verdict"], change["operator"]) == ("ask", "deny", "approved")
    assert cockpit.json("reflex", "replay")["changes"] == []
    assert not (lab.root / "made.txt").exists()

    configure(lab, gate="active")
    assert [hook("ls"), hook("rm -r /"), hook("touch made.txt")] == [None, "deny", "ask"]
    agent.order(show="approval")
    [request] = wait_for(lambda: cockpit.json("approvals"))
    (lab.root / "made.txt").write_text("Someone's work.")
    assert cockpit.error("approvals", "answer", request["id"], "yes", status=1)["code"] == "APPROVAL_LAPSED"
    assert agent.received == b"1"
    cockpit.json("approvals", "answer", request["id"], "yes")
    assert len(cockpit.json("reflex", "report")["differences"]) == 1

    configure(lab, gate="active", auto_approve=True)
    assert [hook("ls"), hook(f"make KEY={FAKE_KEY}")] == ["allow", "ask"]
    assert FAKE_KEY.encode() not in reflex_events(lab)
    assert {hook(payload) for payload in (b"", b"{", b"[]", b"\xff" * 9, b"[" * 99999, b'{"tool_name": 1}')} == {None}
    (lab.root / "gate.toml").write_text("rule = 3")
    assert [hook("ls"), hook("rm -r /")] == ["ask", "deny"]
    (lab.root / "gate.toml").unlink()
    (lab.root / "cockpit.toml").write_text("[reflexes")
    assert [hook("ls"), hook("rm -r /")] == [None, "deny"]

    edit = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "a.py", "content": "x"}}
    edit = json.dumps(edit | {"cwd": str(lab.root)}).encode()
    configure(lab, gate="active", auto_approve=True, judge="sleep 600", judge_seconds=0.2)
    assert hook(edit) == "ask" and "did not answer" in decided(lab, "gate")[-1].reasons[0]

    configure(lab, gate="active", auto_approve=True)
    assert hook("ls") == hook(edit) == "allow"
    crew.kill_supervisor()
    assert hook("ls") is None
    # A supervisor that hangs. Its note says how long to wait, which is shortened here.
    (lab.run / "reflexes").write_text((lab.run / "reflexes").read_text().replace("\n5\n", "\n0.2\n"))
    (lab.runtime / "reflexes").unlink()
    with socket.socket(socket.AF_UNIX) as deaf:
        deaf.bind(str(lab.runtime / "reflexes"))
        deaf.listen()
        assert hook("ls") is None


def test_an_approval_is_bound_and_used_once_and_prompts_are_gated(crew, cockpit, lab):
    configure(lab, gate="active")
    # As with Codex, the hook can stop a tool but can't make the CLI ask.
    (lab.folder / "profiles").mkdir()
    profile = lab.profiles._files()[0].with_name("claude.toml").read_text()
    (lab.folder / "profiles" / "claude.toml").write_text(profile.replace("\nask.hook", "\n# "))
    (lab.root / "gate.toml").write_text(
        'rule = [{verdict = "ask", prompt = "deploy"}, {verdict = "deny", prompt = "wipe"}]'
    )
    (lab.root / "sub").mkdir()
    (lab.root / "job.sh").write_text("one")
    agent, hook = crew.add("Amber", hooks=True), hook_of(lab, "Amber")

    def answer(choice="yes"):
        [request] = wait_for(lambda: cockpit.json("approvals"))
        assert request["gate"]["verdict"] == "ask" and crew.status("Amber")["needs_you"]
        return cockpit("approvals", "answer", request["id"], choice)

    assert "denied by the Gate" in crew.settle(crew.send("Amber", "wipe it"), "failed")["reason"]
    held = crew.send("Amber", "deploy it")
    wait_for(lambda: cockpit.json("approvals"))
    assert "deploy it" not in agent.prompts
    answer()
    crew.settle(held, "delivered")
    assert "wipe it" not in agent.prompts

    assert [hook("sh job.sh"), hook("sh job.sh")] == ["deny", "deny"]
    answer()
    assert [hook("sh job.sh"), hook("sh job.sh")] == [None, "deny"]
    (lab.root / "job.sh").write_text("two")
    assert "job.sh has changed" in answer().err
    assert hook("sh job.sh") == "deny"
    answer()
    for other in ({"command": "sh job.sh "}, {"command": "sh job.sh", "cwd": lab.root / "sub"}):
        assert hook(**other) == "deny"
        answer("no")
    (lab.root / "job.sh").write_text("six")
    assert hook("sh job.sh") == "deny"
    answer("no")
    assert "The operator approved this, once" in json.dumps(cockpit.json("queue", "list", "--all"))


def test_with_every_reflex_off_there_is_no_hook_and_no_socket(crew, lab):
    configure(lab)
    crew.add("Amber")
    crew.reach("idle", "Amber")
    assert "Tool" not in "".join(json.loads((lab.run / "hooks-claude.json").read_text())["hooks"])
    assert not (lab.runtime / "reflexes").exists()
