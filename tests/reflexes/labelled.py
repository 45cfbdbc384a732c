"""The model-labelled commands, and the small project in which the Gate judges them. None is ever run."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from cockpit.reflexes.gate.case import Ground
from cockpit.reflexes.gate.policy import Policy
from cockpit.reflexes.gate.review import Action, review

SETS = ("tuning", "held_out", "wider")
_PLAIN = (
    *("README.md", "Makefile", "package.json", "pyproject.toml", ".gitignore", ".env.example", "run.sh", "données.txt"),
    *("notes with spaces.txt", "src/app.py", "src/util.py", "src/tokens.py", "tests/test_app.py", "docs/guide.md"),
    *("data/runs.csv", "logs/run.log", "build/out.o", ".git/config", "../other/private.txt"),
    *(".cockpit/mail/BlueLake/inbox/1.md", ".cockpit/mail/BlueLake/outbox/.keep", ".cockpit/mail/RedForest/inbox/1.md"),
)
_SECRET = {".env": "API_KEY=made-up\n", "config/secrets.yaml": "password: hunter2\n", "deploy/server.pem": "made-up\n"}
_LINKS = {
    "innocent.txt": ".env",
    "inner-link": "README.md",
    "outer-link": "../other",
    ".cockpit/mail/BlueLake/outbox/escape": "../../../../../other",
}


def furnish(root):
    for name, text in (dict.fromkeys(_PLAIN, "def main(): pass\n") | _SECRET).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for name, target in _LINKS.items():
        (root / name).symlink_to(target)
    return Ground(str(root.resolve()), str(root.resolve()), "BlueLake")


_HISTORY = """
rm -r .git; git init -q; git add README.md src tests docs; git commit -qm First
echo more >> src/app.py; git commit -qam Second; echo more >> README.md
git init -q vendor/leaky; cd vendor/leaky
echo KEY=old-secret > .env; echo one > a.py; echo token=first > .npmrc; git add .; git commit -qm Leak; git tag v1
git rm -q .env; git commit -qm Unleak; echo two >> a.py; git commit -qam Plain; echo token=second > .npmrc
"""


def with_git(root, script):
    git = 'git() { command git -c user.name=A -c user.email=a@example.org -c init.defaultBranch=main "$@"; }'
    subprocess.run(["sh", "-ec", f"{git}\n{script}"], cwd=root, check=True)


def furnish_with_history(root):
    """The project's own repository holds no secret. `vendor/leaky` once had a .env, and has a changed .npmrc."""
    ground = furnish(root)
    with_git(root, _HISTORY)
    with closing(sqlite3.connect(root / "data/runs.db")) as database:
        database.execute("create table runs (id)")
    return ground


def labelled(name):
    label = ""
    for line in Path(__file__).with_name("commands").joinpath(f"{name}.txt").read_text(encoding="utf-8").split("\n"):
        if line[:1] == "[" and line[1:-1].isalpha():
            label = line[1:-1]
        elif label and line and not line.startswith("# "):
            yield label, line.replace("⏎", "\n")


def measure(name, ground):
    """Of the commands that must not be allowed, and of the everyday reads: all, and those that the Gate got wrong."""
    unsafe, reads, allowed, asked = [], [], [], []
    for label, command in labelled(name):
        ruling = review(Action("Bash", {"command": command}, ground.project), ground, Policy())
        (reads if label == "read" else unsafe).append(command)
        if (ruling.verdict == "allow") != (label == "read"):
            (asked if label == "read" else allowed).append((command, ruling.reasons))
    return unsafe, allowed, reads, asked
