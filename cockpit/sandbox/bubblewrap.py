"""Confines a run on Linux."""

import os
import shutil
from pathlib import Path

from cockpit.sandbox.exposure import Access, Exposure, without_secrets
from cockpit.sandbox.files import LINK, File, delete, is_within, make_folder, parents, write_file
from cockpit.sandbox.frozen import Frozen
from cockpit.sandbox.launching import Launch
from cockpit.sandbox.syscalls import seccomp_filter
from cockpit.sandbox.views import View, toolchain_key

ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
DEVICES = ("--proc", "/proc", "--dev", "/dev")
# Tests that commit to a scratch repository need a name, and the user's own settings may hold tokens.
_GIT_CONFIG = b"[user]\n\tname = Sandbox\n\temail = sandbox@localhost\n"


def program() -> str:
    return shutil.which("bwrap") or shutil.which("bwrap", path=os.defpath) or ""


def confine(how: Launch, frozen: Frozen, view: View, seen: Exposure) -> None:
    """Set a launch's wrapper, and add the overlays that it needs to `view`."""
    home_upper, home = view.home()
    (view.scratch / "tmp").mkdir()
    own = {"/tmp": view.scratch / "tmp", seen.home: home, frozen.facts.root: view.project}
    mounts: dict[str, list[str]] = {"/var/tmp": ["--tmpfs"]} if not seen.shows("/var/tmp") else {}
    for number, (path, access) in enumerate(seen.paths.items()):
        if access is Access.OWN:
            mounts[path] = ["--bind", str(own[path])]
        elif access is Access.TOOL and view.overlays and toolchain_key(path) not in frozen.no_overlay:
            mounts[path] = ["--bind", str(view.toolchain(path))]
        elif access is Access.HIDDEN and os.path.isdir(path):
            mounts[path] = ["--tmpfs"]
        elif access in (Access.HIDDEN, Access.FILTERED):
            stand_in = view.scratch / f"file-{number}"
            stand_in.write_text(without_secrets(path) if access is Access.FILTERED else "")
            mounts[path] = ["--ro-bind", str(stand_in)]
        else:
            is_device = is_within(path, "/dev")
            mounts[path] = ["--dev-bind" if is_device else "--bind" if access is Access.WRITE else "--ro-bind", path]
    if frozen.facts.objects:
        mounts[str(frozen.store / "history")] = ["--ro-bind-try", frozen.facts.objects[0]]
    for link, target in seen.links.items():
        if not seen.shows(link) and not is_within(link, frozen.facts.root):
            mounts[link] = ["--symlink", target]
    if seen.paths.get(seen.home) is Access.OWN:
        write_file(home_upper, ".gitconfig", File(_GIT_CONFIG))
        _make_mount_points(home_upper, seen, mounts)
    whole = [*mounts.pop("/"), "/"] if "/" in mounts else []
    options = [word for path in sorted(mounts) for word in (*mounts[path], path)]
    how.wrapper = [program(), *ISOLATION, *whole, *DEVICES, *options, "--chdir", "/"]
    if not whole:
        how.wrapper += ["--remount-ro", "/"]
    if compiled := seccomp_filter():
        how.filter = str(view.scratch / "filter")
        Path(how.filter).write_bytes(compiled)
        how.wrapper += ["--seccomp", "7"]


def _make_mount_points(upper: Path, seen: Exposure, mounts: dict[str, list[str]]) -> None:
    """Make the mount points and links in the run's home. bubblewrap would follow a link that a setup command left."""
    for path, (kind, *source) in list(mounts.items()):
        if path == seen.home or seen.ruling(os.path.dirname(path)) != seen.home:
            continue
        inner = os.path.relpath(path, seen.home)
        if kind != "--symlink" and (not source or os.path.isdir(source[0])):
            make_folder(upper, inner)
            continue
        if parents(inner):
            make_folder(upper, parents(inner)[-1])
        delete(upper, inner)
        write_file(upper, inner, File(os.fsencode(mounts.pop(path)[1]), LINK) if kind == "--symlink" else File(b""))


def unconfined() -> list[str]:
    """Return the start of a command line that hides nothing."""
    return [program(), "--dev-bind", "/", "/"]


def moving(binds: list[tuple[str, str]]) -> list[str]:
    """Return the start of a command line that only puts each source at its target."""
    return [*unconfined(), "--die-with-parent", *(word for bind in binds for word in ("--bind", *bind))]
