"""The memory and the workgroup."""

from tests.mcp.clients import add


def test_a_memory_is_a_claim_until_the_operator_promotes_it(blue, red, cockpit):
    kept = blue("memory", action="capture", text="The linker dominates the build.", confidence=0.7, evidence="EV-001")
    assert (kept["author"], kept["standing"]) == ("BlueLake", "unverified")
    assert blue.error("memory", action="promote", id=kept["id"])["code"] == "UNKNOWN_ACTION"
    assert blue.error("memory", action="capture", text="x", status="active")["code"] == "BAD_ARGUMENTS"
    assert red.error("memory", action="withdraw", id=kept["id"])["code"] == "OPERATOR_ONLY"

    cockpit.json("memory", "promote", kept["id"])
    assert [(one["id"], one["verified"]) for one in red("memory", action="search", query="linkers")] == [
        (kept["id"], True)
    ]
    assert red("memory", action="get", id=kept["id"]) == cockpit.json("memory", "show", kept["id"])
    assert blue.error("memory", action="withdraw", id=kept["id"])["code"] == "OPERATOR_ONLY"
    slip = blue("memory", action="capture", text="A slip.")["id"]
    blue("memory", action="withdraw", id=slip)
    assert [one["id"] for one in red("memory", action="recent", author="BlueLake")] == [kept["id"]]


def test_tasks_and_checkpoints(blue, red):
    task = blue("memory", action="capture", type="task", text="Time the linker.", assigned_to="redforest")["id"]
    assert ([one["id"] for one in red("memory", action="tasks")], blue("memory", action="tasks")) == ([task], [])
    assert red("memory", action="update_task", id=task, status="in_progress")["task_status"] == "in_progress"
    checkpoint = red("memory", action="capture", type="checkpoint", text="Half of the timings are in.")["id"]

    context = red("memory", action="context")
    assert (context["included"], "Half of the timings" in context["text"]) == ([checkpoint, task], True)
    assert [one["id"] for one in blue("memory", action="reasoning", author="RedForest")] == [checkpoint]
    assert red("memory", action="verify_reasoning")["ok"]


def test_a_hypothesis_that_was_already_killed_is_pointed_out_at_once(blue, cockpit):
    cache = add("Cold cache", claim="The compiler cache is cold because its key holds the start time.")
    assert blue("submit_deltas", deltas=[cache])["already_killed"] == []
    cockpit.json("hypothesis", "kill", "H1", "--reason", "A warm cache is as slow.")
    cockpit.json("session", "advance")
    (warning,) = blue("submit_deltas", deltas=[cache])["already_killed"]
    assert (warning["id"], "A warm cache is as slow" in warning["message"]) == ("H2", True)


def test_of_two_writers_the_second_is_told_what_it_missed(blue, red, cockpit):
    version = {"expected_view_version": blue("workgroup", action="context")["view_version"]}
    asked = blue("workgroup", action="post", type="question opened", text="Is it the linker?", **version)
    stale = red.error("workgroup", action="post", type="FACT_CONFIRMED", text="It is.", **version)
    assert (stale["code"], [one["entry"] for one in stale["changes"]]) == ("CONTEXT_STALE", [asked["id"]])

    settled = red(
        "workgroup", action="resolve", entry=asked["id"], text="Yes.", expected_view_version=stale["view_version"]
    )
    again = {"entry": settled["id"], "expected_view_version": settled["view_version"]}
    better = red("workgroup", action="supersede", text="Yes, by 40 s.", **again)
    assert blue("workgroup", action="get-entry", entry=better["id"])["text"] == "Yes, by 40 s."
    assert [one["id"] for one in blue("workgroup", action="list", query="40")["entries"]] == [better["id"]]
    assert [one["via"] for one in cockpit.json("workgroup", "receipts")] == ["mcp"]


def test_only_an_agent_that_the_operator_made_a_controller_can_steer_the_group(blue, red, cockpit):
    for steering in ({"action": "revoke", "member": "RedForest"}, {"action": "set_state", "state": "frozen"}):
        assert blue.error("workgroup", **steering)["code"] == "NOT_ALLOWED"
    assert blue.error("workgroup", action="join", role="controller")["code"] == "NOT_ALLOWED"

    cockpit.json("workgroup", "join", "--member", "BlueLake", "--role", "controller")
    blue("workgroup", action="set_state", state="frozen")
    blue("workgroup", action="handoff", text="Start with the linker.")
    assert red("workgroup", action="read_handoff")["note"] == "Start with the linker."
    blue("workgroup", action="revoke", member="RedForest")
    assert "revoked" in red.error("workgroup", action="context")["message"]
    blue("workgroup", action="set_state", state="closed")
    assert blue.error("workgroup", action="set_state", state="open")
    assert (blue("workgroup", action="status")["state"], cockpit.json("memory", "list")) == ("closed", [])


def test_a_large_context_begins_with_the_positions_and_loses_no_entry(blue):
    version = 0
    for number in range(14):
        kind, text = "FACT_CONFIRMED" if number else "CURRENT_BEST_MODEL", f"{number} {'word ' * 200}"
        version = blue("workgroup", action="post", type=kind, text=text, expected_view_version=version)["view_version"]
    first, *rest = blue.pages("workgroup", action="context")
    assert (len(first["positions"]), first["view_version"], bool(rest)) == (1, version, True)
    assert len(first["entries"]) + sum(len(page["result"]) for page in rest) == 14
