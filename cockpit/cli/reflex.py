"""`cockpit reflex`: the modes, the Gate, and the record of decisions."""

import os
from collections import deque
from pathlib import Path
from typing import Any

from cockpit.cli import reflex_texts  # noqa: F401
from cockpit.cli.framework import Answer, Call, arg, clipped, command, path, positive, table
from cockpit.cli.guards import operator_only
from cockpit.lab.settings import REFLEXES

_POLICY = arg("--policy", "a policy file to use in place of the lab's", type=path, metavar="FILE")


@command("reflex", "Show each reflex's mode, and how far it reaches on each CLI")
@command("reflex status", "Show each reflex's mode, and how far it reaches on each CLI")
def status(call: Call) -> Answer:
    from cockpit.threads.reflexes.reach import by_profile

    settings, reach = call.lab.settings.reflexes, by_profile(call.lab)
    rows = [[name, settings.mode(name), *(one[name].level for one in reach.values())] for name in REFLEXES]
    found = [
        {"name": name, "mode": settings.mode(name), "reach": {cli: one[name]._asdict() for cli, one in reach.items()}}
        for name in REFLEXES
    ]
    extras = f"Auto-approve is {'on' if settings.auto_approve else 'off'}. The judge is {settings.judge or 'not set'}."
    how = 'Set a mode in cockpit.toml, under [reflexes], as gate = "active".'
    text = "\n".join([table([["", "mode", *reach], *rows]), "", extras, how])
    return Answer({"reflexes": found, "auto_approve": settings.auto_approve, "judge": settings.judge or None}, text)


@command(
    "reflex gate",
    "Judge a tool call, in any mode. Nothing is run or recorded",
    arg("--file", "JSON with tool_name, tool_input and cwd; - reads standard input", type=path, metavar="ACTION.json"),
    arg("--command", "a shell command to judge instead, as if run in this folder", dest="script", metavar="TEXT"),
    arg("--agent", "whose action it is (default: this pane's agent)", metavar="NAME"),
    _POLICY,
)
def gate(call: Call) -> Answer:
    from cockpit.cli.framework import usage_error
    from cockpit.lab.files import MIB, read_json
    from cockpit.threads.reflexes.gating import try_action

    if (call.args.file is None) == (call.args.script is None):
        raise usage_error("Give either --file ACTION.json or --command TEXT.")
    if call.args.file:
        given = read_json(call.args.file, 16 * MIB, "an action")
    else:
        given = {"tool_name": "Bash", "tool_input": {"command": call.args.script}, "cwd": os.getcwd()}
    agent = call.args.agent or os.environ.get("COCKPIT_AGENT", "")
    ruling = try_action(given, call.args.lab, agent, _absolute(call.args.policy))
    return Answer(ruling.to_json(), "\n".join([ruling.verdict, *(f"  {reason}" for reason in ruling.reasons)]))


@command(
    "reflex log",
    "List the latest decisions, with their inputs in --json",
    arg("--reflex", "only this reflex's", choices=REFLEXES, type=str.lower),
    arg("--limit", "how many (default: 20)", type=positive, default=20, metavar="N"),
)
def log(call: Call) -> Answer:
    from cockpit.reflexes.decisions import decisions
    from cockpit.threads.reflexes.hindsight import entry

    latest = deque(decisions(call.lab, _scope(call), call.args.reflex or ""), maxlen=call.args.limit)
    found = [entry(*one) for one in latest]
    rows = (
        [
            f"#{one['seq']}",
            one["agent"],
            one["reflex"],
            one["mode"],
            one["verdict"],
            clipped(one["subject"] if one["reflex"] == "gate" else "; ".join(one["reasons"]), 44),
        ]
        for one in found
    )
    return Answer(found, table(rows, "No reflex has decided anything yet."))


@command("reflex report", "Show what the reflexes decided, and where they and you differed")
def report(call: Call) -> Answer:
    from cockpit.threads.reflexes import hindsight

    found = hindsight.report(call.lab, _scope(call))
    rows = ([one["name"], one["mode"], hindsight.tally(one["verdicts"])] for one in found["reflexes"])
    lines = [table(rows), "", *hindsight.remarks(found)]
    for heading, these in hindsight.grouped(found):
        lines += ["", f"{heading}:", *(line for one in these for line in _described(one, one["reasons"]))]
    return Answer(found, "\n".join(lines))


@command(
    "reflex replay",
    "Try today's rules, a policy or other settings on past actions, without running any",
    _POLICY,
    arg("--reflex", "only this reflex's", choices=[one for one in REFLEXES if one != "verify"], type=str.lower),
    arg("--set", "try focus_characters, pulse_repeats or pulse_rounds", action="append", metavar="KEY=VALUE"),
)
def replay(call: Call) -> Answer:
    from cockpit.threads.reflexes import hindsight, replaying

    tried = {key.strip(): value.strip() for key, _, value in (one.partition("=") for one in call.args.set or ())}
    found = replaying.replay(call.lab, _scope(call), _absolute(call.args.policy), call.args.reflex or "", tried)
    rows = (
        [one["name"], one["policy"], str(one["replayed"]), str(one["changed"]), hindsight.tally(one["verdicts"])]
        for one in found["reflexes"]
    )
    lines = [table([["", "policy", "replayed", "changed", "now"], *rows]), ""]
    for one in found["changes"]:
        change = f"{one['verdict']} → {one['now']['verdict']}" + (
            f" (you {one['operator']})" if one["operator"] else ""
        )
        lines += _described(one, [f"{one['reflex']} {change}: {'; '.join(one['now']['reasons'])}".rstrip(": ")])
    return Answer(found, "\n".join(lines))


def _scope(call: Call) -> str | None:
    operator_only(call, "reads the reflexes' decisions")
    return call.named_thread


def _absolute(given: Path | None) -> Path | None:
    return given.absolute() if given else None


def _described(one: dict[str, Any], reasons: list[str]) -> list[str]:
    return [
        f"  #{one['seq']} {one['agent']}: {clipped(one['subject'], 60)}",
        *(f"      {reason}" for reason in reasons),
    ]
