"""A git worktree and branch of an agent's own."""

import filecmp
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from cockpit.agents.roster import AgentAdded, Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab import host, hosts
from cockpit.lab.files import MIB, read_text, write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.names import spelled
from corpus.decoding import unix_lines

# Inside the lab, so that `cockpit` run there finds the lab above it.
FOLDER = ".cockpit-worktrees"


def plan(lab: Lab, name: str, thread: str) -> tuple[str, str]:
    """The worktree's folder, relative to the lab, and its branch."""
    _git(
        lab.root, "rev-parse", "--verify", "HEAD", fix="Worktrees need the lab to be in a git repository with a commit."
    )
    branch = re.sub(r"\.(?=lock(?:/|$)|/|$)", "-", f"cockpit/{thread}/{name}")
    return f"{FOLDER}/{name}", branch


def create(lab: Lab, spec: AgentAdded) -> None:
    """A worktree or branch that was kept from before is taken up as it is."""
    folder = lab.root / spec.cwd
    if (folder / ".git").exists():
        return
    write_whole(folder.parent / ".gitignore", "*\n")
    if f"worktree {folder}\n" in _git(lab.root, "worktree", "list", "--porcelain"):
        # Its folder was deleted by hand. `prune` would also forget the user's own worktrees on absent disks.
        _git(lab.root, "worktree", "remove", "--force", str(folder))
    start = [spec.branch] if _git(lab.root, "branch", "--list", spec.branch) else ["-b", spec.branch]
    _git(lab.root, "worktree", "add", "--quiet", str(folder), *start)
    top = _top(lab)
    for relative in _included(top):
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(top / relative, folder / relative, follow_symlinks=False)


def repair(lab: Lab) -> None:
    """Join the worktrees to their repository again after the project has moved. git links them by full paths."""
    for link in (lab.root / FOLDER).glob("*/.git"):
        with suppress(OSError, CockpitError):
            if not (link.parent / os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").rstrip("\n")).exists():
                _git(lab.root, "worktree", "repair", str(link.parent))


def diff(lab: Lab, spec: AgentAdded) -> str:
    """All that the agent has done since its branch left ours: committed, uncommitted and new files."""
    folder = _folder(lab, spec)
    base = _git(lab.root, "merge-base", "HEAD", _git(folder, "rev-parse", "HEAD").strip()).strip()
    with tempfile.TemporaryDirectory() as scratch:
        # An index of our own, so that the agent's staging area is untouched.
        index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        _git(folder, "read-tree", "HEAD", env=index)
        _git(folder, "add", "--all", "--intent-to-add", env=index)
        return _git(folder, "diff", "--no-color", "--no-ext-diff", base, env=index)


def unsaved_work(lab: Lab, spec: AgentAdded) -> list[str]:
    """What would be lost with the worktree. Ignored files count, unless they are still copies of ours."""
    folder, top = _folder(lab, spec), _top(lab)
    changed = _git(folder, "status", "--porcelain", "--untracked-files=all").splitlines()
    heads = [
        _git(folder, "rev-parse", "HEAD").strip(),
        *_git(lab.root, "branch", "--list", spec.branch, "--format=%(objectname)").split(),
    ]
    commits = int(_git(lab.root, "rev-list", "--count", *heads, "^HEAD"))
    ignored = [name for name in _listed(folder, "--exclude-standard") if not _same_file(folder / name, top / name)]
    counts = {"uncommitted files": len(changed), "unmerged commits": commits, "ignored files of its own": len(ignored)}
    return [f"{what}: {count}" for what, count in counts.items() if count]


def remove(lab: Lab, spec: AgentAdded, *, force: bool = False) -> None:
    if not force and (work := unsaved_work(lab, spec)):
        cause = f"{spec.name}'s worktree {spec.cwd} was kept ({'; '.join(work)})."
        fix = f"Merge {spec.branch}, or discard it all with `cockpit worktree clean {spec.name} --force`."
        raise Refused("UNSAVED_WORK", f"{cause} {fix}")
    _git(lab.root, "worktree", "remove", "--force", str(_folder(lab, spec)))
    if _git(lab.root, "branch", "--list", spec.branch):
        _git(lab.root, "branch", "-D", spec.branch)


def owners(lab: Lab, name: str | None = None) -> list[AgentAdded]:
    """The agents that have a worktree, or the one named. Removed agents too, since theirs may have been kept."""
    specs = {spec.name: spec for spec in lab.ledger.fold(Roster).worktree_specs.values() if exists(lab, spec)}
    if name is None:
        return list(specs.values())
    if found := spelled(name, specs):
        return [specs[found]]
    if agent := lab.ledger.fold(Roster).find(name):
        _check_here(lab, agent.spec)
    raise CockpitError("NO_WORKTREE", f"{name} has no worktree. `cockpit worktree list` shows those that exist.")


def clean(lab: Lab, spec: AgentAdded, *, force: bool = False) -> None:
    """Remove the worktree of an agent that is not running."""
    if any(pane.agent == spec.name and not pane.dead for pane in lab.tmux.panes()):
        raise Refused("AGENT_RUNNING", f"{spec.name} is running in its worktree. Stop or remove it first.")
    remove(lab, spec, force=force)


def exists(lab: Lab, spec: AgentAdded) -> bool:
    """Only as `plan` lays one out: the ledger may be shared, and must not point git at the user's own."""
    planned = spec.cwd == f"{FOLDER}/{spec.name}" and spec.branch.startswith("cockpit/")
    return planned and not _other_host(lab, spec) and (lab.root / spec.cwd / ".git").exists()


def _other_host(lab: Lab, spec: AgentAdded) -> str:
    home = spec.home if lab.ledger.store.shared else None
    return hosts.name_of(lab, home.host) if home and home.host != host.host_id(lab) else ""


def _check_here(lab: Lab, spec: AgentAdded) -> None:
    if spec.branch and (where := _other_host(lab, spec)):
        raise Refused("REMOTE_AGENT", f"{spec.name}'s worktree is on {where}. Look there, or fetch {spec.branch}.")


def _folder(lab: Lab, spec: AgentAdded) -> Path:
    if not exists(lab, spec):
        _check_here(lab, spec)
        raise CockpitError("NO_WORKTREE", f"{spec.name} has no worktree. Add an agent with --worktree to give it one.")
    repair(lab)
    return lab.root / spec.cwd


def _top(lab: Lab) -> Path:
    return Path(_git(lab.root, "rev-parse", "--show-toplevel").rstrip("\n"))


def _included(top: Path) -> list[str]:
    """Files that git ignores and that `.worktreeinclude` lists, such as `.env`."""
    if not (top / ".worktreeinclude").exists():
        return []
    patterns = unix_lines(read_text(top / ".worktreeinclude", MIB, "a list of patterns")).split("\n")
    listed = set(_listed(top, *(f"--exclude={line.rstrip()}" for line in patterns if not line.startswith("#"))))
    ours = re.compile(rf"(?:^|/)(?:\.cockpit|{re.escape(FOLDER)})/|/$")
    return [name for name in _listed(top, "--exclude-standard") if name in listed and not ours.search(name)]


def _listed(folder: Path, *patterns: str) -> list[str]:
    return _git(folder, "ls-files", "-z", "--others", "--ignored", *patterns).split("\0")[:-1] if patterns else []


def _same_file(one: Path, other: Path) -> bool:
    return other.is_file() and one.is_file() and filecmp.cmp(one, other, shallow=False)


def _git(folder: Path, *arguments: str, fix: str = "", env: dict[str, str] | None = None) -> str:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, env=os.environ | (env or {}))
    except FileNotFoundError:
        raise CockpitError("NO_GIT", "Worktrees need git, which is not on PATH. Install it.") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rstrip(".")
        raise CockpitError("GIT_FAILED", f"git {arguments[0]} failed: {cause}. {fix}".rstrip())
    return os.fsdecode(done.stdout)
