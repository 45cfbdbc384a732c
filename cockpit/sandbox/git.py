"""Asks git about the user's repository or the store's own. It never runs in an agent's copy."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from cockpit.errors import CockpitError

_SETTINGS = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "core.splitIndex=false", "gc.auto=0")


class GitFailed(CockpitError):
    def __init__(self, folder: Path, cause: str) -> None:
        super().__init__("GIT_FAILED", f"git failed in {folder}: {cause} Check that `git status` works there.")


def git(folder: Path, *args: str, feed: bytes = b"", **variables: str) -> bytes:
    """Return git's output, with these variables added to its environment."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "CONFIG_" in name}
    env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", **variables}
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        done = subprocess.run(["git", *settings, *args], cwd=folder, env=env, input=feed, capture_output=True)
    except (OSError, ValueError) as error:
        raise GitFailed(folder, f"{error}.") from error
    # check-ignore exits with 1 when nothing is ignored.
    if done.returncode not in ((0, 1) if "check-ignore" in args else (0,)):
        raise GitFailed(folder, done.stderr.decode(errors="replace").strip())
    return done.stdout


def answer(folder: Path, *args: str) -> str:
    """Return git's one-line answer, or "" if it has none."""
    try:
        return os.fsdecode(git(folder, *args)).removesuffix("\n")
    except GitFailed:
        return ""


def names(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def listed(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


def commit_of(folder: Path, rev: str) -> str:
    """Return the full id of a commit, tag or branch, or "". `rev` may come from anyone."""
    if rev.startswith("-") or not rev.isprintable():
        return ""
    found = answer(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{rev}^{{commit}}")
    return found if found.isalnum() else ""


def tree_of(folder: Path, commit: str) -> dict[str, tuple[int, str]]:
    """Return the mode and object id of each path in a commit."""
    entries = (line.partition("\t") for line in names(git(folder, "ls-tree", "-r", "-z", "--full-tree", commit)))
    return {path: (int(facts.split()[0], 8), facts.split()[2]) for facts, _, path in entries}


def make_ignore_rules(store: Path, repository: Path | None) -> None:
    """Make the empty repository through which a folder's .gitignore files are read, also outside git."""
    if not shutil.which("git"):
        return
    git(store, "init", "--quiet", "--bare", "--template=", "rules")
    if repository:
        excludes = repository / answer(repository, "rev-parse", "--git-path", "info/exclude")
        if excludes.is_file():
            (store / "rules/info").mkdir(exist_ok=True)
            shutil.copyfile(excludes, store / "rules/info/exclude")


def ask_ignore_rules(store: Path, tree: Path, *args: str, feed: bytes = b"") -> list[str]:
    if not (store / "rules").is_dir():
        return []
    return names(git(tree, f"--git-dir={store / 'rules'}", f"--work-tree={tree}", *args, feed=feed))
