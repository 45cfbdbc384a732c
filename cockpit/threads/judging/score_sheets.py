"""The score, the feedback and the leaderboard, laid out."""

from itertools import groupby

from cockpit.instruments.gates import GATES
from cockpit.instruments.rubric import Card
from cockpit.instruments.score import MAXIMUM, Scored
from cockpit.protocol.phrases import counted, spoken
from cockpit.threads.judging.leaderboard import Leaderboard
from cockpit.threads.judging.marking import Scorecard
from cockpit.threads.sheet import BLANK, Row, Sheet, bar, cut, heading, note, row

_MOST_FAULTS = 20


def headline(found: Scorecard) -> str:
    failed = len(found.failed_gates)
    gates = f", {counted(failed, 'gate')} failed" if failed else ""
    return f"Score {found.score.total}/{MAXIMUM}, grade {found.score.grade}{gates}"


def score_sheet(found: Scorecard) -> Sheet:
    dimensions = found.score.dimensions
    rows = [
        row(f"{one.dimension.name:<28}{one.points:>3}/{one.maximum} ", *bar(one.points / one.maximum, one.maximum))
        for one in dimensions
    ]
    rows += [*heading("Worth most"), *_changes(found), *heading("Gates"), *_gates(found)]
    rows += [row((f"! {warning}", "warn"), wrap=2, view=("operators", "")) for warning in found.warnings]
    rows += [line for one in dimensions for line in _reasons(one)]
    return Sheet(headline(found), rows + [line for card in found.cards for line in _card(card)])


def feedback_sheet(found: Scorecard) -> Sheet:
    faults = [*heading("Gates"), *_gates(found)] if found.faults else []
    return Sheet(headline(found), [*_changes(found), *faults])


def _changes(found: Scorecard) -> list[Row]:
    return [
        row(
            (f"+{mark.missing} ", "good"),
            mark.change,
            (f" For the {spoken(mark.criterion.role)}.", "muted"),
            wrap=3,
            item=next(iter(mark.lacking), ""),
        )
        for mark in found.score.best_changes()
    ] or [note("No change would add a point.")]


def _gates(found: Scorecard) -> list[Row]:
    rows = []
    for gate, rule in GATES.items():
        faults = [fault for fault in found.faults if fault.gate == gate]
        rows.append(row(("✗ ", "bad") if faults else ("✓ ", "good"), rule))
        rows += [row(f"  {f.reason}", (f" ({f.author})", "muted"), wrap=4, item=f.item) for f in faults[:_MOST_FAULTS]]
        rows += [note(f"  and {len(faults) - _MOST_FAULTS} more")] * (len(faults) > _MOST_FAULTS)
    return rows


def _reasons(scored: Scored) -> list[Row]:
    rows = heading(f"{scored.dimension.name} {scored.points}/{scored.maximum}")
    for mark in scored.marks:
        look = "warn" if mark.missing else "good"
        first = next(iter(mark.items or mark.lacking), "")
        rows.append(row((f"{mark.points}/{mark.criterion.points} ", look), mark.reason, wrap=4, item=first))
    return [*rows, row((f"    Unscored: {scored.dimension.unscored}", "muted"), wrap=4)]


def _card(card: Card) -> list[Row]:
    points = f"{card.points:g}/{card.maximum:g}" if card.maximum else "nothing to score yet"
    rows = heading(f"{card.agent}, {spoken(card.role) or 'no role'}: {points}" + ", fails a gate" * bool(card.faults))
    for one in card.ratings:
        level = "unscored" if one.level is None else f"{one.level:.2g}/{one.top} ×{one.weight:g}"
        first = next(iter(one.items), "")
        rows.append(row(f"{one.name:<26}{level:<12}", (one.reason, "muted"), wrap=38, item=first))
    return rows + [row((f"! {warning}", "warn"), wrap=2) for warning in card.warnings]


def leaderboard_sheet(board: Leaderboard) -> Sheet:
    rows = [
        row(
            f"{one['rank']:>3} {cut(one['thread_id'], 36)} {one['total']:>3} {one['grade']} ",
            *bar(one["total"] / MAXIMUM, 15),
            (f" ✗ {len(one['failed_gates'])} of 5 gates" if one["failed_gates"] else "", "bad"),
            view=("thread", one["thread_id"]),
        )
        for one in board.threads
    ] or [note("This lab has no thread yet.")]
    if len(board.threads) < board.thread_count:
        rows.append(note(f"    and {board.thread_count - len(board.threads)} more; --limit shows them"))
    for role, agents in groupby(board.agents, key=lambda one: one["role"]):
        rows += heading(spoken(role).capitalize())
        rows += [
            row(
                f"{one['rank']:>3} {cut(one['agent'] + ' (scripted)' * one['scripted'], 25)} {one['percent']:>3.0f}% ",
                *bar(one["percent"] / 100, 15),
                (f" {counted(one['threads'], 'thread')}", "muted"),
                (f", {one['disqualified']} disqualified" if one["disqualified"] else "", "bad"),
            )
            for one in agents
        ]
    if board.agents:
        rows += [BLANK, note("An agent's mean share of its rubric. A thread where it fails a gate counts as 0.")]
    return Sheet("Leaderboard", rows)
