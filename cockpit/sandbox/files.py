"""Reads, writes and copies files below a folder without following a symbolic link.

An agent may plant links in its copy at any moment, so each step goes by a folder's descriptor.
"""

import os
import pwd
import secrets
import shutil
import stat
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

PLAIN, EXECUTABLE, LINK = 0o100644, 0o100755, 0o120000
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


@dataclass(frozen=True)
class File:
    """A file as git sees it. A link's data is its target."""

    data: bytes
    mode: int = PLAIN


def home_folders() -> set[Path]:
    homes = {Path.home().resolve()}
    try:
        return homes | {Path(pwd.getpwuid(os.getuid()).pw_dir).resolve()}
    except KeyError:
        return homes


def git_mode(mode: int) -> int:
    if stat.S_ISLNK(mode):
        return LINK
    return EXECUTABLE if mode & stat.S_IXUSR else PLAIN


def is_within(path: str, top: str) -> bool:
    """Say whether a normalised path is `top` or lies below it."""
    return path == top or path.startswith(top.rstrip("/") + "/")


def parents(path: str) -> list[str]:
    """Return the folders above a relative path, outermost first."""
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]


@contextmanager
def folder_of(top: Path, path: str, *, make: bool = False) -> Iterator[tuple[int, str]]:
    """Yield the descriptor of the folder that holds `path`, and its last name. A link on the way is an OSError."""
    *names, last = path.split("/")
    folder = os.open(top, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in names:
            if make:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            inner = os.open(name, _FOLDER, dir_fd=folder)
            os.close(folder)
            folder = inner
        yield folder, last
    finally:
        os.close(folder)


def status_of(top: Path, path: str) -> os.stat_result | None:
    try:
        with folder_of(top, path) as (folder, name):
            return os.lstat(name, dir_fd=folder)
    except OSError:
        return None


def read_file(top: Path, path: str) -> File | None:
    """Return the file or link at `path`, or None if there is neither."""
    try:
        with folder_of(top, path) as (folder, name):
            if stat.S_ISLNK(os.lstat(name, dir_fd=folder).st_mode):
                return File(os.fsencode(os.readlink(name, dir_fd=folder)), LINK)
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except OSError:
        return None
    try:
        mode = os.fstat(descriptor).st_mode
        if not stat.S_ISREG(mode):
            return None
        with open(descriptor, "rb", closefd=False) as stream:
            return File(stream.read(), git_mode(mode))
    finally:
        os.close(descriptor)


def write_file(top: Path, path: str, file: File) -> None:
    """Replace whatever is at `path` in one step. A file that was there keeps its permissions."""
    before = status_of(top, path)
    with folder_of(top, path, make=True) as (folder, name):
        draft = f".cockpit-{secrets.token_hex(6)}"
        try:
            if file.mode == LINK:
                os.symlink(file.data, draft, dir_fd=folder)
            else:
                bits = 0o777 if file.mode == EXECUTABLE else 0o666
                with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, bits, dir_fd=folder), "wb") as stream:
                    stream.write(file.data)
                    if before and stat.S_ISREG(before.st_mode):
                        _keep_permissions(stream.fileno(), before, file.mode)
            if before and stat.S_ISDIR(before.st_mode):
                os.rmdir(name, dir_fd=folder)
            os.rename(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft, dir_fd=folder)
            raise


def _keep_permissions(descriptor: int, before: os.stat_result, mode: int) -> None:
    bits = before.st_mode & 0o777
    if git_mode(before.st_mode) != mode:
        bits = bits | (bits & 0o444) >> 2 if mode == EXECUTABLE else bits & 0o666
    with suppress(PermissionError):
        os.fchown(descriptor, before.st_uid, before.st_gid)
    os.fchmod(descriptor, bits)


def delete(top: Path, path: str) -> None:
    """Remove the file, link or whole folder at `path`, if there is one."""
    with suppress(OSError), folder_of(top, path) as (folder, name):
        if stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
            shutil.rmtree(name, dir_fd=folder)
        else:
            os.unlink(name, dir_fd=folder)


def delete_empty_parents(top: Path, path: str) -> None:
    with suppress(OSError):
        for parent in reversed(parents(path)):
            with folder_of(top, parent) as (folder, name):
                os.rmdir(name, dir_fd=folder)


def make_folder(top: Path, path: str) -> None:
    """Make `path` and its parents real folders, in place of any file or link that is in the way."""
    for part in [*parents(path), path]:
        found = status_of(top, part)
        if not (found and stat.S_ISDIR(found.st_mode)):
            delete(top, part)
            with folder_of(top, part) as (folder, name):
                os.mkdir(name, dir_fd=folder)


def walk(top: Path, enter: Callable[[str], bool] = bool, start: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield every entry with its relative path, a folder before its contents, if `enter` accepts that folder."""
    waiting = [f"{start}/" if start else ""]
    while waiting:
        prefix = waiting.pop()
        try:
            with os.scandir(f"{top}/{prefix}") as listing:
                entries = list(listing)
        except OSError:
            continue
        for entry in entries:
            path, is_folder = prefix + entry.name, entry.is_dir(follow_symlinks=False)
            yield path, entry
            if is_folder and enter(path):
                waiting.append(path + "/")


def remove_tree(top: Path) -> None:
    """Remove a folder, even if a command has taken away the permissions inside it or nested it very deep."""
    with suppress(RecursionError):
        shutil.rmtree(top, ignore_errors=True)
    if os.path.isdir(top) and not os.path.islink(top):
        script = 'chmod -R u+rwX "$1"; rm -rf "$1"'
        subprocess.run(["/bin/sh", "-c", script, "sh", top.absolute()], capture_output=True)


def copy_file(source: str, target: str, digest: Callable[[bytes], object] | None = None) -> os.stat_result:
    """Copy a file or link to a free name, with its times, so that build tools see no change. Return its status."""
    found = os.lstat(source)
    if stat.S_ISLNK(found.st_mode):
        link = os.readlink(source)
        os.symlink(link, target)
        if digest:
            digest(os.fsencode(link))
        return found
    reader = os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        writer = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, found.st_mode & 0o777 | 0o400)
        try:
            while data := os.read(reader, min(found.st_size + 1, 1 << 20)):
                if digest:
                    digest(data)
                while data:
                    data = data[os.write(writer, data) :]
            os.utime(writer, ns=(found.st_atime_ns, found.st_mtime_ns))
        finally:
            os.close(writer)
    finally:
        os.close(reader)
    return found


def is_file_or_link(entry: os.DirEntry[str]) -> bool:
    return entry.is_file(follow_symlinks=False) or entry.is_symlink()


def is_whiteout(entry: os.DirEntry[str]) -> bool:
    """Say whether an entry is the mark by which an overlay's layer deletes a name."""
    return stat.S_ISCHR(entry.stat(follow_symlinks=False).st_mode)


def copy_over(source: Path, target: Path, wanted: Callable[[str], bool] = bool, start: str = "") -> None:
    """Copy the wanted contents of `source`, or of its folder `start`, over those of `target`, as a layer would lie."""
    if start:
        make_folder(target, start)
    for path, entry in walk(source, wanted, start):
        if not wanted(path):
            continue
        with suppress(FileNotFoundError, PermissionError):
            if entry.is_dir(follow_symlinks=False):
                make_folder(target, path)
            elif is_file_or_link(entry):
                try:
                    copy_file(entry.path, f"{target}/{path}")
                except FileExistsError:
                    delete(target, path)
                    copy_file(entry.path, f"{target}/{path}")
            elif is_whiteout(entry):
                delete(target, path)


def file_clock(folder: Path) -> int:
    """Return a time that is later than every earlier change's `ctime`, and no later than any that follows."""
    os.utime(folder)
    first = now = os.stat(folder).st_ctime_ns
    while now == first:
        os.utime(folder)
        now = os.stat(folder).st_ctime_ns
    return now
