"""Who holds what, and where they disagree. All of it follows from the standing entries."""

from dataclasses import dataclass, field

from cockpit.workgroup.events import Json
from cockpit.workgroup.group import Entry, clip, entry_number
from cockpit.workgroup.view import View

# Which entry states a member's position: the latest of the highest rank.
_RANKS = {
    "CURRENT_BEST_MODEL": 3,
    "HYPOTHESIS": 2,
    **dict.fromkeys(("HYPOTHESIS_REJECTED", "FACT_CONFIRMED", "PARTIAL_RESULT", "LOCAL_DECISION"), 1),
}
_HOLDING = ("CURRENT_BEST_MODEL", "HYPOTHESIS")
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
            data["text"] = clip(entry.body.text, _CLAIM_CHARACTERS)
        sides = [
            {"side": side, "members": [{"member": one.author, "entry": one.id} for one in entries]}
            | ({"text": clip(entries[0].body.text, _SIDE_CHARACTERS)} if self.kind == "rival_models" else {})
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
    claims: dict[str, tuple[int, Entry]] = {}
    # By subject, then by member: the latest entry that takes a side on it.
    stances: dict[str, dict[str, Entry]] = {}
    models: dict[tuple[str, str], Entry] = {}
    conflicts = []
    for entry in view.standing:
        body = entry.body
        if rank := _RANKS.get(body.type):
            if rank >= claims.get(entry.author, (0,))[0]:
                claims[entry.author] = rank, entry
            if body.type in _HOLDING or body.type == "HYPOTHESIS_REJECTED":
                for subject in body.about or ((entry.id,) if body.type in _HOLDING else ()):
                    stances.setdefault(subject, {})[entry.author] = entry
                if body.type == "CURRENT_BEST_MODEL":
                    models[body.scope, entry.author] = entry
        elif body.type == "CONFLICT_RECORDED":
            conflicts.append(entry)
    cards = {author: Card(author, entry) for author, (_, entry) in claims.items()}
    disputes = _take_sides(view, stances, cards)
    return Positions(list(cards.values()), conflicts[::-1], _rival_models(view, models) + disputes[::-1])


def _take_sides(view: View, stances: dict[str, dict[str, Entry]], cards: dict[str, Card]) -> list[Disagreement]:
    ended, disputes = {view.entries[n].id for n in view.ended if n in view.entries}, []
    for subject, by_member in stances.items():
        if subject in ended:
            continue
        holding, rejecting = [], []
        for author, entry in by_member.items():
            if entry.body.type in _HOLDING:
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
        marks, entries, others = {entry.id, *entry.body.about, gist(entry.body.text)}, [entry], []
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


def gist(text: str) -> str:
    """The same for texts that differ only in letter case, spacing or a full stop."""
    return " ".join(text.casefold().split()).rstrip(".")
