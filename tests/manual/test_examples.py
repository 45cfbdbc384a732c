"""The guides' commands are run as they are printed, and their files are loaded."""

import glob
import json
import os
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

from cockpit.lab import places
from cockpit.lab.profiles import Profiles
from cockpit.lab.settings import Settings
from cockpit.threads.roster_file import read_roster
from cockpit.tui.looks.preferences import Preferences
from tests.manual.pages import PAGES, blocks, page
from tests.support import COCKPIT, run_here


def test_the_first_investigation_prints_what_it_shows():
    steps = "".join(blocks(page("first-investigation"), "console")).split("$ ")[1:]
    assert len(steps) > 20
    for step in steps:
        command, *shown = step.splitlines()
        program, *words = shlex.split(command)
        if program == "cd":
            os.chdir(*words)
            continue
        ran = run_here(*(name for word in words for name in (glob.glob(word) if "*" in word else [word])))
        assert ran.status == (1 if words == ["lint"] else 0), (command, ran)
        for line in shown:
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert re.search(f"^{pattern}$", ran.out, re.MULTILINE), (command, line, ran)


def test_a_program_answers_as_the_scripting_guide_says():
    [script], [shown] = blocks(page("scripting"), "sh"), blocks(page("scripting"), "json")
    command = f'cockpit() {{ {shlex.join(COCKPIT)} "$@"; }}\n'
    printed = subprocess.check_output(["sh", "-ec", command + script], text=True)
    status = json.loads(printed.splitlines()[-1])
    status["funnel"] = {state: count for state, count in status["funnel"].items() if count}
    assert "Why is the build slow?" in printed
    assert json.loads(shown).items() <= status.items()


def test_the_settings_shown_are_valid_and_the_defaults_are_true():
    tables = [tomllib.loads(block) for path in PAGES for block in blocks(path, "toml")]
    examples = [one for one in tables if one.keys() & Settings.model_fields.keys() - {"format"}]
    assert len([Settings.model_validate(one) for one in examples if one.pop("format", 1)]) > 5
    defaults = tomllib.loads(blocks(page("settings"), "toml")[0])
    del defaults["format"]
    assert defaults.keys() == Settings.model_fields.keys()
    assert Settings.model_validate(defaults) == Settings()


def save(relative, text):
    (path := places.user_config() / relative).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_the_layout_theme_keys_profile_and_roster_load():
    for name, text in zip(
        ("layouts/mine.toml", "themes/mine.toml", "keys.toml"), blocks(page("layouts-and-themes"), "toml"), strict=True
    ):
        save(name, text)
    loaded = Preferences(Path.cwd(), {"broadcast": ("b",), "kill": ("K",)})
    assert (loaded.problems, "mine" in loaded.layouts, "mine" in loaded.themes) == ([], True, True)
    assert loaded.keys["broadcast"] == ("b", "ctrl+e")
    save("profiles/my-repl.toml", blocks(page("profiles"), "toml")[0])
    assert Profiles().get("my-repl").description == "My REPL"
    [roster] = [block for block in blocks(page("agents"), "toml") if "[[agent]]" in block]
    assert [one.name for one in read_roster(save("roster.toml", roster)).agent] == ["BlueLake", "RedForest"]
