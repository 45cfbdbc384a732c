"""A new user's path: the wheel, in a clean home folder, and the README's own commands."""

import json
import os
import re
import shutil

from tests.installing import install, run
from tests.support import REPOSITORY, fence

CAUSES = {"cache": "The cache misses every night.", "disk": "The new disk is slower.", "clock": "Queueing now counts."}
SCORE = {"likelihood_ratio": 3, "cost": 3, "speed": 3, "ambiguity": 2}
ASSUMED = {"load": "Every test rests on it.", "test": "Read the runner's log.", "status": "unchecked"}


def added(section, *payloads):
    return "".join(fence("ADD", section, **payload) for payload in payloads)


def first_round():
    """Enough, from the three roles together, for an artifact with no lint error."""
    rivals = (
        {"name": name, "claim": claim, "mechanism": f"The {name} changed on the 3rd.", "anchors": ["inference"]}
        | {"third_alternative": name == "clock"}
        for name, claim in CAUSES.items()
    )
    rows = (
        {
            "condition": f"Change the {name}",
            "predictions": {f"H{n}": "faster" if n == own else "same" for n in (1, 2, 3)},
        }
        for own, name in enumerate(CAUSES, 1)
    )
    tests = (
        {"name": name, "procedure": f"{name}, and time it.", "discriminates": f"H1 vs {rival}", "score": SCORE}
        | {"expected_outcomes": {"H1": "fast", rival: "slow"}, "potency_check": "An empty build is fast."}
        for name, rival in (("Build twice", "H2"), ("Build by hand", "H3"))
    )
    assumptions = (
        {"name": "One runner", "statement": "Every night uses the same runner."} | ASSUMED,
        {"name": "Same code", "statement": "No dependency was updated."} | ASSUMED,
        {
            "name": "Size",
            "statement": "A refill is slow enough.",
            "scale_check": True,
            "calculation": "6 GB / (10 MB/s) = 600 s",
        }
        | ASSUMED,
    )
    critiques = (
        {
            "name": name,
            "target": "framing",
            "attack": attack,
            "evidence": "A month of timings.",
            "current_status": "open",
        }
        for name, attack in (("One sample", "One slow night is no trend."), ("Which part", "No step was timed alone."))
    )
    context = fence("EDIT", "research_thread", "RT", context="It doubled on the 3rd.", why_it_matters="Releases wait.")
    return {
        "codex": context + added("hypothesis_slate", *rivals) + added("predictions_table", *rows),
        "claude": added("discriminative_tests", *tests) + added("assumption_ledger", *assumptions),
        "gemini": added("adversarial_critique", *critiques),
    }


def test_the_readme_leads_from_a_question_to_a_report_that_a_stranger_can_verify(model, tmp_path, monkeypatch):
    venv, _ = install(tmp_path, "wheel")
    monkeypatch.setenv("PATH", f"{venv / 'bin'}:{os.environ['PATH']}")
    (project := tmp_path / "lab").mkdir()
    (project / "time-build").write_text("#!/bin/sh\necho second build: 41 s\n")
    (project / "time-build").chmod(0o755)
    kill = fence("KILL", "hypothesis_slate", "H2", reason="The second build was fast, on the same disk.")
    for cli, reply in first_round().items():
        model.script(cli, reply, kill if cli == "gemini" else "NO DELTAS")

    section = (REPOSITORY / "README.md").read_text().partition("## With your own agents")[2]
    printed = run("sh", "-ec", re.search("```sh\n(.*?)```", section, re.DOTALL)[1], cwd=project, timeout=400)

    assert "The report verifies" in printed
    assert model.heard("gemini", "second build: 41 s")
    status = json.loads(run("cockpit", "session", "status", "--json", cwd=project))
    assert (status["round"], status["version"], status["funnel"]["killed"], status["lint"]["errors"]) == (2, 1, 1, 0)

    key, (report,) = run("cockpit", "key", "show", cwd=project).strip(), project.glob("artifacts/*/report.html")
    assert all(claim in report.read_text() for claim in CAUSES.values())
    (stranger := tmp_path / "stranger").mkdir()
    for name in ("report.html", "report.html.proof"):
        shutil.copy(report.with_name(name), stranger)
    run("cockpit", "verify", "report.html", "--key", key, cwd=stranger, env=os.environ | {"HOME": str(stranger)})
