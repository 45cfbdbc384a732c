"""Research programs, laid out."""

from collections.abc import Mapping, Sequence

from cockpit.instruments.score import MAXIMUM
from cockpit.protocol.phrases import minute_of, spoken
from cockpit.threads.judging.programs import Dashboard, Program
from cockpit.threads.sheet import Row, Sheet, bar, cut, heading, note, row

_STATUS_LOOKS = {"active": "accent", "paused": "warn", "completed": "good"}
_FUNNEL_LOOKS = {"killed": "bad", "validated": "good", "under_attack": "warn", "assumption_undermined": "warn"}
_ALWAYS_SHOWN = ("proposed", "active", "under_attack", "killed", "validated")


def list_sheet(found: Sequence[Program]) -> Sheet:
    width = max((len(one.id) for one in found), default=0)
    rows = [
        row(
            f"{one.id:<{width}}  ",
            (f"{one.status:<10}", _STATUS_LOOKS.get(one.status, "muted")),
            (f"{len(one.threads):>2} thread{'s' if len(one.threads) != 1 else ' '}  ", "muted"),
            one.name[:200],
            view=("program", one.id),
        )
        for one in found
    ]
    return Sheet("Programs", rows or [note("None. `cockpit program create --name …` groups threads under one goal.")])


def program_sheet(program: Program) -> Sheet:
    facts = [f"Threads: {', '.join(program.threads) or 'none'}", f"Legal moves: {', '.join(program.moves) or 'none'}"]
    return Sheet(f"{program.id} {program.name}", [*_about(program), *(note(text, "") for text in facts)])


def _about(program: Program) -> list[Row]:
    status = (program.status.capitalize(), _STATUS_LOOKS.get(program.status, "muted"))
    rows = [row(status, program.note and f": {program.note}", wrap=0)]
    return rows + [note(program.description)] * bool(program.description)


def dashboard_sheet(found: Dashboard, latest: int) -> Sheet:
    program, sums = found.program, found.sums
    rows = _about(program) + (heading("Threads") if found.threads else [])
    rows += [
        row(
            f"{cut(one['thread_id'], 36)} {one['total']:>3} {one['grade']} ",
            *bar(one["total"] / MAXIMUM, 15),
            (" closed" * one["closed"], "muted"),
            view=("thread", one["thread_id"]),
        )
        for one in found.threads
    ]
    rows += heading("Hypothesis funnel")
    most = max(10, *sums.funnel.values())
    rows += [
        row(f"{spoken(state):<22}{number:>4} ", bar(number / most, 30, _FUNNEL_LOOKS.get(state, "accent"))[0])
        for state, number in sums.funnel.items()
        if number or state in _ALWAYS_SHOWN
    ]
    rows += heading("Registry health and tests")
    rows += [row(_tally(name, counts), wrap=2) for name, counts in sums.registers.items()]
    rows.append(row(_tally("tests", sums.tests), f"; {sums.with_potency_check} with a potency check", wrap=2))
    rows += heading("Warnings") if sums.warnings else []
    for one in sums.warnings:
        leads_to = ("thread", one.thread_id) if one.thread_id else None
        rows.append(
            row(
                (f"! {one.message} ", "warn"), (one.thread_id and f"in {one.thread_id}", "muted"), wrap=2, view=leads_to
            )
        )
    shown = sums.timeline[-latest:]
    rows += heading("Timeline (UTC)" + f", the last {latest} of {len(sums.timeline)}" * (latest < len(sums.timeline)))
    rows += [
        row(
            (f"{minute_of(event.time)} ", "muted"),
            f"{spoken(event.event)} ",
            (event.item and f"{event.item} ", "bold"),
            event.text and f"{event.text[:120]} ",
            (event.thread_id if len(found.threads) > 1 or not event.item else "", "muted"),
            wrap=17,
        )
        for event in shown
    ]
    return Sheet(f"{program.id} {program.name}", rows)


def _tally(name: str, counts: Mapping[str, int]) -> str:
    parts = ", ".join(f"{number} {spoken(state)}" for state, number in counts.items() if number)
    return f"{name.capitalize()}: {sum(counts.values())}" + (parts and f" ({parts})")
