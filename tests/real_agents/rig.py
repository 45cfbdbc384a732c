"""Runs the tests in this folder on the real agent CLIs, offline: `python -m tests.real_agents.rig [PYTEST ARGS]`.

pytest runs in its own network and process namespaces, so the CLIs can reach only the mock model on loopback,
and whatever they start ends with the run. Where that can't be arranged, nothing runs.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
REPOSITORY = FOLDER.parent.parent
CLIS = REPOSITORY / ".agent-clis"
VERSIONS = {"@anthropic-ai/claude-code": "2.1.358", "@openai/codex": "0.177.3", "@google/gemini-cli": "0.72.0"}
# Names the folder of links to the installed CLIs. It is set only inside the namespaces.
LINKS_VARIABLE = "COCKPIT_RIG_LINKS"

_NODE_VERSION = 20
_INSIDE = "--inside-namespaces"
_SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"


class RigError(Exception):
    pass


def is_isolated() -> bool:
    """Some kernels give every namespace a few tunnel devices, which are down and lead nowhere."""
    inert = {"lo", "tunl0", "gre0", "gretap0", "erspan0", "ip_vti0", "ip6_vti0", "sit0", "ip6tnl0", "ip6gre0"}
    return LINKS_VARIABLE in os.environ and {name for _, name in socket.if_nameindex()} <= inert


def _program(name: str, package: str) -> str:
    """Its full path, after installing it if that takes no password."""
    path = f"{os.environ.get('PATH', '')}:{_SYSTEM_PATH}"
    if not shutil.which(name, path=path):
        subprocess.run(["sh", REPOSITORY / ".ci" / "need", name, package], check=False)
    if found := shutil.which(name, path=path):
        return found
    raise RigError(f"`{name}` is missing. Install the package {package}.")


def _namespaces() -> list[str]:
    """The command that isolates another, once it has been seen to work."""
    if sys.platform != "linux":
        raise RigError("The network can't be isolated here: that takes Linux. Use a Linux machine or container.")
    as_root = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    command = [_program("unshare", "util-linux"), *as_root, "--net", "--pid", "--mount-proc", "--kill-child"]
    trial = subprocess.run(
        [*command, _program("ip", "iproute2"), "link", "set", "lo", "up"], capture_output=True, text=True
    )
    if trial.returncode:
        fix = "Run as root or allow user namespaces; a container needs CAP_SYS_ADMIN and CAP_NET_ADMIN."
        raise RigError(f"The network can't be isolated here ({trial.stderr.strip()}). {fix}")
    return command


def _node() -> str:
    node = _program("node", "nodejs")
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout.strip()
    if int(version.lstrip("v").partition(".")[0] or 0) < _NODE_VERSION:
        raise RigError(f"Node {version} is too old for the agent CLIs. Install Node {_NODE_VERSION} or later.")
    return node


def _installed(package: str) -> str | None:
    try:
        return json.loads((CLIS / "node_modules" / package / "package.json").read_bytes())["version"]
    except (OSError, ValueError, KeyError):
        return None


def _install() -> dict[str, Path]:
    """Each CLI's program, at its pinned version."""
    if any(_installed(package) != version for package, version in VERSIONS.items()):
        print(f"Installing the agent CLIs in {CLIS}", file=sys.stderr)
        CLIS.mkdir(exist_ok=True)
        options = ["--ignore-scripts", "--no-package-lock", "--no-save", "--no-audit", "--no-fund", "--prefix", CLIS]
        packages = [f"{package}@{version}" for package, version in VERSIONS.items()]
        if subprocess.run([_program("npm", "npm"), "install", *options, *packages]).returncode:
            raise RigError("npm could not install the agent CLIs. Mend what it reports above.")
    modules = CLIS / "node_modules"
    # Claude's install script, which is not run, would only link to this native program.
    if (claude := min(modules.glob("@anthropic-ai/claude-code-linux-*/claude"), default=None)) is None:
        raise RigError(f"npm installed no Claude Code program for this machine. Delete {CLIS} and try again.")
    return {"claude": claude, "codex": modules / ".bin" / "codex", "gemini": modules / ".bin" / "gemini"}


def _outside(arguments: list[str]) -> int:
    namespaces = _namespaces()
    programs = {"node": _node(), "tmux": _program("tmux", "tmux"), "ip": _program("ip", "iproute2"), **_install()}
    with tempfile.TemporaryDirectory(prefix="rig-", ignore_cleanup_errors=True) as scratch:
        links, home = Path(scratch, "bin"), Path(scratch, "home")
        links.mkdir()
        home.mkdir()
        for name, target in programs.items():
            (links / name).symlink_to(target)
        env = {"HOME": str(home), "PATH": f"{links}:{_SYSTEM_PATH}", "LANG": "C.UTF-8", LINKS_VARIABLE: str(links)}
        inner = [sys.executable, "-m", "tests.real_agents.rig", _INSIDE, *arguments]
        return subprocess.call([*namespaces, *inner], cwd=REPOSITORY, env=env)


def _inside(arguments: list[str]) -> int:
    if not is_isolated():
        raise RigError("The namespace has a network device besides loopback.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    defaults = ["-o", f"testpaths={FOLDER}", "-n", "3"]
    tests = subprocess.Popen([sys.executable, "-m", "pytest", *defaults, *arguments])
    # As process 1, this must reap orphans too.
    while (ended := os.wait())[0] != tests.pid:
        pass
    return os.waitstatus_to_exitcode(ended[1])


def main(arguments: list[str]) -> int:
    try:
        return _inside(arguments[1:]) if arguments[:1] == [_INSIDE] else _outside(arguments)
    except RigError as error:
        print(f"{error} No test was run.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
