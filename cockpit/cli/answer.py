"""`cockpit session answer` and `session reproduce`. Their work is imported late, so other commands don't wait."""

from cockpit.cli import grant_flags
from cockpit.cli.framework import Answer, Call, arg, command, flag, path, seconds


@command(
    "session answer",
    "Print a thread's answer: the cause, the evidence, the fix, and what is still open",
    flag("--apply", "apply its patch to the project"),
    arg(
        "--accept",
        "accept what waits for you: an agent's check, a held patch, or the answer",
        nargs="?",
        const="",
        metavar="ID",
    ),
    arg(
        "--allow-edit",
        "admit a patch's changes to these protected files, and go on",
        action="append",
        default=[],
        metavar="GLOB",
    ),
)
def show_answer(call: Call) -> Answer:
    from cockpit.cli import answering

    return answering.show_answer(call)


@command(
    "session reproduce",
    "Run an answer's deciding tests again, in the sandbox and with no agent. With a report, it needs no lab",
    arg("report", "a report, from anyone (default: this thread's answer)", nargs="?", type=path),
    arg("--setup", "prepare the first copy with this, outside the sandbox, in place of the report's", metavar="CMD"),
    arg("--timeout", "the limit for one run (default: 15m)", type=seconds),
    *grant_flags.GRANTS,
)
def reproduce(call: Call) -> Answer:
    from cockpit.cli import reproducing

    return reproducing.reproduce(call)
