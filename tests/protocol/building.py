"""Artifacts for tests, built the way a thread builds them."""

from cockpit.protocol import merge
from cockpit.protocol.artifact import Artifact, Stamp
from cockpit.protocol.ids import IdBook
from cockpit.protocol.reading import Setting, read_message
from tests.support import fence

META = {
    "session_id": "RS-20260115-slow-build",
    "created_at": "2026-01-15T10:00:00Z",
    "updated_at": "2026-01-15T11:00:00Z",
    "version": 1,
    "contributors": [{"agent": "BlueLake"}],
    "status": "active",
}


class Group:
    """Authors who take turns on one artifact."""

    def __init__(self):
        self.artifact, self.ids, self.round, self.seq = Artifact(), IdBook(), 1, 0

    def say(self, *parts, author="Ann", **setting):
        reading = read_message("".join(parts), Setting(self.artifact, self.ids, author, self.round, **setting))
        self.seq += 1
        for delta in reading.deltas:
            self.ids.note(delta, author, self.round)
            merge.apply(self.artifact, delta, Stamp(self.seq, author, META["updated_at"], self.round, self.seq))
        return reading

    def __getitem__(self, item_id):
        return self.artifact.items[item_id].fields


def codes(remarks):
    return [remark.code for remark in remarks]


def hypothesis(name, **fields):
    return fence("ADD", "hypothesis_slate", **{"name": name, "claim": f"It is the {name}."} | fields)


def sound_reply():
    """Deltas whose artifact breaks no lint rule, given a transcript with a §1."""
    source = {"anchors": ["§1"]}
    outcomes = {"H1": "faster", "H2": "the same", "H3": "indeterminate"}
    score = {"likelihood_ratio": 2, "cost": 3, "speed": 3, "ambiguity": 2}
    test = {"discriminates": "H1 vs H2", "expected_outcomes": outcomes, "potency_check": "A control.", "score": score}
    assumption = {"load": "H1 falls.", "test": "Measure it.", "status": "unchecked"}
    critique = {"evidence": "A trace.", "current_status": "Open.", "real_third_alternative": True}
    parts = [
        fence("EDIT", "research_thread", statement="Why?", context="It was fast.", why_it_matters="Time.", **source),
        hypothesis("cache", mechanism="Misses.", **source),
        hypothesis("disk", mechanism="Seeks.", **source),
        hypothesis("clock", mechanism="Skew.", third_alternative=True, **source),
        *(fence("ADD", "predictions_table", condition=f"Case {n}", predictions=outcomes) for n in range(3)),
        *(
            fence("ADD", "discriminative_tests", name=name, procedure="Time it.", feasibility="A minute.", **test)
            for name in ("Warm", "Cold")
        ),
        *(fence("ADD", "assumption_ledger", name=name, statement="It holds.", **assumption) for name in "ab"),
        fence("ADD", "assumption_ledger", statement="It fits.", scale_check=True, calculation="9 s", **assumption),
        fence("ADD", "anomaly_register", name="Odd", observation="Once fast.", conflicts_with=["H1"], status="active"),
        *(fence("ADD", "adversarial_critique", name=name, attack="Wrong level.", **critique) for name in "ab"),
    ]
    return "".join(parts)
