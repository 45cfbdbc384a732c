"""The dream: recurring overrides become candidates, with no model and no authority."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from cockpit.errors import Refused
from cockpit.governance import identity, wording
from cockpit.governance.book import UNDECIDED, Rule, consents, rulebook
from cockpit.governance.events import CandidateProposed, CandidateReworded, Content, Scope, content_hash
from cockpit.governance.overrides import Override
from cockpit.lab.lab import Lab

_DREAMER = "dream:cockpit"
_MOST_REASONS = 3
_REASON_CHARACTERS = 500
_EXAMPLE_CHARACTERS = 200
_MOST_PROPOSALS = 20


@dataclass
class Dreamt:
    candidates: list[Rule] = field(default_factory=list)
    read: int = 0
    # By source, the overrides that were not read for want of consent.
    unread: Counter[str] = field(default_factory=Counter)
    # The recalled rules that a group would have repeated.
    blocked: list[str] = field(default_factory=list)


def consenting(lab: Lab, overrides: Sequence[Override]) -> list[Override]:
    allowed = {source for source in {one.by for one in overrides} if consents(lab, source)}
    return [one for one in overrides if one.by in allowed]


def dream(lab: Lab, actor: str, overrides: Sequence[Override], roles: Collection[str], least: int) -> Dreamt:
    """A task family that is one of `roles` limits its candidates to that role."""
    with lab.ledger.transaction():
        book, read = rulebook(lab), consenting(lab, overrides)
        dreamt = Dreamt(read=len(read), unread=Counter(one.by for one in overrides) - Counter(one.by for one in read))
        groups: dict[tuple[str, ...], list[Override]] = defaultdict(list)
        earlier: dict[tuple[str, ...], list[Rule]] = defaultdict(list)
        for one in read:
            groups[one.task_family, one.kind, one.tags[0]].append(one)
        for rule in book.rules.values():
            earlier[tuple(rule.proposed.group)].append(rule)
        recalled, proposals = bool(book.withdrawn or book.having("recalled")), []
        for key, members in sorted(groups.items()):
            if len(members := _evidence(members, earlier[key])) < least:
                continue
            content = Content(text=_text(members), scope=Scope(task_family=key[0], roles=[key[0]] * (key[0] in roles)))
            if recalled and (old := book.recalled_as(content.text)):
                dreamt.blocked.append(old)
            elif not any(rule.status == "promoted" and content.text in rule.wordings() for rule in earlier[key]):
                proposals.append(
                    CandidateProposed(
                        id=_id([key, [one.seq for one in members]]),
                        content=content,
                        by=_DREAMER,
                        group=list(key),
                        overrides={str(one.seq): one.by for one in members},
                        supersedes=[rule.id for rule in earlier[key] if rule.status in UNDECIDED],
                    )
                )
        for proposal in proposals:
            # With a key, so that a candidate which was redacted is not mined again.
            lab.ledger.append(proposal, actor=actor, once=proposal.id)
        known = rulebook(lab).rules
        dreamt.candidates = [known[one.id] for one in proposals if one.id in known]
    return dreamt


def propose(lab: Lab, actor: str, text: str, rationale: str, scope: Scope) -> Rule:
    """A candidate with no overrides behind it. Proposing the same again gives the one that there is."""
    content, by = Content(text=wording.rule_text(text), scope=scope), identity.of_actor(actor)
    with lab.ledger.transaction():
        book = rulebook(lab)
        book.check_not_recalled(content.text)
        for rule in book.rules.values():
            if rule.status != "superseded" and wording.gist(content.text) in map(wording.gist, rule.wordings()):
                if rule.status == "rejected":
                    raise Refused("REJECTED", f"That is {rule.id}, which was rejected. It needs new overrides.")
                return rule
        if by != identity.THE_OPERATOR and sum(r.proposed.by == by for r in book.having("pending")) >= _MOST_PROPOSALS:
            raise Refused("TOO_MANY", f"{_MOST_PROPOSALS} proposals of yours await review. Wait for their decisions.")
        proposal = CandidateProposed(
            id=_id([content.hash, lab.ledger.head()]),
            content=content,
            by=by,
            rationale=wording.one_line(rationale)[: wording.MAX_RULE_CHARACTERS],
        )
        lab.ledger.append(proposal, actor=actor)
    return rulebook(lab).get(proposal.id)


def rewordable(lab: Lab, rule_id: str) -> Rule:
    rule = rulebook(lab).get(rule_id)
    if rule.status not in UNDECIDED or rulebook(lab).shipped(rule.id):
        cause = f"{rule.id} is {rule.status}" + ", and was released" * bool(rulebook(lab).shipped(rule.id))
        raise Refused("NOT_A_CANDIDATE", f"{cause}, so its wording is fixed. Propose another rule.")
    return rule


def reword(lab: Lab, actor: str, rule_id: str, text: str, by: str) -> Rule:
    """It stays a candidate, and goes back to the queue."""
    with lab.ledger.transaction():
        rule = rewordable(lab, rule_id)
        content = Content(text=wording.rule_text(text), scope=rule.content.scope)
        rulebook(lab).check_not_recalled(content.text)
        lab.ledger.append(CandidateReworded(id=rule.id, content=content, by=by), actor=actor)
    return rulebook(lab).get(rule_id)


def _id(seed: object) -> str:
    return f"cap_{content_hash(seed)[-10:]}"


def _evidence(members: list[Override], earlier: list[Rule]) -> list[Override]:
    """Nothing, unless something is new. What is behind a promoted or a recalled rule is spent."""
    seen = {seq for rule in earlier for seq in rule.proposed.overrides}
    if all(str(one.seq) in seen for one in members):
        return []
    spent = {seq for rule in earlier if rule.status in ("promoted", "recalled") for seq in rule.proposed.overrides}
    return [one for one in members if str(one.seq) not in spent]


def _text(members: list[Override]) -> str:
    """The commonest reasons, the earliest first among equals; with none, the first correction as an example."""
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for reason, count in Counter(one.reason[:_REASON_CHARACTERS] for one in members).items():
        if key := wording.gist(reason):
            counts[key] += count
            spelling.setdefault(key, reason)
    reasons = [wording.one_line(spelling[key]) for key, _ in counts.most_common(_MOST_REASONS)]
    if not reasons:
        draft, final = (wording.one_line(text[:_EXAMPLE_CHARACTERS]) for text in (members[0].draft, members[0].final))
        reasons = [f'Avoid drafts such as "{draft}", which a reviewer made "{final}"']
    return f"On '{members[0].tags[0]}': " + " ".join(one + "." * (one[-1] not in ".!?") for one in reasons)
