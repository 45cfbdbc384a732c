"""What each CLI's model is really sent, and which model it is, with the reflexes active."""

import pytest

from tests.real_agents.test_approvals import run_command
from tests.real_agents.test_gate import WITH_HOOKS, shell, started
from tests.real_agents.test_tools import call, look_up
from tests.reflexes.beside import FAKE_KEY, configure
from tests.threads.acting import rivals_and_a_test


@pytest.mark.parametrize("profile", ["claude", "gemini"])
def test_the_model_gets_output_cut_and_screened_and_the_operator_all_of_it(newcomer, cockpit, lab):
    configure(lab, sanitize="active", focus="active")
    lines = [f"request {number} served" for number in range(700)]
    lines[350] = f"ERROR: {FAKE_KEY} was refused"
    (lab.root / "server.log").write_text("\n".join(lines))
    agent = newcomer.add()
    # Gemini can lose all but the first 4 KiB from a command that exits at once.
    agent.script(run_command(agent, "cat server.log; sleep 1"), "Read it.")
    agent.send("Read the log.")
    agent.until(lambda: agent.replies() or cockpit.json("approvals"))
    for request in cockpit.json("approvals"):
        cockpit.json("approvals", "answer", request["id"], "yes")
    agent.until(agent.replies)
    sent = agent.model.requests[agent.cli][-1].everything
    assert "ERROR: [AWS key withheld] was refused" in sent and FAKE_KEY not in sent and "request 200 " not in sent
    [kept] = cockpit.json("reflex", "outputs")
    assert "\n".join(lines) in cockpit.json("reflex", "output", kept["output_id"])["text"]


@pytest.mark.parametrize("profile", ["claude", "codex"])
def test_an_easy_step_goes_to_the_cheaper_model_in_the_same_conversation(newcomer, lab):
    configure(lab, steer="active", switch_models=True, cheaper_models={newcomer.profile: "mock-small"})
    agent = newcomer.add("--model", "mock-large")
    for prompt, model in (("Why is it slow?", "large"), ("List the files.", "small"), ("Now explain.", "large")):
        agent.ask(prompt)
        sent = agent.heard(prompt)[-1].everything
        assert f'"model": "mock-{model}"' in sent and "Why is it slow?" in sent


def unattended(agent, lab):
    """Added so that its CLI asks about no command."""
    free = {"claude": ["--arg=--allowedTools=Bash"], "gemini": ["--arg=--yolo"]}
    (lab.root / "test.sh").write_text("echo '1 failed, 2 passed in 0.1s'; sleep 1; exit 1")
    (lab.root / "test.sh").chmod(0o755)
    return started(agent, *free.get(agent.cli, []))


@pytest.mark.parametrize("profile", ["claude", "codex", "codex-hooks", "gemini"])
def test_verify_warns_of_a_hidden_failure_and_contradicts_a_claim(newcomer, lab):
    configure(lab, verify="active")
    hooked = newcomer.profile != "codex"
    agent = unattended(newcomer, lab) if hooked else newcomer.add()
    rivals_and_a_test(agent.cockpit)
    agent.cockpit.json("experiment", "record", "--test-id", "T1", "--exit-code", "1")
    agent.script(*[shell(agent, "./test.sh | cat")] * hooked, "The tests pass. T1 passed.", "I was wrong.")
    agent.send("Run the tests.")
    [told] = agent.until(lambda: agent.heard("does not bear out"))
    assert "T1's recorded run failed" in told.text
    assert ("the last run, `./test.sh | cat`, failed" in told.text) == hooked
    assert ("output reports a failure" in told.everything) == hooked
    assert "contradicted" in agent.status()["needs_you"]


@WITH_HOOKS
def test_pulse_nudges_once_and_then_calls_the_operator(newcomer, lab):
    configure(lab, pulse="active")
    agent = unattended(newcomer, lab)
    agent.script(*[shell(agent, "sh test.sh")] * 4, "Done.")
    assert agent.ask("Run it.") == "Done."
    nudges = [request.everything.count("Cockpit: `sh test.sh` has") for request in agent.model.requests[agent.cli]]
    assert nudges[-5:] == [0, 0, 0, 1, 1]
    assert "going round in circles" in agent.status()["needs_you"]


def test_select_points_to_a_card_and_hands_out_a_tool_that_it_left_out(newcomer, cockpit, lab):
    configure(lab, select="active")
    agent = newcomer.add()
    agent.script(
        *look_up(agent),
        call(agent, "ask_for", need="reserve files"),
        call(agent, "use_tool", name="file_reservation_paths", arguments={"paths": ["a.py"]}),
        "Done.",
    )
    assert agent.ask("Do the arithmetic in real units: is that rate possible?") == "Done."
    first = agent.heard("Do the arithmetic")[0]
    assert "- card scale_check:" in first.text
    assert "ask_for" in first.everything and "file_reservation_paths" not in first.everything
    assert "release_file_reservations" in agent.model.requests[agent.cli][-1].everything
    assert "a.py" in cockpit("reservation", "list").out
