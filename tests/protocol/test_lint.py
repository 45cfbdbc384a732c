"""Every rule is shown to fire, each by one change to an artifact that breaks none."""

import json
import re

import pytest

from cockpit.protocol.document import Document
from cockpit.protocol.lint import RULES, Context, lint
from cockpit.protocol.parse import parse_artifact
from cockpit.protocol.quotations import Misquote
from cockpit.protocol.render import render
from tests.protocol.building import META, Group, sound_reply

GONE = object()
KNOWN = {"transcript": {1, 2}, "evidence": {"EV-001", "EV-001#E1"}, "passage_exists": lambda anchor: False}


def sound():
    group = Group()
    group.say(sound_reply())
    return Document(dict(META), group.artifact)


def with_fields(item_id, **fields):
    def change(data):
        for items in data["sections"].values():
            for item in [item for item in items if item["id"] == item_id]:
                items.remove(item) if fields.get("id") is GONE else item.update(fields)

    return change


def without(item_id):
    return with_fields(item_id, id=GONE)


def with_meta(**members):
    return lambda data: data["metadata"].update(members)


def reference(**members):
    return with_fields("H1", references=[{"session": "s", "item": "H1", "relation": "extends"} | members])


MISSING = {
    "RT": {"ER-001": "statement", "ER-002": "context", "WR-001": "anchors", "IR-001": "why_it_matters"},
    "H1": {"EH-004": "claim", "WH-001": "anchors", "IH-001": "mechanism", "WP-P01": "anchors"},
    "P1": {"WP-003": "predictions"},
    "T1": {"ET-002": "procedure", "ET-003": "expected_outcomes", "WT-001": "potency_check", "IT-001": "discriminates"},
    "T2": {"WT-003": "score", "IT-002": "feasibility"},
    "A1": {"EA-003": "statement", "WA-001": "load", "WA-002": "test", "WA-004": "load"},
    "A3": {"WA-003": "calculation"},
    "X1": {"WX-001": "observation", "WX-002": "conflicts_with"},
    "C1": {"EC-002": "attack", "WC-002": "evidence", "IC-001": "current_status"},
}
BOTH = {"H1": "a", "H2": "b"}
# Rule -> the item that it should name, then changes to the JSON, (pattern, replacement) in the Markdown, or a context.
CASES = {
    **{rule: (item, with_fields(item, **{name: None})) for item, by in MISSING.items() for rule, name in by.items()},
    "EM-001": (None, (r"(?s)\A---.*?\n---\n", "")),
    "EM-002": (None, with_meta(session_id="")),
    "EM-003": (None, with_meta(created_at="Monday")),
    "EM-003b": (None, with_meta(updated_at=None)),
    "EM-004": (None, with_meta(status="done")),
    "WM-001": (None, with_meta(contributors=[])),
    "WM-002": (None, with_meta(updated_at="2020-01-01")),
    "IM-001": (None, with_meta(session_id="My Thread")),
    "IM-002": (None, with_meta(version="1")),
    "ES-001": (None, ("## 7. Adversarial Critique", "## Notes")),
    "ES-002": (None, (r"\Z", "\n## 2. Hypothesis Slate\n")),
    "ES-003": ("Second", ("### C2", "### Second")),
    "ES-004": ("C1", ("### C2", "### C1")),
    "WS-001": (None, with_fields("C2", id="C5")),
    "WS-101": ("H1", with_fields("H1", anchors=["§ 1"])),
    "WS-102": ("X1", with_fields("X1", conflicts_with=["H9"])),
    "WS-103": ("H2", with_fields("H2", name="Cache")),
    "WS-104": ("T1", with_fields("T1", potency_check={"a": 1})),
    "EH-001": (None, with_fields("H1", killed=True), with_fields("H2", killed=True)),
    "EH-002": (None, {"max_hypotheses": 2}),
    "EH-003": (None, with_fields("H3", third_alternative=False)),
    "WH-002": ("H1", with_fields("H1", anchors=["§1", "a hunch"])),
    "WH-003": ("H1", with_fields("H1", anchors=["a hunch"])),
    "WH-004": ("H2", with_fields("H2", claim="it is THE cache")),
    "WH-005": ("H3", with_fields("T1", expected_outcomes=BOTH), with_fields("T2", expected_outcomes=BOTH)),
    "EP-001": (None, without("P3")),
    "EP-002": (None, (r"(?m)^\| (ID|P\d) ", "")),
    "EP-003": ("H3", (r"\| H3 \|", "| Other |")),
    "WP-001": ("P1", with_fields("P1", predictions={"H1": "Up.", "H2": "up"})),
    "WP-002": ("first", (r"\| P1 ", "| first ")),
    "WP-101": ("P1", with_fields("P1", predictions={"H9": "up"})),
    "IP-001": ("P1", with_fields("P1", predictions=BOTH)),
    "WH-K01": ("H1", {"repeats": [("H1", "H1 repeats H9")]}),
    "IH-K02": ("H1", {"repeats": [("H1", "H1 repeats H9")]}, with_fields("H1", differs="It is a new cache.")),
    "WP-L01": ("T1", {"late_predictions": [("T1", "changed late")]}),
    "ET-001": (None, without("T2")),
    "WT-002": ("T2", with_fields("T1", score={"cost": 0})),
    "WT-004": ("T1", with_fields("T1", score={"likelihood_ratio": 8})),
    "WT-005": ("T1", with_fields("T1", undermined_by=["A1"])),
    "WT-006": ("T1", with_fields("T1", anchors=["the wiki"])),
    "WT-101": ("T1", with_fields("T1", discriminates="H1 vs H8")),
    "IT-003": ("T1", with_fields("T1", status="great")),
    "EA-001": (None, without("A1")),
    "EA-002": (None, with_fields("A3", scale_check=False)),
    "WA-101": ("A3", with_fields("A3", calculation="Plenty.")),
    "IA-001": ("A1", with_fields("A1", status="needs-test")),
    "EX-001": (None, lambda data: data["sections"].pop("anomaly_register")),
    "EX-002": (None, (r"(?s)### X1.*?(?=## 7)", "")),
    "WX-003": ("X1", with_fields("X1", status="resolved")),
    "IX-001": ("X1", with_fields("X1", status="odd")),
    "EC-001": (None, without("C2")),
    "WC-001": (None, *(with_fields(item, real_third_alternative=False) for item in ("C1", "C2"))),
    "EP-P01": ("T1", with_fields("T1", procedure="As in §2-3.")),
    "EP-E01": ("H1", with_fields("H1", anchors=["EV-001#E2"])),
    "EP-D01": ("H1", with_fields("H1", anchors=["D-0123456789#L4"])),
    "EP-F01": ("H1", with_fields("H1", anchors=["app.py:9"]), {"check_place": lambda place: "it is gone"}),
    "IM-003": (None, {"waiting": True}),
    "IH-002": (None, with_meta(format=1), *(with_fields(item, killed=True) for item in ("H1", "H2", "H3"))),
    "IP-E02": (None, with_fields("H1", anchors=["EV-001"]), {"evidence": None}),
    "WP-P02": ("H1", with_fields("H1", anchors=["inference"])),
    "WP-P03": ("H1", with_fields("H1", claim="[synthesis] Both.")),
    "IP-P01": ("H1", with_fields("H1", mechanism='The log says "every entry has expired today".')),
    "IP-P02": ("T1", {"transcript": {1, 50}}),
    "IP-P03": (None, {"transcript": None}),
    "ER-REF-001": ("H1", with_fields("H1", references="RS-1")),
    "ER-REF-002": ("H1", with_fields("H1", references=["RS-1"])),
    "ER-REF-003": ("H1", reference(session="")),
    "ER-REF-004": ("H1", reference(item="")),
    "EP-Q01": ("H1", with_fields("H1", claim='"Never" (§1).'), {"misquote": lambda *_: Misquote("Always", "§1")}),
    "ER-REF-005": ("H1", reference(relation="likes")),
}


def found_after(*changes):
    data, text, context = json.loads(json.dumps(sound().to_json())), None, dict(KNOWN)
    for change in changes:
        if isinstance(change, dict):
            context |= change
        elif isinstance(change, tuple):
            text = re.sub(*change, render(sound()))
        else:
            change(data)
    return lint(parse_artifact(text or json.dumps(data)), Context(**context))


def test_a_sound_artifact_breaks_no_rule_in_any_form():
    assert lint(sound(), Context(**KNOWN)).violations == []
    assert found_after().violations == []
    assert found_after(("no such text", "")).violations == []


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_fires_with_its_item_and_a_fix(rule):
    item, *changes = CASES[rule]
    found = next(one for one in found_after(*changes).violations if one.id == rule)
    assert (found.item, found.severity[0].upper(), bool(found.fix)) == (item, rule[0], True)


def test_a_killed_item_is_not_linted():
    assert found_after(with_fields("H2", killed=True, claim=None, anchors=["§99"])).violations == []


def test_a_validated_hypothesis_may_stand_alone():
    rivals = (with_fields(item, killed=True) for item in ("H2", "H3"))
    assert found_after(with_fields("H1", state="validated"), *rivals).valid


def test_severity_is_configurable_and_orders_the_report():
    changes = with_fields("H1", claim=None, mechanism=None), with_fields("T1", potency_check=None)
    assert [one.id for one in found_after(*changes).violations] == ["EH-004", "WT-001", "IH-001"]
    report = found_after(*changes, {"severity": {"EH-004": "off", "IH-001": "warning"}})
    assert (report.valid, report.summary) == (True, {"errors": 0, "warnings": 2, "info": 0})


def test_our_json_lists_the_best_test_first():
    group = Group()
    group.say(sound_reply().replace('"cost": 3', '"cost": 0', 1))
    tests = Document(META, group.artifact).to_json()["sections"]["discriminative_tests"]
    assert [test["id"] for test in tests] == ["T2", "T1"]
