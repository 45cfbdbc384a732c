"""Confines a run on macOS, with `sandbox-exec`. It has not been tried on a Mac, so `probe` tests it there first."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from cockpit.sandbox.exposure import Access, Exposure, exposure_of
from cockpit.sandbox.frozen import Frozen
from cockpit.sandbox.grants import Grants
from cockpit.sandbox.views import View

PROGRAM = "/usr/bin/sandbox-exec"
_BASE = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (subpath "/System/Library") (subpath "/System/Cryptexes") (subpath "/Library/Developer")
  (subpath "/System/Volumes/Preboot") (subpath "/Library/Frameworks") (subpath "/Library/Java")
  (subpath "/Applications/Xcode.app") (subpath "/private/var/db/timezone") (subpath "/private/var/select")
  (subpath "/Library/Apple") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/dtracehelper"))
(allow file-read* file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"""


def confining_run(frozen: Frozen, view: View, env: Mapping[str, str], grants: Grants) -> tuple[list[str], str]:
    """Return the start of a run's command line, and its temporary folder."""
    seen, temporary = exposure_of(frozen, env, grants), view.scratch / "tmp"
    temporary.mkdir()
    seen.paths |= dict.fromkeys([*frozen.facts.objects, str(frozen.store / "history")], Access.READ)
    return confining(seen, [view.project, temporary], grants.ports), str(temporary)


def confining(seen: Exposure, own: Sequence[Path], ports: Sequence[int]) -> list[str]:
    """Return the start of a command line that may write only in the folders `own`. The last rule that matches wins."""
    rules = []
    for path, access in sorted(seen.paths.items()):
        if access in (Access.READ, Access.TOOL):
            rules.append(f"(allow file-read* file-read-data {_below(path)})")
        else:
            rules.append(f"({'allow' if access is Access.WRITE else 'deny'} file-read-data file-write* {_below(path)})")
    for folder in own:
        rules.append(f"(allow file-read* file-read-data file-write* {_below(os.path.realpath(folder))})")
    rules += [f'(allow network-outbound (remote tcp "localhost:{int(port)}"))' for port in ports]
    return [PROGRAM, "-p", _BASE + "\n".join(rules)]


def _below(path: str) -> str:
    return f"(subpath {json.dumps(path, ensure_ascii=False)})"
