"""`cockpit reflex`: what was cut or withheld, the reflexes' calls, and trying a reflex on a text."""

from cockpit.cli.framework import Answer, Call, arg, clipped, command, path, positive, some_text, table
from cockpit.cli.guards import operator_only
from cockpit.lab.names import OPERATOR


@command("reflex outputs", "List what Focus cut and Sanitize withheld")
def outputs(call: Call) -> Answer:
    from cockpit.threads.reflexes import kept

    operator_only(call, "lists what was withheld")
    found = kept.listed(call.lab, call.named_thread)
    rows = ([one["output_id"], one["agent"], clipped(one["source"], 40), clipped(one["reasons"][0])] for one in found)
    return Answer(found, table(rows, "Nothing has been cut or withheld."))


@command(
    "reflex output",
    "Print, page or search the whole of one of those. The operator gets the original",
    arg("id", "the output's id", type=positive),
    arg("--start", "the first line", type=positive, default=1, metavar="N"),
    arg("--lines", "how many lines, or matches (default: all; 200 for an agent)", type=positive, metavar="N"),
    arg("--search", "only lines that hold this text, with their neighbours", default="", metavar="TEXT"),
)
def output(call: Call) -> Answer:
    from cockpit.threads.reflexes import kept

    args = call.args
    count = args.lines or (None if call.caller == OPERATOR else kept.PAGE_LINES)
    page = kept.read(call.lab, args.id, call.caller, start=args.start, count=count, search=args.search)
    more = f"\n[There is more: --start {page['next_line']}]" if page["next_line"] else ""
    return Answer(page, page["text"] + more or "No line holds that.", int(page.get("matches") == 0))


@command(
    "reflex dismiss",
    "Take the reflexes' calls off the list of what needs you",
    arg("agent", "only those about this agent", nargs="?", default=""),
)
def dismiss(call: Call) -> Answer:
    from cockpit.threads.reflexes import kept

    operator_only(call, "dismisses a call")
    calls = kept.dismiss(call.lab, call.thread, call.args.agent)
    text = "\n".join(f"Dismissed: {one.agent} {one.reason}" for one in calls)
    return Answer([one.model_dump(exclude={"v"}) for one in calls], text or "No reflex is calling.")


@command(
    "reflex sanitize",
    "Show what Sanitize makes of a text, in any mode. Exits 1 if it withholds anything",
    arg("--file", "the text, or - for standard input", type=path, required=True, metavar="F"),
)
def sanitize(call: Call) -> Answer:
    from cockpit.lab.files import MIB, read_text
    from cockpit.reflexes.sanitize.screening import screen

    screened = screen(read_text(call.args.file, 64 * MIB, "a text"))
    data = {"verdict": screened.verdict, "reasons": screened.reasons, "text": screened.text}
    return Answer(data, "\n".join([screened.verdict, *screened.reasons]), int(screened.verdict == "withhold"))


@command(
    "reflex select",
    "Get the tools, skills and method cards that suit a need",
    arg("need", "a name, or what you want to do (default: list them all)", nargs="*"),
)
def select(call: Call) -> Answer:
    from cockpit.threads.reflexes import selecting

    found = selecting.ask_for(call.lab, call.caller, " ".join(call.args.need))
    if not call.args.need:
        return Answer(found, table([one["kind"], one["name"], clipped(one["summary"])] for one in found))
    parts = [
        f"# {one['kind']} {one['name']}\n{one.get('text') or one['summary']} {one.get('path', '')}" for one in found
    ]
    return Answer(found, "\n\n".join(parts) or "Nothing suits that. `cockpit reflex select` lists all there is.")


@command("reflex steer", "Say whether a prompt is an easy step, in any mode", arg("text", "the prompt", type=some_text))
def steer(call: Call) -> Answer:
    from cockpit.reflexes.steer import difficulty

    level, reason = difficulty.of(call.args.text)
    verdict = "cheaper" if level == "easy" else "primary"
    return Answer({"verdict": verdict, "difficulty": level, "reasons": [reason]}, f"{verdict}: {reason}")
