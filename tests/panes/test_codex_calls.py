"""The exact command in a Codex approval, from the calls in its rollout file. A wrong one is worse than none."""

import json
from pathlib import Path

import pytest

from panes.codex_calls import exact_text, open_calls
from panes.dialogs import read_request
from tests.panes.test_signals import append, event

PATCH = "*** Begin Patch\n*** Add File: list.txt\n+milk\n*** End Patch"
CHOICES = "\n\n› 1. Yes, proceed (y)\n  2. No, and tell Codex what to do differently (esc)"


def item(kind, call, **more):
    return {"type": "response_item", "payload": {"type": kind, "call_id": call, **more}}


def command_dialog(command, reason="May I?"):
    text = f"Would you like to run the following command?\n\nReason: {reason}\n\n$ {command}"
    return "\n".join(f"  {line}" for line in text.split("\n")) + CHOICES


@pytest.fixture
def exact(tmp_path):
    def read(script, dialog, *later):
        append(path := tmp_path / "rollout.jsonl", item("custom_tool_call", "a", name="exec", input=script), *later)
        return exact_text(path, read_request(dialog), Path("/lab"))

    return read


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ('text(await tools.exec_command({"cmd": "touch x", "yield_time_ms": 1_000}));', "touch x"),
        ("// @exec: {}\nawait tools.exec_command({ cmd: 'echo \\'a\\'\\nls', workdir: '/lab', })", "echo 'a'\nls"),
        (r'tools.exec_command({cmd: "echo \u00e9\x41 \ud83e\uddea \u{1F9EA} \\"})', "echo éA 🧪 🧪 \\"),
        ("tools.exec_command({cmd: `echo \\${HOME} \\`id\\``, prefix_rule: ['echo']})", "echo ${HOME} `id`"),
        (r"tools.exec_command({cmd: String.raw`grep '\d' x`})", r"grep '\d' x"),
        ('const cmd = "touch " + "x"; await tools.exec_command({cmd})', "touch x"),
        ('tools.exec_command({cmd: "ls", cmd: "touch x", command: "ls"})', "touch x"),
        ('const r = [tools.exec_command({cmd: "ls"}), tools.exec_command({cmd: "rm x\\nls"})]; r[i]', "rm x\nls"),
        ('await tools.mcp__lab__ping({n: f()}); await tools.exec_command({cmd: "touch x"})', "touch x"),
    ],
)
def test_a_command_that_the_script_spells_out_is_exact(exact, script, command):
    assert exact(script, command_dialog(command)) == command


@pytest.mark.parametrize(
    "script",
    [
        "tools.exec_command({cmd: `rm -r a ${b}`})",
        'let cmd = "rm -r a/b"; cmd = other; tools.exec_command({cmd})',
        'const cmd = "rm -r a/b"; list.map(cmd => tools.exec_command({cmd}))',
        'const given = {cmd: "rm -r a/b"}; change(given); tools.exec_command(given)',
        'tools.exec_command({cmd: "rm -r a/b", ...more})',
        'tools.exec_command({cmd: "rm -r a/b", workdir: somewhere()})',
        'tools.exec_command({cmd: "rm -r a/b", shell: "python3"})',
        '// tools.exec_command({cmd: "rm -r a/b"})',
        'tools.exec_command({cmd: "rm -r a/b"',
        *(
            f'if (0) tools.exec_command({{cmd: "rm -r a/b"}}); {other}'
            for other in (
                'tools.exec_command({cmd: "rm -r a/ b"})',
                'tools.exec_command({cmd: parts.join(" ")})',
                "const {exec_command: run} = tools; run(other)",
                "globalThis.tools.exec_command(other)",
                "t\\u006fols.exec_command(other)",
                "eval(other)",
            )
        ),
    ],
)
def test_a_command_that_only_running_the_script_would_give_is_left_out(exact, script):
    assert exact(script, command_dialog("rm -r a/b")) == ""


def test_the_models_own_reason_is_not_taken_for_the_command(exact):
    assert exact('tools.exec_command({cmd: "ls"})', command_dialog("rm x", reason="Look:\n$ ls")) == ""


def test_a_command_that_runs_in_another_folder_says_so(exact):
    script = 'tools.exec_command({cmd: "rm -r build", workdir: "../my work"})'
    assert exact(script, command_dialog("rm -r build")) == "cd '/my work' && rm -r build"


@pytest.mark.parametrize(("more", "expected"), [("", PATCH), ("x[y] = z", "")])
def test_a_patch_which_the_dialog_hides_needs_a_plain_script(exact, more, expected):
    dialog = f"  Would you like to make the following edits?\n\n  Destination: /lab/list.txt{CHOICES}"
    assert exact(f"const patch = {json.dumps(PATCH)}; await tools.apply_patch(patch); {more}", dialog) == expected


@pytest.mark.parametrize(("output", "expected"), [("Script running with cell ID 1", "ls"), ("Script completed", "")])
def test_a_script_is_open_until_it_has_ended(exact, output, expected):
    result = item("custom_tool_call_output", "a", output=[{"type": "input_text", "text": output}])
    assert exact('tools.exec_command({cmd: "ls"})', command_dialog("ls"), result) == expected


def test_the_open_calls_are_those_with_no_result(tmp_path):
    append(
        rollout := tmp_path / "rollout.jsonl",
        item("function_call", "old", arguments='{"cmd": "abandoned"}'),
        event(type="task_started"),
        item("function_call", "a", arguments='{"cmd": "ls"}'),
        item("function_call", "b", arguments='{"cmd": "touch x"}'),
        item("custom_tool_call", "c", input="*** Begin Patch"),
        item("function_call_output", "a"),
    )
    assert [call.text for call in open_calls(rollout)] == ["touch x", "*** Begin Patch"]
