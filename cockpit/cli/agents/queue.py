"""`cockpit queue`."""

from cockpit.agents import queue, supervision
from cockpit.agents.prompts import Prompt
from cockpit.cli.framework import Answer, Call, arg, clipped, command, flag, path, table, usage_error
from cockpit.lab.editor import edit_text
from cockpit.lab.files import read_text
from cockpit.threads.directory import Directory

_ID = arg("id", "the prompt's id, such as p-1a2b3c4d")


@command("queue", "List the prompts that wait or are uncertain")
@command(
    "queue list",
    "List the prompts that wait or are uncertain",
    arg("--agent", "only this agent's"),
    flag("--all", "delivered and failed ones too"),
)
def list_prompts(call: Call) -> Answer:
    call.take_in()
    lab, only, everything = call.lab, getattr(call.args, "agent", None), getattr(call.args, "all", False)
    supervision.ensure_running(lab)
    threads = [call.thread] if call.args.thread_id else lab.ledger.fold(Directory).threads
    prompts = queue.listed(lab, threads, only, everything=everything)
    rows = ([one.id, one.queued.agent, one.status, one.reason, _from(one) + clipped(one.text, 50)] for one in prompts)
    return Answer([prompt.to_json() for prompt in prompts], table(rows, "No prompt is waiting."))


def _from(prompt: Prompt) -> str:
    return prompt.queued.operator and f"{prompt.queued.operator}: "


@command("queue show", "Print a prompt", _ID)
def show(call: Call) -> Answer:
    call.take_in()
    prompt = queue.find(call.lab, call.args.id)
    return Answer(prompt.to_json(), prompt.text)


@command(
    "queue edit",
    "Change a prompt that has not been typed",
    _ID,
    arg("text", "the new text (default: open $EDITOR)", nargs="?"),
    arg("--file", "read it from a file", type=path),
)
def edit(call: Call) -> Answer:
    if call.args.file and call.args.text is not None:
        raise usage_error("Give the new text in one way: as text, or with --file.")
    text = read_text(call.args.file, queue.MAX_PROMPT_BYTES, "a prompt") if call.args.file else call.args.text
    text = edit_text(queue.find(call.lab, call.args.id).text) if text is None else text
    return _done(call, queue.edit(call.lab, call.args.id, text, call.actor, typed=not call.args.file), "edited")


@command("queue cancel", "Cancel a waiting prompt, or set an uncertain one aside", _ID)
def cancel(call: Call) -> Answer:
    prompt = queue.cancel(call.lab, call.args.id, call.actor)
    return _done(call, prompt, prompt.reason)


@command("queue release", "Let a prompt through a rate limit or an unknown screen; never through a dialog", _ID)
def release(call: Call) -> Answer:
    return _done(call, queue.release(call.lab, call.args.id, call.actor), "released")


@command("queue resend", "Queue an uncertain or failed prompt again", _ID)
def resend(call: Call) -> Answer:
    return _done(call, queue.resend(call.lab, call.args.id, call.actor), "queued")


def _done(call: Call, prompt: Prompt, what: str) -> Answer:
    supervision.ensure_running(call.lab)
    return Answer(prompt.to_json(), f"{prompt.id} for {prompt.queued.agent} is {what}.")
