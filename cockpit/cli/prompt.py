"""`cockpit prompt`."""

from cockpit.cli import kickoff_flags
from cockpit.cli.framework import Answer, Call, arg, command
from cockpit.errors import CockpitError
from cockpit.lab.lab import find_root, is_lab
from cockpit.lab.settings import load_settings
from cockpit.threads import compose
from cockpit.threads.directory import state_of
from cockpit.threads.roles import check_role


@command(
    "prompt compose",
    "Print a kickoff, and send nothing. What is not given comes from the thread, if there is one",
    arg("--question", "what the group should find out", default=""),
    arg("--role", "default: the unified brief"),
    arg("--name", "the agent that it addresses", default="a researcher"),
    *kickoff_flags.KICKOFF,
)
def compose_kickoff(call: Call) -> Answer:
    args, opened, root = call.args, kickoff_flags.opening(call), find_root(call.args.lab)
    thread = args.thread_id or "(not yet named)"
    if is_lab(root) and not args.question and (meant := _thread_meant(call)):
        thread, given = meant, {name: value for name, value in opened.model_dump().items() if value}
        opened = state_of(call.lab, thread).opened.model_copy(update=given)
    to = compose.Addressee(args.name, check_role(args.role) if args.role else None)
    text = compose.kickoff(call.lab if is_lab(root) else compose.Desk(root, load_settings(root)), thread, opened, to)
    return Answer({"prompt": text}, text)


def _thread_meant(call: Call) -> str | None:
    """A kickoff is often composed before its thread exists."""
    try:
        return call.thread
    except CockpitError as error:
        if error.code not in ("NO_THREAD", "WHICH_THREAD", "UNKNOWN_THREAD"):
            raise
        return None
