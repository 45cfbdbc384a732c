"""Installed outside the checkout, the demo runs to its end."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import REPOSITORY

# Building needs the user's own package settings, which each test's environment leaves out.
OUTSIDE = dict(os.environ)
UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_demo_kills_a_hypothesis_with_no_lint_error(tmp_path, source):
    copy, venv = tmp_path / "copy", tmp_path / "venv"
    for name in ("cockpit", "panes", "corpus", "themes", "layouts"):
        shutil.copytree(REPOSITORY / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, copy)
    if source == "wheel":
        run(*UV, "build", "--wheel", "--no-build-isolation", "--python", sys.executable, copy, env=OUTSIDE)
        package = next(copy.glob("dist/*.whl"))
    else:
        for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
            run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments, cwd=copy)
        package = f"git+{copy.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    # The libraries come from the development environment, so that this needs no network. Its own editable
    # install of the project is a .pth file, which a folder that is added this way does not load.
    site = Path(run(venv / "bin/python", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    run(
        *UV, "pip", "install", "--no-deps", "--no-cache", "--no-build-isolation", "--python", venv, package, env=OUTSIDE
    )
    shutil.rmtree(copy)

    status = json.loads(
        run(venv / "bin/cockpit", "demo", "--no-ui", "--json", env=os.environ | {"TMPDIR": str(tmp_path)})
    )
    assert (status["funnel"]["killed"], status["lint"]["errors"], status["round"]) == (1, 0, 2)
    assert all(agent["scripted"] and agent["state"] == "dead" for agent in status["agents"])
    shipped = (
        "from cockpit.tui.looks.preferences import Preferences as P; "
        "p = P(None, {}); print(len(p.themes), len(p.layouts))"
    )
    assert run(venv / "bin/python", "-c", f"import cockpit; print(cockpit.__file__); {shipped}").split() == [
        str(site / "cockpit/__init__.py"),
        "4",
        "5",
    ]
