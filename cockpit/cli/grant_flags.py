"""The flags by which the operator lets sandboxed runs have more."""

import os
from typing import Any

from cockpit.cli.framework import Call, arg, names, positive

GRANTS = (
    arg(
        "--allow-path", "let runs read this; with :rw after it, also write", action="append", default=[], metavar="PATH"
    ),
    arg(
        "--allow-port",
        "let runs reach this port on this machine",
        action="append",
        type=positive,
        default=[],
        metavar="N",
    ),
    names("--allow-env", "let runs have these variables, though they look secret"),
)


def given(call: Call) -> dict[str, Any]:
    """Return the grants as fields of an inquiry's terms."""
    paths = [os.path.abspath(os.path.expanduser(path)) for path in call.args.allow_path]
    return {"allow_paths": paths, "allow_ports": call.args.allow_port, "allow_env": call.args.allow_env}
