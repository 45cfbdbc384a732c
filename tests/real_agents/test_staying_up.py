"""Each CLI is heard through a renamed project, a killed supervisor and a removed runtime folder."""

import os
import shutil
import signal

from cockpit.lab.lab import Lab
from tests.real_agents.mock import Think
from tests.support import Cockpit


def test_it_is_heard_after_the_project_is_renamed_in_the_middle_of_its_turn(agent, tmp_path):
    agent.script("First.", thought := Think("Second."), "Third.")
    assert agent.ask("One") == "First."
    agent.receipt(agent.send("Two"), "delivered")
    agent.reaches("working")
    old, new = agent.lab.root, agent.lab.root.rename(tmp_path / "renamed")
    agent.lab, agent.cockpit = Lab(new), Cockpit(new)
    thought.finish()
    agent.until(lambda: agent.replies() == ["First.", "Second."])
    assert agent.ask("Three") == "Third."
    assert not old.exists()

    assert "cockpit agent restart" in agent.status()["needs_you"]
    report = agent.cockpit.json("agent", "restart", agent.name)
    assert report["outcome"] == ("resumed" if agent.cli == "claude" else "restarted")
    status = agent.until(lambda: (now := agent.status())["state"] in ("idle", "blocked") and now)
    assert status["state"] == "idle" or "trust" in status["needs_you"]


def test_it_is_heard_after_the_runtime_folder_is_removed_and_the_supervisor_killed(agent, lab):
    agent.script(thought := Think("Done."))
    agent.receipt(agent.send("Go"), "delivered")
    supervisor = int(lab.tmux.run("list-panes", "-t", "=_cockpit:", "-F", "#{pane_pid}").text)
    shutil.rmtree(lab.runtime.parent, ignore_errors=True)
    os.kill(supervisor, signal.SIGKILL)
    thought.finish()
    # By its file, since a command would take the reply in by itself.
    agent.until(lambda: list((lab.mail / "operator" / "inbox").glob(f"*-{agent.name}.md")))
    assert agent.replies() == ["Done."]
