"""How close the thread is to an answer: the funnel, lint, and the tests."""

from collections import Counter

from cockpit.protocol import tables
from cockpit.protocol.lifecycle import FUNNEL_STATES, state_of
from cockpit.protocol.lint import fold
from cockpit.protocol.phrases import counted, spoken
from cockpit.protocol.schema import TESTS
from cockpit.tui.looks import glyphs
from cockpit.tui.page import Line, Page, Ref
from cockpit.tui.pages.context import Context, place_of, prose, to_item
from cockpit.tui.text import Part, padded, spans

_LONGEST_BAR = 12
_MOST_REJECTIONS = 200


def _bar(count: int, most: int) -> str:
    return "█" * max(count > 0, round(count * min(2, _LONGEST_BAR / max(1, most))))


def _state_name(state: str) -> str:
    return "undermined" if state == "assumption_undermined" else spoken(state)


def hypotheses(context: Context, _: str) -> Page:
    funnel, lines = context.status.funnel, []
    most = max(map(len, funnel.values()))
    for state, items in funnel.items():
        look = glyphs.FUNNEL[state]
        if items:
            bar = spans((f"{_state_name(state):<13}", f"bold {look}"), (_bar(len(items), most), look), f" {len(items)}")
            lines.append(Line(bar, to_item(items[0].id)))
        for item in items:
            text = spans((f" {item.id} ", "muted"), (item.title, "strike muted" if item.killed else ""))
            lines.append(Line(text, to_item(item.id), item=item.id, agent=item.added.author))
    total = sum(map(len, funnel.values()))
    title = spans(("Hypotheses", "bold"), f" {total - len(funnel['killed'])} of {total} alive" if total else None)
    return Page(title, lines, "None yet. They appear as the agents answer; {broadcast} prompts them.")


def lint(context: Context, _: str) -> Page:
    state, report = context.state, context.status.lint
    standing, mended = [], []
    answered_at = {step.stamp.author: step.stamp.message or 0 for step in state.steps.values()}
    for remark in reversed([*state.rejections, *state.merged.orphans][-_MOST_REJECTIONS:]):
        about = remark.to_json()
        targets = () if remark.message is None else (Ref("message", str(remark.message)),)
        if answered_at.get(remark.sender, 0) > (remark.message or 0):
            text = spans((f"· {remark.sender} answered again after: {about['message']}", "muted"))
            mended.append(Line(text, targets, agent=remark.sender))
        else:
            text = spans(("✗ rejected ", "bold bad"), f"{remark.sender}: {about['message']}. ", (about["fix"], "muted"))
            standing.append(Line(text, targets, wrap=2, agent=remark.sender))
    findings, counts = [], Counter(found.id for found in report.violations)
    for found, message in fold(report.violations):
        mark, look = glyphs.SEVERITY[found.severity]
        place = place_of(found, state.artifact)
        text = spans(
            (f"{mark} ", look),
            # A narrow panel cuts off the end of the line, which names the other items.
            (f"{counts[found.id]}× ", look) if message != found.message else None,
            (message, "muted" if found.severity == "info" else ""),
            (f"  {found.id} {found.fix}", "muted"),
        )
        findings.append(Line(text, to_item(place), item=place if place == found.item else ""))
    errors, warnings, _info = report.summary.values()
    title = spans(
        ("Lint ", "bold"),
        (counted(errors, "error"), "bad" if errors else "good"),
        (f" · {counted(warnings, 'warning')}", "warn") if warnings else None,
        (f" · {len(standing)} rejected", "bad") if standing else None,
    )
    return Page(title, [*standing, *findings, *mended], "Clean. {publish} publishes the artifact.")


def rounds(context: Context, _: str) -> Page:
    counts = tables.funnel_by_round(context.state.artifact, [one.number for one in context.state.rounds])
    most, lines = max((n for states in counts.values() for n in states.values()), default=0), []
    for number, states in counts.items() if most else ():
        targets = (Ref("diff", f"{f'r{number - 1}' if number - 1 in counts else 0}..r{number}"),)
        lines.append(Line(spans((f"Round {number}", "bold")), targets))
        for state in filter(states.get, FUNNEL_STATES):
            look = glyphs.FUNNEL[state]
            lines.append(
                Line(
                    spans(
                        (f"  {_state_name(state):<13}", look), (_bar(states[state], most), look), f" {states[state]}"
                    ),
                    targets,
                )
            )
    return Page(
        spans(("Funnel by round", "bold")), lines, "No hypotheses yet. {broadcast} prompts the agents.", previews=True
    )


def matrix(context: Context, _: str) -> Page:
    artifact, lines = context.state.artifact, []
    rows, tests = tables.matrix(artifact), artifact.live(TESTS)
    if rows and tests:
        lines.append(Line(spans(" " * 22, *((f"{test.id:>5}", "bold") for test in tests))))
        for item, cells in rows:
            marks: list[Part] = [
                (f"{glyphs.VERDICT[cell.verdict][0]:>5}", glyphs.VERDICT[cell.verdict][1]) for _, cell in cells
            ]
            name = (padded(f"{item.id} {item.title}", 22), "strike muted" if item.killed else "")
            lines.append(
                Line(spans(name, *marks, ("  killed", "bad") if item.killed else None), to_item(item.id), item=item.id)
            )
        lines += [
            Line(),
            *prose("  ".join(f"{mark} {name}" for name, (mark, _) in glyphs.VERDICT.items()), look="muted"),
        ]
    for place, test in enumerate(tests if rows else ()):
        lines += [
            Line(),
            Line(
                spans((f"{test.id} {test.title}", "bold"), (f"  {state_of(test)}", "muted")),
                to_item(test.id),
                item=test.id,
            ),
        ]
        for item, cells in rows:
            if (cell := cells[place][1]).expected:
                mark, look = glyphs.VERDICT[cell.verdict]
                lines += prose(
                    cell.expected, (f"  {mark} {item.id} ", look), indent=4, item=test.id, targets=to_item(test.id)
                )
    return Page(
        spans(("Hypotheses by tests", "bold")),
        lines,
        "It needs a hypothesis and a test. {advance} opens a round to get them.",
    )
