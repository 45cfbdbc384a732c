"""Coming back after the tmux server has died, and leaving nothing behind."""

from tests.real_agents.mock import Think


def test_resume_brings_back_the_conversation_and_the_queue(agent, cockpit, lab):
    agent.script("The word is heron.", Think("Never said."))
    agent.ask("Choose a word.")
    agent.receipt(agent.send("Think hard."), "delivered")
    agent.until(lambda: agent.heard("Think hard."))
    waiting = agent.send("What was the word?")
    agent.receipt(waiting, "queued")

    lab.tmux.run("kill-server")
    agent.reaches("dead")
    agent.script("It was heron.")
    assert [one["outcome"] for one in cockpit.json("session", "resume")] == ["resumed"]

    agent.until(lambda: len(agent.replies()) == 2)
    assert agent.replies() == ["The word is heron.", "It was heron."]
    [request] = agent.heard("What was the word?")
    assert "The word is heron." in request.everything

    assert cockpit.json("agent", "restart", agent.name)["outcome"] == "resumed"
    assert agent.ask("And again?") == "Mock reply."
    assert "It was heron." in agent.heard("And again?")[0].everything
