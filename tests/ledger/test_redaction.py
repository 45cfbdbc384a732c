import json
import re
import time
from pathlib import Path
from unittest.mock import patch

import pytest

from cockpit.lab import places
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from cockpit.threads.redaction.traces import Traces, phrase
from tests.ledger import stranger
from tests.ledger.helping import Note, events, everything_in, problems, tamper
from tests.protocol.building import hypothesis
from tests.support import THREAD, fence
from tests.threads.acting import AGENTS, everyone, items, rivals_and_a_test

SECRET = "sk-live-9fQx27LmZp04Tt"
WHY = ("--reason", "a key was pasted")


def holding(lab, text=SECRET[8:]):
    found = everything_in(lab.root, lab.runtime, places.user_state())
    return [path for path, data in found.items() if text.lower().encode() in data.lower()]


def test_a_message_goes_with_all_that_was_made_from_it_and_no_item_is_renumbered(lab, cockpit, thread):
    cockpit.say("BlueLake", hypothesis("cache"))
    body = f"{'Before we start, ' * 3}use {SECRET} for it.\n" + hypothesis("Leaked name", claim=f"It is | {SECRET}.")
    Path("attached.env").write_text(f"KEY={SECRET}")
    sending = ("--sender", "BlueLake", "--to", "all", "--subject", "DELTA[x]: keys", "--attach", "attached.env")
    message = cockpit.json("mail", "send", *sending, "--body", body)["id"]
    cockpit.say(
        "RedForest", f"I tried `{SECRET}`, and it works.\n" + fence("KILL", "hypothesis_slate", "H2", reason="No.")
    )
    everyone(cockpit)
    cockpit.json("session", "publish", "--reason", "early")
    cockpit.json("session", "advance")
    cockpit.json("session", "fork", "--new-thread-id", "RS-fork", "--agent", "Other=external:test_designer")
    cockpit.json("session", "close", "--thread-id", "RS-fork")
    cockpit.json("corpus", "search", "works")
    key, proof, reader = cockpit("key", "show").out, cockpit("prove", message).out, Lab(lab.root)
    reader.ledger.head()

    before = everything_in(lab.mail, lab.root / "artifacts"), events(cockpit)
    planned = cockpit.json("redact", message, "--dry-run")
    assert (everything_in(lab.mail, lab.root / "artifacts"), events(cockpit)) == before
    done = cockpit.json("redact", message, "--reason", f"{SECRET} was pasted")
    assert [planned[part] for part in ("removed", "struck", "files")] == [
        done[part] for part in ("removed", "struck", "files")
    ]
    assert (holding(lab), holding(lab, "Leaked name"), "RedForest" in done["may_remain"][0]) == ([], [], True)
    assert SECRET not in cockpit("ledger", "export").out and cockpit.json("corpus", "search", SECRET[8:]) == []

    cockpit.say("BlueLake", hypothesis("clock"))
    found = [(item["id"], item["name"], item["killed"]) for item in items(cockpit).values() if item["id"][0] == "H"]
    assert found == [("H1", "cache", False), ("H2", "[redacted]", True), ("H3", "clock", False)]
    assert "I tried `[redacted]`, and it works." in cockpit("mail", "thread").out
    assert stranger.open_proof(cockpit("prove", message).out, key)[0] == stranger.open_proof(proof, key)[0]
    assert problems(cockpit) == problems(cockpit, lab.artifacts(thread) / "artifact.md") == []
    [record] = cockpit.json("ledger", "redactions")
    assert (record["actor"], record["reason"], message in record["events"]) == (
        "operator",
        "[redacted] was pasted",
        True,
    )
    assert cockpit.json("redact", message, *WHY)["record"] is None
    cockpit.json("ledger", "bundle", "--out", "bundle")
    cockpit.json("export", "archive")
    assert problems(cockpit, "bundle") == problems(cockpit, "archive") == []
    reader.close()


PASTED = {
    "prompt.queued": ("send", f"Use {SECRET}"),
    "artifact.changed": ("hypothesis", "create", "--statement", f"It is {SECRET}"),
    "comment.added": ("comment", "add", "H1", SECRET),
    "evidence.recorded": (
        "evidence",
        "add",
        "--type",
        "dataset",
        "--title",
        "Log",
        "--source",
        f"https://x/?k={SECRET}",
    ),
    "prediction.locked": (
        "prediction",
        "lock",
        "--test",
        "T1",
        "--hypothesis",
        "H1",
        "--probability",
        1,
        "--text",
        SECRET,
    ),
    "experiment.output": ("experiment", "run", "--test-id", "T1", "--cwd", ".", "--", "cat", "notes.md"),
    "corpus.text": ("corpus", "add", "notes.md"),
    "memory.captured": ("capture", f"The key is {SECRET}"),
    "thread.opened": ("session", "start", "--thread-id", "RS-two", "--question", f"Is {SECRET} valid?", *AGENTS),
}


@pytest.mark.parametrize("kind", PASTED)
def test_wherever_a_secret_came_in_redacting_that_event_leaves_no_byte_of_it(lab, cockpit, thread, kind):
    Path("notes.md").write_text(f"# Notes\n\n{SECRET}\n")
    rivals_and_a_test(cockpit)
    assert cockpit(*PASTED[kind]).status == 0
    cockpit.json("session", "publish", "--reason", "early", "--thread-id", THREAD)
    first = next(event for event in events(cockpit) if SECRET in json.dumps(event))
    assert (first["kind"], bool(holding(lab))) == (kind, True)
    cockpit.json("redact", first["seq"], *WHY)
    assert (holding(lab), problems(cockpit)) == ([], [])
    assert items(cockpit, "--thread-id", THREAD)["H1"]["name"] == "cache"
    if kind == "evidence.recorded":
        cockpit.json("evidence", "add-excerpt", "--evidence-id", "EV-001", "--text", "A line.")
        assert not list(lab.artifacts(thread).glob("*.edited-*"))


def test_a_text_is_struck_wherever_it_stands_and_the_rest_stays(lab, cockpit, thread):
    first = cockpit.say("BlueLake", f"One is hunter2 and one is x{SECRET}y.", "INFO: two")
    cockpit.json(
        "mail", "send", "--sender", "RedForest", "--body", f"{'word ' * 13}{SECRET} is cut short in the subject"
    )
    lab.ledger.append(Note(text="of a later release", nested={SECRET: [SECRET]}), actor="a")
    (lab.root / "mine.txt").write_text(SECRET)
    started_with = lab.private / "environment" / "Ann.json"
    for path in (started_with, places.user_state() / "drafts.json"):
        write_whole(path, json.dumps({"KEY": SECRET}))
    Path("secret").write_bytes(f"{SECRET}\r\n".encode("utf-16"))
    done = cockpit.json("redact", "--text-file", "secret", "--reason", "it was beside hunter2")
    assert holding(lab, SECRET[:11]) == [lab.root / "mine.txt", started_with]
    assert "mine.txt" in done["may_remain"][0] and str(started_with) in done["may_remain"][1]
    cockpit.json("redact", "--text", "hunter2", *WHY)
    assert (holding(lab, "hunter2"), problems(cockpit)) == ([], [])
    [message] = [one for one in cockpit.json("mail", "thread") if one["id"] == first]
    assert message["body"] == "One is [redacted] and one is x[redacted]y."
    assert "can't be changed" in cockpit.json("redact", "--text", "GreenValley", "--dry-run")["may_remain"][0]


def test_what_others_said_by_chance_or_said_first_is_left_alone(cockpit, thread):
    earlier = cockpit.say("GreenValley", "The commit is 4be1c0ffee.", "INFO: commit")
    said = "Looks good to me.\nSee 4be1c0ffee, src/v2/x or py311abc.\n"
    message = cockpit.say("BlueLake", said + hypothesis("cache"))
    cockpit.say("RedForest", said + hypothesis("disk"))
    done = cockpit.json("redact", message, *WHY)
    assert (done["removed"], done["struck"]) == ([message, message + 1], [])
    assert re.match(rf"Earlier events .*: {earlier}\.", done["may_remain"][0])


@pytest.mark.parametrize(
    ("said", "word", "struck"),
    [
        ("The password is hunter2, all right?", "hunter2", True),
        ("See https://ann:Tr0ub&3!x@ci/log", "Tr0ub&3!x", True),
        ("DB_PASSWORD=swordfish", "swordfish", False),
        ("Try hunter2 there.", "hunter2", False),
    ],
)
def test_a_short_password_is_struck_or_its_repeats_are_named(lab, cockpit, said, word, struck):
    first, second = (lab.ledger.append(Note(text=text), actor="a").seq for text in (said, f"So {word} works."))
    done = cockpit.json("redact", first, *WHY)
    assert lab.ledger.get(second).body(Note).text == f"So {'[redacted]' if struck else word} works."
    assert (f"could be a password: {second}." in done["may_remain"][0]) != struck


def test_a_body_that_is_missing_with_no_record_fails(lab, cockpit, thread):
    message = cockpit.say("BlueLake", SECRET, "INFO: key")
    record = cockpit.json("redact", message, *WHY)["record"]
    tamper(lab, f"DELETE FROM bodies WHERE seq = {record}")
    assert [seq for seq, _ in problems(cockpit)] == [message, message + 1, record]


def test_bad_requests_change_nothing(lab, cockpit, thread):
    head = lab.ledger.head()
    for words, status in (((0, *WHY), 1), ((1, 999, *WHY), 2), ((1,), 2), (WHY, 2), (("--text", "a b", *WHY), 2)):
        assert cockpit("redact", *words).status == status
    assert lab.ledger.head() == head


@pytest.mark.parametrize(
    ("copy", "left"),
    [
        ('"a\\nthe quick, brown_fox\\u001b"', '"a\\n[redacted]\\u001b"'),
        ("> the **quick**\n> brown fox.", "> [redacted]\n."),
        ("so the quick br… and", "so [redacted]… and"),
        ("the quick brown dog, the qu…", "the quick brown dog, the qu…"),
    ],
)
def test_a_copy_is_found_by_its_words(copy, left):
    assert Traces([phrase("the quick brown fox")]).strike(copy) == left


def test_retention_removes_old_mail_and_keeps_the_research(lab, cockpit, thread):
    cockpit.say("BlueLake", f"An aside: {SECRET}\n" + hypothesis("cache"))
    cockpit.json("mail", "send", "--thread-id", "RS-kept", "--subject", "s", "--body", "Kept longer.")
    cockpit.json("retention", "set", "mail.sent", "--older-than", "30d")
    cockpit.json("retention", "set", "Mail.Sent", "--older-than", "1y", "--thread-id", "RS-kept")
    assert cockpit.error("retention", "set", "message.read", "--older-than", "1d")["code"] == "UNKNOWN_KIND"
    assert [rule["events"] for rule in cockpit.json("retention", "apply")] == [[], []]
    with patch("cockpit.threads.redaction.retention.time") as clock:
        clock.time.return_value = time.time() + 31 * 86_400
        assert cockpit.json("retention", "apply", "--dry-run")[0]["events"] and holding(lab)
        cockpit.json("down")
        assert [rule["events"] for rule in cockpit.json("retention", "apply")] == [[], []]
    assert (holding(lab), bool(holding(lab, "Kept longer.")), problems(cockpit)) == ([], True, [])
    assert items(cockpit, "--thread-id", thread)["H1"]["name"] == "cache"
    assert cockpit.json("ledger", "redactions")[0]["rule"] == "mail.sent older than 30 days"
    assert len(cockpit.json("retention", "remove", "mail.sent")) == 1
