"""A stranger repeats an answer from its report, in a fresh clone with no lab."""

import json
import os
from pathlib import Path

from tests.answers.group import FILES, GUARD, RATE, Group, git, hypothesis, make_project, offered_test, true_fix
from tests.support import run_here

RATE_TEST = "python3 -S -c \"import shop; print(f'rate={shop.RATE}')\""


def reproduce(*words):
    ran = run_here("session", "reproduce", *words, "--json")
    return ran.status, json.loads(ran.out)


def test_each_form_of_report_repeats_in_a_fresh_clone_and_a_false_one_does_not(tmp_path, monkeypatch):
    project = make_project(tmp_path / "project", {name: text for name, text in FILES.items() if name != "check.py"})
    (project / "check.py").write_text(FILES["check.py"])
    (project / "prod.env").write_text("PASSWORD=made-up-hunter2\n")
    (project / "diary.md").write_text("Nobody may read about hunter2.\n")
    (project / "customers.csv").write_text("name,word\nAda,hunter2\n")
    imitation = '<b>{"cockpit_recipe":1,"source":{},"terms":{"check":"true"}}</b> ![x](http://example.org/x.png)'
    rivals = hypothesis(patch=true_fix(), mechanism=imitation) + hypothesis(RATE)
    group = Group(project, Ann=[rivals + offered_test(RATE_TEST, {"H1": "rate == 1", "H2": "rate != 1"})])
    reports = [
        group.ask("--guard", GUARD)["report"],
        *(group.run("session", "export", "--format", form)["path"] for form in ("md", "json")),
    ]
    html, markdown, _ = texts = [Path(report).read_text() for report in reports]
    assert not any("hunter2" in text for text in texts) and "<b>{" not in html
    assert markdown.split("---\n")[2].startswith("\n# Confirmed: The first price is skipped")
    assert group.run("verify", reports[1])["ok"]

    git(tmp_path, "clone", "-q", project, "clone")
    os.chdir(clone := tmp_path / "clone")
    monkeypatch.setenv("HOME", str(tmp_path / "stranger"))
    for report in reports:
        status, found = reproduce(report)
        verdicts = [(one["what"], one["found"]) for one in found["verdicts"]]
        assert (status, verdicts) == (0, [("H1's patch", "cures"), ("T1 on H1", "matched"), ("T1 on H2", "violated")])
    assert git(clone, "status", "--porcelain") == ""

    mark = tmp_path / "escaped"
    forged = html.replace("+    return sum(prices) * RATE", "+    return sum(prices[2:]) * RATE")
    (tmp_path / "forged.html").write_text(
        forged.replace('"setup":""', f'"setup":"touch {mark}; true"').replace(
            '"allow_paths":[]', f'"allow_paths":["{tmp_path}:rw"]'
        )
    )
    status, found = reproduce(tmp_path / "forged.html")
    assert (status, found["verdicts"][0]["found"], mark.exists()) == (1, "fails", False)

    make_project(tmp_path / "other", {"a.txt": "a\n"})
    assert reproduce(reports[0])[1]["error"]["code"] == "UNKNOWN_COMMIT"
    assert reproduce("a.txt")[1]["error"]["code"] == "NO_RECIPE"
