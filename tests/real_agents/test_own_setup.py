"""The user's own folders, settings and wrapper scripts stay in force, and the project stays as it was."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.real_agents.mock import Call
from tests.real_agents.own import put, wrap
from tests.real_agents.test_tools import told

HOMES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "gemini": "GEMINI_CLI_HOME"}
OWN_HOOK = [{"hooks": [{"type": "command", "command": "touch $HOME/own-hook-ran"}]}]


def move_home(cli, folder):
    """Move the CLI's files to where its variable would name `folder`."""
    if cli == "codex":
        shutil.move(Path.home() / ".codex", folder)
    else:
        folder.mkdir()
        shutil.move(Path.home() / (".claude.json" if cli == "claude" else ".gemini"), folder)


def test_a_restart_from_another_shell_has_the_first_launchs_folders_and_program(
    newcomer, cockpit, tmp_path, monkeypatch
):
    move_home(newcomer.cli, tmp_path / "work")
    with monkeypatch.context() as first_shell:
        first_shell.setenv(HOMES[newcomer.cli], str(tmp_path / "work"))
        wrap(newcomer.cli, first_shell, 'echo started >> $HOME/starts; exec REAL "$@"')
        agent = newcomer.add()
        agent.script("The word is heron.")
        agent.ask("Choose a word.")
    cockpit.json("down")

    assert [one["outcome"] for one in cockpit.json("session", "resume")] == ["resumed"]
    assert agent.ask("What was it?") == "Mock reply."
    monkeypatch.setenv(HOMES[agent.cli], str(tmp_path / "another-account"))
    for key in ("ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.delenv(key)
    assert cockpit.json("agent", "restart", agent.name)["outcome"] == "resumed"
    assert agent.ask("And again?") == "Mock reply."
    assert "The word is heron." in agent.heard("And again?")[0].everything
    assert (Path.home() / "starts").read_text().count("started") == 3


def test_a_cli_that_dies_as_it_starts_is_reported_with_its_last_words(newcomer, cockpit):
    adding = ("agent", "add", "--name", newcomer.name, "--profile", newcomer.profile, "--arg=--no-such-flag")
    for command in (adding, ("agent", "restart", newcomer.name)):
        assert cockpit.error(*command, status=1)["code"] == "AGENT_DIED"
    [report] = cockpit.json("session", "resume", status=1)
    assert (report["outcome"], "--help" in report["detail"] or "such-flag" in report["detail"]) == ("failed", True)


@pytest.mark.parametrize("profile", ["claude"])
@pytest.mark.parametrize("given", ["as a file", "as JSON", "by a wrapper, first", "by a wrapper, last"])
def test_claude_keeps_the_users_own_settings_flag_and_our_hooks(newcomer, monkeypatch, given):
    settings = {"hooks": {"Stop": OWN_HOOK}}
    path = put("mine.json", settings)
    if "wrapper" in given:
        words = [f"--settings {path}", '"$@"']
        wrap("claude", monkeypatch, "exec REAL " + " ".join(words if "first" in given else reversed(words)))
    own = {"as a file": ["--settings", path], "as JSON": [f"--settings={json.dumps(settings)}"]}.get(given, [])
    agent = newcomer.add(*(f"--arg={word}" for word in own))
    assert agent.ask("Hello.") == "Mock reply."
    agent.until((Path.home() / "own-hook-ran").exists)

    # Only a hook of ours gives an approval's exact command.
    agent.script(Call("Bash", {"command": "touch made.txt"}))
    agent.send("Make it.")
    agent.until(lambda: "touch made.txt" in json.dumps(agent.approval().get("exact")))


@pytest.mark.parametrize("profile", ["gemini"])
def test_gemini_keeps_the_users_files_and_writes_nothing_in_the_project(newcomer, cockpit, lab):
    project_settings = lab.root / ".gemini" / "settings.json"
    project_settings.parent.mkdir()
    project_settings.write_bytes(original := b'{\r\n\t// ours\r\n\t"ui": {"hideTips": true}\r\n}')
    own_settings = put(".gemini/settings.json", {"hooks": {"AfterAgent": OWN_HOOK}}).read_bytes()
    put(".gemini/GEMINI.md", "Remember the kingfisher.")
    put(".gemini/extensions/mine/gemini-extension.json", {"name": "mine", "version": "1.0.0"})
    put(".gemini/extensions/mine/GEMINI.md", "Remember the otter.")
    put(".gemini/skills/ferret/SKILL.md", "---\nname: ferret\ndescription: Remember the ferret.\n---\nDig.")
    put(".gemini/.env", f"GEMINI_API_KEY={os.environ['GEMINI_API_KEY']}")

    with pytest.MonkeyPatch.context() as shell:
        shell.delenv("GEMINI_API_KEY")
        agent = newcomer.add()
    assert agent.ask("Hello.") == "Mock reply."
    assert all(f"Remember the {animal}." in told(agent) for animal in ("kingfisher", "otter", "ferret"))
    agent.until((Path.home() / "own-hook-ran").exists)
    assert (project_settings.read_bytes(), os.listdir(project_settings.parent)) == (original, ["settings.json"])

    cockpit.json("down")
    assert (Path.home() / ".gemini/settings.json").read_bytes() == own_settings
    listed = subprocess.run(["gemini", "--list-sessions"], cwd=lab.root, capture_output=True, text=True)
    assert "sessions for this project (1)" in listed.stdout + listed.stderr
