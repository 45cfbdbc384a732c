"""`cockpit copy`: an agent's own copy of the project, for an agent that has no MCP tools."""

import shlex
import sys

from cockpit.cli.framework import Answer, Call, arg, command, printable, seconds, usage_error
from cockpit.errors import Refused
from cockpit.lab.names import OPERATOR
from cockpit.threads.answers import copies


@command(
    "copy run",
    "Run a command in an agent's copy of the project, in the sandbox of `cockpit ask`",
    arg("--agent", "whose copy (default: this pane's agent)", metavar="NAME"),
    arg("--timeout", "end it after this long", type=seconds, metavar="TIME"),
    rest="the command; a single word is run by the shell",
)
def run(call: Call) -> Answer | int:
    name = call.args.agent or call.caller
    if not call.rest or name == OPERATOR:
        raise usage_error("Give an agent and a command, as in `cockpit copy run --agent BlueLake -- make test`.")
    if call.caller not in (OPERATOR, name):
        raise Refused("NOT_YOURS", f"That is {name}'s copy. Leave --agent out to use your own.")
    line = call.rest[0] if len(call.rest) == 1 else shlex.join(call.rest)
    ran = copies.run(call.lab, call.thread, name, line, call.args.timeout)
    if not call.args.json:
        print(printable(ran.stderr), end="", file=sys.stderr)
    data = {"exit_code": ran.exit_code, "timed_out": ran.timed_out, "stdout": ran.stdout, "stderr": ran.stderr}
    return Answer(data, ran.stdout, ran.exit_code)
