"""`cockpit send`."""

from cockpit.agents.queue import MAX_PROMPT_BYTES
from cockpit.cli.framework import Answer, Call, arg, clipped, command, flag, names, path, seconds, table, usage_error
from cockpit.cli.views import receipts_answer
from cockpit.lab.editor import edit_text
from cockpit.lab.files import read_text
from cockpit.lab.names import OPERATOR
from cockpit.threads import sending


@command(
    "send",
    "Prompt the named agents, or all. A prompt is typed only when its agent is idle",
    arg("text", "the prompt", nargs="?"),
    arg("--file", "read it from a file, or - for standard input", type=path),
    arg("--snippet", "use one saved under [snippets] in cockpit.toml", metavar="NAME"),
    flag("--edit", "write it in $EDITOR"),
    names("--to --role", "agents or roles (default: all)"),
    arg(
        "--wait", "wait this long; a prompt that is still queued then counts as a failure", type=seconds, metavar="TIME"
    ),
    flag("--raw", "type it bare, so that /commands work"),
    flag("--history", "list what was sent, and send nothing"),
)
def send(call: Call) -> Answer:
    args, thread = call.args, call.thread
    if args.history:
        sent = sending.history(call.lab, thread)
        named = any(one.operator for one in sent)
        rows = (
            [
                one.prompts[0].time[:19],
                *[one.operator] * named,
                ",".join(p.queued.agent for p in one.prompts),
                clipped(one.text),
            ]
            for one in sent
        )
        data = [
            {"text": one.text, "operator": one.operator, "receipts": [prompt.receipt_json() for prompt in one.prompts]}
            for one in sent
        ]
        return Answer(data, table(rows, "Nothing has been sent."))
    given = sum(source is not None for source in (args.text, args.file, args.snippet))
    if given > 1 or not (given or args.edit):
        raise usage_error("Give the prompt in one way: as text, or with --file, --snippet or --edit.")
    typed = args.file is None and call.caller == OPERATOR
    if args.raw and not typed:
        raise usage_error("--raw is for what the operator types. Give the text itself, from outside an agent's pane.")
    text = args.text or ""
    text = read_text(args.file, MAX_PROMPT_BYTES, "a prompt") if args.file else text
    text = sending.snippet(call.lab, args.snippet) if args.snippet else text
    ids = sending.broadcast(
        call.lab, thread, args.to, edit_text(text) if args.edit else text, call.caller, typed=typed, raw=args.raw
    )
    return receipts_answer(call, ids, args.wait)
