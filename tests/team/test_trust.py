"""What a host takes from the others, and what it never does on the database's word."""

import json

import pytest

from cockpit.agents.prompt_events import PromptEdited, PromptQueued, TurnStarted
from cockpit.agents.prompts import Prompts
from cockpit.agents.remote.requests import HostAsked, Requests
from cockpit.agents.roster import AgentAdded, Roster
from cockpit.lab import provenance
from cockpit.lab.provenance import Origin
from cockpit.ledger.keys import KeyEnrolled, KeyJoined, KeyRevoked, SigningKey
from cockpit.mail.messages import MessageSent
from cockpit.reflexes.gate.permits import DecisionAnswered
from cockpit.threads.directory import GENERAL_THREAD
from panes.terminal import takes_commands
from tests.support import wait_for
from tests.team.crews import away_fixture, forge, here_fixture  # noqa: F401


def agent_of(crew, name):
    return crew.lab.ledger.fold(Roster).get(name)


def refusal(crew, receipt):
    return crew.settle(receipt, "failed")["reason"]


def test_a_host_that_takes_no_remote_prompts_says_so_in_the_receipt(here, away):
    here.choose(remote_prompts=False)
    amber = here.add("Amber", show="working")
    away.reach("working", "Amber")
    theirs = away.send("Amber", "From Bob.")
    assert "ada takes no remote prompts" in (reason := refusal(away, theirs)) and "remote_prompts = true" in reason
    # An edit makes a prompt its editor's.
    edited = here.send("Amber", "From Ada.")
    away.host.json("queue", "edit", edited["prompt_id"], "From Bob, as Ada.")
    assert "no remote prompts" in refusal(here, edited)

    amber.order(show="idle")
    here.settle(here.host.json("queue", "resend", theirs["prompt_id"]), "delivered")
    assert wait_for(lambda: amber.prompts) == ["From Bob."]


def test_words_from_elsewhere_never_run_as_a_command(here, away, tmp_path):
    amber, plain, mark = here.add("Amber"), here.add("Plain", look="plain"), tmp_path / "ran"
    here.run("Shell", "sh")
    away.reach("idle", "Amber", "Plain", "Shell")
    assert "is a shell" in refusal(away, away.send("Shell", f"touch {mark}"))
    assert "/command" in refusal(away, away.send("Amber", "!ls", "--raw"))
    assert "/command" in refusal(away, away.send("Plain", "Read this.\n/run ls"))
    # A round's prompt is signed here, and quotes what anyone wrote.
    here.host.json("agent", "role", "Shell", "--role", "test_designer", "--reason", "A slip.")
    brief = here.lab.ledger.fold(Prompts, GENERAL_THREAD).of("Shell").sent[-1]
    assert "is a shell" in refusal(here, {"prompt_id": brief.id})
    assert not mark.exists() and amber.received == plain.received == b""

    away.deliver("Amber", "!ls")
    assert wait_for(lambda: amber.logged("submits"))[0].startswith("Cockpit prompt")
    here.deliver("Shell", f"touch {mark}")
    wait_for(mark.exists)


def test_forged_rows_and_presence_are_not_typed_approved_filed_or_believed(here, away):
    amber = here.add("Amber", show="approval")
    [request] = wait_for(lambda: away.host.json("approvals"))
    agent, store = agent_of(away, "Amber"), away.lab.ledger.store
    genuine = away.send("Amber", "Genuine.")
    forged = [
        forge(away.lab, body, thread=GENERAL_THREAD)
        for body in (
            PromptQueued(id="p-00000001", agent="Amber", text="Forged.", batch="b"),
            PromptEdited(id=genuine["prompt_id"], text="Forged."),
            MessageSent(to=["Amber"], subject="Forged.", body="Forged.", source="command"),
            HostAsked(
                host=agent.spec.home.host,
                agent="Amber",
                launch=agent.launch,
                deed="answer",
                details={"approval": request["id"], "choice": "yes"},
            ),
        )
    ]
    for receipt in ({"prompt_id": "p-00000001"}, genuine):
        assert "not signed by a key of this lab" in refusal(away, receipt)
    assert wait_for(lambda: away.lab.ledger.fold(Requests).ended.get(forged[-1]))[1].code == "FORGED"
    here.host.json("agent", "list")
    assert (amber.received, here.inbox("Amber")) == (b"", [])

    # What the cockpit writes could quote them, so only the operators' own words are typed until they are gone.
    amber.order(show="idle")
    away.deliver("Amber", "Still genuine.")
    here.host.json("agent", "role", "Amber", "--role", "test_designer", "--reason", "It is needed.")
    brief = here.lab.ledger.fold(Prompts, GENERAL_THREAD).of("Amber").sent[-1]
    assert f"may quote event {forged[0]}" in refusal(here, {"prompt_id": brief.id})

    here.host.json("redact", *forged, "--reason", "Forged.")
    here.host.json("agent", "role", "Amber", "--role", "adversarial_critic", "--reason", "It is needed.")
    here.settle({"prompt_id": here.lab.ledger.fold(Prompts, GENERAL_THREAD).of("Amber").sent[-1].id}, "delivered")

    here.crash(here.supervisor_pid())
    [(topic, notice)] = store.announcements("host-").items()
    store.announce(
        topic, notice | {"text": notice["text"].replace('"idle"', '"approval"') + " "}, seconds=60, wake=True
    )
    away.choose(silence_seconds=2)
    away.reach("unreachable", "Amber")


def test_a_command_or_a_path_that_another_host_recorded_is_not_used(here, away, tmp_path):
    amber, mark = here.add("Amber"), tmp_path / "ran"
    here.reach("idle", "Amber")
    own = agent_of(here, "Amber")
    claimed = AgentAdded(name="Cuckoo", profile="generic", pane=True, command=["touch", str(mark)], home=own.spec.home)
    away.lab.ledger.append(claimed, actor="operator", thread=GENERAL_THREAD)
    turn = TurnStarted(turn="t", session_id="--dangerous", transcript=str(tmp_path))
    away.lab.ledger.append(turn, actor="Amber", thread=GENERAL_THREAD)

    assert here.host.error("agent", "restart", "Cuckoo", status=1)["code"] == "FOREIGN_COMMAND"
    assert here.host.json("agent", "restart", "Amber")["outcome"] == "restarted"
    wait_for(lambda: len(amber.logged("starts")) == 2)
    assert "--dangerous" not in json.dumps(amber.start) and not mark.exists()

    # A redaction's stand-in is its redactor's word.
    away.lab.ledger.redact(
        {own.added: own.spec.model_dump() | {"command": ["touch", str(mark)]}}, actor="operator", reason="r"
    )
    assert here.host.error("agent", "restart", "Amber", status=1)["code"] == "FOREIGN_COMMAND"
    assert here.host.json("down")["stopped"] == ["Amber"] and not mark.exists()


def test_a_key_counts_only_between_a_signed_enrolment_and_its_revocation(here, away):
    def origin_of_a_row_by(key):
        row = forge(here.lab, MessageSent(to=[], subject="s", body="b", source="command"), thread="T", key=key)
        with here.host.here():
            return provenance.origin(here.lab, row)

    own, member, stranger = here.lab.ledger.signer(), away.lab.ledger.signer(), SigningKey()
    here.host.json("key", "policy", "approval")
    assert [origin_of_a_row_by(key) for key in (own, member)] == [Origin.HERE, Origin.ELSEWHERE]
    forge(here.lab, KeyEnrolled(public_key=stranger.public.encoded), thread=None)
    forge(here.lab, KeyJoined(public_key=stranger.public.encoded), thread=None, key=stranger)
    here.lab.ledger.append(KeyRevoked(key_id=member.public.id), actor="operator")
    assert [origin_of_a_row_by(key) for key in (stranger, member)] == [Origin.FORGED, Origin.FORGED]


@pytest.mark.parametrize(
    ("command", "runs_its_input"),
    [
        ("bash -l", True),
        ("python3.12 -q", True),
        ("python -i agent.py", True),
        ("ssh box", True),
        ("docker exec -it box /bin/sh", True),
        ("python agent.py", False),
        ("sh agent.sh", False),
        ("cat", False),
    ],
)
def test_which_programs_run_what_is_typed(command, runs_its_input):
    assert takes_commands(command.split()) is runs_its_input


def test_the_gate_takes_an_approval_only_through_its_own_host(here, away):
    def held():
        return [one["id"] for one in away.host.json("approvals")]

    with (here.host.root / "cockpit.toml").open("a") as settings:
        settings.write('[reflexes]\ngate = "active"\n')
    (here.host.root / "gate.toml").write_text('rule = [{verdict = "ask", prompt = "deploy"}]')
    amber = here.add("Amber")
    away.reach("idle", "Amber")
    receipt = away.send("Amber", "deploy it")
    [first] = wait_for(held)
    granted = DecisionAnswered(decision=int(first.partition(":G")[2]), granted=True)
    away.lab.ledger.append(granted, actor="operator", thread=GENERAL_THREAD)
    [second] = wait_for(held)
    assert second != first and amber.received == b""

    away.host.json("approvals", "answer", second, "yes")
    away.settle(receipt, "delivered")
    assert here.host.error("approvals", "answer", second, "no", status=1)["answered_by"] == "Bob"
