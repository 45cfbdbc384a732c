"""Each setting and variable that changes a CLI's screen or keys. docs/profiles.md lists them."""

import pytest

from tests.real_agents.mock import Think
from tests.real_agents.own import put

STATUS_LINE = {"type": "command", "command": "echo '╭─ ~/lab on main'; echo '❯ 12% used'"}
CLAUDE_KEYS = {"enter": "chat:newline", "ctrl+s": "chat:submit", "escape": None}
GEMINI_KEYS = [
    {"command": "-input.submit", "key": "enter"},
    {"command": "input.newline", "keys": ["enter", "shift+enter"]},
    {"command": "input.submit", "key": "ctrl+s"},
]


def claude(**settings):
    return {".claude/settings.json": settings}


def codex(*lines):
    return {".codex/config.toml": "\n".join(f"tui.{line}" for line in lines)}


def gemini(**ui):
    return {".gemini/settings.json": {"ui": ui}}


# Each is files in the home folder, and variables, whose names are in capitals.
SETUPS = {
    "claude-vim": claude(editorMode="vim"),
    "claude-keys": {".claude/keybindings.json": {"bindings": [{"context": "Chat", "bindings": CLAUDE_KEYS}]}},
    "claude-status-line": claude(statusLine=STATUS_LINE, prefersReducedMotion=True)
    | {"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1"},
    "claude-inline": claude(tui="default", verbose=True, showMessageTimestamps=True, showTurnDuration=False),
    "claude-no-alternate-screen": {"CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN": "1", "NO_COLOR": "1"},
    "claude-looks": claude(
        theme="light-ansi",
        viewMode="focus",
        spinnerTipsEnabled=False,
        spinnerVerbs={"mode": "replace", "verbs": ["Busy"]},
        companyAnnouncements=["Do you want to proceed?"],
        syntaxHighlightingDisabled=True,
        autoScrollEnabled=False,
    )
    | dict.fromkeys(("CLAUDE_CODE_ACCESSIBILITY", "CLAUDE_CODE_HIDE_CWD", "CLAUDE_CODE_DISABLE_MOUSE"), "1"),
    "claude-screen-reader": claude(axScreenReader=True) | {"CLAUDE_AX_SCREEN_READER": "1"},
    "codex-vim": codex("vim_mode_default=true"),
    "codex-keys": codex(
        'keymap.composer.submit="ctrl-j"', 'keymap.editor.insert_newline="enter"', 'keymap.chat.interrupt_turn="f12"'
    ),
    "codex-bare": codex("status_line=[]", "terminal_title=[]", "animations=false", "show_tooltips=false"),
    "codex-inline": codex('alternate_screen="never"', "fullscreen_transcript=false", "disable_paste_burst=true")
    | {"NO_COLOR": "1"},
    "codex-looks": codex(
        "raw_output_mode=true",
        "collapse_turn_details=true",
        "max_conversation_width=60",
        'status_line=["model", "context-used"]',
        'terminal_title=["project"]',
        "whimsy=false",
    ),
    "gemini-vim": {".gemini/settings.json": {"general": {"vimMode": True}}},
    "gemini-keys": {".gemini/keybindings.json": GEMINI_KEYS},
    "gemini-bare": gemini(
        hideBanner=True,
        hideTips=True,
        hideFooter=True,
        hideContextSummary=True,
        hideWindowTitle=True,
        showShortcutsHint=False,
        showSpinner=False,
        showUserIdentity=False,
    ),
    "gemini-alternate-screen": gemini(useAlternateBuffer=True, showStatusInTitle=True, loadingPhrases="all"),
    "gemini-terminal-buffer": gemini(terminalBuffer=True, dynamicWindowTitle=False),
    "gemini-looks": gemini(
        useBackgroundColor=False,
        theme="ANSI Light",
        showMemoryUsage=True,
        showModelInfoInChat=True,
        inlineThinkingMode="full",
        errorVerbosity="full",
        escapePastedAtSymbols=True,
        footer={"showLabels": False},
    ),
    "gemini-no-colour": {"NO_COLOR": "1", ".gemini/settings.json": {"general": {"defaultApprovalMode": "auto_edit"}}},
    "gemini-screen-reader": gemini(accessibility={"screenReader": True}),
}


@pytest.mark.parametrize(("profile", "name"), [(name.partition("-")[0], name) for name in SETUPS], ids=list(SETUPS))
def test_an_agent_is_prompted_seen_working_interrupted_and_cleared(newcomer, cockpit, monkeypatch, name):
    for key, value in SETUPS[name].items():
        (monkeypatch.setenv if key.isupper() else put)(key, value)
    agent = newcomer.add()
    agent.script(Think("Too late.", opening="Let me see.\n\nThis may take a while.\n\n"))
    agent.receipt(agent.send("Think hard."), "delivered")
    agent.until(lambda: agent.heard("Think hard."))
    waiting = agent.send("Write to a@b.example.")
    agent.until(lambda: agent.prompts()[-1]["reason"] == "is busy")
    assert agent.explain()["state"] == "working"

    assert cockpit.json("agent", "interrupt", agent.name)["interrupted"]
    agent.receipt(waiting, "delivered")
    agent.until(lambda: "Mock reply." in agent.replies())
    assert "Too late." not in agent.heard("Write to a")[0].everything

    agent.reaches("idle")
    agent.lab.tmux.paste(agent.lab.tmux.panes()[0], "half a thought")
    agent.until(lambda: agent.explain()["draft"] == "half a thought")
    assert cockpit.json("agent", "clear", agent.name)["cleared"] == "half a thought"
    assert agent.ask("Once more.") == "Mock reply."
    assert not agent.heard("half a thought")
