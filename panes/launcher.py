"""Becomes an agent's process: `python launcher.py SPEC`.

tmux limits a command to about 16 KB, expands formats in folders, and hands out the environment of whoever
started the server. So the arguments, folder and environment come from a private file instead.
"""

import json
import os
import signal
import sys

_FROM_TMUX = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")


def main(path: str) -> int:
    if not os.path.exists(path):
        print("tmux can't start this agent again by itself. Use `cockpit agent restart`.")
        return 127
    with open(path, encoding="utf-8") as file:
        spec = json.load(file)
    os.unlink(path)
    env = {name: value for name, value in spec["env"].items() if name not in (*_FROM_TMUX, "COLUMNS", "LINES")}
    env |= {name: os.environ[name] for name in _FROM_TMUX if name in os.environ}
    if spec["env"].get("TMUX") == "":
        # The profile hides tmux from its CLI. A `tmux` that the agent runs must still not reach the user's own server.
        env |= {"TMUX": "", "TMUX_TMPDIR": os.path.dirname(path)}
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.chdir(spec["cwd"])
        os.execvpe(spec["argv"][0], spec["argv"], env | {"PWD": spec["cwd"]})
    except OSError as error:
        print(f"Can't start {spec['argv'][0]} in {spec['cwd']}: {error.strerror}")
    return 127


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
