"""What each CLI's model is really sent, and which model it is, with the reflexes active."""

import pytest

from tests.real_agents.test_approvals import run_command
from tests.reflexes.beside import FAKE_KEY, configure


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
