"""One thread over several hosts: its rounds, its mail, its artifact and its sources."""

from cockpit.lab import hosts
from tests.support import fence, wait_for
from tests.team.crews import away_fixture, expire_presence, here_fixture  # noqa: F401


def hypothesis(name):
    return fence("ADD", "hypothesis_slate", name=name, claim=f"It is {name}.", mechanism="So.", anchors=["inference"])


def start(host, *flags):
    host.json("session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "Blue=external", *flags)


def test_one_supervisor_opens_the_rounds_and_another_takes_over(here, away, database):
    def openers():
        return [
            hosts.behind(away.lab, event.seq).name for event in away.events("round.opened") if event.actor == "cockpit"
        ]

    start(here.host, "--rounds", "5")
    here.add("Amber")
    away.add("Birch", "--role", "hypothesis_generator")
    away.reach("idle", "Amber", "Birch")
    wait_for(
        lambda: (
            [(one["state"], one["leads"]) for one in away.host.json("host")] == [("running", ["T"]), ("running", [])]
        )
    )
    away.host.say("Birch", hypothesis("cache"))
    wait_for(lambda: openers() == ["ada"])

    here.crash(here.supervisor_pid())
    away.host.say("Birch", hypothesis("clock"))
    assert away.host.json("session", "status")["round"] == 2
    expire_presence(database)
    # No command runs, so it is Bob's supervisor that does it.
    wait_for(lambda: openers() == ["ada", "bob"])


def test_a_debate_goes_on_when_its_leading_supervisor_dies(here, away, database):
    def called():
        return [hosts.behind(away.lab, event.seq).name for event in away.events("debate.turn_opened")]

    start(here.host, "--agent", "Red=external")
    here.host.json("hypothesis", "create", "--name", "Cache", "--claim", "It is cold.", "--mechanism", "Evictions.")
    here.add("Amber")
    away.add("Birch")
    away.reach("idle", "Amber", "Birch")
    here.host.json("debate", "start", "H1", "--for", "Blue", "--against", "Red", "--judge", "Birch")
    away.host.say("Blue", "POINT: The log shows no hits.")
    wait_for(lambda: called() == ["ada", "ada"])

    here.crash(here.supervisor_pid())
    away.host.say("Red", "OBJECTION (serious): It is one log.")
    assert called() == ["ada", "ada"]
    expire_presence(database)
    wait_for(lambda: called() == ["ada", "ada", "bob"])
    assert len(away.host.json("critique", "list")) == 1


def test_mail_reaches_the_inbox_on_its_readers_host_once_and_wakes_it(here, away):
    amber = here.add("Amber")
    away.add("Birch")
    away.reach("idle", "Amber")
    away.host.drop("Birch", "note.md", "---\nto: Amber\n---\nLook at the cache.")
    [woken] = wait_for(lambda: amber.prompts)
    [name] = wait_for(lambda: here.inbox("Amber"))
    assert "from Birch" in woken and str(here.lab.mail / "Amber" / "inbox") in woken
    assert away.inbox("Amber") == []

    (here.lab.mail / "Amber" / "inbox" / name).unlink()
    here.kill_supervisor()
    second = away.host.json("mail", "send", "--to", "Amber", "--subject", "Key", "--body", "The key is hunter2-9f3.")
    here.host.json("agent", "list")
    [name] = here.inbox("Amber")
    assert int(name.partition("-")[0]) == second["id"]

    away.host.json("redact", second["id"], "--reason", "A secret.")
    here.host.json("agent", "list")
    assert not [path for path in here.lab.mail.rglob("*.md") if "hunter2" in path.read_text()]


def test_an_external_agent_is_delivered_to_when_its_own_host_has_the_file(here, away):
    start(here.host)
    [receipt] = away.host.json("send", "Hello.")
    assert (receipt["status"], receipt["reason"]) == ("queued", "waits for ada to take in its mail")
    here.host.json("session", "status")
    assert away.host.json("queue", "show", receipt["prompt_id"])["status"] == "delivered"
    assert (len(here.inbox("Blue")), away.inbox("Blue")) == (1, [])


def test_a_blind_rounds_mail_crosses_only_when_it_is_revealed(here, away):
    def rivals_mail():
        here.host.json("session", "status")
        return [name for name in here.inbox("Red") if name.endswith("-Green.md")]

    start(here.host, "--blind", "--agent", "Red=external:hypothesis_generator")
    away.host.json("agent", "add", "--name", "Green", "--role", "adversarial_critic")
    away.host.json("mail", "send", "--sender", "Green", "--to", "Red", "--subject", "s", "--body", hypothesis("disk"))
    assert rivals_mail() == []
    away.host.say("Red", hypothesis("cache"))
    assert len(rivals_mail()) == 1


def test_sources_and_the_artifact_are_the_same_everywhere(ada, bob, tmp_path):
    (papers := tmp_path / "papers").mkdir()
    (papers / "cache.md").write_text("# Caches\n\nA cold cache makes the first build slower than all the rest.\n")
    ada.json("corpus", "add", papers)
    start(ada, "--agent", "Red=external:hypothesis_generator")
    [hit] = bob.json("corpus", "search", "cold cache", "--category", "document")
    for name, words in (
        ("true", "A cold cache makes the first build slower"),
        ("false", "A warm disk is to blame here"),
    ):
        claim = f'"{words}" ({hit["anchor"]})'
        bob.say(
            "Red", fence("ADD", "hypothesis_slate", name=name, claim=claim, mechanism="So.", anchors=[hit["anchor"]])
        )
    assert ada("session", "compile").out == bob("session", "compile").out
    found = [host.json("lint", status=1)["violations"] for host in (ada, bob)]
    assert found[0] == found[1]
    assert [one["item"] for one in found[1] if "quot" in one["message"].lower()] == ["H2"]

    # Bob's host neither drops what it can't see, nor reads out a folder because Ada named it.
    (papers / "cache.md").unlink()
    (papers / "private.md").write_text("Bob's own notes.")
    synced = bob.json("corpus", "sync")
    assert (synced["added"], synced["removed"]) == ([], [])
    assert bob.json("corpus", "search", "cold cache", "--category", "document")
    assert len(ada.json("corpus", "sync")["removed"]) == 1
