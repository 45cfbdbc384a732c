"""Gives the frozen files a repository of their own, and reads other commits and the uncommitted changes from it."""

import io
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.sandbox.caches import is_cache
from cockpit.sandbox.files import File, git_mode, is_within, parents, read_file
from cockpit.sandbox.frozen import Frozen
from cockpit.sandbox.git import answer, commit_of, git, listed, names, tree_of
from cockpit.sandbox.locks import scratch_folder
from cockpit.sandbox.patches import Change, Patch
from cockpit.sandbox.reading import link_leads_outside

MAX_UNCOMMITTED_BYTES = 256 * 1024
SUBMODULE = 0o160000
# A copy keeps each file's time and size, but not its inode, so git must compare only those.
_CONFIG = "[core]\n\tcheckStat = minimal\n\ttrustctime = false\n[gc]\n\tauto = 0\n"
_IDENTITY = "[user]\n\tname = Sandbox\n\temail = sandbox@localhost\n"


def make_repository(frozen: Frozen, *, with_index: bool) -> None:
    """Make `source/.git`, which has the user's branches and reads their objects, but has none of their settings."""
    root, own = frozen.root, frozen.source / ".git"
    asked = answer(root, "rev-parse", "--show-object-format", "--absolute-git-dir", "--git-common-dir").split("\n")
    theirs, common = Path(asked[1]), (root / asked[2]).resolve()
    git(frozen.source, "init", "--quiet", "--template=", f"--object-format={asked[0]}", GIT_DEFAULT_REF_FORMAT="files")
    settings = answer(root, "config", "--get-regexp", r"^core\.(autocrlf|eol|filemode|symlinks)$").splitlines()
    kept = "".join(f"\t{line.removeprefix('core.').replace(' ', ' = ', 1)}\n" for line in settings)
    with (own / "config").open("a") as config:
        config.write(f"{_CONFIG}{_IDENTITY}[core]\n{kept}")

    frozen.facts.objects = _object_folders(common / "objects")
    # In a run the copy covers the user's .git, so its objects are mounted at `history` instead.
    (frozen.store / "history").mkdir()
    (own / "objects/info").mkdir(exist_ok=True)
    point_at_objects(frozen)
    refs = git(root, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
    (own / "packed-refs").write_bytes(refs)
    branch = answer(root, "symbolic-ref", "--quiet", "HEAD") if with_index else ""
    (own / "HEAD").write_bytes(os.fsencode(f"ref: {branch}\n" if branch else f"{frozen.commit}\n"))
    (own / "info").mkdir(exist_ok=True)
    wanted = [(common, "shallow"), (common, "info/exclude")]
    if with_index:
        wanted += [(theirs, "index"), *((theirs, shared.name) for shared in theirs.glob("sharedindex.*"))]
    for folder, name in wanted:
        if (folder / name).is_file():
            shutil.copy2(folder / name, own / name)


def hide_left_out(frozen: Frozen) -> None:
    """Keep the lab's tracked files from showing as deleted."""
    if frozen.left_out:
        tracked = git(frozen.source, "--literal-pathspecs", "ls-files", "-z", "--", *frozen.left_out)
        if tracked:
            git(frozen.source, "update-index", "--skip-worktree", "-z", "--stdin", feed=tracked)


def point_at_objects(frozen: Frozen) -> None:
    """Tell the frozen project's own repository where the user's objects are."""
    folders = [*frozen.facts.objects, str(frozen.store / "history")]
    listing = os.fsencode("".join(f"{folder}\n" for folder in folders))
    (frozen.source / ".git/objects/info/alternates").write_bytes(listing)


def _object_folders(first: Path) -> list[str]:
    folders = [os.path.realpath(first)]
    for folder in folders:
        alternates = read_file(Path(folder), "info/alternates")
        for line in os.fsdecode(alternates.data).splitlines() if alternates else []:
            other = os.path.realpath(os.path.join(folder, line))
            if other not in folders and os.path.isdir(other):
                folders.append(other)
    return folders


def known_commit(folder: Path, rev: str) -> str:
    if commit := commit_of(folder, rev):
        return commit
    raise CockpitError(
        "UNKNOWN_COMMIT", f"The project's repository has no commit {rev!r}. Check the name, or get it with `git fetch`."
    )


def check_out(repository: Path, commit: str, paths: Iterable[str], target: Path, index: Path) -> None:
    """Write files of a commit below `target`, as a checkout would, and the commit's index at `index`."""
    git(repository, "read-tree", "--no-sparse-checkout", commit, GIT_INDEX_FILE=str(index))
    options = ("--force", f"--prefix={target}/", "-z", "--stdin")
    git(repository, "checkout-index", *options, feed=listed(paths), GIT_INDEX_FILE=str(index), GIT_LFS_SKIP_SMUDGE="1")


def files_at(frozen: Frozen, rev: str, command: str, scratch: Path) -> dict[str, File | None]:
    """Return what to write and delete to bring the frozen files to another commit.

    Untracked files stay, and so does a newer file that the command names, such as the check's script.
    """
    if not frozen.commit:
        raise CockpitError("UNKNOWN_COMMIT", f"The project has no git history, so nothing can run at {rev!r}.")
    commit = known_commit(frozen.source, rev)
    then, now = tree_of(frozen.source, commit), tree_of(frozen.source, frozen.commit)
    differing = {path for path in then.keys() | now.keys() if then.get(path) != now.get(path)} | _edited(frozen)
    modules = {path for tree in (then, now) for path, (mode, _) in tree.items() if mode == SUBMODULE}
    paths = [path for path in differing - modules if not frozen.is_private(path)]
    target = scratch / "checkout"
    target.mkdir()
    check_out(frozen.source, commit, (path for path in paths if path in then), target, scratch / "index")
    words = {os.path.normpath(os.path.join(frozen.folder, word.strip("'\";()"))) for word in command.split()}
    files = {path: read_file(target, path) for path in paths if path in then or (path in now and path not in words)}
    return files | {".git/HEAD": File(f"{commit}\n".encode()), ".git/index": read_file(scratch, "index")}


def _edited(frozen: Frozen) -> set[str]:
    """Return the tracked paths that may differ from the commit."""
    return set(names(git(frozen.source, "diff-index", "--name-only", "-z", "--no-renames", frozen.commit, "--")))


def uncommitted_changes(frozen: Frozen, skip: Callable[[str, bool], bool]) -> tuple[str, list[str]]:
    if not frozen.commit:
        return "", []
    tree = tree_of(frozen.source, frozen.commit)
    nested = set(frozen.facts.nested) | {path for path, (mode, _) in tree.items() if mode == SUBMODULE}
    paths = [
        path
        for path in _edited(frozen) | (frozen.sources.keys() - tree.keys())
        if not frozen.is_private(path) and nested.isdisjoint([path, *parents(path)])
    ]
    with scratch_folder(frozen.store) as scratch:
        # git turns each file into what it would commit, which undoes autocrlf.
        own = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_OBJECT_DIRECTORY": f"{scratch}/objects"}
        shutil.copytree(frozen.source / ".git/objects", own["GIT_OBJECT_DIRECTORY"])
        git(frozen.source, "read-tree", frozen.commit, feed=b"", **own)
        present = {path: os.lstat(frozen.source / path).st_size for path in paths if path in frozen.sources}
        large = {path for path, size in present.items() if size > MAX_UNCOMMITTED_BYTES}
        added = listed(path for path in present if path in tree or path not in large)
        git(frozen.source, "update-index", "--add", "--replace", "-z", "--stdin", feed=added, **own)
        staged = (line.partition("\t") for line in names(git(frozen.source, "ls-files", "-s", "-z", feed=b"", **own)))
        now = {path: (int(facts.split()[0], 8), facts.split()[1]) for facts, _, path in staged if path in present}
        changed = [path for path in paths if now.get(path) != tree.get(path) or (path in large and path not in tree)]
        left = {path for path in changed if path in large or skip(path, path in tree)}
        kept = [path for path in changed if path not in left]
        old, new = _blobs(frozen.source, tree, kept, own), _blobs(frozen.source, now, kept, own)
    # `read_patch` would refuse these, and with them the whole diff.
    left |= {path for path, file in new.items() if link_leads_outside(frozen, path, file)}
    left |= {path for path in new if path not in tree and is_cache(path)}
    left |= {path for path, file in old.items() if len(file.data) > MAX_UNCOMMITTED_BYTES}
    patch = Patch.of(Change(path, old.get(path), new.get(path)) for path in kept if path not in left)
    return patch.text, sorted({*left, *frozen.facts.large, *frozen.facts.unrecorded})


def _blobs(folder: Path, tree: dict[str, tuple[int, str]], paths: list[str], own: dict[str, str]) -> dict[str, File]:
    paths = [path for path in paths if path in tree]
    ids = "".join(f"{tree[path][1]}\n" for path in paths).encode()
    output, files = io.BytesIO(git(folder, "cat-file", "--batch", feed=ids, **own)), {}
    for path in paths:
        size = output.readline().split()[-1]
        if size.isdigit():
            files[path] = File(output.read(int(size) + 1)[:-1], git_mode(tree[path][0]))
    return files


def unrecorded_repositories(frozen: Frozen) -> list[str]:
    """Return the repositories inside the project whose files are not those that its commit records."""
    outermost = [one for one in frozen.facts.nested if set(parents(one)).isdisjoint(frozen.facts.nested)]
    if not (frozen.commit and outermost):
        return []
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
    dirty = [line[3:] for line in names(git(frozen.root, "--literal-pathspecs", "status", *options, "--", *outermost))]
    return [one for one in outermost if any(is_within(one, path.rstrip("/")) for path in dirty)]
