"""Tells a disk of this machine from a share, a mount of another system's files, or a file system in user space."""

import os
import sys
from pathlib import Path

# A list of the known good, so that a kind which is not known here is treated with care.
_LOCAL = {
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "jfs", "reiserfs", "nilfs2"),
    *("tmpfs", "ramfs", "overlay", "apfs", "hfs"),
}
_PROC = Path("/proc/self")
# In macOS's `struct statfs`: its size, and where `f_fstypename` lies.
_STATFS_BYTES, _TYPE_NAME = 2168, slice(72, 88)


def is_local(folder: Path) -> bool:
    """Return whether processes can share memory through a folder's files, and its inode numbers last."""
    return kind_of(folder) in _LOCAL


def kind_of(folder: Path) -> str:
    """Return the type of the file system that holds a folder, as `mount` names it. Empty if that is unknown."""
    try:
        return _kind_on_macos(folder) if sys.platform == "darwin" else _kind_on_linux(folder)
    except (OSError, AttributeError):
        return ""


def kind_of_mount(table: bytes, mount_id: bytes) -> str:
    """Return a mount's type from the text of /proc/self/mountinfo."""
    line = next((line for line in table.split(b"\n") if line.startswith(mount_id + b" ")), b"")
    return line.partition(b" - ")[2].partition(b" ")[0].decode(errors="replace")


def _kind_on_linux(folder: Path) -> str:
    """The kernel says which mount an open folder is on, so links and mounts over mounts need no thought."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        facts = (_PROC / "fdinfo" / str(descriptor)).read_bytes()
    finally:
        os.close(descriptor)
    mount_id = facts.partition(b"mnt_id:")[2].partition(b"\n")[0].strip()
    return kind_of_mount((_PROC / "mountinfo").read_bytes(), mount_id)


def _kind_on_macos(folder: Path) -> str:
    import ctypes

    system, facts = ctypes.CDLL(None), ctypes.create_string_buffer(_STATFS_BYTES)
    # On Intel, the plain name fills in an older layout.
    statfs = system["statfs$INODE64" if os.uname().machine == "x86_64" else "statfs"]
    if statfs(os.fsencode(folder), facts):
        return ""
    return facts.raw[_TYPE_NAME].partition(b"\0")[0].decode(errors="replace")
