"""Which of the method's operators a thread has used. Naming one is not using it."""

from cockpit.instruments.operators import cards
from cockpit.instruments.substance import says
from cockpit.instruments.work import Work, has_potency_check, is_worked

# A thread with fewer items has hardly begun.
_FEWEST_ITEMS = 10


def used(work: Work, applied: dict[str, list[str]]) -> dict[str, list[str]]:
    """By operator, the items that its card was applied to, and those that show its work."""
    shown = {
        "exclusion_test": work.telling,
        "object_transpose": [test for test in work.tests if says(test, "system")],
        "paradox_hunt": [anomaly for anomaly in work.anomalies if work.explainers(anomaly)],
        "exception_quarantine": list(filter(work.conflicts, work.anomalies)),
        "theory_kill": list(filter(work.is_reasoned, work.kills)),
        "materialize": list(filter(work.separates, work.predictions)),
        "diy": [test for test in work.tests if says(test, "command")],
        "scale_check": list(filter(is_worked, work.assumptions)),
        "potency_check": list(filter(has_potency_check, work.tests)),
    }
    found = {card: [*applied.get(card, ()), *(item.id for item in shown.get(card, ()))] for card in cards()}
    return {card: list(dict.fromkeys(items)) for card, items in found.items() if items}


def warnings(work: Work, operators: dict[str, list[str]]) -> list[str]:
    if len(work.counted) < _FEWEST_ITEMS or 2 * len(operators) >= len(cards()):
        return []
    unused = ", ".join([card.name for card in cards().values() if card.id not in operators][:3])
    return [f"Under half of the operators used: {len(operators)} of {len(cards())}. Untried ones include {unused}"]
