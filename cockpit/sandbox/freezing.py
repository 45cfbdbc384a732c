"""Copies a project's source files into a store, and notes the ignored folders that runs will borrow."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.sandbox import history
from cockpit.sandbox.caches import is_build_folder, is_cache
from cockpit.sandbox.files import (
    copy_file,
    delete,
    delete_empty_parents,
    git_mode,
    home_folders,
    is_file_or_link,
    make_folder,
    parents,
    read_file,
    remove_tree,
    status_of,
    walk,
    write_file,
)
from cockpit.sandbox.frozen import PRIVATE_NAMES, STORE_PARTS, Facts, Frozen
from cockpit.sandbox.git import answer, ask_ignore_rules, commit_of, git, make_ignore_rules, names, tree_of
from cockpit.sandbox.reading import read_patch

# Larger files are borrowed, not copied.
_MAX_IGNORED_BYTES = 1024 * 1024
_MAX_UNTRACKED_BYTES = 64 * 1024 * 1024
_LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def freeze(folder: Path, store: Path, within: Path, leave_out: Sequence[Path], commit: str, uncommitted: str) -> Facts:
    folder, store = folder.resolve(), store.resolve()
    root, in_git = _root_of(folder, within.resolve())
    if store.is_relative_to(root) or root.is_relative_to(store):
        cause = f"The project's copies would be kept in {store}, which overlaps the project {root}."
        raise CockpitError("BAD_PROJECT", f"{cause} Set XDG_STATE_HOME to a folder outside the project.")
    if commit and not in_git:
        raise CockpitError(
            "UNKNOWN_COMMIT", f"{root} is not a git repository. Run this in a clone that has {commit!r}."
        )
    left_out = {str(form) for path in leave_out for form in (path.parent.resolve() / path.name, path.resolve())}
    facts = Facts(str(root), os.path.relpath(folder, root), leave_out=sorted(left_out))
    if in_git:
        facts.commit = history.known_commit(root, commit) if commit else commit_of(root, "HEAD")
    if store.is_dir() and not STORE_PARTS.issuperset(os.listdir(store)):
        raise CockpitError("BAD_PROJECT", f"{store} holds other files, so the project can't be kept there. Move them.")
    remove_tree(store)
    try:
        store.mkdir(mode=0o700, parents=True)
        _fill(Frozen(store, facts), in_git, bool(commit), uncommitted)
    except BaseException as error:
        remove_tree(store)
        if isinstance(error, OSError):
            cause = f"The project can't be copied to {store}: {error}."
            raise CockpitError("CANNOT_FREEZE", f"{cause} Free some space, or have git ignore that file.") from error
        raise
    return facts


def _root_of(folder: Path, within: Path) -> tuple[Path, bool]:
    if not folder.is_dir():
        raise CockpitError("BAD_PROJECT", f"{folder} is not a folder. Name the folder in which commands should run.")
    homes = home_folders()
    if top := answer(folder, "rev-parse", "--show-toplevel"):
        root = Path(top).resolve()
        ignored = folder != root and answer(root, "check-ignore", "--", f"./{os.path.relpath(folder, root)}")
        if folder.is_relative_to(root) and not ignored and not any(home.is_relative_to(root) for home in homes):
            return root, True
    if not folder.is_relative_to(within):
        raise CockpitError("BAD_PROJECT", f"{folder} is not inside {within}. Run this from the project's folder.")
    if any(home.is_relative_to(within) for home in homes):
        cause = f"{within} holds your whole home folder, which is too much to copy and to show to agents."
        raise CockpitError("BAD_PROJECT", f"{cause} Run this from the project's own folder.")
    return within, False


def _fill(frozen: Frozen, in_git: bool, at_commit: bool, uncommitted: str) -> None:
    frozen.source.mkdir()
    make_ignore_rules(frozen.store, frozen.root if in_git else None)
    if in_git:
        history.make_repository(frozen, with_index=not at_commit)
    survey = _survey(frozen, in_git)
    if at_commit:
        digests = _copy_commit(frozen, uncommitted)
        _keep_only_additions(frozen, survey)
    else:
        for folder in survey.folders:
            os.mkdir(f"{frozen.source}/{folder}")
        digests = _copy_sources(frozen, survey.sources)
        frozen.facts.unrecorded = history.unrecorded_repositories(frozen)
    for path in survey.ignored_files:
        _copy(frozen, path)
    frozen.facts.borrowed = survey.borrowed
    make_folder(frozen.source, frozen.folder)
    if in_git:
        history.hide_left_out(frozen)
    listing = "".join(f"{path}\0{digests[path]}\0" for path in sorted(digests))
    frozen.facts.digest = hashlib.sha256(os.fsencode(listing)).hexdigest()
    frozen.save()


@dataclass
class _Survey:
    folders: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    ignored_files: list[str] = field(default_factory=list)
    borrowed: list[str] = field(default_factory=list)


def _survey(frozen: Frozen, in_git: bool) -> _Survey:
    survey, tracked, ignored, entered = _Survey(), set[str](), set[str](), set[str]()

    def learn(prefix: str) -> None:
        paths = [prefix + path for path in names(git(frozen.root / prefix, "ls-files", "-z"))]
        holders = {path.rpartition("/")[0] for path in paths}
        tracked.update(paths, holders, *map(parents, holders))
        ignored.update(prefix + path for path in names(git(frozen.root / prefix, *_LIST_IGNORED)))

    if in_git:
        learn("")
    else:
        ignored.update(ask_ignore_rules(frozen.store, frozen.root, *_LIST_IGNORED))
    on_the_way = {frozen.folder, *parents(frozen.folder)}
    # git also lists a folder that merely holds nothing but ignored files, and then lists those too.
    holding = {parent for path in ignored for parent in parents(path.rstrip("/"))}
    left_out = set(frozen.left_out)
    for path, entry in walk(frozen.root, entered.__contains__):
        is_tracked = path in tracked or path in on_the_way
        if entry.name in PRIVATE_NAMES or path in left_out or (not is_tracked and is_cache(path)):
            continue
        if entry.is_dir(follow_symlinks=False):
            if not is_tracked and ((f"{path}/" in ignored and path not in holding) or is_build_folder(entry.path)):
                survey.borrowed.append(path)
                continue
            entered.add(path)
            survey.folders.append(path)
            if _is_repository(entry.path):
                frozen.facts.nested.append(path)
                learn(f"{path}/")
        elif is_file_or_link(entry):
            size = 0 if is_tracked else _size(entry)
            if not is_tracked and path in ignored:
                (survey.borrowed if size > _MAX_IGNORED_BYTES else survey.ignored_files).append(path)
            elif size > _MAX_UNTRACKED_BYTES:
                survey.borrowed.append(path)
                frozen.facts.large.append(path)
            else:
                survey.sources.append(path)
    return survey


def _is_repository(folder: str) -> bool:
    return os.path.lexists(f"{folder}/.git") and answer(Path(folder), "rev-parse", "--show-toplevel") == folder


def _size(entry: os.DirEntry[str]) -> int:
    try:
        return entry.stat(follow_symlinks=False).st_size
    except FileNotFoundError:
        return 0


def _copy(frozen: Frozen, path: str) -> tuple[int, str] | None:
    """Copy one file, and return its `ctime` and digest. One that has gone or that we can't read is left out."""
    digest = hashlib.sha256()
    try:
        found = copy_file(f"{frozen.root}/{path}", f"{frozen.source}/{path}", digest.update)
    except (FileNotFoundError, PermissionError):
        return None
    return found.st_ctime_ns, f"{git_mode(found.st_mode):o} {digest.hexdigest()}"


def _copy_sources(frozen: Frozen, paths: list[str]) -> dict[str, str]:
    copied = {path: facts for path in paths if (facts := _copy(frozen, path))}
    frozen.sources = {path: changed for path, (changed, _) in copied.items()}
    return {path: digest for path, (_, digest) in copied.items()}


def _copy_commit(frozen: Frozen, uncommitted: str) -> dict[str, str]:
    frozen.facts.large, frozen.facts.nested = [], []
    paths = _check_out(frozen, "", frozen.commit)
    frozen.sources = dict.fromkeys(paths, 0)
    changes = read_patch(frozen, uncommitted).changes
    for change in changes:
        if not change.new:
            delete(frozen.source, change.path)
            delete_empty_parents(frozen.source, change.path)
    for change in changes:
        if change.new:
            write_file(frozen.source, change.path, change.new)
    digests, frozen.sources = {}, {}
    for path in {*paths, *(change.path for change in changes)}:
        if file := read_file(frozen.source, path):
            digests[path] = f"{file.mode:o} {hashlib.sha256(file.data).hexdigest()}"
            theirs = status_of(frozen.root, path)
            frozen.sources[path] = theirs.st_ctime_ns if theirs else 0
    return digests


def _check_out(frozen: Frozen, prefix: str, commit: str) -> list[str]:
    """Write a commit's files, and those of each submodule that the clone has. Return their paths."""
    repository = frozen.root / prefix if prefix else frozen.source
    tree = {path: entry for path, entry in tree_of(repository, commit).items() if not frozen.is_private(prefix + path)}
    files = [path for path, (mode, _) in tree.items() if mode != history.SUBMODULE]
    index = frozen.store / "index" if prefix else frozen.source / ".git/index"
    history.check_out(repository, commit, files, frozen.source / prefix, index)
    paths = [prefix + path for path in files]
    for path, (mode, inner) in tree.items():
        if mode == history.SUBMODULE:
            make_folder(frozen.source, prefix + path)
            frozen.facts.nested.append(prefix + path)
            if status_of(frozen.root, f"{prefix}{path}/.git"):
                paths += _check_out(
                    frozen, f"{prefix}{path}/", history.known_commit(frozen.root / prefix / path, inner)
                )
    return paths


def _keep_only_additions(frozen: Frozen, survey: _Survey) -> None:
    """Drop the clone's ignored files and folders wherever the commit has something of its own."""

    def is_free(path: str) -> bool:
        return not os.path.lexists(frozen.source / path) and frozen.sources.keys().isdisjoint(parents(path))

    survey.borrowed = list(filter(is_free, survey.borrowed))
    survey.ignored_files = list(filter(is_free, survey.ignored_files))
    for path in survey.borrowed + survey.ignored_files:
        (frozen.source / path).parent.mkdir(parents=True, exist_ok=True)
