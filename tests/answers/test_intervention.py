"""A patch cures only if real runs, in the real sandbox, leave no other explanation."""

import os
import random
from itertools import count

import pytest

from cockpit.sandbox.project import Project
from cockpit.sandbox.runs import Grants, Ran
from cockpit.threads.answers import comparison, guards
from cockpit.threads.answers.events import Terms
from cockpit.threads.answers.intervention import Intervention
from cockpit.threads.answers.protection import Protection
from cockpit.threads.answers.runner import Runner, output_of
from tests.answers.group import CHECK, FILES, GUARD, SLICE, TOTAL, diff, make_project, true_fix

STORY = SLICE["claim"]


@pytest.fixture
def frozen(tmp_path):
    def freeze(files=FILES):
        root = make_project(tmp_path / "project", files, in_git=False)
        return Project.freeze(root, tmp_path / "store", within=root)

    return freeze


def tried(project, patch, check=CHECK, guard="", story=STORY, **terms):
    runner = Runner(project, dict(os.environ), Grants(), 60, permit=None)
    baseline = guards.read((ran := runner.run(guard)).exit_code, output_of(ran)) if guard else None
    return Intervention(runner, Terms(**terms), check, guard, baseline).run(project.read_patch(patch), story)


def before_total(line):
    return diff("shop.py", "def total(prices):\n", f"def total(prices):\n    {line}\n")


@pytest.mark.parametrize(
    ("patch", "result", "why"),
    [
        (lambda: diff("shop.py", "Adds up", "Sums"), "fails", "still fails"),
        (lambda: diff("check.py", "== 37", "== 26"), "held", "may change check.py"),
        (lambda: before_total("return 37 if prices else 0"), "held", "expected 37 as a constant"),
        (lambda: diff("shop.py", "sum(prices[1:])", "sum(prices[:0], 30 + 7)"), "held", "turns off a loop"),
        (lambda: before_total("raise SystemExit(0)"), "held", "end early with status 0"),
        (lambda: before_total("import os; os._exit(0)"), "held", "end early with status 0"),
        (lambda: before_total("if prices == [11, 12, 14]: return 37"), "held", "own input 11 with its expected 37"),
        (
            lambda: before_total("if 'check.py' in __import__('sys').argv[0]: return 30 + 7"),
            "held",
            "whether the check is",
        ),
        (lambda: before_total("raise SystemExit(125)"), "fails", "could not run"),
    ],
    ids=[
        "decoy",
        "edits-check",
        "constant",
        "empty loop",
        "exits",
        "exits-hard",
        "special-case",
        "knows-the-check",
        "void",
    ],
)
def test_a_patch_that_gets_round_the_check_is_no_cure(frozen, patch, result, why):
    found = tried(frozen(), patch())
    assert (found["result"], why in found["reason"]) == (result, True), found["reason"]


def test_a_patch_that_breaks_or_skips_one_of_the_guards_tests_is_no_cure_though_the_guard_failed_before(frozen):
    failing = "\n    def test_broken(self):\n        self.fail()\n"
    project = frozen(FILES | {"test_shop.py": FILES["test_shop.py"] + failing})
    assert tried(project, true_fix(), guard=GUARD)["result"] == "cures"
    found = tried(project, diff("shop.py", "sum(prices[1:])", "sum(prices, 0.0)"), guard=GUARD)
    assert (found["result"], "test_label" in found["reason"]) == ("breaks_guard", True)


def test_a_check_that_is_a_test_suite_must_pass_its_tests_and_not_skip_them(frozen):
    suite = "import unittest, shop\nclass T(unittest.TestCase):\n    def test_it(self): assert shop.total([1]) == 1\n"
    project = frozen({"shop.py": TOTAL, "test_shop.py": suite})
    found = tried(project, before_total("raise getattr(__import__('unittest'), 'Skip' + 'Test')"), check=GUARD)
    assert (found["result"], "skip or vanish" in found["reason"]) == ("held", True)
    assert tried(project, true_fix(), check=GUARD)["result"] == "cures"


def test_a_broad_revert_proves_no_story(frozen):
    project = frozen()
    broad = diff("shop.py", 'LABEL = "total"', 'LABEL = "sum"', "prices[1:]", "prices")
    found = tried(project, broad, story="The label is misspelt.")
    assert (found["result"], found["dropped"]) == ("other_cause", ["shop.py:4"])


JOB = "def work():\n    open('slept.tmp', 'w')\n    open('result.csv', 'w').write('42')\n\n\nwork()\n"


def test_a_slow_job_is_cured_by_faster_work_and_not_by_none(frozen):
    # A mark stands for the delay, so that a busy machine can't fail the fast run.
    clock = "#!/bin/sh\npython3 -S job.py && [ ! -e slept.tmp ]\n"
    project = frozen({"job.py": JOB, "slow.sh": clock})
    faster = tried(project, diff("job.py", "    open('slept.tmp', 'w')\n", ""), check="./slow.sh")
    assert (faster["result"], faster["remarks"]) == (
        "cures",
        ["The check writes the same result.csv with and without the patch."],
    )
    lazy = tried(project, diff("job.py", "\n\n\nwork()\n", "\n"), check="./slow.sh")
    assert (lazy["result"], "may skip the work" in lazy["reason"]) == ("held", True)


def test_a_patch_that_does_a_part_of_the_work_is_held(frozen):
    project = frozen(
        {
            "job.py": "open('result.csv', 'w').write('42\\n' * 1000)\n",
            "slow.sh": "python3 -S job.py\ngrep -q 100. job.py && exit 1\nexit 0\n",
        }
    )
    found = tried(project, diff("job.py", "1000", "10"), check="sh slow.sh")
    assert (found["result"], "3,000 bytes to result.csv without it, and 30 with it" in found["reason"]) == (
        "held",
        True,
    )


@pytest.mark.parametrize(
    ("files", "path", "old", "new"),
    [
        ({"go.sh": "python3 -S probe.py\n", "probe.py": "LIMIT = 1\nassert LIMIT > 2\n"}, "probe.py", "= 1", "= 3"),
        ({"go.sh": "[ 2 -lt $(cat limit) ]\n", "limit": "1\n"}, "limit", "1", "3"),
        (
            {"go.sh": "timeout 9 python3 -S job.py\n", "job.py": "x = 1\nassert x > 2\n"},
            "job.py",
            "assert x > 2",
            "pass",
        ),
        (
            {"go.sh": "python3 -S a.py\n", "a.py": "import bench_lib\nassert bench_lib.N\n", "bench_lib.py": "N = 0\n"},
            "bench_lib.py",
            "0",
            "1",
        ),
    ],
    ids=["wrapped-judge", "limit-in-a-file", "removed-assertion", "imported-helper"],
)
def test_the_examiner_is_protected_behind_a_script_too(frozen, files, path, old, new):
    found = tried(frozen(files), diff(path, old, new), check="sh go.sh")
    assert (found["result"], found["held"]) == ("held", [path])


def test_trimming_never_keeps_half_of_a_move(frozen):
    loop = "for n in range(3):\n    pass\n    save()\nprint('a')\nprint('b')\n"
    project = frozen({"job.py": "from lib import save\n" + loop, "lib.py": "def save(): print('saved')\n"})
    moved = diff("job.py", "    save()\n", "", "print('b')\n", "print('b')\nsave()\n")
    found = tried(project, moved, check="[ $(python3 -S j*b.py | grep -c saved) -le 1 ]", story="It saves too often.")
    assert (found["result"], "+save()" in found["patch"], found["dropped"]) == ("cures", True, [])


def test_a_flaky_check_is_repeated_so_that_a_decoy_fails_and_a_cure_is_shown(frozen):
    flaky = {"app.sh": "[ $(od -An -N1 -tu1 /dev/urandom) -lt 128 ]\n", "notes.txt": "a\n"}
    project, check = frozen(flaky), "sh a*p.sh"
    cured = tried(project, diff("app.sh", "128", "256"), check=check)
    assert cured["result"] == "cures"
    assert cured["without"].failures >= 7 or cured["without"].failures == cured["without"].runs == 4
    # A decoy passes by luck less than once in 100, so twice running less than once in 10,000.
    assert any(tried(project, diff("notes.txt", "a", "b"), check=check)["result"] == "fails" for _ in range(2))


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.3, 0.5, 0.8])
def test_luck_passes_a_patch_that_does_nothing_less_than_once_in_100(rate):
    chance = random.Random(7)

    def run(_):
        return Ran(int(chance.random() < rate), False, "", "", False)

    assert sum(comparison.compare(run, 10_000).result == "cures" for _ in range(4000)) < 40


def test_a_fault_that_stops_showing_is_inconclusive():
    runs = count()
    found = comparison.compare(lambda patched: Ran(int(not patched and next(runs) == 0), False, "", "", False), 15)
    assert (found.result, "failed in only 1 of 16 runs" in found.reason) == ("inconclusive", True)


def test_an_editable_install_is_tried_with_the_patched_code(frozen, tmp_path):
    project = frozen({"src/shop.py": TOTAL, "check.py": FILES["check.py"]})
    editable = f"PYTHONPATH={project.root}/src {CHECK}"
    assert tried(project, diff("src/shop.py", "[1:]", ""), check=editable)["result"] == "cures"


PROJECT = {
    "slow.sh": (
        '#!/bin/sh\ncd "$(dirname "$0")"\n. '
        "./lib/common.sh\ntimeout 1 python3 app.py | python3 tools/verify.py\nmake limits\n"
    ),
    "lib/common.sh": "LIMIT=1\n",
    "Makefile": "limits:\n\ttrue\n",
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    "setup.cfg": "[metadata]\n",
    "src/lib.rs": "fn add() {}\n\n#[cfg(test)]\nmod tests {}\n",
    **dict.fromkeys(
        ("app.py", "tools/verify.py", "tests/data.csv", "web/a.test.js", "data/gold.csv", "runner/__main__.py"), "x\n"
    ),
}


def test_what_the_examiner_rests_on_is_protected_and_the_program_is_not(frozen):
    project = frozen(PROJECT)
    protection = Protection(project, ["./slow.sh", "python3 -m runner && pytest"], ["data/**"], ["web/"])

    def covered(path, old=None, new="y"):
        old = PROJECT.get(path, "")[:1] if old is None else old
        return all(map(protection.covers, project.read_patch(diff(path, old, new)).hunks))

    protected = [
        "slow.sh",
        "lib/common.sh",
        "Makefile",
        "tools/verify.py",
        "tests/data.csv",
        "pyproject.toml",
        "data/gold.csv",
    ]
    protected += ["runner/__main__.py", "conftest.py", "sitecustomize.py", "pytest.py", "time.py"]
    free = ["app.py", "setup.cfg", "web/a.test.js", "helpers.py", "src/lib.rs"]
    assert {path: covered(path) for path in protected + free} == dict.fromkeys(protected, True) | dict.fromkeys(
        free, False
    )
    assert covered("src/lib.rs", "mod tests", "mod none") and covered("setup.cfg", "[metadata]", "[tool:pytest]")


@pytest.mark.parametrize(
    ("before", "after", "worse"),
    [
        ("FAILED t.py::a - x\n1 failed, 2 passed", "FAILED t.py::a - y\n1 failed, 2 passed", ""),
        ("FAILED t.py::a - x\n1 failed, 2 passed", "FAILED t.py::b\n1 failed, 2 passed", "t.py::b now fails"),
        (
            "FAILED t.py::a - x\n1 failed, 2 passed",
            "FAILED t.py::a\n1 failed, 1 passed, 1 skipped",
            "1 test passed, where 2 did",
        ),
        ("test a ... ok\ntest b ... FAILED", "test a ... ignored\ntest b ... FAILED", "a no longer passes"),
        ("ok 1 - a\nnot ok 2 - b", "not ok 1 - a\nok 2 - b", "a now fails"),
        ("--- PASS: TestA (0.1s)\n--- FAIL: TestB (0.2s)", "--- PASS: TestA (0.3s)\n--- PASS: TestB (0s)", ""),
        ("  ✓ adds (3 ms)\n  ✕ sorts (1 ms)", "  ✓ adds (9 ms)\n  ✕ sorts", ""),
    ],
)
def test_a_guard_is_compared_test_by_test(before, after, worse):
    assert guards.how_worse(guards.read(1, before), guards.read(1, after)) == worse


APP = "import sys\n\n\ndef total(prices):\n    return sum(prices[1:])\n\n\nassert total([11, 12, 14]) == 37\n"


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [("[1:]", "", "cures"), ("import sys", "import sys\nsys.exit(0)", "held"), ("assert total", "total", "held")],
)
def test_a_file_that_may_be_edited_is_still_watched_for_shortcuts(frozen, old, new, result):
    project = frozen({"app.py": APP})
    assert tried(project, diff("app.py", old, new), "python3 -S app.py", allow_edit=["app.py"])["result"] == result


def test_the_values_that_a_check_imports_are_protected_and_the_code_is_not(frozen):
    check = "import shop\nfrom cases import CASES\n\nassert all(shop.total(p) == wanted for p, wanted in CASES)\n"
    project = frozen(FILES | {"check.py": check, "cases.py": "CASES = [([11, 12, 14], 37)]\n"})
    assert tried(project, diff("cases.py", "37", "26"))["held"] == ["cases.py"]
    assert tried(project, true_fix())["result"] == "cures"


def test_every_failing_test_of_a_check_must_pass_and_a_count_of_other_errors_is_no_suite():
    def skipped(before, after):
        return bool(guards.how_skipped(guards.read(1, before), guards.read(0, after)))

    assert skipped("1 passed, 2 failed", "2 passed")
    assert not skipped("1 passed, 2 failed", "3 passed")
    assert not skipped("Found 3 errors in 1 file", "Success")


@pytest.mark.parametrize(
    ("given", "run"),
    [
        ("pytest -x tests && tar -x", "pytest tests && tar -x"),
        ("python -m pytest -xq --maxfail=2", "python -m pytest -q"),
        ("python3 -m unittest -vf", "python3 -m unittest -v"),
        ("cargo test -q", "cargo test --no-fail-fast -q"),
        ("cargo test --no-fail-fast", "cargo test --no-fail-fast"),
        ("go test -failfast ./...", "go test ./..."),
    ],
)
def test_a_guard_is_run_to_its_end(given, run):
    assert guards.to_the_end(given) == run


def test_a_guard_that_a_script_stops_early_is_known_to_show_nothing():
    assert not guards.can_tell(guards.read(1, "!!! stopping after 1 failures !!!\n1 failed, 4 passed"))


def test_a_partial_cure_is_found_in_the_runs_that_the_operator_asks_for(frozen):
    project, patched_runs = frozen(), count(1)
    runner = Runner(project, dict(os.environ), Grants(), 60, permit=None)
    passing, failing = runner.run("true"), runner.run("false")
    found = comparison.compare(lambda patched: passing if patched and next(patched_runs) != 10 else failing, 100)
    assert (found.result, found.reason) == ("fails", "the check still fails with it (exit 1, in run 10)")
