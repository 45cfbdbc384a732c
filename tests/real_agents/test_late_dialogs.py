"""A dialog that opens after the input box is drawn neither swallows a prompt nor is answered by it."""

import subprocess

import pytest

from tests.real_agents.own import wrap
from tests.support import THREAD, write_profile

# Stops Codex for a while as soon as it has drawn its first input box, as a busy machine would.
STALL = """\
(
    until tmux capture-pane -p -t "$TMUX_PANE" | grep -q "Ask Codex"; do :; done
    pid=$(cat /proc/$$/task/$$/children | tr ' ' '\\n' | tail -n 1)
    kill -STOP $pid; tmux capture-pane -p -t "$TMUX_PANE" > $HOME/stalled-on; sleep 4; kill -CONT $pid
) &
exec REAL "$@"
"""
# Takes that first box for a ready one.
HASTY = """\
extends = "codex"
rule = [{ name = "hasty", state = "idle", input_box = true, text = "OpenAI Codex", title = "^[^⠀-⣿]" }]
"""


@pytest.mark.parametrize("profile", ["codex"])
@pytest.mark.parametrize("pasted_early", [False, True], ids=["waits", "pasted too early"])
def test_a_kickoff_outlasts_codexs_late_trust_dialog(newcomer, cockpit, lab, tmp_path, monkeypatch, pasted_early):
    agent, roster = newcomer, tmp_path / "roster.toml"
    subprocess.run(["git", "init", "--quiet", tmp_path / "stranger"], check=True)
    wrap("codex", monkeypatch, STALL)
    if pasted_early:
        write_profile(lab, "codex", HASTY)
    roster.write_text(f'[[agent]]\nname = "{agent.name}"\nprofile = "codex"\nrole = "critic"\ncwd = "../stranger"')
    agent.script("NO DELTAS")
    cockpit.json("session", "start", "--thread-id", THREAD, "--question", "Why is the build slow?", "--roster", roster)

    assert agent.reaches("blocked")
    assert "Trust this" not in (tmp_path / "home/stalled-on").read_text(), "Codex was stopped too late"
    kickoff = agent.prompts()[0]["prompt_id"]
    agent.receipt(kickoff, "uncertain" if pasted_early else "held")
    assert agent.explain()["rule"] == "trust"

    agent.press("Enter")
    agent.receipt(kickoff, "delivered")
    assert agent.until(agent.replies)[0] == "NO DELTAS"
    assert agent.heard("Why is the build slow?")[0].text.count(f"Cockpit prompt {kickoff}") == 1
