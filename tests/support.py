"""What the tests and benchmarks share."""

import asyncio
import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from cockpit.cli import main

THREAD = "RS-20260115-slow-build"
REPOSITORY = Path(__file__).resolve().parent.parent
COCKPIT = [sys.executable, "-P", "-m", "cockpit"]


def isolated_environment(home, runtime, tools):
    home.mkdir(parents=True, exist_ok=True)
    return {
        "HOME": str(home),
        "PATH": str(tools),
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "TZ": "UTC",
        "COCKPIT_RUNTIME_DIR": str(runtime),
        "COCKPIT_DEBUG": "1",
    }


def link_tools(folder):
    """A folder of links to the system's programs, without the agent CLIs."""
    folder.mkdir(exist_ok=True)
    for program in [Path(shutil.which("tmux") or "tmux"), *Path("/usr/bin").iterdir(), *Path("/bin").iterdir()]:
        link = folder / program.name
        if program.name not in ("claude", "codex", "gemini") and not os.path.lexists(link):
            link.symlink_to(program)
    return folder


def stop_servers(runtime):
    for socket in list(runtime.rglob("*")):
        # The other sockets in a lab's folder are the supervisor's, and would keep a tmux client waiting.
        if socket.is_socket() and (socket.name == "tmux" or not re.fullmatch("[0-9a-f]{16}", socket.parent.name)):
            subprocess.run(["tmux", "-S", socket, "kill-server"], capture_output=True, timeout=20)


def shared(relative):
    """Public data that is kept outside the project. The test is skipped without it."""
    path = REPOSITORY.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"needs {relative}, from the folder `shared` beside the checkout")
    return path


def wait_for(condition, seconds=30):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while True:
        asked = time.thread_time()
        if value := condition():
            return value
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        # A costly condition, such as a whole command, must leave the processor to what it is waiting for.
        time.sleep(min(0.25, 0.03 + 4 * (time.thread_time() - asked)))


async def until(condition, seconds=30):
    """`wait_for`, for a test that must leave its event loop free."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        await asyncio.sleep(0.01)
    return value


def write_profile(lab, name, text):
    (lab.folder / "profiles").mkdir(exist_ok=True)
    (lab.folder / "profiles" / f"{name}.toml").write_text(text)


def fence(operation, section, target_id=None, /, **payload):
    delta = {"operation": operation, "section": section, "target_id": target_id, "payload": payload}
    return f"```delta\n{json.dumps(delta, ensure_ascii=False)}\n```\n"


@dataclass
class Ran:
    status: int
    out: str
    err: str


def run_here(*arguments):
    """A command line, in this process."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.TextIOWrapper(io.BytesIO(), "utf-8")
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(list(map(str, arguments)))
    for stream in (out, err):
        stream.seek(0)
    return Ran(status, out.read(), err.read())


@dataclass
class Cockpit:
    """The command line, on one lab. Calling it runs in this process, which is quick; `process` starts a real one."""

    root: Path

    def __call__(self, *arguments):
        return run_here("--lab", self.root, *arguments)

    def json(self, *arguments, status=0):
        ran = self(*arguments, "--json")
        assert ran.status == status, ran
        return json.loads(ran.out)

    def error(self, *arguments, status=2):
        return self.json(*arguments, status=status)["error"]

    def process(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen([*COCKPIT, "--lab", self.root, *map(str, arguments)], **options)

    def say(self, sender, body, subject="DELTA[x]: reply"):
        """Send mail as an agent. Returns the message's id."""
        return self.json("mail", "send", "--sender", sender, "--subject", subject, "--body", body)["id"]

    def drop(self, sender, name, content):
        """Put a file in an outbox, as a careful writer does."""
        outbox = self.root / ".cockpit" / "mail" / sender / "outbox"
        outbox.mkdir(parents=True, exist_ok=True)
        (outbox / f".{name}").write_bytes(content if isinstance(content, bytes) else content.encode())
        os.rename(outbox / f".{name}", outbox / name)
        return outbox / name
