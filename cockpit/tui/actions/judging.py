"""Judging a thread: the instruments' views, feedback, priors, verdicts and programs."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol.artifact import Item
from cockpit.protocol.links import expected_of
from cockpit.protocol.phrases import counted
from cockpit.threads.directory import state_of
from cockpit.threads.editing import lifecycles
from cockpit.threads.editing.changes import Author
from cockpit.threads.findings import predictions
from cockpit.tui.actions.table import Group
from cockpit.tui.page import Ref
from cockpit.tui.pages.context import prose
from cockpit.tui.text import spans

if TYPE_CHECKING:
    from cockpit.instruments.beliefs import Contest
    from cockpit.instruments.confidence import Effect
    from cockpit.tui.main import MainScreen

actions = Group("Instruments")
_VIEWS = ("score", "next_test", "arena", "confidence", "calibration", "leaderboard", "programs")
_EFFECTS: dict[str, Effect] = {"s": "supports", "c": "challenges", "i": "inconclusive"}


actions.add_charts(*_VIEWS)


async def _contest(main: MainScreen) -> Contest:
    from cockpit.threads.judging import planning

    def read(lab: Lab) -> Contest:
        """With a copy of the artifact, since the worker goes on changing its own."""
        found = planning.contest(lab, state_of(lab, main.thread))
        return replace(found, artifact=found.artifact.scratch())

    return await main.model.do(read)


async def _choose(main: MainScreen, title: str, items: list[Item], empty: str) -> Item | None:
    """The one under the cursor, or else the operator's pick."""
    here = next((item for item in items if item.id == main.item_id), None)
    return here or await main.pick(title, [(spans(f"{item.id} {item.title}"), item) for item in items], empty=empty)


@actions.add("feedback", "", "Send the agents feedback on the score")
async def feedback(main: MainScreen) -> None:
    from cockpit.threads.judging import score_sheets, scoring
    from cockpit.tui.pages.sheets import lines_of

    sheet = score_sheets.feedback_sheet(
        await main.model.do(lambda lab: scoring.scorecard(lab, state_of(lab, main.thread)))
    )
    choice = await main.tell(sheet.title, lines_of(sheet.rows), {"s": "Send each agent its part"})
    if choice == "s" and (
        sent := await main.attempt(lambda lab: scoring.send_feedback(lab, main.thread, OPERATOR, []))
    ):
        main.say(f"Feedback is on its way to {counted(len(sent), 'agent')}.")


@actions.add("prior", "", "Set a hypothesis's prior")
async def prior(main: MainScreen) -> None:
    from cockpit.threads.judging import planning

    contest = await _contest(main)
    if (item := await _choose(main, "Whose prior?", contest.hypotheses, "There is no hypothesis yet.")) is None:
        return
    about = f"It is {contest.priors[item.id]:.0%}. Write 0.6 or 60%, or “even” for an even share of what is left."
    if written := await main.ask(f"The prior of {item.id}", "", about=list(prose(about, look="muted"))):
        value = None if written.strip().lower() == "even" else predictions.read_probability(written)
        if await main.attempt(lambda lab: planning.set_priors(lab, main.thread, OPERATOR, {item.id: value})):
            _show_unless_shown(Ref("next_test"), main)


def _show_unless_shown(ref: Ref, main: MainScreen) -> None:
    if all(slot.ref != ref for slot in main.workspace.arrangement.slots):
        main.show_chart(ref)


@actions.add("what_if", "", "What if: suppose results, and see the confidence")
async def what_if(main: MainScreen) -> None:
    from cockpit.instruments import confidence
    from cockpit.threads.judging.contest_sheets import what_if_sheet
    from cockpit.tui.pages.sheets import lines_of

    contest = await _contest(main)
    live = [item for item in contest.hypotheses if item.id in contest.rivals]
    item = await _choose(main, "What if, for", live, "There is no live hypothesis.")
    assumed: list[tuple[Item, Effect]] = []
    while item:
        outlook = confidence.what_if(contest, item, assumed)
        test = outlook.swings[0].test if outlook.swings else None
        choices = {key: f"Suppose {test.id}: {effect}" for key, effect in _EFFECTS.items()} if test else {}
        choice = await main.tell("What if", lines_of(what_if_sheet([outlook]).rows), choices)
        if test is None or choice not in _EFFECTS:
            return
        assumed.append((test, _EFFECTS[choice]))


@actions.add("bind", "", "Bind a test's result: say which hypotheses it matched")
async def bind(main: MainScreen) -> None:
    from cockpit.instruments import trials
    from cockpit.protocol.artifact import as_text

    contest = await _contest(main)
    if (test := await _choose(main, "Which result?", contest.results, "No test has a result yet.")) is None:
        return
    seen, expected = test.text("result") or as_text(test.mapping("last_run").get("summary")), trials.expected(test)
    for item in (item for item in contest.hypotheses if item.id in expected):
        wanted = expected_of(test, item.id)
        lines = [*prose(wanted, ("Expected: ", "muted")), *prose(seen or test.state, ("Seen: ", "muted"))]
        choice = await main.tell(f"{item.id} {item.title}", lines, {"m": "Matched", "v": "Violated", "s": "Skip"})
        if choice is None:
            return
        if choice != "s":
            ids: dict[str, Any] = {"thread": main.thread, "test_id": test.id, "hypothesis_id": item.id}
            if not await main.attempt(partial(lifecycles.bind, author=Author(OPERATOR), matched=choice == "m", **ids)):
                return
    _show_unless_shown(Ref("arena"), main)


@actions.add("new_program", "", "Start a research program")
async def new_program(main: MainScreen) -> None:
    from cockpit.threads.judging import programs

    def start(lab: Lab, name: str) -> str:
        with lab.ledger.transaction():
            return programs.set_member(
                lab, OPERATOR, programs.create(lab, OPERATOR, name).id, main.thread, member=True
            ).id

    about = list(prose("This thread becomes its first.", look="muted"))
    name = await main.ask("The program's goal, in a few words", "program", about=about)
    if name and (program_id := await main.attempt(partial(start, name=name), draft="program")):
        main.show_chart(Ref("program", program_id))


@actions.add("change_program", "", "Change a program: add or remove this thread, pause, resume or end it")
async def change_program(main: MainScreen) -> None:
    from cockpit.threads.judging import programs

    going = await main.model.do(lambda lab: [one for one in programs.programs(lab).all.values() if one.moves])
    options = [(spans(f"{one.id} {one.name}", (f"  {one.status}", "muted")), one) for one in going]
    empty = main.with_keys("No program is active or paused. Choose {new_program}.")
    if (program := await main.pick("Which program?", options, empty=empty)) is None:
        return
    joins = main.thread not in program.threads
    verbs = {"member": f"{'Add' if joins else 'Remove'} this thread"} | {one: one.capitalize() for one in program.moves}
    if (verb := await main.pick(program.id, [(spans(text), verb) for verb, text in verbs.items()])) is None:
        return
    if verb == "member":
        done = await main.attempt(lambda lab: programs.set_member(lab, OPERATOR, program.id, main.thread, member=joins))
    else:
        question = "What did it find?" if verb == "complete" else f"Why {verb} {program.id}?"
        if (note := "" if verb == "resume" else await main.ask(question, f"program:{verb}")) is None:
            return
        done = await main.attempt(
            lambda lab: programs.move(lab, OPERATOR, program.id, verb, note), draft=f"program:{verb}"
        )
    if done:
        _show_unless_shown(Ref("program", program.id), main)
