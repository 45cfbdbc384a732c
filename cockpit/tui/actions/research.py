"""Steering the research: rounds, kills, edits, undo, publishing."""

from __future__ import annotations

import zlib
from functools import partial
from typing import TYPE_CHECKING, Literal

from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol.artifact import Item, as_text
from cockpit.protocol.lifecycle import LIFECYCLES, state_of
from cockpit.protocol.phrases import counted, spoken, tally
from cockpit.threads import directory, review, rounds, sessions
from cockpit.threads.editing import changes, lifecycles
from cockpit.threads.editing.changes import Author, Changed, find_item
from cockpit.threads.record import report
from cockpit.threads.state import Step
from cockpit.tui.actions.prompting import edit_prompt
from cockpit.tui.actions.table import Group
from cockpit.tui.pages.context import prose
from cockpit.tui.text import spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("Research")
_NOT_BY_HAND = ("kill", "refine", "execute")


async def _item(main: MainScreen) -> Item | None:
    """The item under the cursor, if it can still be changed."""
    item_id = main.item_id
    item = await main.attempt(lambda lab: find_item(directory.open_state(lab, main.thread), item_id))
    if item and item.killed:
        main.say(main.with_keys(f"{item.id} is killed. {{undo}} undoes your own kill, and {{exclude}} an agent's."))
    return None if item and item.killed else item


def _report(main: MainScreen, changed: Changed | None) -> None:
    if changed:
        summary = "; ".join(effect.summary() for effect in changed.effects[:3]) or "Nothing changed"
        main.say(f"{summary[:300]}." + main.with_keys(" {undo} undoes it."))


@actions.add("advance", "N", "Open the next round")
async def advance(main: MainScreen) -> None:
    def waiting(lab: Lab) -> tuple[list[str], bool]:
        state = directory.open_state(lab, main.thread)
        return rounds.waiting_for(lab, state), state.round.sealed

    late, blind = await main.model.do(waiting)
    number = main.model.snapshot.round + 1
    about = "Each role gets the artifact, what changed and its lint findings. Add a note if you like."
    if late:
        about = f"{', '.join(late)} did not answer yet. " + (
            "This round is blind, so give your reason for cutting it short." if blind else about
        )
    note = await main.ask(f"Open round {number}", "round", about=list(prose(about, look="warn" if late else "muted")))
    if note is not None:
        details = {"force": note} if late and blind else {"note": note}
        await main.attempt(
            lambda lab: rounds.advance(lab, main.thread, OPERATOR, **details), "Opening the round", draft="round"
        )


@actions.add("publish", "P", "Publish the artifact")
async def publish(main: MainScreen) -> None:
    found = await main.model.do(lambda lab: review.lint(lab, directory.open_state(lab, main.thread), publishing=True))
    errors = [line for one in found.violations if one.severity == "error" for line in prose(one.message, ("✗ ", "bad"))]
    if errors:
        reason = await main.ask(f"Why publish with {counted(len(errors), 'lint error')}?", "publish", about=errors)
    else:
        reason = (
            ""
            if await main.confirm(
                "Publish?", f"Lint: {tally(found.summary)}. A version is recorded, written out and mailed."
            )
            else None
        )
    if reason is not None:
        done = await main.attempt(
            lambda lab: sessions.publish(lab, main.thread, OPERATOR, reason=reason), "Publishing", draft="publish"
        )
        if done:
            main.say(
                f"Published v{done.version}: {done.path}"
                + (f". Your edited copy is {done.kept.name}." if done.kept else "")
            )


@actions.add("kill", "K", "Kill this item", lambda main: main.item_id not in ("", "RT"), "kill")
async def kill(main: MainScreen) -> None:
    if (item := await _item(main)) is None:
        return
    item_id = item.id
    if reason := await main.ask(f"What refutes {item_id}?", draft := f"kill:{item_id}"):
        _report(
            main,
            await main.attempt(
                lambda lab: lifecycles.kill(lab, main.thread, Author(OPERATOR, reason), item_id, None), draft=draft
            ),
        )


@actions.add(
    "edit", "e", "Edit this field or prompt", lambda main: main.line and (main.line.item or main.line.prompt), "edit"
)
async def edit(main: MainScreen) -> None:
    assert main.line
    if main.line.prompt:
        await edit_prompt(main)
        return
    path = main.line.field
    if (item := await _item(main)) is None:
        return
    name, _, key = (path := path or item.section.main).partition(".")
    value = item.mapping(name).get(key) if key else item.fields.get(name)
    if isinstance(value, dict):
        options = [(spans(f"{inner}  ", (as_text(text), "muted")), inner) for inner, text in value.items()]
        if (inner := await main.pick(f"Edit which of {item.id}'s {spoken(name)}?", options)) is None:
            return
        path, value = f"{name}.{inner}", value[inner]
    is_list = name in item.section.fields and item.section.fields[name].kind == "list"
    old = "\n".join(item.strings(name)) if is_list else as_text(value)
    # A draft belongs to the value that it started from, so it can't hide a newer one.
    draft = f"edit:{item.id}:{path}:{zlib.crc32(old.encode(errors='replace'))}"
    text = await main.ask(f"Edit {item.id} {spoken(path)}{', one to a line' * is_list}", draft, text=old)
    if text is not None and text != old and (reason := await main.ask("Why? It is recorded", "")) is not None:
        values = {path: [part.strip() for part in text.split("\n") if part.strip()] if is_list else text}
        job = partial(
            lifecycles.edit, thread=main.thread, author=Author(OPERATOR, reason), item_id=item.id, values=values
        )
        _report(main, await main.attempt(job, draft=draft))


@actions.add(
    "move",
    "w",
    "Move this item to another state",
    lambda main: main.item_id[:1] in ("H", "A", "X", "C"),
    "state",
)
async def move(main: MainScreen) -> None:
    if (item := await _item(main)) is None:
        return
    legal = [one for one in LIFECYCLES[item.section.name].open_to(item) if one.verb not in _NOT_BY_HAND]
    options = [(spans(one.verb, (f"  to {spoken(one.target)}", "muted")), one.verb) for one in legal]
    verb = await main.pick(f"{item.id} is {spoken(state_of(item))}", options, empty="No move is legal from here.")
    if verb and (reason := await main.ask(f"Why {verb} {item.id}?", draft := f"move:{item.id}")) is not None:
        job = partial(
            lifecycles.move,
            thread=main.thread,
            author=Author(OPERATOR, reason),
            section=item.section,
            item_id=item.id,
            verb=verb,
            fields={"reason": reason or None},
        )
        _report(main, await main.attempt(job, draft=draft))


@actions.add(
    "exclude",
    "X",
    "Exclude this delta or message, or restore it",
    lambda main: main.line and (main.line.message or main.line.item),
    "exclude",
)
async def exclude(main: MainScreen) -> None:
    assert main.line
    line = main.line

    def which(lab: Lab) -> tuple[Step, int | None]:
        state = directory.open_state(lab, main.thread)
        if line.message is not None:
            return changes.step_of(state, line.message), line.delta
        return changes.delta_behind(state, find_item(state, line.item), line.field)

    if (found := await main.attempt(which)) is None:
        return
    step, number = found
    message, chosen = step.stamp.message or 0, [number - 1] if number else range(len(step.deltas))
    restoring = step.excluded >= set(chosen)
    named = ", ".join(f"{step.deltas[index].operation} {step.deltas[index].target}" for index in chosen)
    what = f"{step.stamp.author}'s {named[:60]}"
    if reason := await main.ask(f"Why {'restore' if restoring else 'exclude'} {what}?", "exclude"):
        job = partial(
            changes.toggle,
            thread=main.thread,
            author=Author(OPERATOR, reason),
            message=message,
            number=number,
            included=restoring,
        )
        _report(main, await main.attempt(job, draft="exclude"))


async def _undo(action: Literal["undo", "redo"], main: MainScreen) -> None:
    if changed := await main.attempt(lambda lab: changes.undo(lab, main.thread, Author(OPERATOR), action)):
        main.say(f"{action.capitalize()}: " + "; ".join(effect.summary() for effect in changed.effects[:3])[:300])


actions.add("undo", "u", "Undo your last change")(partial(_undo, "undo"))
actions.add("redo", "U", "Redo it")(partial(_undo, "redo"))


@actions.add("export", "", "Export an HTML report")
async def export(main: MainScreen) -> None:
    if written := await main.attempt(lambda lab: report.write(lab, main.thread, "html", None, OPERATOR), "Exporting"):
        main.say(f"Wrote {written.path}" + f", unsigned. {written.why_unsigned}" * (not written.proof))


@actions.add("close_thread", "", "Close this thread, and stop its agents", lambda main: not main.model.snapshot.closed)
async def close(main: MainScreen) -> None:
    if (reason := await main.ask("Close this thread. Add a reason if you like", "")) is not None:
        await main.attempt(lambda lab: sessions.close(lab, main.thread, OPERATOR, reason), "Closing")


@actions.add("reopen", "", "Reopen this thread", lambda main: main.model.snapshot.closed)
async def reopen(main: MainScreen) -> None:
    if (reason := await main.ask("Reopen this thread. Add a reason if you like", "")) is not None:
        await main.attempt(lambda lab: sessions.reopen(lab, main.thread, OPERATOR, reason))


@actions.add("new_thread", "", "Ask a new question")
def new_thread(main: MainScreen) -> None:
    main.cockpit.ask_for_thread()
