"""Reading one file from an outbox."""

import json

import pytest

from cockpit.errors import CockpitError
from cockpit.mail.letters import Letter, read_letter
from cockpit.protocol import front_matter

FIELDS = {
    "thread_id": "T",
    "to": ["Ann", "Bob"],
    "subject": "DELTA[x]: café",
    "ack_required": True,
    "importance": "high",
}
YAML = "---\nthread_id: T\nto: Ann, Bob\nsubject: DELTA[x]: café\nack_required: yes\nimportance: high\n---\nBody\n"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", YAML.encode()),
        ("a.md", YAML.encode("utf-8-sig")),
        ("a.md", YAML.encode("utf-16")),
        ("a.md", YAML.encode("cp1252")),
        ("a.txt", f"---json\n{json.dumps(FIELDS)}\n---\nBody\n".encode()),
        ("a.JSON", json.dumps(FIELDS | {"body": "Body\n"}).encode()),
        ("a.json", json.dumps(FIELDS | {"bodyMd": "Body\n"}).replace("thread_id", "threadId").encode("utf-16-le")),
    ],
)
def test_every_form_gives_the_same_letter(name, data):
    assert read_letter(name, data) == Letter("Body\n", "DELTA[x]: café", "T", ["Ann", "Bob"], True, importance="high")


def test_bare_carriage_returns_and_a_subject_of_two_lines_are_understood():
    assert read_letter("a.md", b'---\rsubject: " a\\nb "\r---\rBody\r') == Letter("Body\r", "a b")


@pytest.mark.parametrize("body", ["---\nA rule, not front matter.\n---\n", "  \t a\r\nb \\ \x1b[31m\n\n"])
def test_a_body_is_kept_verbatim(body):
    assert read_letter("a.md", body.encode()) == Letter(body)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        ("a.md", b" \n", "no body"),
        ("a.md", b"---\nto: Ann\nBody", "no closing"),
        ("a.md", b"---\nto: ../Ann\n---\nBody", "can't name a recipient"),
        ("a.json", b'{"body": "cut', "JSON can't be read"),
        ("a.json", b"[]", "not an object"),
        ("a.json", b'{"body": ["x"]}', "body is not text"),
        ("a.json", b'{"body": "x", "deep": ' + b"[" * 65 + b"]" * 65 + b"}", "limit of 64"),
        ("a.json", b"[" * 100_000, "limit of 64"),
        ("a.json", json.dumps({"body": "x", "to": [f"A{n}" for n in range(500)]}).encode(), "recipients is over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_letter_names_its_cause(name, data, cause):
    with pytest.raises(CockpitError, match=cause):
        read_letter(name, data)


def test_mail_to_all_reaches_the_rest_of_the_roster(cockpit, thread):
    cockpit.json("mail", "send", "--sender", "BlueLake", "--to", "ALL", "--body", "Lunch?")
    assert cockpit.json("mail", "thread")[-1]["to"] == ["RedForest", "GreenValley"]
    assert not (cockpit.root / ".cockpit/mail/ALL").exists()


def test_the_quick_reading_of_plain_front_matter_is_yamls():
    values = ["Ann", "Ann, Bob", "[Ann, true]", "true", "null", "no", "a - b", "a  b", "a #b", "x 1.10", "[a,b]", "7"]
    sources = [f"{key}: {value}\nto: {value}\n" for key in ("subject", "null", "to") for value in values]
    quick = {source: found for source in sources if (found := front_matter._plain(source))}
    assert len(quick) > len(sources) / 2
    assert quick == {source: front_matter._yaml(source) for source in quick}


def test_a_value_from_another_mail_system_stays_a_header():
    foreign = {"importance": "medium", "reply_to": "ann@example.org", "attachments": [{"url": "x"}], "topic": ["a"]}
    assert read_letter("a.json", json.dumps(foreign | {"body": "x"}).encode()) == Letter("x", headers=foreign)


@pytest.mark.parametrize("written", [12, 12.0, "12", "#12"])
def test_a_messages_id_is_read_however_it_is_written(written):
    assert read_letter("a.json", json.dumps({"body": "x", "inReplyTo": written}).encode()) == Letter("x", reply_to=12)


@pytest.mark.parametrize("line", ['!!timestamp : ""', "a: !!bool maybe", "a: !!int ''", "a: !!binary aGk="])
def test_a_yaml_tag_is_refused_with_the_fix(line):
    with pytest.raises(ValueError, match="tags are not supported; put the value in quotes"):
        front_matter.split(f"---\nto: []\n{line}\n---\n")
