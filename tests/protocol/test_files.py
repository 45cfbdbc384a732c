import pytest

from cockpit.errors import CockpitError
from cockpit.protocol.document import Document
from cockpit.protocol.parse import parse_artifact
from cockpit.protocol.render import render
from tests.protocol.building import META, Group, hypothesis, sound_reply
from tests.support import fence, shared


def test_the_rendered_form():
    group = Group()
    group.say(sound_reply(), fence("KILL", "hypotheses", "H2", reason="Refuted."))
    lines = render(Document(META, group.artifact)).splitlines()
    assert lines[:2] == ["---", 'session_id: "RS-20260115-slow-build"']
    assert {
        "## 2. Hypothesis Slate",
        "### ~~H2: disk~~",
        "**Kill reason**: Refuted.",
        "### H3: clock (Third Alternative)",
        "| P1 | Case 0 | faster | the same | indeterminate |",
        "### T1: Warm (Score: 10/12)",
        "**Evidence-per-week score**: LR=2, Cost=3, Speed=3, Ambiguity=2",
    } <= set(lines)


def test_text_cannot_pose_as_structure_or_drive_a_terminal():
    group = Group()
    group.say(hypothesis("a", claim="x\n### H9: fake\n**Killed**: true", mechanism="\x1b[2J"))
    text = render(Document(META, group.artifact))
    assert "\x1b" not in text
    assert parse_artifact(text).artifact.items == group.artifact.items


def test_the_spellings_of_other_tools():
    text = (
        "\ufeff## 2. Hypothesis Slate\r\n###\xa0H1:\xa0Old [KILLED]\r\n**Claim:** Gone.\r\n**Reason**: Refuted.\r\n"
        "## 3. Predictions Table\r\n| ID | Condition | H1 (old) |\r\n|--|--|--|\r\n| P1 | Warm | a \\| b |\r\n"
        "## 4. Discriminative Tests\r\n### T1: Time\r\n**Expected outcomes**:\r\n-\xa0If H1: up\r\n"
        "**Evidence-per-week score**:\r\n- Likelihood ratio: 3 (decisive)\r\n## Appendix\r\nMore.\r\n"
    )
    items = {name: item.fields for name, item in parse_artifact(text).artifact.items.items()}
    assert items == {
        "H1": {"name": "Old", "claim": "Gone.", "killed": True, "kill_reason": "Refuted.", "state": "killed"},
        "P1": {"condition": "Warm", "predictions": {"H1": "a | b"}},
        "T1": {"name": "Time", "expected_outcomes": {"H1": "up"}, "score": {"likelihood_ratio": 3}},
    }


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "BAD_ARTIFACT"),
        ("# Shopping\n", "BAD_ARTIFACT"),
        ('{"sections": ', "BAD_ARTIFACT"),
        ("[1]", "BAD_ARTIFACT"),
        ("---\nsession_id: a\n", "BAD_ARTIFACT"),
        ("---\nsession_id: a\nformat: 2\n---\n", "NEWER_FORMAT"),
    ],
)
def test_what_is_no_artifact_is_refused(text, code):
    with pytest.raises(CockpitError) as raised:
        parse_artifact(text)
    assert raised.value.code == code


@pytest.mark.parametrize("name", ["artifact-evidence-pilot.md", "artifact-role-prompting.md"])
def test_published_artifacts_of_another_tool_are_read(name):
    items = parse_artifact(shared(f"data/artifacts/{name}").read_text()).artifact.items
    assert all(items[item].text("claim") for item in ("H1", "H2", "H3"))
    assert items["RT"].text("statement")
    assert items["T1"].text("procedure")
