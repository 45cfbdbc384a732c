"""The fields by which the cockpit runs a test and tries a patch."""

import pytest

from cockpit.protocol import lifecycle
from cockpit.protocol.artifact import Item
from cockpit.protocol.document import Document
from cockpit.protocol.parse import parse_artifact
from cockpit.protocol.render import render
from cockpit.protocol.schema import HYPOTHESES
from tests.protocol.building import META, Group, hypothesis
from tests.support import fence

DIFF = "--- a/x.py\n+++ b/x.py\n@@ -1,4 +1,4 @@\n-\tH1 = 1 \n+\tH1 = 2\n ### H1\n\n \n"


@pytest.mark.parametrize("diff", [DIFF, DIFF[:-1], "\n" + DIFF, DIFF.replace("\n", "\r\n"), DIFF + "+``\n"])
def test_a_diff_is_kept_byte_for_byte(diff):
    group = Group()
    group.say(hypothesis("cache", patch=diff), fence("ADD", "discriminative_tests", command="make", patch=diff))
    read = parse_artifact(render(Document(META, group.artifact))).artifact
    assert [read.items[one].fields["patch"] for one in ("H1", "T1")] == [diff, diff]


def test_a_diff_may_come_as_lines_and_is_shown_as_a_diff():
    group = Group()
    group.say(hypothesis("a", patch=DIFF.split("\n")), hypothesis("b", patch=DIFF.splitlines(keepends=True)))
    assert [group[one]["patch"] for one in ("H1", "H2")] == [DIFF, DIFF]
    assert "**Patch**:\n  ```diff\n  --- a/x.py\n" in render(Document(META, group.artifact))


def test_own_ids_are_resolved_in_the_fields_of_a_run():
    group = Group()
    group.say(hypothesis("workspace"), author="Bob")
    run = {"command": "make", "checks": {"H-a": "exit == 0"}, "control": "n > 0", "rev": "HEAD~1", "repeat": 5}
    reading = group.say(
        fence("EDIT", "research_thread", check="./slow.sh", guard="pytest"),
        hypothesis("a", id="H-a", patch=" Workspace "),
        hypothesis("b", same_as="H-a", joins="H-a, H1", credited=["Bob"], differs="In the key."),
        fence("ADD", "discriminative_tests", patch="H-a", about="patch", **run),
        fence("ADD", "discriminative_tests", command="true", patch="workspace"),
    )
    assert not reading.rejections
    assert (group["H2"]["patch"], group["H3"]["same_as"], group["H3"]["joins"]) == ("workspace", "H2", ["H2", "H1"])
    assert group["T1"] == run | {"checks": {"H2": "exit == 0"}, "repeat": "5", "patch": "H2", "about": "patch"}
    assert group["T2"]["patch"] == "workspace"
    assert parse_artifact(render(Document(META, group.artifact))).artifact.items == group.artifact.items


@pytest.mark.parametrize(
    ("start", "goal", "path"),
    [
        ("proposed", "validated", ["active", "validated"]),
        ("under_attack", "dormant", ["active", "dormant"]),
        ("draft", "active", ["proposed", "active"]),
        ("active", "active", []),
        ("validated", "dormant", []),
    ],
)
def test_the_shortest_path_between_states(start, goal, path):
    assert lifecycle.path_to(Item("H1", HYPOTHESES, {"state": start}), goal) == path
