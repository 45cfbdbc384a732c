"""After its CLI compacts its conversation, an agent is given its checkpoint and its tasks."""

from tests.real_agents import wire


def test_a_compaction_brings_back_the_checkpoint(agent, cockpit, monkeypatch):
    # Gemini keeps a summary only if it is shorter than what the model says it was sent.
    stream = wire.STREAMS["gemini"]

    def long_winded(*arguments):
        for event in stream(*arguments):
            yield event | ({"usageMetadata": {"promptTokenCount": 50_000}} if "usageMetadata" in event else {})

    monkeypatch.setitem(wire.STREAMS, "gemini", long_winded)
    cockpit.json("capture", "I had ruled out the heron.", "--type", "checkpoint", "--agent", agent.name)
    cockpit.json("capture", "Count the egrets.", "--type", "task", "--assigned-to", agent.name)
    for number in range(3):
        agent.ask(f"Question {number}.")
    agent.reaches("idle")
    assert not agent.heard("heron")

    agent.send("--raw", "/compress" if agent.cli == "gemini" else "/compact")
    [request] = agent.until(lambda: agent.heard("Your conversation was compacted"))
    assert ("ruled out the heron" in request.text, "Count the egrets." in request.text) == (True, True)
    assert agent.ask("And now?") == "Mock reply."
    assert [one["purpose"] for one in agent.prompts()].count("recovery") == 1

    cockpit.json("agent", "restart", agent.name)
    assert "ruled out the heron" in agent.until(lambda: agent.heard("You were restarted"))[0].text
    agent.ask("Still there?")
    assert [one["purpose"] for one in agent.prompts()].count("recovery") == 2
