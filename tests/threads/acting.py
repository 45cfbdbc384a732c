"""Plays the three external agents of the `thread` fixture."""

import json

from tests.protocol.building import hypothesis
from tests.support import fence

MEMBERS = ("BlueLake", "RedForest", "GreenValley")
ROLES = ("hypothesis_generator", "test_designer", "adversarial_critic")
AGENTS = [word for name, role in zip(MEMBERS, ROLES, strict=True) for word in ("--agent", f"{name}=external:{role}")]
PASS = "NO DELTAS"


def start(cockpit, *flags):
    return cockpit.json("session", "start", "--thread-id", "RS-20260115-own", "--question", "Why?", *AGENTS, *flags)


def inbox(cockpit, name):
    return [path.read_text() for path in sorted((cockpit.root / ".cockpit/mail" / name / "inbox").iterdir())]


def items(cockpit, *flags):
    sections = cockpit.json("session", "compile", *flags)["artifact"]["sections"]
    return {item["id"]: item for section in sections.values() for item in section}


def everyone(cockpit, first=PASS):
    for name, body in zip(MEMBERS, (first, PASS, PASS), strict=True):
        cockpit.say(name, body)


def rivals_and_a_test(cockpit, **test):
    """H1, H2 and T1. Returns the id of the message that holds the hypotheses."""
    message = cockpit.say("BlueLake", hypothesis("cache") + hypothesis("disk"))
    outcomes = {"H1": "faster", "H2": "the same"}
    cockpit.say("RedForest", fence("ADD", "tests", name="Warm", procedure="Time.", expected_outcomes=outcomes, **test))
    return message


def lint_ids(cockpit, *words):
    return [(one["id"], one["item"]) for one in json.loads(cockpit("lint", *words, "--json").out)["violations"]]
