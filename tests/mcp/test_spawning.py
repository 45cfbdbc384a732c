"""How a spawned agent's CLI is given the server."""

import json
import tomllib
from pathlib import Path

import pytest
from mcp import Client

from cockpit.mcp import server
from panes import hook_settings
from panes.errors import PaneError
from tests.support import write_profile

HOOK = "/venv/python /venv/hook.py gemini"
OURS = {"command": "/venv/python", "args": ["mcp", "--pane-only"]}


@pytest.mark.parametrize("access", ["allow", "ask", "off"])
def test_each_cli_gets_it_as_the_settings_say(crew, lab, cockpit, access, monkeypatch):
    (lab.root / "cockpit.toml").write_text(f'[mcp]\naccess = "{access}"\n')
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path.home() / "cache"))
    monkeypatch.setenv("A_TOKEN", "not for the server")
    agents = {name: crew.stand_in(name) for name in ("claude", "codex", "gemini")}
    for name, agent in agents.items():
        # Its screen is Claude's, which the other two profiles would wait on.
        write_profile(lab, name, f'extends = "{name}"\n[launch]\nstart_seconds = 0')
        crew.run(name, *agent.command(), flags=("--profile", name, "--role", "critic"))
    given, allowed = access != "off", access == "allow"

    claude = dict(
        word.split("=", 1) for word in agents["claude"].start["argv"] if word.startswith("--") and "=" in word
    )
    assert claude.pop("--allowedTools", None) == ("mcp__cockpit" if allowed else None)
    assert list(claude) == ["--mcp-config"] * given
    codex = {}
    for word in agents["codex"].start["argv"]:
        codex |= tomllib.loads(word)["mcp_servers"]["cockpit"] if word.startswith("mcp_servers.") else {}
    gemini_settings = Path(agents["gemini"].start["env"]["GEMINI_CLI_HOME"], ".gemini/settings.json")
    gemini = json.loads(gemini_settings.read_bytes()).get("mcpServers", {}).get("cockpit", {})
    assert (codex.get("default_tools_approval_mode") == "approve", gemini.pop("trust", False)) == (allowed, allowed)
    if given:
        entry = json.loads(Path(claude["--mcp-config"]).read_bytes())["mcpServers"]["cockpit"]
        assert entry == gemini == {"command": codex["command"], "args": codex["args"], "timeout": 3_600_000}
        assert codex["tool_timeout_sec"] == 3600
        assert {"COCKPIT_AGENT", "COCKPIT_LAB", "XDG_CACHE_HOME"} <= set(codex["env_vars"]) - {"A_TOKEN"}
        assert "A_TOKEN" not in codex["env_vars"]
    else:
        assert codex == gemini == {}
    assert ["submit_deltas" in one["text"] for one in cockpit.json("queue", "list", "--all")] == [given] * 3

    cockpit.json("down")
    assert not (lab.root / ".gemini").exists()
    assert not list(Path.home().glob(".[cg][loe][adm]*"))


def test_an_agent_with_no_server_is_not_told_of_one(cockpit, thread):
    assert not any("submit_deltas" in one["body"] for one in cockpit.json("mail", "thread"))


async def test_outside_a_pane_the_merged_entry_offers_nothing():
    async with Client(server.build(None)) as client:
        assert (await client.list_tools()).tools == []
        assert (await client.call_tool("get_status", {})).is_error


class TestProjectFile:
    @pytest.fixture
    def path(self, tmp_path):
        return tmp_path / "settings.json"

    def merge(self, path, hook=HOOK, entry=OURS):
        hook_settings.merge_in(path, ["AfterAgent"], hook, path.with_name("backup"), entry)
        return hook_settings.read(path).get("mcpServers")

    def take_out(self, path, hook=HOOK):
        hook_settings.take_out(path, hook, path.with_name("backup"))

    @pytest.mark.parametrize("servers", [{}, {"mine": {"command": "é"}}, {"cockpit": {"args": ["mcp"]}}])
    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
    def test_the_users_servers_stay_and_their_bytes_come_back(self, path, servers, encoding):
        path.write_bytes(original := f'// mine\r\n{{"mcpServers": {json.dumps(servers)}}}'.encode(encoding))
        self.merge(path, entry=OURS | {"command": "/old/python"})
        assert self.merge(path) == {"cockpit": OURS} | servers
        self.take_out(path)
        assert path.read_bytes() == original

    def test_it_stays_for_another_profile_and_goes_when_it_is_turned_off(self, path):
        self.merge(path)
        self.merge(path, HOOK + "-pro")
        self.take_out(path)
        assert "--pane-only" in path.read_text()
        assert self.merge(path, HOOK + "-pro", None) is None

    def test_a_broken_list_of_servers_is_named_and_left_alone(self, path):
        path.write_text('{"mcpServers": []}')
        with pytest.raises(PaneError, match="mcpServers is not an object"):
            self.merge(path)
        assert path.read_text() == '{"mcpServers": []}'
