"""Compares a confined run with an unconfined one, and names the grant that the first one lacked."""

import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from cockpit.sandbox.exposure import Access, exposure_of
from cockpit.sandbox.files import is_within
from cockpit.sandbox.frozen import Frozen
from cockpit.sandbox.grants import WRITABLE, Grants, environment
from cockpit.sandbox.processes import Ran
from cockpit.sandbox.toolchains import SYSTEM

_NO_PATH = re.compile(
    r"No such file|ENOENT|not found|does not exist|doesn't exist|cannot (open|find|access)|can't (open|cd)"
    r"|Permission denied|EACCES|EPERM|Operation not permitted|Directory nonexistent"
    r"|unable to open|FileNotFound|NoSuchFile|missing",
    re.IGNORECASE,
)
_READ_ONLY = re.compile(r"Read-only file system|EROFS|readonly database", re.IGNORECASE)
_REFUSED = re.compile(r"Connection ?refused|ECONNREFUSED|(Failed to|Couldn't|Could not) connect", re.IGNORECASE)
_NO_NETWORK = re.compile(
    r"Network is unreachable|ENETUNREACH|name resolution|Could not resolve|Name or service not known|EAI_AGAIN"
    r"|ENOTFOUND|failed to lookup address|nodename nor servname|UnknownHostException|no such host",
    re.IGNORECASE,
)
_PATH = re.compile(r"""['"‘`]((?:/|\.\./|~/)[^'"’`\n]+)['"’`]|(?<![\w/.:])((?:/|\.\./|~/)[^\s'"’`:,;()]+)""")
_CHANGING = re.compile(r"0x[0-9a-f]+|\d+")


def missing_grant(
    inside: Ran, outside: Ran, *, env: Mapping[str, str], grants: Grants, command: str, project: Frozen | None = None
) -> str:
    """Return a sentence that names what the sandbox denied, and the flag that grants it, or "".

    With `project`, relative paths are understood, and so are the scripts that the command names.
    """
    had = {_CHANGING.sub("0", line) for line in _lines(outside)}
    new = [line for line in _lines(inside) if _CHANGING.sub("0", line) not in had]
    same_status = inside.exit_code == outside.exit_code
    if same_status and (not new or not inside.exit_code):
        return ""
    said, script = "\n".join(new), f"{command}\n{_scripts(command, project)}"
    withheld = sorted(env.keys() - environment(env, grants).keys())
    found = _variable(withheld, said) or _path(new, env, grants, project)
    if not found and _REFUSED.search(said):
        found = _port([said, script, "\n".join(_lines(inside) + _lines(outside)), "\n".join(env.values())], grants)
    if not found and _NO_NETWORK.search(said):
        found = (
            "It needs the network, which no run has: fetch what it needs beforehand, "
            "or serve it on a local port and add --allow-port PORT."
        )
    if not found and not same_status:
        # It failed without saying why, so look at what it asks for, other than files that it makes itself.
        script = re.sub(r"(?m)(^|\s)#.*", "", script)
        for made in re.findall(r"(?:>|\s-o\s|\b(?:tee|touch|mkdir|rm)(?: +-\w+)* )\s*([\"']?[/~$][^\s;&|)]+)", script):
            script = script.replace(made, "")
        asked = [f"missing {line}" for line in script.split("\n")]
        found = _variable(withheld, script) or _path(asked, env, grants, project)
    return found


def _lines(ran: Ran) -> list[str]:
    return [line[:2000] for output in (ran.stdout, ran.stderr) for line in output.splitlines()[-5000:]]


def _scripts(command: str, project: Frozen | None) -> str:
    if not project:
        return ""
    files = (project.source_file(os.path.normpath(f"{project.folder}/{word}")) for word in command.split())
    return "\n".join(file.data[:100_000].decode(errors="replace") for file in files if file)


def _variable(withheld: list[str], text: str) -> str:
    words = set(re.findall(r"\w+", text)) - {"TMPDIR", "TMP", "TEMP"}
    names = [name for name in withheld if name in words]
    if not names:
        return ""
    flags = " ".join(f"--allow-env {name}" for name in names)
    return f"It needs the {'variables' if names[1:] else 'variable'} {' and '.join(names)}: add {flags}."


def _path(lines: list[str], env: Mapping[str, str], grants: Grants, project: Frozen | None) -> str:
    for line in lines:
        writes = bool(_READ_ONLY.search(line))
        if not (writes or _NO_PATH.search(line)):
            continue
        for path in reversed(_paths_in(line, env, project)):
            creates = writes or "cannot create" in line
            wanted = os.path.dirname(path) if creates and not os.path.isdir(path) else path
            granted = any(is_within(wanted, one) and (rw or not creates) for one, rw in grants.places().items())
            if (
                os.path.exists(wanted)
                and not granted
                and wanted != "/"
                and (creates or not _is_shown(wanted, env, project))
            ):
                flag = shlex.quote(wanted + WRITABLE if creates else wanted)
                return f"It needs to {'write to' if creates else 'read'} {wanted}: add --allow-path {flag}."
    return ""


def _paths_in(line: str, env: Mapping[str, str], project: Frozen | None) -> list[str]:
    line = re.sub(r"\$HOME\b|\$\{HOME\}", "~", line)
    paths = [(quoted or bare.rstrip(".")) for quoted, bare in _PATH.findall(line)]
    paths = [env.get("HOME", "") + path[1:] if path.startswith("~") else path for path in paths if "\0" not in path]
    if not project:
        return [os.path.normpath(path) for path in paths if os.path.isabs(path)]
    # A link in the project may lead out of it.
    words = [word for word in re.findall(r"[\w./-]+", line) if not word.startswith(("/", "../"))]
    folder = project.root / project.folder
    reached = [os.path.realpath(folder / path) for path in words + paths]
    return [path for path in reached if not is_within(path, project.facts.root)]


def _is_shown(path: str, env: Mapping[str, str], project: Frozen | None) -> bool:
    if project:
        seen = exposure_of(project, env, Grants())
        if seen.shows(path) or path in seen.paths:
            return seen.paths[seen.ruling(path)] is not Access.HIDDEN
    tops = [*SYSTEM, "/dev", "/proc", *filter(os.path.isabs, env.get("PATH", "").split(os.pathsep))]
    return any(is_within(path, top) for top in tops)


def _port(texts: list[str], grants: Grants) -> str:
    """Name the first port in the texts, the likeliest text first, on which the host listens."""
    listening = _listening() - set(grants.ports)
    for text in texts:
        for number in map(int, re.findall(r"(?<![\w.])(?<!line )\d{2,5}(?![\w.])", text)):
            if number in listening:
                return f"It needs port {number} of this machine: add --allow-port {number}."
    return "It needs a server on this machine: add --allow-port with that server's port."


def _listening() -> set[int]:
    ports = set()
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(OSError):
            ports |= {int(port, 16) for port in re.findall(r":(\w{4}) \w+:0000 0A ", Path(table).read_text())}
    return ports
