"""What an agent CLI's hook runs: `python -I -S hook.py PROFILE`, with the payload on standard input.

It drops the payload in the agent's signals folder and exits. It uses the standard library alone, prints
nothing and always succeeds, so that it never slows or stops an agent.
"""

import os
import sys
import time

SIGNAL_FORMAT = 1


def main(profile: str) -> None:
    payload = sys.stdin.buffer.read()
    lab, agent = os.environ.get("COCKPIT_LAB"), os.environ.get("COCKPIT_AGENT")
    # A project's hooks also fire for the user's own sessions, and for a CLI that an agent starts.
    if not lab or not agent or os.environ.get("COCKPIT_PROFILE") != profile:
        return
    # A lab that was deleted must not come back as an empty shell.
    if not os.path.isdir(os.path.join(lab, ".cockpit")):
        return
    import json

    try:
        size = os.path.getsize(os.path.expanduser(json.loads(payload)["transcript_path"]))
    except (ValueError, KeyError, TypeError, OSError, RecursionError):
        size = None
    header = {"format": SIGNAL_FORMAT, "launch": os.environ.get("COCKPIT_LAUNCH", ""), "transcript_size": size}
    folder = os.path.join(lab, ".cockpit", "mail", agent, "signals")
    name = f"{time.time_ns()}-{os.getpid()}.json"
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, f".{name}"), "wb") as file:
        file.write(json.dumps(header).encode() + b"\n" + payload)
        file.flush()
        os.fsync(file.fileno())
    os.rename(file.name, os.path.join(folder, name))


if __name__ == "__main__":
    try:
        main(sys.argv[1] if len(sys.argv) > 1 else "")
    except OSError as error:
        print(f"cockpit: this turn was not recorded: {error}", file=sys.stderr)
