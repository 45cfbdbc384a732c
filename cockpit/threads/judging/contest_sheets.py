"""The arena, the next best test, confidence, what-if and calibration, laid out."""

from collections.abc import Sequence

from cockpit.instruments.arena import Arena, Cell
from cockpit.instruments.beliefs import Contest
from cockpit.instruments.calibration import Bin, Calibration
from cockpit.instruments.confidence import Course, Move, Outlook
from cockpit.instruments.information import CAVEAT, Ranking, entropy
from cockpit.threads.judging import planning
from cockpit.threads.sheet import BLANK, Part, Row, Sheet, bar, cut, heading, note, percent, row

_NO_HYPOTHESIS = "There is no live hypothesis yet. The agents add them, or `cockpit hypothesis create`."
_STATUS_LOOKS = {"champion": "bold good", "active": "accent", "suspended": "muted", "eliminated": "bad"}
_TESTS_A_BLOCK = 4
_AXIS = 30


def arena_sheet(found: Arena) -> Sheet:
    rows = [note(found.verdict, "")]
    # Names take the room that missing tests leave.
    width = min(36, 22 + 7 * max(0, _TESTS_A_BLOCK - len(found.tests)))
    for start in range(0, len(found.tests) or 1, _TESTS_A_BLOCK) if found.competitors else ():
        block = slice(start, start + _TESTS_A_BLOCK)
        names = "".join(f"{one.test.id:>7}" for one in found.tests[block])
        rows += heading(f"{'':<{width}} {'Status':<10} Score Survived{names}")
        rows += [
            row(
                f"{cut(f'{one.hypothesis.id} {one.hypothesis.title}', width)} ",
                (f"{one.status:<10}", _STATUS_LOOKS[one.status]),
                f" {one.score:>5g} {f'{one.survived} of {one.faced}':>8}",
                *map(_cell, one.cells[block]),
                item=one.hypothesis.id,
            )
            for one in found.competitors
        ]
    if found.competitors and found.tests:
        legend = "✓ confirmed  ✗ refuted  ○ pending  · silent. Points are the stated boldness: "
        rows += [BLANK, note(f"{legend}vague 1, specific 1.5, precise 2, surprising 3.")]
    if rated := [(one, one.power) for one in found.tests if one.power is not None]:
        rows += heading("Pairs of rivals that each test tells apart, guessed from the wording")
        for one, power in rated:
            name = cut(f"{one.test.id} {one.test.title}", width)
            flag = (f" ! {one.flag}" if one.flag else "", "warn")
            rows.append(row(f"{name} ", *bar(power, 10), f" {power:>4.0%}", flag, wrap=4, item=one.test.id))
    return Sheet("Arena", rows + _warnings(found.notes))


def _cell(cell: Cell) -> Part:
    text, look = {
        "confirmed": (f"{cell.points:+g} ✓", "good"),
        "refuted": (f"{cell.points:+g} ✗", "bad"),
        "pending": ("○", "accent"),
    }.get(cell.result, ("·", "muted"))
    return f"{text:>7}", look


def _warnings(texts: Sequence[str]) -> list[Row]:
    return [BLANK, *(row((f"! {text}", "warn"), wrap=2) for text in texts)] if texts else []


def priors_sheet(contest: Contest) -> Sheet:
    return Sheet("Priors", _beliefs(contest) if contest.hypotheses else [note(_NO_HYPOTHESIS)])


def _beliefs(contest: Contest) -> list[Row]:
    rows = [row((f"{'Hypothesis':<32} Prior      Now", "bold"))]
    for one in planning.beliefs_json(contest):
        name, chance = cut(f"{one['hypothesis']} {one['name']}", 32), one["probability"]
        why_none = "has no live rival" if one["hypothesis"] in contest.rivals else one["state"]
        now = [("     " + why_none, "muted")] if chance is None else [f"{percent(chance):>4} ", *bar(chance, 20)]
        marked = ("     " if one["stated"] is None else " set ", "info")
        rows.append(row(f"{name} {percent(one['prior']):>5}", marked, *now, item=one["hypothesis"]))
    return rows + [note(text) for text in planning.prior_notes(contest)]


def ranking_sheet(contest: Contest, ranking: Ranking) -> Sheet:
    rows = [note(ranking.headline, "")]
    if ranking.tests:
        rows += heading(f"{'Open test':<32}  Bits  Cost  Bits for the cost")
    for one in ranking.tests:
        name, share = cut(f"{one.test.id} {one.test.title}", 32), one.value / (ranking.tests[0].value or 1)
        figures = f"{name} {one.bits:>5.2f} {one.cost:>5} {one.value:>5.2f} "
        rows += [row(figures, *bar(share, 20), item=one.test.id)]
        rows += [row((f"   {one.reason}", "muted"), wrap=3, item=one.test.id)]
    if contest.hypotheses:
        rows += [BLANK, *_beliefs(contest)]
    rows += _warnings([*(guess for one in ranking.tests for guess in one.guesses), *contest.unbound()])
    if ranking.tests:
        rows += [BLANK, note(f"{entropy(contest.probabilities.values()):.2f} bits are left to learn. {CAVEAT}")]
    return Sheet("Next best test", rows)


def _standing(course: Course, value: float) -> Row:
    item = course.hypothesis
    name = (f"{cut(f'{item.id} {item.title}', 32)} ", "muted" if item.killed else "bold")
    chart = bar(value / 100, 20, "bad" if item.killed else "accent")
    return row(name, f"{value:>3.0f} ", *chart, (" killed" * item.killed, "bad"), item=item.id)


def _move(move: Move, lead: str = "") -> Row:
    look = {"supports": "good", "challenges": "bad"}.get(move.effect, "muted")
    return row((f"   {move.before:.0f} → {move.after:.0f} ", look), lead + move.reason, wrap=3, item=move.test.id)


def confidence_sheet(contest: Contest, courses: Sequence[Course]) -> Sheet:
    rows = []
    for course in courses:
        rows += [_standing(course, course.end), *map(_move, course.moves)]
        rows += [] if course.moves else [note("   its prior: no result is bound to it")]
    caveat = "A rule of thumb from 0 to 100, for each hypothesis on its own. It is not a probability."
    rows = [*rows, *_warnings(contest.unbound()), BLANK, note(caveat)] if rows else [note(_NO_HYPOTHESIS)]
    return Sheet("Confidence", rows)


def what_if_sheet(outlooks: Sequence[Outlook]) -> Sheet:
    rows = []
    for one in outlooks:
        rows += [_standing(one.scenario, one.scenario.end), *(_move(move, "if ") for move in one.scenario.moves)]
        rows += [
            row(
                f"   {cut(f'{swing.test.id} {swing.test.title}', 29)} ",
                (f"{swing.supports:>3.0f} if it supports", "good"),
                (f" {swing.challenges:>3.0f} if not ", "bad"),
                ("*" * swing.stars, "accent"),
                item=swing.test.id,
            )
            for swing in one.swings
        ]
        cases = f"best case {one.best:.0f}, worst case {one.worst:.0f}" if one.swings else "no open test speaks of it"
        rows += [note(f"   {cases}"), BLANK]
    caveat = "Confidence by the protocol's rule of thumb. Stars show how far a result could swing it."
    return Sheet("What if", [*rows, note(caveat if rows else _NO_HYPOTHESIS)])


def calibration_sheet(everyone: Sequence[Calibration]) -> Sheet:
    rows = []
    for one in everyone:
        brier = "" if one.brier is None else f"  Brier {one.brier:.3f}"
        counts = (f"  {one.settled} settled of {len(one.forecasts)} locked", "muted")
        rows += [row((one.name, "bold"), brier, counts), note(one.message, "")]
        rows += [row((f"{'Said':>8}  {'0%':<{_AXIS - 3}}100%  Came true", "muted"))] * bool(one.bins)
        rows += [*map(_reliability, one.bins), BLANK]
    if any(one.bins for one in everyone):
        legend = "○ is what was said and ● what came true; a lone ● is both. Brier: 0 is perfect, 0.25 a coin toss."
    else:
        legend = "`cockpit prediction lock` seals a probability before its test is run."
    return Sheet("Calibration", [*rows, note(legend)])


def _reliability(one: Bin) -> Row:
    said, seen = round(one.stated * _AXIS), round(one.observed * _AXIS)
    marks = dict.fromkeys(range(min(said, seen), max(said, seen)), ("─", "warn"))
    marks |= {said: ("○", "accent")} | {seen: ("●", "bold")}
    axis = (marks.get(place, ("·", "muted")) for place in range(_AXIS + 1))
    label = f"{100 * one.low:.0f}-{one.high:.0%}"
    return row(f"{label:>8}  ", *axis, f"  {round(one.observed * one.predictions)} of {one.predictions}")
