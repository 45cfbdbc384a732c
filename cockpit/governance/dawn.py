"""The decisions that people take about rules: at dawn, on a recall, and about consent."""

from typing import get_args

from cockpit.errors import CockpitError, Refused
from cockpit.governance import identity, wording
from cockpit.governance.book import UNDECIDED, Rule, is_recalled, rulebook
from cockpit.governance.dream import rewordable
from cockpit.governance.events import ConsentSet, Content, Decided, Layer, Recalled, Scope, Verdict
from cockpit.lab.lab import Lab


def verdict_named(written: str) -> Verdict:
    plain = "".join(filter(str.isalpha, written.lower()))
    verdicts: tuple[Verdict, ...] = get_args(Verdict)
    if found := next((one for one in verdicts if one.replace("-", "") == plain), None):
        return found
    raise CockpitError("USAGE", f"{written[:40]!r} is not a decision. Use one of: {', '.join(verdicts)}.")


def decision(
    lab: Lab,
    rule_id: str,
    verdict: Verdict,
    approver: str | None,
    *,
    layer: Layer | None = None,
    reason: str = "",
    text: str | None = None,
    scope: Scope | None = None,
) -> Decided:
    who, rule = identity.decider(approver), rulebook(lab).get(rule_id)
    if layer and (verdict == "promote") == (layer == "evidence"):
        raise CockpitError("USAGE", "Only a promotion takes a layer, which is advisory or controlled.")
    content = Content(
        text=rule.content.text if text is None else wording.rule_text(text), scope=scope or rule.content.scope
    )
    return Decided(
        approver=who,
        reason=reason.strip(),
        id=rule.id,
        verdict=verdict,
        layer=layer or ("advisory" if verdict == "promote" else "evidence"),
        hash=rule.content.hash,
        after=rule.decisions,
        edited=None if content == rule.content else content,
    )


def check_decision(lab: Lab, act: Decided) -> None:
    book = rulebook(lab)
    rule = book.get(act.id)
    if is_recalled(lab, rule):
        raise Refused("RECALLED", f"{rule.id} was recalled, and can't come back. `cockpit rules why` says why.")
    if rule.status not in (*UNDECIDED, "promoted"):
        fix = f"Decide on {rule.superseded_by}." if rule.superseded_by else "It returns only with new overrides."
        raise Refused("NOT_A_CANDIDATE", f"{rule.id} is {rule.status}. {fix}")
    if (rule.content.hash, rule.decisions) != (act.hash, act.after):
        raise Refused("STALE_REQUEST", f"{rule.id} has changed since it was reviewed. Read it, and decide again.")
    if act.layer == "controlled" and not act.approver.startswith(identity.GROUP):
        cause = "Controlled rules act unchecked, so only a mission group promotes to that layer."
        raise Refused("NEEDS_MISSION_GROUP", f"{cause} Give --approver mission_group:NAME, or promote to advisory.")
    if act.edited:
        rewordable(lab, rule.id)
    elif rule.status == "promoted" and rule.layer == act.layer:
        raise Refused("NO_CHANGE", f"{rule.id} is {rule.layer} already. `cockpit rules eval` tests it for release.")
    in_force = (entry.id for one in book.latest.values() if one.lock.channel != "shadow" for entry in one.lock.rules)
    if act.verdict != "promote" and rule.id in in_force:
        raise Refused("RELEASED", f"{rule.id} is in force. Withdraw it with `cockpit rules recall`, or roll back.")
    if act.verdict == "promote":
        book.check_not_recalled((act.edited or rule.content).text)


def recall(lab: Lab, rule_id: str, approver: str | None, reason: str) -> Recalled:
    """With it go the rules that say the same under another id."""
    who, rule = identity.decider(approver), rulebook(lab).get(rule_id)
    if not reason.strip():
        raise Refused("NO_REASON", "A recall needs a reason, which the agents are told. Give --reason.")
    return Recalled(approver=who, reason=reason.strip(), rules=_with_twins(lab, [rule]))


def check_recall(lab: Lab, act: Recalled) -> None:
    if all(rulebook(lab).get(rule_id).status == "recalled" for rule_id in act.rules):
        raise Refused("NO_CHANGE", f"{', '.join(act.rules)} was recalled already.")
    # One that was promoted while the request waited would outlive the recall.
    named = [rulebook(lab).get(rule_id) for rule_id in act.rules]
    if not any(_with_twins(lab, [rule]).keys() == act.rules.keys() for rule in named):
        raise Refused("STALE_REQUEST", "The rules that say the same have changed since. Recall it again.")


def consent(lab: Lab, source: str, approver: str | None, reason: str, *, granted: bool) -> ConsentSet:
    who, source = identity.decider(approver), identity.spelled(source)
    learned = [] if granted else _learned_from(lab, source)
    return ConsentSet(
        approver=who,
        reason=reason.strip() or ("" if granted else "A source that it was learned from withdrew consent."),
        source=source,
        granted=granted,
        rules=_with_twins(lab, learned),
    )


def check_consent(lab: Lab, act: ConsentSet) -> None:
    if rulebook(lab).consent.get(act.source) == act.granted:
        raise Refused("NO_CHANGE", f"{act.source} has already {'given' if act.granted else 'withdrawn'} consent.")
    if not act.granted and _with_twins(lab, _learned_from(lab, act.source)).keys() != act.rules.keys():
        raise Refused("STALE_REQUEST", f"What was learned from {act.source} has changed since. Withdraw it again.")


def _with_twins(lab: Lab, rules: list[Rule]) -> dict[str, str]:
    """By id, the hashes of these and of the live rules that repeat one of them."""
    wordings = {text for rule in rules for text in rule.wordings()}
    live = rulebook(lab).having(*UNDECIDED, "promoted")
    twins = [other for other in live if any(wording.repeats(other.content.text, old) for old in wordings)]
    return {one.id: one.content.hash for one in (*rules, *twins)}


def _learned_from(lab: Lab, source: str) -> list[Rule]:
    book = rulebook(lab)

    def rests_on_it(by: str) -> bool:
        vouched = source == identity.THE_OPERATOR and by not in book.consent and book.consents(by, named_only=False)
        return by == source or vouched

    return [
        rule
        for rule in book.rules.values()
        if (rule.status in (*UNDECIDED, "promoted") or (rule.status != "recalled" and book.shipped(rule.id)))
        and any(map(rests_on_it, {rule.proposed.by, *rule.proposed.overrides.values()}))
    ]
