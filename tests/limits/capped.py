"""Runs the real programs under a cap on memory and CPU time, and writes inputs too large to hold."""

import json
import os
import resource
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from tests.support import COCKPIT, REPOSITORY

MIB = 2**20
# MiB and CPU seconds. On a busy machine the MCP SDK takes some seconds just to load.
TO_REFUSE, TO_ACCEPT = (512, 8), (3072, 300)


def pieces(*parts):
    """A part is a text, or a text and how many times it stands."""
    for part in parts:
        text, times = (part, 1) if isinstance(part, str) else part
        for done in range(0, times, step := max(1, MIB // len(text))):
            yield (text * min(step, times - done)).encode()


def write(path, *parts):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        file.writelines(pieces(*parts))
    return Path(path)


@dataclass
class Capped:
    root: Path
    cap: tuple[int, int]

    def start(self, argv, **env):
        def limit():
            resource.setrlimit(resource.RLIMIT_DATA, (self.cap[0] * MIB,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (self.cap[1],) * 2)

        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        env = os.environ | {"COCKPIT_LAB": str(self.root)} | env
        return subprocess.Popen(list(map(str, argv)), **streams, env=env, preexec_fn=limit)

    def _run(self, argv, stdin, **env):
        process = self.start(argv, **env)
        with suppress(BrokenPipeError):
            process.stdin.writelines(pieces(*stdin))
        out, err = (stream.decode() for stream in process.communicate(timeout=1800))
        assert process.returncode in (0, 1, 2) and "Traceback" not in err, (process.returncode, err[-2000:])
        return process.returncode, out + err

    def cockpit(self, *arguments, stdin=()):
        """The exit status, and all that it printed."""
        return self._run([*COCKPIT, *arguments], stdin)

    def hook(self, agent, *payload, flags=()):
        argv = [sys.executable, "-I", "-S", REPOSITORY / "cockpit" / "hook.py", *flags, "claude"]
        assert self._run(argv, payload, COCKPIT_AGENT=agent, COCKPIT_PROFILE="claude") == (0, "")

    def tool(self, name, *arguments):
        """The reply to one call over real stdio, as text. The server must also answer the next."""
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        opening = _line(id=0, method="initialize", params=hello) + _line(method="notifications/initialized")
        call = f'{{"jsonrpc": "2.0", "method": "tools/call", "params": {{"name": "{name}", "arguments": '
        after = _line(id=2, method="tools/call", params={"name": "get_status", "arguments": {}})
        with self.start([*COCKPIT, "mcp"], COCKPIT_AGENT="BlueLake") as server:

            def feed():
                with suppress(BrokenPipeError):
                    server.stdin.writelines(pieces(opening, call, *arguments, '}, "id": 1}\n', after))
                    server.stdin.flush()

            (feeding := Thread(target=feed)).start()
            replies = {}
            while 2 not in replies:
                line = server.stdout.readline()
                assert line, server.stderr.read()[-2000:]
                replies[json.loads(line).get("id")] = line.decode()
            feeding.join()
        assert 1 in replies, "the call had no answer, and its client would wait for ever"
        return replies[1]


def _line(**members):
    return json.dumps({"jsonrpc": "2.0", **members}) + "\n"
