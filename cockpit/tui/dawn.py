"""The dialogs of governed learning: deciding, signing, testing and releasing."""

import shlex
import threading
from collections.abc import Callable
from typing import Any

from textual.app import ComposeResult
from textual.widgets import Input

from cockpit.governance import approvals, dawn, releases
from cockpit.governance.book import UNDECIDED, rulebook
from cockpit.governance.evals import to_json
from cockpit.governance.events import Act, Channel, Layer, Verdict
from cockpit.governance.identity import GROUP, THE_OPERATOR
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.threads.roster_file import installed_profiles
from cockpit.threads.rules import acting, harness, learning, sheets
from cockpit.threads.rules.runners import Runner
from cockpit.tui.main import MainScreen
from cockpit.tui.pages.context import prose
from cockpit.tui.pages.sheets import lines_of
from cockpit.tui.text import Spans, spans
from cockpit.tui.widgets.dialogs import Dialog

_DECISIONS: dict[str, tuple[Verdict, Layer | None, str]] = {
    "promote": ("promote", "advisory", "Advisory: it informs drafts that you check"),
    "edit": ("promote", "advisory", "Reword it, and promote it to advisory"),
    "controlled": ("promote", "controlled", "It may drive actions. Needs a mission group"),
    "hold": ("hold", None, "Keep it in the queue"),
    "re-elicit": ("re-elicit", None, "Set it aside until there is more evidence"),
    "reject": ("reject", None, "It returns only with new evidence"),
}
_CHANNELS: dict[Channel, str] = {
    "production": "Every thread",
    "trial": "This thread alone",
    "shadow": "Recorded, and in no prompt",
}


class _Passphrase(Dialog[str]):
    def parts(self) -> ComposeResult:
        yield Input(password=True, compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.give(event.value)


def _option(word: str, meaning: str) -> tuple[Spans, str]:
    return spans(f"{word:<12}", (meaning, "muted")), word


async def decide(main: MainScreen, rule_id: str) -> None:
    if (rule := await main.attempt(lambda lab: rulebook(lab).get(rule_id).to_json())) is None:
        return
    offered = (
        list(_DECISIONS) if rule["status"] in UNDECIDED else ["controlled", "hold"] * (rule["status"] == "promoted")
    )
    options = [_option(word, _DECISIONS[word][2]) for word in offered]
    options += [_option("recall", "Withdraw it for good, and tell the agents")] * (rule["status"] == "promoted")
    if not options:
        main.say(f"{rule_id} is {rule['status']}, so there is nothing to decide.")
        return
    if (choice := await main.pick(f"{rule_id} is {sheets.standing(rule)[0]}", options)) is None:
        return
    text, about = rule["text"], list(prose(rule["text"], look="muted"))
    if choice == "edit" and (text := await main.ask("The rule", f"rule:{rule_id}", text=text)) is None:
        return
    title = "Why is it recalled? The agents are told" if choice == "recall" else "Add a reason if you like"
    if (reason := await main.ask(title, "", about=about if choice != "edit" else None)) is None:
        return
    if choice == "recall" and not reason.strip():
        main.say("A recall needs a reason, so nothing was changed.", trouble=True)
        return
    if choice == "recall":
        await _submit(main, lambda lab, who: dawn.recall(lab, rule_id, who, reason))
        return
    verdict, layer, _ = _DECISIONS[choice]

    def decision(lab: Lab, who: str) -> Act:
        act = dawn.decision(lab, rule_id, verdict, who, layer=layer, reason=reason, text=text)
        # Of what was shown, in case it was reworded meanwhile.
        return act.model_copy(update={"hash": rule["hash"]})

    await _submit(main, decision, GROUP if layer == "controlled" else THE_OPERATOR)


async def sign(main: MainScreen, request_id: str) -> None:
    found = await main.attempt(
        lambda lab: (
            approvals.yet_to_sign(lab, approvals.waiting(lab, request_id)),
            sheets.request_sheet(lab, request_id),
        )
    )
    if found is None:
        return
    able, sheet = found
    choices = {"s": "Sign", "x": "Cancel the request"}
    if (key := await main.tell(sheet.title, lines_of(sheet.rows), choices)) == "x":
        await main.attempt(lambda lab: approvals.cancel(lab, OPERATOR, request_id))
    if key != "s":
        return
    signer = able[0] if len(able) == 1 else await main.pick("Who signs?", [(spans(name), name) for name in able])
    secret = signer and await main.app.push_screen_wait(
        _Passphrase(main.paint, f"Passphrase of {signer}", "enter · esc")
    )
    if secret and (
        outcome := await main.attempt(lambda lab: acting.approve(lab, OPERATOR, request_id, signer, secret), "Signing")
    ):
        main.say(sheets.outcome_text(outcome))


async def evaluate(main: MainScreen) -> None:
    profiles = await main.attempt(lambda lab: installed_profiles(lab.profiles)) or []
    options = [_option(name, "A new agent for each answer") for name in profiles]
    if (
        choice := await main.pick("What answers the cases?", [*options, _option("command", "One of your own")])
    ) is None:
        return
    stop = threading.Event()
    runner = Runner(choice, stop=stop)
    if choice == "command":
        if not (typed := await main.ask("A command that reads a prompt and prints its answer", "rules_eval")):
            return
        try:
            runner = Runner(command=shlex.split(typed), stop=stop)
        except ValueError as error:
            main.say(f"That command can't be read: {error}.", trouble=True)
            return
    try:
        run = await main.attempt(lambda lab: learning.evaluate(lab, OPERATOR, runner), "Testing the rules")
    finally:
        # Or quitting would wait for every case.
        stop.set()
    if run:
        result = to_json(run)
        main.say(sheets.eval_row(result).text, trouble=not result["passed"])


async def release(main: MainScreen) -> None:
    options = [*(_option(*pair) for pair in _CHANNELS.items()), _option("rollback", "Production's release before this")]
    if (choice := await main.pick("Release to which channel?", options)) is None:
        return
    if (channel := next((one for one in _CHANNELS if one == choice), None)) is None:
        await _roll_back(main)
        return
    if (diff := await main.attempt(lambda lab: releases.diff(lab, harness.surroundings(lab), "", ""))) is None:
        return
    sheet, threads = sheets.diff_sheet(diff), [main.thread] * (channel == "trial")
    if await main.tell(sheet.title, lines_of(sheet.rows), {"y": f"Release to {channel}", "n": "No"}) == "y":
        await _submit(
            main, lambda lab, who: releases.release(lab, harness.surroundings(lab), who, channel, threads=threads)
        )


async def _roll_back(main: MainScreen) -> None:
    def preview(lab: Lab) -> dict[str, Any]:
        lock = releases.rollback(lab, THE_OPERATOR, "production", "").lock
        return releases.diff(lab, harness.surroundings(lab), "", lock) | {"to": lock.rollback_to}

    if (diff := await main.attempt(preview)) is None:
        return
    sheet, to = sheets.diff_sheet(diff), diff["to"]
    if await main.tell(sheet.title, lines_of(sheet.rows), {"y": f"Roll back to {to}", "n": "No"}) == "y":
        await _submit(main, lambda lab, who: releases.rollback(lab, who, "production", to))


async def _submit(main: MainScreen, make: Callable[[Lab, str], Act], usual: str = THE_OPERATOR) -> None:
    """Asks who decides, and goes on to the signature where one is needed."""
    known = await main.attempt(lambda lab: rulebook(lab).register.identities())
    if known:
        who = await main.pick("Who decides?", [(spans(name), name) for name in known])
    else:
        who = await main.ask("Who decides? human:NAME or mission_group:NAME", "", text=usual)
    if who is None or not (outcome := await main.attempt(lambda lab: acting.submit(lab, OPERATOR, make(lab, who)))):
        return
    main.say(sheets.outcome_text(outcome))
    if not outcome.applied:
        await sign(main, outcome.request)
