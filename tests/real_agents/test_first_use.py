"""A new user's path: the wheel, in a clean home folder, and the README's own commands."""

import os
import re
import shutil

from tests.answers.group import CHECK, FILES, SLICE, TOTAL, hypothesis, make_project, true_fix
from tests.installing import install, run
from tests.support import REPOSITORY


def test_the_readme_leads_from_a_question_to_a_fix_and_a_report_that_a_stranger_can_verify(
    model, tmp_path, monkeypatch
):
    venv, _ = install(tmp_path, "wheel")
    monkeypatch.setenv("PATH", f"{venv / 'bin'}:{os.environ['PATH']}")
    project = make_project(tmp_path / "lab", FILES | {"slow.sh": f"#!/bin/sh\n{CHECK}\n"})
    for cli in ("claude", "codex", "gemini"):
        model.script(cli, hypothesis(patch=true_fix()), "NO DELTAS")

    section = (REPOSITORY / "README.md").read_text().partition("## With your own agents")[2]
    printed = run("sh", "-ec", re.search("```sh\n(.*?)```", section, re.DOTALL)[1], cwd=project, timeout=400)

    for words in (f"Confirmed: {SLICE['name']}", "Every verdict is as recorded.", "The report verifies"):
        assert words in printed
    assert (project / "shop.py").read_text() == TOTAL.replace("[1:]", "")

    key, (report,) = run("cockpit", "key", "show", cwd=project).strip(), project.glob("artifacts/*/report.html")
    (stranger := tmp_path / "stranger").mkdir()
    for name in ("report.html", "report.html.proof"):
        shutil.copy(report.with_name(name), stranger)
    run("cockpit", "verify", "report.html", "--key", key, cwd=stranger, env=os.environ | {"HOME": str(stranger)})
