"""Small projects, and runs in them."""

import os
import subprocess
import sys

import pytest

from cockpit.errors import CockpitError
from cockpit.sandbox import runs
from cockpit.sandbox.project import Project

PYTHON = os.path.realpath(sys.executable)
needs_sandbox = pytest.mark.skipif(sys.platform != "linux" or bool(runs.probe()), reason="needs bubblewrap to work")


def git(folder, *args, feed=None):
    identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.org", "-c", "protocol.file.allow=always"]
    done = subprocess.run(["git", *identity, *args], cwd=folder, input=feed, capture_output=True)
    assert not done.returncode, done.stderr
    return done.stdout.decode().strip()


def put(root, files):
    """Write files. None deletes one, and text that starts with `-> ` makes a link."""
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        elif isinstance(content, str) and content.startswith("-> "):
            path.symlink_to(content[3:])
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def commit(root, files):
    put(root, files)
    if not (root / ".git").exists():
        git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "A change")
    return git(root, "rev-parse", "HEAD")


def freeze(root, folder=".", name="store", **options):
    return Project.freeze(root / folder, root.parent / "stores" / name, within=root, **options)


def contents(root):
    """Every file and link below a folder, with its bytes or its target."""
    paths = (path for path in root.rglob("*") if path.is_symlink() or path.is_file())
    return {str(one.relative_to(root)): os.readlink(one) if one.is_symlink() else one.read_bytes() for one in paths}


def edit(project, path, old, new):
    return project.read_patch(f"--- a/{path}\n+++ b/{path}\n@@\n-{old}\n+{new}\n")


def run(project, command, *, action=runs.run, env=None, grants=None, seconds=60, **options):
    path = f"{os.path.dirname(PYTHON)}:{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, **(env or {})}
    return action(project, command, env=env, grants=grants or runs.Grants(), seconds=seconds, **options)


def output(project, command, **options):
    ran = run(project, command, **options)
    assert (ran.exit_code, ran.stderr) == (0, "")
    return ran.stdout.strip()


def refusal(code, action, *args, **options):
    with pytest.raises(CockpitError) as caught:
        action(*args, **options)
    assert caught.value.code == code, caught.value
    return str(caught.value)
