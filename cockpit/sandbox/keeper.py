"""The parent of a run's command. It mounts the copy, times the command, and ends everything that the command started.

It is a script, started for every run, so it imports little and only from the standard library. Its arguments are two
descriptors: a file that holds its orders and takes its report, and a pipe whose closing means that the cockpit is gone.
"""

import ctypes
import fcntl
import marshal
import os
import select
import signal
import sys
import time

# The command's shell writes a byte to the first as it starts. The second takes the listeners of granted ports,
# and bubblewrap reads its seccomp filter from the third.
STARTED_FD, PORTS_FD, FILTER_FD = 9, 8, 7
_GRACE_SECONDS = 0.5
_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_BIND, _RECURSIVE, _SLAVE = 0x1000, 0x4000, 0x80000
_CHILD_SUBREAPER = 36


def _call(name: str, *args: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*args):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _mount(source: str, target: str, flags: int, kind: bytes | None = None, options: bytes | None = None) -> None:
    _call("mount", os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), options)


def _enter_namespace() -> None:
    user, group = os.geteuid(), os.getegid()
    try:
        _call("unshare", _NEW_MOUNTS)
    except PermissionError:
        _call("unshare", _NEW_USERS | _NEW_MOUNTS)
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            with open(f"/proc/self/{name}", "wb", buffering=0) as file:
                file.write(text.encode())
    _mount("none", "/", _RECURSIVE | _SLAVE)


def _mount_overlay(target: str, upper: str, work: str, lowers: list[str]) -> None:
    # Descriptors stand for the paths, which may hold commas and colons.
    folders = [os.open(path, os.O_RDONLY | os.O_DIRECTORY) for path in (upper, work, *lowers)]
    upper, work, *lowers = (f"/proc/self/fd/{folder}" for folder in folders)
    # Without `volatile`, unmounting would sync the whole disk.
    options = f"lowerdir={':'.join(lowers)},upperdir={upper},workdir={work},userxattr,volatile,index=off"
    _mount("overlay", target, 0, b"overlay", options.encode())
    for folder in folders:
        os.close(folder)


def _mount_all(overlays: list[tuple[str, str, str, list[str]]], binds: list[tuple[str, str]]) -> str:
    """Return the target that could not be mounted, or ""."""
    target = "/"
    try:
        if overlays or binds:
            _enter_namespace()
        for target, upper, work, lowers in overlays:
            _mount_overlay(target, upper, work, lowers)
        for source, target in binds:
            _mount(source, target, _BIND | _RECURSIVE)
    except OSError:
        return target
    return ""


def _signal(process: int, number: int) -> None:
    try:
        os.kill(process, number)
    except OSError:
        return


def _children() -> list[int]:
    found = []
    for name in os.listdir("/proc") if sys.platform == "linux" else []:
        try:
            with open(f"/proc/{int(name)}/stat", "rb") as file:
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, ValueError, IndexError):
            continue
    return found


def _end_all(group: int) -> None:
    """Kill the command's group, and then every orphan, since each becomes our child."""
    _signal(-group, signal.SIGKILL)
    deadline = time.monotonic() + 5
    try:
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for child in _children():
                    _signal(child, signal.SIGKILL)
                time.sleep(0.001)
    except ChildProcessError:
        return


def _watch(argv: list[str], env: dict[str, str], lifeline: int, passed: dict[int, int]) -> dict[str, object]:
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    if sys.platform == "linux":
        _call("prctl", _CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)
    started, starting = os.pipe()
    # By way of high numbers, so that one doesn't overwrite the other.
    moves = [
        (os.POSIX_SPAWN_DUP2, fcntl.fcntl(old, fcntl.F_DUPFD_CLOEXEC, 10), new)
        for new, old in {**passed, STARTED_FD: starting}.items()
    ]
    defaults = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP)
    child = os.posix_spawn(argv[0], argv, env, file_actions=moves, setpgroup=0, setsigdef=defaults, setsigmask=())
    watched, began, deadline, status = [lifeline, woken, started], None, None, None
    try:
        while status is None:
            ready = select.select(watched, [], [], deadline and max(0, deadline - time.monotonic()))[0]
            if not ready or lifeline in ready:
                break
            if started in ready:
                began = time.monotonic()
                watched.remove(started)
            if woken in ready and signal.SIGTERM in os.read(woken, 4096) and not deadline:
                deadline = time.monotonic() + _GRACE_SECONDS
                _signal(-child, signal.SIGTERM)
            while status is None and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                status = ended[1] if ended[0] == child else None
        now = time.monotonic()
    finally:
        _end_all(child)
    code = -signal.SIGKILL if status is None else os.waitstatus_to_exitcode(status)
    return {
        "started": bool(select.select([started], [], [], 0)[0]),
        "exit_code": code if code >= 0 else 128 - code,
        "seconds": now - (began or now),
    }


def main() -> None:
    channel, lifeline = map(int, sys.argv[1:])
    orders = marshal.loads(os.pread(channel, os.fstat(channel).st_size, 0))
    for descriptor in filter(None, (channel, lifeline, orders["ports"])):
        os.set_inheritable(descriptor, False)
    report: dict[str, object]
    if unmounted := _mount_all(orders["overlays"], orders["binds"]):
        report = {"unmounted": unmounted}
    else:
        passed = {PORTS_FD: orders["ports"]} if orders["ports"] else {}
        if orders["filter"]:
            passed[FILTER_FD] = os.open(orders["filter"], os.O_RDONLY)
        # select() takes only low numbers.
        report = _watch(orders["argv"], orders["env"], os.dup(lifeline), passed)
    os.pwrite(channel, marshal.dumps(report), 0)


if __name__ == "__main__":
    main()
    os._exit(0)
