"""The main job: kickoffs go out, and replies come back byte for byte."""

import hashlib
from pathlib import Path

from tests.real_agents.driver import RealAgent
from tests.support import THREAD, fence

# Digits that never repeat: Gemini takes a repetitive reply for a loop.
TOKEN = "".join(map(str, range(1000, 1100)))
AWKWARD = f'**stars**, `ticks`, __init__, <b>tags</b>, a "quote", a back\\slash,  two spaces, naïve 漢字 🧪 {TOKEN}'


def hypothesis(name, **more):
    claim = f"{name} slows the build: {AWKWARD}"
    return fence(
        "ADD", "hypothesis_slate", name=name, claim=claim, mechanism="It is so.", anchors=["inference"], **more
    )


def noise(seed, size):
    lines = (hashlib.sha256(f"{seed} {number}".encode()).hexdigest() for number in range(size // 65 + 1))
    return "\n".join(lines)


def test_a_round_of_the_default_roster_ends_in_a_published_artifact(cockpit, lab, model):
    scripted = {
        "claude": f"Mine:\n\n{hypothesis('Cold cache')}\n\tThat is all: {AWKWARD}",
        "codex": f"{hypothesis('Slow disk')}\nDone.",
        "gemini": f"Neither.\n\n{hypothesis('Bad clock', third_alternative=True)}\nDone.",
    }
    for cli, reply in scripted.items():
        model.script(cli, reply)
    started = cockpit.json("session", "start", "--thread-id", THREAD, "--question", "Why is the build slow?")
    agents = [RealAgent(cockpit, lab, model, one["profile"], one["name"]) for one in started["agents"]]
    assert sorted(agent.cli for agent in agents) == sorted(scripted)

    for agent in agents:
        assert agent.until(agent.replies) == [scripted[agent.cli]]
        assert len(agent.heard("Why is the build slow?")) == 1
    assert all(one["responded"] for one in cockpit.json("session", "status")["agents"])
    compiled = cockpit.json("session", "compile")
    assert (compiled["applied"], compiled["rejected"]) == (3, [])

    receipts = cockpit.json("send", "--wait", 60, "Attack the cache next.")
    assert [one["status"] for one in receipts] == ["delivered"] * 3
    for agent in agents:
        agent.until(lambda agent=agent: len(agent.replies()) == 2)
    artifact = Path(cockpit.json("session", "publish", "--reason", "It is a first round.")["path"]).read_text()
    assert all(name in artifact for name in ("Cold cache", "Slow disk", "Bad clock", TOKEN))
    assert cockpit.json("verify")["ok"]


def test_replies_stay_exact_after_200_kb_of_prompts(agent, tmp_path):
    for number in range(4):
        text, reply = (
            f"{noise(number, 52_000)}\n{AWKWARD}",
            f"Reply {number}.\n\n{hypothesis(f'Cause {number}')}\nDone.",
        )
        (tmp_path / "prompt.txt").write_text(text)
        agent.script(reply)
        assert agent.ask("--file", tmp_path / "prompt.txt") == reply
        assert len(agent.heard(text)) == 1
    agent.script(f"Last: {AWKWARD}")
    assert agent.ask("And now?") == f"Last: {AWKWARD}"
    assert len(agent.replies()) == 5


def test_a_reply_with_no_delta_is_sent_back_for_repair(newcomer, cockpit):
    newcomer.script("I suspect the cache.", hypothesis("Cold cache"))
    roster = ("--agent", f"{newcomer.name}={newcomer.profile}:hypothesis_generator")
    cockpit.json("session", "start", "--thread-id", THREAD, "--question", "Why is the build slow?", *roster)

    newcomer.until(lambda: cockpit.json("session", "compile")["applied"] == 1)
    sent = [(one["purpose"], one["status"]) for one in newcomer.prompts()]
    assert sent == [("kickoff", "delivered"), ("repair", "delivered")]
    assert newcomer.replies()[0] == "I suspect the cache."
