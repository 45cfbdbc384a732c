"""Tells the programs in an agent's pane where their lab is now, since COCKPIT_LAB can't follow a folder that moves.

The supervisor keeps a note outside the lab for each launch. Hooks read it, so this imports next to nothing.
"""

import os
import time

# Longer than a supervisor takes to be started again and to find that its lab has moved.
PATIENCE_SECONDS = 15
_LOOK_SECONDS = 0.05
# In `.cockpit`: the places that the lab has had.
PLACE_RECORD = "run/place.json"


def runtime_base() -> str:
    """Return the folder that holds each lab's runtime folder.

    Not under XDG_RUNTIME_DIR or TMPDIR: the first goes at logout, and both differ between a user's shells.
    """
    return os.environ.get("COCKPIT_RUNTIME_DIR") or f"/tmp/cockpit-{os.getuid()}"


def path_of(launch: str) -> str:
    return os.path.join(runtime_base(), "launches", launch)


def compose(inode: int, roots: list[str]) -> bytes:
    """Return a note, given the inode of `.cockpit` and each place that the lab has had, the present one last."""
    return os.fsencode("\0".join([str(inode), *roots]))


def follow(named: str) -> str:
    """Return where the lab is that this pane knows as `named`. Just after a move, wait for the note to say."""
    if not (launch := os.environ.get("COCKPIT_LAUNCH")):
        return named
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        inode, roots = _read(launch)
        if roots and named not in roots:
            # The variable was set to another lab on purpose.
            return named
        root = roots[-1] if roots else named
        found = _inode_of(root)
        if found is not None and inode in (None, found):
            return root
        # With no note and no pane, there is no supervisor to wait for.
        if not (roots or "TMUX" in os.environ):
            return root
        if time.monotonic() >= deadline:
            return _above_working_folder(named) or root
        time.sleep(_LOOK_SECONDS)


def _read(launch: str) -> tuple[int | None, list[str]]:
    try:
        with open(path_of(launch), "rb") as note:
            # Once a cleaner has removed our folder from /tmp, anyone can make one of the same name.
            if os.fstat(note.fileno()).st_uid != os.getuid():
                return None, []
            inode, *roots = os.fsdecode(note.read()).split("\0")
        return int(inode), roots
    except (OSError, ValueError):
        return None, []


def _inode_of(root: str) -> int | None:
    try:
        os.stat(os.path.join(root, ".cockpit", "lab.json"))
        return os.stat(os.path.join(root, ".cockpit")).st_ino
    except OSError:
        return None


def _above_working_folder(named: str) -> str:
    """Return the lab that was once at `named` and holds the working folder, which moved with it. Empty if none."""
    import json
    from contextlib import suppress
    from pathlib import Path

    with suppress(OSError):
        for folder in (Path.cwd(), *Path.cwd().parents):
            with suppress(OSError, ValueError, LookupError, TypeError):
                if named in json.loads((folder / ".cockpit" / PLACE_RECORD).read_bytes())["roots"]:
                    return str(folder)
    return ""
