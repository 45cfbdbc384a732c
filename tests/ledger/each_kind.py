"""A check for a filled lab. The demo's test calls it, since the demo is too dear to run again."""

from cockpit.ledger.redactions import NEVER_REDACTED
from tests.ledger.helping import events, problems
from tests.protocol.building import hypothesis
from tests.threads.acting import items

EACH_TIME = [("session", "status"), ("session", "compile"), ("session", "log"), ("mail", "thread")]
AT_THE_END = [
    *(("session", "replay"), ("session", "export"), ("agent", "list"), ("queue", "list"), ("blame", "H1")),
    *(("prediction", "list"), ("evidence", "list"), ("corpus", "search", "race"), ("list-recent",), ("doctor",)),
]


def assert_works_after_redacting_each_kind(cockpit):
    before = {name: item["killed"] for name, item in items(cockpit).items()}
    last_of_kind = {event["kind"]: event["seq"] for event in events(cockpit) if event["kind"] not in NEVER_REDACTED}
    assert len(last_of_kind) > 15
    for seq in last_of_kind.values():
        for words in (("redact", seq, "--reason", "a trial"), *EACH_TIME):
            cockpit.json(*words)
    for words in AT_THE_END:
        cockpit.json(*words)
    assert cockpit.json("lint")["valid"]
    assert {name: item["killed"] for name, item in items(cockpit).items()} == before
    cockpit.say("BlueLake", hypothesis("later"))
    assert cockpit.json("session", "publish", "--reason", "redacted")["version"] == 2
    assert problems(cockpit) == []
