"""Adding agents, by flag and by roster file."""

import json

import pytest

from cockpit.errors import CockpitError
from cockpit.threads.roster_file import read_roster

START = ("session", "start", "--question", "Why?")


def test_a_roster_file_sets_names_roles_models_arguments_variables_and_folders(crew):
    agent, roster = crew.stand_in("Ann"), crew.lab.root / "roster.toml"
    (crew.lab.root / "work").mkdir()
    roster.write_text(
        f"""
        [[agent]]
        name = "Ann"
        profile = "claude"
        role = "Test Designer"
        command = {json.dumps(agent.command())}
        model = "big"
        args = "--note 'two words'"
        env = {{ PORT = 8080, DEBUG = true, MODE = "Fast" }}
        cwd = "work"

        [[agent]]
        name = "Bob"
        """
    )
    status = crew.cockpit.json(*START, "--thread-id", "T", "--roster", roster)
    assert [(one["name"], one["role"]) for one in status["agents"]] == [("Ann", "test_designer"), ("Bob", None)]
    assert (agent.start["argv"][-4:], agent.start["cwd"]) == (
        ["--model", "big", "--note", "two words"],
        str(crew.lab.root / "work"),
    )
    assert {"PORT": "8080", "DEBUG": "true", "MODE": "Fast", "COCKPIT_THREAD": "T"}.items() <= agent.start[
        "env"
    ].items()
    assert (crew.status("Bob")["state"], crew.status("Bob")["pane"]) == ("external", None)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("r.toml", '[[agent]]\nname = "A"\n[[agent]]\nname = "B"\nrole = "boss"', "line 5: agent.role"),
        ("r.toml", '[[agents]]\nname = "A"', "line 1: agents is not a known key. Correct it (to agent?)"),
        ("r.toml", '[[agent]]\nname = "../A"', "line 2: agent.name is wrong: '../A' can't name an agent"),
        ("r.toml", '[[agent]]\nname = "A"\nenv = { "A=B" = "c" }', "line 3: agent.env"),
        ("r.toml", '[[agent]]\nname = "A"\ncommand = "sh \'open"', "line 3: agent.command"),
        ("r.toml", "agent = []", "line 1: agent is empty"),
        ("r.toml", "[[agent]]\nname = A", "line 2"),
        ("r.json", '{"entries": [{"agentName": "A", "role": "boss"}]}', "the role of entry 1"),
        ("r.json", '{"agent": [{"name": "A"}, {"nme": "B"}]}', "the nme of entry 2 is not a known key"),
        ("r.json", '{"mode": "joint", "entries": []}', "'joint' is not a mode"),
        ("r.json", "[1]", "is not a roster"),
        ("r.json", "{", "not valid JSON"),
    ],
)
def test_a_broken_roster_says_where(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    with pytest.raises(CockpitError) as raised:
        read_roster(tmp_path / name)
    assert expected in str(raised.value)


def test_brenner_bots_json_roster_is_read(tmp_path):
    entries = [
        {"agentName": "A", "role": "test_designer", "program": "codex-cli"},
        {"agentName": "B", "role": "critic"},
    ]
    (tmp_path / "r.json").write_text(json.dumps({"entries": entries}), "utf-8-sig")
    members = [(member.name, member.role, member.profile) for member in read_roster(tmp_path / "r.json").agent]
    assert members == [("A", "test_designer", "codex"), ("B", "adversarial_critic", "external")]


def test_a_mode_in_another_case_and_a_name_with_a_separate_accent_are_understood(tmp_path):
    entries = [{"agentName": "Zoe\u0308", "role": "critic"}]
    (tmp_path / "r.json").write_text(json.dumps({"mode": " Unified", "entries": entries}))
    roster = read_roster(tmp_path / "r.json")
    assert (roster.unified, roster.agent[0].name) == (True, "Zo\xeb")


def test_unsafe_names_are_refused_with_the_rule_and_leave_nothing(cockpit, lab):
    for name in ("../up", "a/b", "a b", "a:b", "#(ls)", "a;", ".hidden", "-rf", "a\nb", "x" * 81, "a..b", "%0"):
        for words in (
            ["agent", "add", f"--name={name}"],
            ["agent", "add", "--name=Ann", f"--thread-id={name}"],
            [*START, f"--thread-id={name}", "--agent", "Ann=external"],
        ):
            error = cockpit.error(*words)
            assert (error["code"], "letters, digits" in error["message"]) == ("BAD_NAME", True)
    assert (lab.ledger.head(), list(lab.mail.iterdir())) == (0, [])


@pytest.mark.parametrize(
    ("words", "code", "fix"),
    [
        (["--name", "Operator"], "BAD_NAME", "another name"),
        (["--name", "bluelake"], "NAME_TAKEN", "agent remove BlueLake"),
        (["--name", "A", "--profile", "claude"], "NO_CLI", "npm install"),
        (["--name", "A", "--profile", "clod"], "UNKNOWN_PROFILE", "claude"),
        (["--name", "A", "--profile", "generic"], "NO_COMMAND", "after --"),
        (["--name", "A", "--", "no-such-program"], "NO_CLI", "full path"),
        (["--name", "A", "--cwd", "nowhere", "--", "cat"], "NO_FOLDER", "Create it"),
        (["--name", "A", "--env", "", "--", "cat"], "USAGE", "NAME=VALUE"),
        (["--name", "A", "--worktree", "--", "cat"], "GIT_FAILED", "git repository"),
    ],
)
def test_an_agent_that_cannot_start_is_refused_with_the_fix(cockpit, thread, words, code, fix):
    error = cockpit.error("agent", "add", *words)
    assert (error["code"], fix in error["message"]) == (code, True)
    assert len(cockpit.json("agent", "list")) == 3


def test_without_tmux_external_agents_work_and_the_rest_say_how_to_install_it(cockpit, thread, monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    error = cockpit.error("agent", "add", "--name", "A", "--", "/bin/cat")
    assert (error["code"], "install tmux" in error["message"]) == ("NO_TMUX", True)
    assert {receipt["status"] for receipt in cockpit.json("send", "hello")} == {"delivered"}
    assert cockpit.json("down") == {"stopped": []}


def test_a_socket_path_that_is_too_long_names_the_variable(cockpit, tmp_path, monkeypatch):
    monkeypatch.setenv("COCKPIT_RUNTIME_DIR", str(tmp_path / ("x" * 100)))
    assert "COCKPIT_RUNTIME_DIR" in cockpit.error("agent", "add", "--name", "A", "--", "cat")["message"]
    assert cockpit.json("agent", "list") == []


def test_a_first_agent_opens_a_thread_and_an_external_one_may_be_on_several(cockpit):
    assert cockpit.json("agent", "add", "--name", "Ann", "--thread-id", "T1")["thread_id"] == "T1"
    assert cockpit.json("session", "status")["notices"] == []
    cockpit.json(*START, "--thread-id", "T2", "--agent", "Ann=external")
    assert [(one["name"], one["thread_id"]) for one in cockpit.json("agent", "list")] == [("Ann", "T1"), ("Ann", "T2")]
    assert cockpit.error("send", "hello")["code"] == "WHICH_THREAD"
    cockpit.json("agent", "remove", "Ann", "--thread-id", "T1")
    assert [one["thread_id"] for one in cockpit.json("agent", "list")] == ["T2"]


def test_a_lab_holds_128_agents(cockpit):
    flags = [f"--agent=A{number}=external" for number in range(128)]
    cockpit.json(*START, *flags)
    assert cockpit.error("agent", "add", "--name", "One-more")["code"] == "TOO_MANY_AGENTS"
