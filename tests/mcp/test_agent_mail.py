"""Prompts that were written for Agent Mail."""

import pytest

from tests.support import THREAD

AGENT_MAIL = {
    "ensure_project": "human_key",
    "register_agent": "project_key program model name task_description",
    "whois": "project_key agent_name",
    "send_message": "project_key sender_name to subject body_md cc bcc importance ack_required thread_id broadcast "
    "topic attachment_paths",
    "reply_message": "project_key message_id sender_name body_md to cc bcc subject_prefix",
    "fetch_inbox": "project_key agent_name limit urgent_only include_bodies since_ts topic",
    "mark_message_read": "project_key agent_name message_id",
    "acknowledge_message": "project_key agent_name message_id",
    "search_messages": "project_key query limit",
    "file_reservation_paths": "project_key agent_name paths ttl_seconds exclusive reason",
    "release_file_reservations": "project_key agent_name paths file_reservation_ids",
    "renew_file_reservations": "project_key agent_name paths file_reservation_ids extend_seconds",
}
PROJECT = {"project_key": "/srv/anything"}


def test_its_tools_and_arguments_are_listed_and_none_needs_the_project_or_the_caller(blue):
    listed = blue.listed()
    for name, arguments in AGENT_MAIL.items():
        schema = listed[name].input_schema
        assert set(arguments.split()) <= schema["properties"].keys(), name
        assert not {"project_key", "human_key", "agent_name", "sender_name"} & set(schema.get("required", ())), name


def test_a_whole_exchange_through_one_shared_server(connect, lab, cockpit):
    tools = connect()
    assert tools("ensure_project", human_key="/srv/anything")["human_key"] == str(lab.root)
    first = tools("register_agent", **PROJECT, program="codex", model="m", task_description="Profiling")["name"]
    second = tools("register_agent", **PROJECT, program="claude", model="m", name="GreenCastle")["name"]
    assert tools("whois", **PROJECT, agent_name=first.upper())["task_description"] == "Profiling"
    assert cockpit.json("agent", "list") == []

    letter = {"subject": "Plan", "body_md": "Split the cache.", "thread_id": "bd-12", "ack_required": True}
    sent = tools("send_message", **PROJECT, sender_name=first, to=[second], importance="high", **letter)
    number = sent["deliveries"][0]["payload"]["id"]
    assert "unknown_recipients" not in sent
    (got,) = tools("fetch_inbox", **PROJECT, agent_name=second, include_bodies=True)
    wanted = letter | {"id": number, "from": first, "importance": "high", "kind": "to"}
    assert {key: got[key] for key in wanted} == wanted
    assert tools("fetch_inbox", **PROJECT, agent_name=second, since_ts=got["created_ts"]) == []

    own = PROJECT | {"agent_name": second, "message_id": number}
    read_at = tools("mark_message_read", **own)["read_at"]
    acknowledged = tools("acknowledge_message", **own)
    assert (acknowledged["acknowledged"], acknowledged["read_at"]) == (True, read_at)
    assert acknowledged["acknowledged_at"] >= read_at
    reply = tools("reply_message", **PROJECT, message_id=number, sender_name=second, body_md="Agreed.")
    assert (reply["subject"], reply["to"], reply["thread_id"], reply["reply_to"]) == (
        "Re: Plan",
        [first],
        "bd-12",
        number,
    )
    assert [(one["id"], one["from"]) for one in tools("search_messages", **PROJECT, query="caches")] == [
        (number, first)
    ]


def test_copies_broadcasts_and_filters(blue, red, connect):
    green = connect("GreenValley")
    blue("send_message", to="RedForest", bcc=["greenvalley"], subject="Quiet", body_md="x", topic="cache")
    blue("send_message", broadcast=True, subject="Loud", body_md="y", importance="URGENT")

    assert [(one["subject"], one["kind"]) for one in green("fetch_inbox", limit=2)] == [
        ("Loud", "to"),
        ("Quiet", "bcc"),
    ]
    (quiet,) = red("fetch_inbox", topic="Cache")
    assert (quiet["thread_id"], "bcc" in quiet, "body_md" in quiet) == (THREAD, False, False)
    assert [one["subject"] for one in red("fetch_inbox", urgent_only=True)] == ["Loud"]
    assert red("mail", action="read", message_id=quiet["id"])["body_md"] == "x"
    assert blue.error("acknowledge_message", message_id=quiet["id"])["code"] == "NOT_A_RECIPIENT"
    assert blue("send_message", to=["RedFrost"], body_md="z")["unknown_recipients"] == ["RedFrost"]


def test_channels_counts_and_summaries(blue, red):
    red("mail", action="join_channel", channel="#builds")
    blue("send_message", channel="builds", body_md="TODO: time the linker", ack_required=True)
    assert [one["members"] for one in red("mail", action="channels")] == [["RedForest", "BlueLake"]]
    assert [one["body_md"] for one in red("mail", action="read_channel", channel="builds")] == ["TODO: time the linker"]
    counts = red("mail", action="counts")
    assert (counts["channels"], len(counts["awaiting_ack"])) == ({"builds": 1}, 1)
    assert "time the linker" in red("mail", action="summary")["action_items"][0]["text"]
    assert red("mail", action="leave_channel", channel="builds")["members"] == ["BlueLake"]


@pytest.mark.parametrize("path", ["../secret.txt", "link.txt", ".cockpit/lab.json"])
def test_an_attachment_comes_only_from_the_labs_own_files(blue, lab, path):
    (lab.root.parent / "secret.txt").write_text("private")
    (lab.root / "link.txt").symlink_to(lab.root.parent / "secret.txt")
    (lab.root / "times.csv").write_text("1,2")
    assert blue.error("send_message", body_md="x", attachment_paths=[path])["code"] == "BAD_ATTACHMENT"
    assert blue("send_message", body_md="x", attachment_paths=["times.csv"])["attachments"][0]["size"] == 3


def test_reservations(blue, red):
    (held,) = blue("file_reservation_paths", paths=["src/**/*.py"], ttl_seconds=600, reason="Refactoring")["granted"]
    assert {"id", "path_pattern", "exclusive", "reason", "expires_ts"} <= held.keys()
    (conflict,) = red("file_reservation_paths", paths="src/cache.py")["conflicts"]
    assert (conflict["path"], conflict["holders"][0]["agent"]) == ("src/cache.py", "BlueLake")
    assert red.error("release_file_reservations", file_reservation_ids=[held["id"]])["code"] == "NOT_THE_HOLDER"

    (renewed,) = blue("renew_file_reservations", extend_seconds=60)["file_reservations"]
    assert renewed["expires_ts"] > held["expires_ts"]
    assert blue("release_file_reservations", paths=["src/**/*.py"])["released"] == 1
    assert [one["agent"] for one in blue("mail", action="reservations")] == ["RedForest"]
