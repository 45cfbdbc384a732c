"""Roles, scopes, leases, and one writable group for an agent with a pane."""

from cockpit.agents.roster import AgentAdded
from tests.support import THREAD, wait_for
from tests.workgroup.working import BLUE, GREEN, RED


def roles(team):
    return {one["name"]: one["role"] for one in team("status")["members"]}


def test_the_group_follows_the_roster(team, cockpit):
    assert roles(team) == dict.fromkeys((BLUE, RED, GREEN), "worker")
    team("join", "--member", RED, "--role", "controller")
    cockpit.json("agent", "remove", RED)
    assert [team.refusal("context", "--member", name) for name in (RED, "Stranger")] == ["NOT_A_MEMBER"] * 2
    cockpit.json("agent", "add", "--name", RED)
    assert (roles(team)[RED], team.context("redforest")["member"]) == ("worker", RED)


def test_an_observer_reads_and_one_who_has_gone_leaves_its_card(team):
    team.post(RED, "HYPOTHESIS", "Slow disk.")
    team("add-member", "--member", "Guest", "--role", "Observer")
    assert team.post("Guest", "HYPOTHESIS", "x", status=1) == "READ_ONLY"
    team("revoke", "--member", RED, "--reason", "It loops.")
    team("leave", "--member", GREEN)
    assert [team.post(name, "HYPOTHESIS", "x", status=1) for name in (RED, GREEN)] == ["NOT_A_MEMBER"] * 2
    given = team.context("Guest")
    assert [one["name"] for one in given["members"]] == [BLUE, "Guest"]
    assert [(card["member"], card["status"]) for card in given["positions"]] == [(RED, "revoked")]
    team("join", "--member", RED)
    assert team.post(RED, "HYPOTHESIS", "Back.")


def test_scopes_are_whole_path_names_in_any_usual_spelling(team):
    outside = team.post(RED, "QUESTION_OPENED", "And the docs?", "--scope", "docs")
    assert team("join", "--member", BLUE, "--scope", ".\\src\\cache\\", "--scope", "ci/**")["scopes"] == [
        "src/cache",
        "ci",
    ]
    assert team("get-entry", team.post(BLUE, "HYPOTHESIS", "x"))["scope"] == "src/cache"
    assert team.post(BLUE, "HYPOTHESIS", "x", "--scope", "./src/cache/key.py")
    for scope in ("src/cache2", "src", "."):
        assert team.post(BLUE, "HYPOTHESIS", "x", "--scope", scope, status=1) == "OUT_OF_SCOPE"
    assert team.write(BLUE, "resolve", outside, "--text", "x", "--scope", "ci", status=1) == "OUT_OF_SCOPE"
    assert team("join", "--member", BLUE, "--scope", ".")["scopes"] == []


def test_a_lease_ends_by_itself_and_only_a_controller_renews_it(team):
    version = team("join", "--member", BLUE, "--lease", "0.05", "--scope", "ci")["view_version"]
    wait_for(lambda: BLUE not in roles(team))
    assert (team.post(BLUE, "HYPOTHESIS", "x", status=1), team.version()) == ("LEASE_EXPIRED", version)
    assert team.refusal("join", "--member", BLUE, "--by", BLUE, "--lease", "1h") == "NOT_ALLOWED"
    assert team("join", "--member", BLUE, "--lease", "1h")["scopes"] == ["ci"]
    assert team.post(BLUE, "HYPOTHESIS", "x")


def test_an_agent_acts_only_as_itself_and_cannot_raise_its_own_terms(team, monkeypatch):
    team("join", "--member", BLUE, "--role", "observer")
    team("join", "--member", GREEN, "--role", "controller")
    fact = team.post(RED, "FACT_CONFIRMED", "No hits.")
    monkeypatch.setenv("COCKPIT_AGENT", BLUE)
    for words in (
        *(f"context --member {RED}", "context --member operator", "freeze", f"freeze --by {GREEN}", "close", "handoff"),
        *("join --role worker", "join --member Puppet", f"revoke --member {RED}", "configure --coverage 0.1"),
    ):
        assert team.refusal(*words.split()) == "NOT_ALLOWED", words
    team("leave")
    assert (team.refusal("join", "--role", "worker"), team("join")["role"]) == ("NOT_ALLOWED", "observer")

    monkeypatch.setenv("COCKPIT_AGENT", RED)
    assert team.refusal("join", "--role", "controller") == "NOT_ALLOWED"
    monkeypatch.setenv("COCKPIT_AGENT", GREEN)
    team("revoke", "--member", RED)
    for words in (f"close --promote {fact}", f"promote {fact}", f"handoff --replace {BLUE} --with New", "reopen"):
        assert team.refusal(*words.split()) == "OPERATOR_ONLY", words
    monkeypatch.setenv("COCKPIT_AGENT", RED)
    assert team.refusal("join") == "NOT_A_MEMBER"


def test_an_agent_with_a_pane_writes_in_one_group_unless_the_operator_allows_more(team, cockpit, lab):
    cockpit.json("session", "start", "--thread-id", "Other", "--question", "Why?", "--agent", "Far=external")
    here, there = ("--thread-id", THREAD, "--member"), ("--thread-id", "Other", "--member")
    team("join", *there, "Early")
    for name in ("Pane", "Early"):
        lab.ledger.append(AgentAdded(name=name, profile="generic", pane=True), actor="operator", thread=THREAD)
    post = ("post", "--type", "HYPOTHESIS", "--text", "x", "--expected-view-version", 1)
    assert team.refusal(*post, *there, "Early") == "ALREADY_IN_A_GROUP"

    assert team("join", *there, BLUE)["status"] == "active"
    assert team.refusal("join", *there, "Pane") == "ALREADY_IN_A_GROUP"
    team("join", *there, "Pane", "--role", "observer")
    team("leave", *here, "Pane")
    team("join", *there, "Pane", "--role", "worker")
    assert team.refusal("join", *here, "Pane") == "ALREADY_IN_A_GROUP"
    team("join", *here, "Pane", "--shared")
    for where in (here, there):
        assert team(*post[:-1], team("context", *where, "Pane")["view_version"], *where, "Pane")["author"] == "Pane"
