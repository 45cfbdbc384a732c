"""How each CLI takes the reflexes' answers. The only folder that is ever aimed at is one that the test made."""

import shlex

import pytest

from tests.real_agents.mock import Call
from tests.real_agents.test_approvals import run_command
from tests.reflexes.beside import FAKE_KEY, configure, decided

WITH_HOOKS = pytest.mark.parametrize("profile", ["claude", "codex-hooks", "gemini"])


def throw_away(folder):
    folder.mkdir()
    (folder / "work.txt").write_text("Work.")
    return f"rm -rf {shlex.quote(str(folder))}"


def shell(agent, command):
    return Call("exec_command", {"cmd": command}) if agent.cli == "codex" else run_command(agent, command)


def started(agent, *options):
    if agent.cli != "codex":
        return agent.add(*options)
    agent.add(until="blocked").press("Down", "Enter")
    agent.reaches("idle")
    return agent


def read_by_model(agent):
    return agent.model.requests[agent.cli][-1].everything


@WITH_HOOKS
def test_an_active_gate_stops_a_deletion_and_lets_a_read_through(newcomer, cockpit, lab, tmp_path):
    configure(lab, gate="active")
    (lab.root / "notes.txt").write_text("The cache is cold.")
    # Each CLI is left free to delete by itself, so that only the Gate stands in the way.
    agent = started(
        newcomer, *{"claude": ["--arg=--allowedTools=Bash"], "gemini": ["--arg=--yolo"]}.get(newcomer.cli, [])
    )

    agent.script(shell(agent, "cat notes.txt"), shell(agent, throw_away(tmp_path / "outside")), "Done.")
    assert agent.ask("Read, and tidy up.") == "Done."
    assert "The cache is cold." in read_by_model(agent)
    assert "Gate denies this" in read_by_model(agent)
    assert (tmp_path / "outside" / "work.txt").exists()

    deletion = shell(agent, throw_away(lab.root / "scratch").replace("-rf", "-r"))
    agent.script(deletion, *(["Waiting.", deletion] if agent.cli == "codex" else []), "Tidied.")
    agent.send("Tidy the project.")
    request = agent.approval()
    assert (request["gate"]["verdict"], request["gate"]["reasons"]) == ("ask", ["it deletes scratch"])
    assert (lab.root / "scratch" / "work.txt").exists()
    cockpit.json("approvals", "answer", request["id"], "yes")
    agent.until(lambda: "Tidied." in agent.replies())
    assert not (lab.root / "scratch").exists()
    assert [one.verdict for one in decided(lab, "gate")] == ["allow", "deny", "ask"]


@pytest.mark.parametrize("profile", ["codex"])
def test_without_hooks_an_active_gate_refuses_through_the_queue(newcomer, lab, tmp_path):
    configure(lab, gate="active")
    agent = newcomer.add()
    agent.script(run_command(agent, throw_away(tmp_path / "outside").replace("-rf", "-r")))
    agent.send("Tidy up.")
    agent.until(lambda: agent.heard("Gate refused that"))
    assert (tmp_path / "outside" / "work.txt").exists()


@WITH_HOOKS
def test_an_output_is_replaced_and_an_allowed_command_is_approved(newcomer, lab):
    configure(lab, gate="active", sanitize="active", auto_approve=True)
    (lab.root / "gate.toml").write_text('rule = [{ verdict = "allow", command = "sh show.sh" }]')
    (lab.root / "show.sh").write_text(f"echo 'The cache is cold. {FAKE_KEY}'")
    agent = started(newcomer)
    agent.script(shell(agent, "sh show.sh"), "Done.")
    assert agent.ask("Show it.") == "Done."
    assert "The cache is cold." in read_by_model(agent)
    assert FAKE_KEY not in read_by_model(agent)
