"""Installs the project outside the checkout, with no network."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.support import REPOSITORY

# Building needs the user's own package settings, which each test's environment leaves out.
OUTSIDE = dict(os.environ)
UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(tmp_path, source):
    """From a "wheel" or from "git". Returns the new environment and its site-packages."""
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
    return venv, site
