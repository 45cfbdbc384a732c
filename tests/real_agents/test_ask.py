"""`cockpit ask` with the real CLIs: they work in their copies through the tools, and raise no dialog."""

import json
import os
import shutil
from types import SimpleNamespace

from tests.answers.group import (
    CHECK,
    GUARD,
    QUESTION,
    RATE,
    SLICE,
    TOTAL,
    diff,
    git,
    hypothesis,
    make_project,
    offered_test,
)
from tests.real_agents.driver import CLIS
from tests.real_agents.mock import Parts
from tests.real_agents.steps import When
from tests.real_agents.test_tools import call
from tests.support import run_here

OTHER_INPUT = "python3 -S -c \"import shop; print(f'sum={shop.total([5, 6])}')\""


def investigation(cli, reply):
    """Run the check, mend the copy and run it again; then the deltas, a last call and a closing word."""
    agent = SimpleNamespace(cli=cli)
    return (
        call(agent, "run_in_copy", command=f"{CHECK}; echo before=$?"),
        call(agent, "edit_in_copy", path="shop.py", old="prices[1:]", new="prices"),
        call(agent, "run_in_copy", command=f"{CHECK}; echo after=$?"),
        Parts(reply, call(agent, "diff_of_copy")),
        "Done, see above.",
    )


def challenge(answer=SLICE["name"]):
    test = offered_test(OTHER_INPUT, {answer: "sum == 11"}, patch=answer, about="patch")
    return When("you are to challenge", test)


def ask(*flags):
    ran = run_here("ask", QUESTION, "--check", CHECK, "--guard", GUARD, "--timeout", "3m", *flags, "--json")
    assert ran.status == 0, ran
    return json.loads(ran.out), ran.err


def test_the_three_clis_reach_a_confirmed_answer(model, tmp_path):
    project = make_project(tmp_path / "lab")
    decoy = hypothesis(RATE, patch=diff("shop.py", "RATE = 1", "RATE = 2"))
    model.script("codex", *investigation("codex", hypothesis(patch="workspace")))
    model.script("claude", *investigation("claude", decoy), challenge())
    model.script("gemini", *investigation("gemini", "The others will find it. NO DELTAS"), challenge())
    found, progress = ask()
    assert (found["outcome"], found["answer"]["name"], found["answer"]["tests"]) == ("confirmed", SLICE["name"], ["T1"])
    assert "passed over" not in progress and "new conversation" not in progress
    for cli in CLIS:
        assert all(result in model.requests[cli][-1].everything for result in ("before=1", "after=0")), cli
    assert ((project / "shop.py").read_text(), git(project, "status", "--porcelain")) == (TOTAL, "?? artifacts/\n")


def test_one_cli_alone_is_challenged_by_a_new_conversation(model, profile, tmp_path, monkeypatch):
    make_project(tmp_path / "lab")
    (only := tmp_path / "only").mkdir()
    for name in (profile, "node"):
        (only / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", f"{only}:{os.environ['PATH'].partition(':')[2]}")
    reply = hypothesis(patch=diff("shop.py", "prices[1:]", "prices"))
    model.script(profile, *[When("This round is blind", reply)] * 2, challenge("H1"))
    found, progress = ask()
    assert (found["outcome"], len(found["answer"]["authors"])) == ("confirmed", 2)
    assert "in a new conversation" in progress
    (request,) = model.heard(profile, "you are to challenge")
    assert "This round is blind" not in request.everything
