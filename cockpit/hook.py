"""What an agent CLI's hook runs: `python -I -S hook.py [--before | --after] PROFILE`, given the payload.

It drops the payload in the agent's signals folder and exits. Before and after a tool, it passes the payload to the
supervisor instead, and prints the answer if a reflex is active. It uses the standard library alone and always
succeeds; with no answer it prints nothing, which leaves the CLI's own permission flow in charge.
"""

import os
import sys
import time

if __name__ == "__main__":
    # Python was started without its packages, which would take longer to find than all of this takes to run.
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
from cockpit import launch_notes

SIGNAL_FORMAT = 1
SOCKET_FORMAT = 1
_SHADOW_SECONDS = 0.25
# No more than this is ever held, or taken in.
_PAYLOAD_BYTES = 64 * 2**20


def main(profile: str, moment: str = "") -> None:
    payload = sys.stdin.buffer.read(_PAYLOAD_BYTES)
    lab, agent = os.environ.get("COCKPIT_LAB"), os.environ.get("COCKPIT_AGENT")
    # A project's hooks also fire for the user's own sessions, and for a CLI that an agent starts.
    if not lab or not agent or os.environ.get("COCKPIT_PROFILE") != profile:
        return
    lab = launch_notes.follow(lab)
    # A lab that was deleted must not come back as an empty shell.
    if not os.path.exists(os.path.join(lab, ".cockpit", "lab.json")):
        return
    # From inside it, a move of the lab in the next moment changes nothing.
    os.chdir(lab)
    lab = "."
    if moment:
        request = f"{SOCKET_FORMAT} {moment} {os.environ.get('COCKPIT_LAUNCH', '')} {agent}\n"
        sys.stdout.buffer.write(_consult(lab, moment, os.fsencode(request) + payload))
    else:
        _drop(lab, agent, payload)


def _consult(lab: str, moment: str, request: bytes) -> bytes:
    # Importing `socket` or `json` would double the time that this process takes.
    import _socket

    try:
        with open(os.path.join(lab, ".cockpit", "run", "reflexes"), "rb") as note:
            version, path, seconds, waits, *stamps = os.fsdecode(note.read()).split("\n")
        if int(version) != SOCKET_FORMAT:
            return b""
        wait = moment in waits.split() or any(map(_has_changed, stamps))
        deadline = time.monotonic() + (float(seconds) if wait else _SHADOW_SECONDS)
        connection = _socket.socket(_socket.AF_UNIX)
        connection.settimeout(deadline - time.monotonic())
        connection.connect(path)
        connection.sendall(request)
        connection.shutdown(_socket.SHUT_WR)
        answer = b""
        while wait:
            connection.settimeout(deadline - time.monotonic())
            if not (more := connection.recv(1 << 20)):
                break
            answer += more
    except (OSError, ValueError):
        return b""
    return answer


def _has_changed(stamp: str) -> bool:
    """Whether a settings file is not as the supervisor last saw it."""
    seen, _, path = stamp.partition(" ")
    return int(seen) != (os.stat(path).st_mtime_ns if os.path.exists(path) else 0)


def _drop(lab: str, agent: str, payload: bytes) -> None:
    import json

    header = {"format": SIGNAL_FORMAT, "launch": os.environ.get("COCKPIT_LAUNCH", "")}
    folder = os.path.join(lab, ".cockpit", "mail", agent, "signals")
    name = f"{time.time_ns()}-{os.getpid()}.json"
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, f".{name}"), "wb") as file:
        file.write(json.dumps(header).encode() + b"\n" + payload)
        while more := sys.stdin.buffer.read(2**20):
            file.write(more)
        file.flush()
        os.fsync(file.fileno())
    os.rename(file.name, os.path.join(folder, name))


if __name__ == "__main__":
    try:
        main(sys.argv[-1], sys.argv[1].removeprefix("--") if len(sys.argv) > 2 else "")
    except OSError as error:
        print(f"cockpit: this turn was not recorded: {error}", file=sys.stderr)
