"""`cockpit confound`."""

from typing import Any

from cockpit.cli.framework import SENDER, Answer, Call, arg, between, command, positive, table, usage_error
from cockpit.cli.research.items import changed_answer
from cockpit.cli.sheets import sheet_answer
from cockpit.instruments import confounds
from cockpit.lab.lab import find_root
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.editing.changes import find_item
from cockpit.threads.method import confounding, sheets
from cockpit.threads.sheet import Sheet


@command(
    "confound check",
    "Guess the confounds of each live hypothesis, from its words",
    arg("id", "only this item", nargs="?"),
    arg("--text", "or this text, which needs no lab"),
    arg("--domain", "take it to be in this domain (default: a guess)"),
    arg("--threshold", "the least likelihood to show", type=between(0, 1), default=confounds.THRESHOLD),
    arg("--limit --max-confounds", "the most to show", type=positive, default=confounds.MOST, metavar="N"),
)
def check(call: Call) -> Answer:
    args = call.args
    library = confounding.library(find_root(args.lab))
    domain = confounding.domain_named(library, args.domain)
    options: dict[str, Any] = {"domain": domain, "threshold": args.threshold, "most": args.limit}
    if args.text is not None:
        if args.id:
            raise usage_error("Give an item or --text, and not both.")
        alone = confounds.detect(args.text, library, **options)
        sheet = Sheet("Confounds, guessed from words", list(sheets.confound_rows(alone, {})))
        return sheet_answer([{"item": None, "raised": {}} | alone.to_json()], sheet)
    state = call.state
    items = [find_item(state, args.id)] if args.id else state.artifact.live(HYPOTHESES)
    found = [(one, confounding.detect(library, state, one, **options), confounding.raised(state, one)) for one in items]
    data = [{"item": item.id, "raised": raised} | one.to_json() for item, one, raised in found]
    return sheet_answer(data, sheets.confounds_sheet(found))


@command("confound list", "List the confounds that are looked for", arg("--domain", "only this domain's"))
def list_confounds(call: Call) -> Answer:
    library = confounding.library(find_root(call.args.lab))
    only = confounding.domain_named(library, call.args.domain)
    found = [(name, one) for name in library if only in (None, name) for one in library[name].confound if one.enabled]
    data = [{"domain": name} | one.model_dump(exclude={"enabled"}) for name, one in found]
    return Answer(data, table(([name, one.id, one.question] for name, one in found), "None."))


@command(
    "confound raise",
    "Put a confound to an item, as a critique",
    arg("confound", "its id"),
    arg("id", "the item"),
    SENDER,
)
def raise_confound(call: Call) -> Answer:
    return changed_answer(
        confounding.raise_against(call.lab, call.state.id, call.actor, call.args.confound, call.args.id)
    )
