"""Rules about what the assumptions, the anomalies and the critiques must say."""

import re

from cockpit.protocol.lint.engine import Findings, RuleSet, Subject
from cockpit.protocol.notation import is_scale_check
from cockpit.protocol.schema import (
    ANOMALIES,
    ASSUMPTIONS,
    CRITIQUES,
    ids_in,
)

rules = RuleSet()

rules.at_least("EA-001", ASSUMPTIONS, 3, "unstated ones can't be checked")
rules.require("EA-003", ASSUMPTIONS, "statement", "what is being assumed")
rules.require("WA-001", ASSUMPTIONS, "load", "what falls if it is false")
rules.require("WA-002", ASSUMPTIONS, "test", "how to check it")
rules.known_status("IA-001", ASSUMPTIONS)


@rules.add(
    "EA-002",
    "One assumption is a scale check: the orders of magnitude must work out.",
    'ADD an assumption with "scale_check": true and a calculation.',
)
def _scale_check(subject: Subject) -> Findings:
    if not any(map(is_scale_check, subject.live(ASSUMPTIONS))):
        yield None, "No assumption is a scale check"


@rules.add("WA-003", "A scale check shows its calculation.", "EDIT it to set calculation.")
def _calculation(subject: Subject) -> Findings:
    for item in filter(is_scale_check, subject.live(ASSUMPTIONS)):
        if not item.text("calculation"):
            yield item.id, f"{item.id} is a scale check with no calculation"


@rules.add("WA-101", "A calculation has numbers in it.", "EDIT calculation to give quantities and units.")
def _numbers(subject: Subject) -> Findings:
    for item in subject.live(ASSUMPTIONS):
        if item.text("calculation") and not re.search(r"\d", item.text("calculation")):
            yield item.id, f"{item.id}'s calculation has no number"


@rules.add("WA-004", "An assumption is linked to what rests on it.", 'EDIT it to set "affects": ["H1", "T2"].')
def _unlinked(subject: Subject) -> Findings:
    relied_on = {item_id for item in (*subject.all_live, *subject.rivals) for item_id in item.strings("assumptions")}
    for item in subject.live(ASSUMPTIONS):
        named = {*item.strings("affects"), *ids_in(item.text("load"))} - {item.id}
        if item.id not in relied_on and not named & subject.artifact.items.keys():
            yield item.id, f"{item.id} is linked to no hypothesis or test"


rules.require("WX-001", ANOMALIES, "observation", "what was seen")
rules.require("WX-002", ANOMALIES, "conflicts_with", "what it contradicts")
rules.known_status("IX-001", ANOMALIES)


@rules.add("WX-003", "An anomaly is closed only with a reason.", "EDIT it to set resolution_plan.")
def _swept_away(subject: Subject) -> Findings:
    for item in subject.live(ANOMALIES):
        reasons = [item.text(name) for name in ("resolution_plan", "resolved_by", "reason")]
        if item.state.lower().startswith(("resolved", "deferred")) and not any(reasons):
            yield item.id, f"{item.id} is {item.state[:20]} with no reason"


rules.at_least("EC-001", CRITIQUES, 2, "the framing needs attacking too")
rules.require("EC-002", CRITIQUES, "attack", "what is wrong")
rules.require("WC-002", CRITIQUES, "evidence", "what would show it to be right")
rules.require("IC-001", CRITIQUES, "current_status", "where it stands")


@rules.add(
    "WC-001",
    "One critique offers a real third alternative, not only doubt.",
    'ADD a critique with "real_third_alternative": true and a proposed_alternative.',
)
def _real_alternative(subject: Subject) -> Findings:
    if not any(item.fields.get("real_third_alternative") is True for item in subject.live(CRITIQUES)):
        yield None, "No critique offers a real third alternative"
