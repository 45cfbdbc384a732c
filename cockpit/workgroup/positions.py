"""Who holds what, and where they disagree. All of it follows from the standing entries."""

from dataclasses import dataclass, field

from cockpit.workgroup.entry import Entry, entry_number, gist
from cockpit.workgroup.events import Json
from cockpit.workgroup.view import View

_HOLDING = frozenset(("CURRENT_BEST_MODEL", "HYPOTHESIS"))
_TAKING_SIDES = _HOLDING | {"HYPOTHESIS_REJECTED"}
_FINDINGS = frozenset(("HYPOTHESIS_REJECTED", "FACT_CONFIRMED", "PARTIAL_RESULT", "LOCAL_DECISION"))
_CLAIM_CHARACTERS = 600
_SIDE_CHARACTERS = 200
_LISTED = 12


@dataclass
class Card:
    member: str
    entry: Entry
    # Ids of entries and of the artifact's items, oldest first.
    holds: list[str] = field(default_factory=list)
    rejects: list[str] = field(default_factory=list)

    def to_json(self, view: View) -> Json:
        data = self.entry.to_json(characters=_CLAIM_CHARACTERS)
        member = view.members.get(self.member)
        return {
            "member": self.member,
            "role": member.role if member else "controller",
            "status": member.status if member else "active",
            "entry": data.pop("id"),
            "claim": data.pop("text"),
            **{name: value for name, value in data.items() if name != "author"},
            "holds": self.holds[-_LISTED:],
            "rejects": self.rejects[-_LISTED:],
            "seq": self.entry.seq,
        }


@dataclass
class Disagreement:
    """`disputed`: some hold `subject` and others reject it. `rival_models`: best models of one scope differ."""

    kind: str
    subject: str
    # Each side's name, and the entries that put members on it.
    sides: dict[str, list[Entry]]

    def to_json(self, view: View) -> Json:
        data: Json = {"kind": self.kind, "subject": self.subject}
        if self.kind == "disputed" and (entry := view.entries.get(entry_number(self.subject) or 0)):
            data["text"] = entry.text(_CLAIM_CHARACTERS)
        sides = [
            {"side": side, "members": [{"member": one.author, "entry": one.id} for one in entries]}
            | ({"text": entries[0].text(_SIDE_CHARACTERS)} if self.kind == "rival_models" else {})
            for side, entries in self.sides.items()
        ]
        return data | {"sides": sides}


@dataclass
class Positions:
    cards: list[Card]
    # Recorded and not yet resolved, newest first.
    conflicts: list[Entry]
    disagreements: list[Disagreement]


def positions(view: View) -> Positions:
    """A member's claim is its latest best model, else its latest hypothesis, else its latest finding."""
    sided = [entry for entry in view.standing if entry.type in _TAKING_SIDES]
    models = [entry for entry in sided if entry.type == "CURRENT_BEST_MODEL"]
    claims = {entry.author: entry for entry in view.standing if entry.type in _FINDINGS}
    claims |= {entry.author: entry for entry in sided if entry.type == "HYPOTHESIS"}
    claims |= {entry.author: entry for entry in models}
    order = dict.fromkeys([*(name for name, member in view.members.items() if member.active), *claims])
    cards = {name: Card(name, claims[name]) for name in order if name in claims}
    # By subject, then by member: the latest entry that takes a side on it.
    stances: dict[str, dict[str, Entry]] = {}
    for entry in sided:
        for subject in entry.about or ((entry.id,) if entry.type in _HOLDING else ()):
            stances.setdefault(subject, {})[entry.author] = entry
    disputes = _take_sides(view, stances, cards)
    rivals = _rival_models(view, {(entry.scope, entry.author): entry for entry in models})
    conflicts = [entry for entry in view.standing if entry.type == "CONFLICT_RECORDED"]
    return Positions(list(cards.values()), conflicts[::-1], rivals + disputes[::-1])


def _take_sides(view: View, stances: dict[str, dict[str, Entry]], cards: dict[str, Card]) -> list[Disagreement]:
    ended, disputes = {view.entries[n].id for n in view.ended if n in view.entries}, []
    for subject, by_member in stances.items():
        if subject in ended:
            continue
        holding, rejecting = [], []
        for author, entry in by_member.items():
            if entry.type in _HOLDING:
                holding.append(entry)
                cards[author].holds.append(subject)
            else:
                rejecting.append(entry)
                cards[author].rejects.append(subject)
        if rejecting:
            stated = view.entries.get(entry_number(subject) or 0)
            # Whoever wrote an entry stands by it, until they say otherwise.
            if stated and stated.author not in by_member:
                holding.insert(0, stated)
            if holding:
                disputes.append(Disagreement("disputed", subject, {"holds": holding, "rejects": rejecting}))
    return disputes


def _rival_models(view: View, models: dict[tuple[str, str], Entry]) -> list[Disagreement]:
    """Two models agree if they read the same, name the same subject, or one names the other."""
    camps: dict[str, list[tuple[set[str], list[Entry]]]] = {}
    for (scope, author), entry in models.items():
        if author in view.members and not view.members[author].active:
            continue
        marks, entries, others = {entry.id, *entry.about, gist(entry.text())}, [entry], []
        for camp in camps.get(scope, ()):
            if camp[0] & marks:
                marks, entries = marks | camp[0], camp[1] + entries
            else:
                others.append(camp)
        camps[scope] = [*others, (marks, entries)]
    return [
        Disagreement("rival_models", scope or ".", {entries[0].id: entries for _, entries in found})
        for scope, found in camps.items()
        if len(found) > 1
    ]
