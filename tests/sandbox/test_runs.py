import hashlib
import os
import shutil
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from cockpit.sandbox import runs
from tests.sandbox.helping import PYTHON, commit, contents, edit, freeze, git, needs_sandbox, output, put, refusal, run
from tests.support import REPOSITORY, wait_for

RUSTUP = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
CARGO = shutil.which("cargo")


@needs_sandbox
@pytest.mark.parametrize("confined", [True, False])
def test_a_run_sees_the_frozen_project_at_its_own_path_and_changes_nothing(root, either_way, confined):
    commit(root, {"app/a": "1\n", ".gitignore": "out/\n", "out/kept": "", "out/lab/x": "", "cockpit.toml": ""})
    project = freeze(root, "app", leave_out=[root / "cockpit.toml", root / "out/lab"])
    before = contents(put(root, {"app/a": "later\n", "app/later": "", "later": ""}))
    look = "pwd; cat a; ls . .. ../out | xargs; git log --format=%s; git status --short"
    wanted = f"{root}/app\n1\n.: a ..: app out ../out: kept\nA change"
    harm = "echo 2 >a; git commit -qam Mine; mkdir __pycache__; touch __pycache__/x; rm -r ../out; echo oh >&2; exit 3"
    ran = run(project, f"{look}; {harm}", confined=confined, warm=True)
    assert (ran.exit_code, ran.stdout.strip(), ran.stderr, ran.timed_out) == (3, wanted, "oh\n", False)
    assert ran.written == {"app/a": (2, hashlib.sha256(b"2\n").hexdigest())} and ran.seconds > 0
    assert output(project, look, confined=confined) == wanted
    assert contents(root) == before and not os.listdir(project.store / "runs")


@needs_sandbox
def test_a_run_at_another_commit_keeps_the_check(root, either_way):
    git(root, "tag", "v1", commit(root, {"a": "old\nx\ny\n", "dropped": "", "shape/x": ""}))
    shutil.rmtree(root / "shape")
    commit(root, {"a": "new\nx\ny\n", "dropped": None, "added/x": "", "check.sh": "ls; cat a", "shape": ""})
    project = freeze(put(root, {"untracked": "", "a": "edited\nx\ny\n"}))
    seen = output(project, "sh check.sh; ls shape; git describe --tags", rev="v1", patch=edit(project, "a", "y", "z"))
    assert seen.split() == ["a", "check.sh", "dropped", "shape", "untracked", "old", "x", "z", "x", "v1"]
    refusal("BAD_PATCH", run, project, "true", rev="v1", patch=edit(project, "a", "edited", "z"))
    for rev in ("v2", "--all"):
        refusal("UNKNOWN_COMMIT", run, project, "true", rev=rev)


@needs_sandbox
def test_a_lasting_copy_keeps_its_changes_from_everyone_else(root, either_way):
    commit(root, {"a": "1\n", "b": "", ".gitignore": "out/\n", "out/x": "1\n"})
    project = freeze(root)
    assert set(run(project, "echo 2 >a; rm b; echo 2 >out/x", copy="Blue").written) == {"a", "out/x"}
    assert output(project, "cat a out/x; git diff --name-only", copy="Blue").split() == ["2", "2", "a", "b"]
    assert project.changes("Blue").files == ["a", "b"]
    assert output(project, "cat a out/x", copy="Red") == output(project, "cat a out/x") == "1\n1"
    assert (root / "out/x").read_text() == "1\n"


@needs_sandbox
def test_what_setup_writes_is_seen_by_all_and_is_in_no_patch(root, either_way):
    project = freeze(put(root, {"conf": "host\n1\n2\nslow\n"}))
    assert run(project, "touch half; false", action=runs.prepare).exit_code == 1
    setup = "mkdir node_modules; echo made | tee made node_modules/x ~/x; sed -i s/host/set/ conf"
    assert run(project, setup, action=runs.prepare).exit_code == 0
    look = "cat made node_modules/x ~/x conf | xargs; test ! -e half"
    project.replace("Blue", "conf", "slow", "fast")
    assert project.changes("Blue") == edit(project, "conf", "slow", "fast")
    assert output(project, look) == "made made made set 1 2 slow"
    assert output(project, look, copy="Blue") == "made made made set 1 2 fast"
    assert output(project, look, patch=project.changes("Blue")) == "made made made set 1 2 fast"
    assert (project.copy_of("Blue") / "made").exists() and not (root / "made").exists()


@needs_sandbox
def test_only_unpatched_runs_warm_the_caches_and_only_caches_are_kept(root, either_way):
    project = freeze(put(root, {"Cargo.toml": "", "a": "1\n"}))
    build = "mkdir -p target; cat a >>target/log; echo >>state; cat target/log state"
    assert output(project, build, warm=True) == "1"
    assert output(project, build, warm=True, patch=edit(project, "a", "1", "2")) == "1\n2"
    output(project, build, warm=True, copy="Blue")
    assert output(project, build) == "1\n1"
    assert output(project, f"echo 3 >a; {build}", warm=True) == "1\n3"
    assert output(project, "cat target/log; test ! -e state") == "1"


@pytest.mark.parametrize("mode", [pytest.param("", marks=needs_sandbox), "off"])
@pytest.mark.parametrize("inside", [True, False])
def test_an_editable_install_sees_each_runs_own_code(tmp_path, monkeypatch, mode, inside):
    monkeypatch.setenv("COCKPIT_SANDBOX", mode)
    root = put(tmp_path / "project", {"src/thing.py": "value = 1\n"})
    venv = root / ".venv" if inside else tmp_path / "home/venv"
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", venv], check=True)
    put(next(venv.glob("lib/*/site-packages")), {"thing.pth": f"{root}/src\n"})
    put(venv, {"bin/show": f"#!{venv}/bin/python\nimport thing; print(thing.value)"})
    (venv / "bin/show").chmod(0o755)
    project = freeze(root)
    options = {"env": {"PATH": f"{venv}/bin:{os.environ['PATH']}"}, "confined": not mode}
    assert output(project, "show", warm=True, **options) == "1"
    assert list(project.store.glob("layers/*/project/src/__pycache__/thing.*"))
    # Bytecode is trusted if its source has the same size and the same second.
    second = (root / "src/thing.py").stat().st_mtime
    pinned = f"touch -d @{second} src/thing.py; show"
    assert output(project, pinned, patch=edit(project, "src/thing.py", "value = 1", "value = 2"), **options) == "2"
    assert output(project, "show", **options) == "1"
    for value in "34":
        put(project.copy_of("Blue"), {"src/thing.py": f"value = {value}\n"})
        assert output(project, pinned, copy="Blue", **options) == value
    assert not (root / "src/__pycache__").exists()


@needs_sandbox
@pytest.mark.skipif(not CARGO, reason="needs Rust")
def test_cargo_builds_each_runs_own_code_and_stays_warm(tmp_path):
    line = 'fn main() { println!("%s"); }'
    manifest = '[package]\nname = "x"\nversion = "0.1.0"\nedition = "2021"\n'
    root = put(tmp_path / "project", {"Cargo.toml": manifest, "src/main.rs": line % 1 + "\n"})
    env = {"PATH": f"{os.path.dirname(CARGO)}:{os.environ['PATH']}", "RUSTUP_HOME": RUSTUP}

    def build():
        subprocess.run(["cargo", "build", "-q", "--offline"], cwd=root, env=os.environ | env, check=True)

    def built(**options):
        ran = run(project, "cargo run --offline", env=env, **options)
        return ran.stdout.strip(), "Compiling" in ran.stderr

    build()
    project = freeze(root)
    project.write("Blue", "src/main.rs", line % 3)
    assert built(patch=edit(project, "src/main.rs", line % 1, line % 2)) == ("2", True)
    assert built() == ("1", False)
    put(root, {"src/main.rs": line % 4})
    build()
    assert built(warm=True) == ("1", True)
    assert built(copy="Blue") == ("3", True)


@needs_sandbox
def test_several_runs_at_once_do_not_meet(root):
    project = freeze(put(root, {"a": "0\n"}))
    with ThreadPoolExecutor(4) as pool:
        seen = pool.map(lambda n: output(project, "cat a", patch=edit(project, "a", "0", n)), "1234")
        counts = pool.map(lambda _: output(project, "n=$(($(cat a) + 1)); echo $n | tee a", copy="Blue"), range(3))
        assert (list(seen), sorted(counts)) == (list("1234"), list("123"))


def marked(mark):
    return [one for one in psutil.process_iter(["cmdline"]) if (one.info["cmdline"] or [])[-1:] == [mark]]


def lingering(mark):
    """A command that leaves a process in a session of its own, which ignores SIGTERM."""
    return f"""mkfifo up; setsid sh -c 'trap "" TERM; echo >up; while :; do sleep 1; done' {mark} & read x <up"""


@needs_sandbox
@pytest.mark.parametrize("confined", [True, False])
def test_nothing_outlives_a_run_that_ends_or_is_stopped(root, confined):
    project, mark, stop = freeze(put(root, {"a": ""})), uuid.uuid4().hex, threading.Event()
    assert run(project, lingering(mark), confined=confined).exit_code == 0 and not marked(mark)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(run, project, f"{lingering(mark)}; sleep 300", stop=stop, confined=confined)
        wait_for(lambda: marked(mark))
        stop.set()
    assert waiting.result().timed_out and not marked(mark)
    assert run(project, "sleep 300", seconds=0.01, confined=confined).timed_out


@needs_sandbox
@pytest.mark.parametrize("confined", [True, False])
def test_nothing_outlives_a_killed_caller_and_its_leftovers_go_later(root, confined):
    project, mark = freeze(put(root, {"a": ""})), uuid.uuid4().hex
    script = f"""
import os, pathlib
from cockpit.sandbox import project, runs
frozen = project.Project.open(pathlib.Path({str(project.store)!r}))
command = {lingering(mark) + "; sleep 300"!r}
runs.run(frozen, command, env=os.environ, grants=runs.Grants(), seconds=300, confined={confined})
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=REPOSITORY) as caller:
        try:
            wait_for(lambda: marked(mark))
        finally:
            caller.kill()
    wait_for(lambda: not marked(mark))
    assert os.listdir(project.store / "runs")
    output(project, "mkdir -p locked/x; chmod 0 locked")
    assert not os.listdir(project.store / "runs")


@needs_sandbox
def test_overlays_are_mounted_under_bubblewrap_where_only_it_may_make_a_namespace(root):
    project = freeze(put(root, {"node_modules/x": "1"}))
    project.no_overlay.add("/")
    assert output(project, "cat node_modules/x") == "1"


@needs_sandbox
@pytest.mark.parametrize(
    "mount",
    [
        "--bind volume project/node_modules",
        "--bind volume tools/lib",
        "-t overlay -o lowerdir=volume,upperdir=upper,workdir=work,userxattr overlay stores",
    ],
)
def test_a_containers_volumes_and_overlay_do_not_break_a_run(tmp_path, mount):
    put(tmp_path, dict.fromkeys(["project/node_modules/x", "tools/lib/x", "stores/x", "upper/y", "work/y"], "bare "))
    put(tmp_path, {"volume/x": "mounted "})
    command = f"cat node_modules/x {tmp_path}/tools/lib/x"
    script = f"""
import pathlib
from tests.sandbox.helping import freeze, output
print(output(freeze(pathlib.Path("project").resolve()), {command!r}, env={{"JAVA_HOME": "{tmp_path}/tools"}}))
"""
    shell = f'mount {mount} 2>/dev/null || exit 77; "$0" -c "$1"'
    env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(REPOSITORY), *sys.path])}
    done = subprocess.run(["unshare", "-rm", "sh", "-c", shell, sys.executable, script], env=env, capture_output=True)
    if done.returncode == 77 or done.stderr.startswith(b"unshare:"):
        pytest.skip("needs to mount in a user namespace")
    wanted = ["mounted" if name in mount else "bare" for name in ("node_modules", "tools")]
    assert done.stdout.decode().split() == wanted, done.stderr


def test_without_a_sandbox_a_confined_run_is_refused(root, monkeypatch):
    project = freeze(put(root, {"a": "1\n"}))
    monkeypatch.setenv("COCKPIT_SANDBOX", "off")
    assert "COCKPIT_SANDBOX" in refusal("NO_SANDBOX", run, project, "true")
    assert output(project, "cat a; echo 3 >a", confined=False, patch=edit(project, "a", "1", "2")) == "2"
    assert (root / "a").read_text() == "1\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_broken_sandbox_is_named_and_is_never_a_commands_result(root, tmp_path, monkeypatch):
    project, path = freeze(put(root, {"a": ""})), os.environ["PATH"]
    failing = "echo 'bwrap: no permission' >&2; exit 1"
    for name, script in (("broken", failing), ("fickle", f'case "$*" in *" :") exit; esac; {failing}')):
        (put(tmp_path / name, {"bwrap": f"#!/bin/sh\n{script}"}) / "bwrap").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / name}:{path}")
        assert "no permission" in refusal("NO_SANDBOX" if name == "broken" else "CANNOT_RUN", run, project, "false")


def test_a_setup_with_no_namespace_leaves_an_environment_that_later_copies_can_use(tmp_path, monkeypatch):
    monkeypatch.setenv("COCKPIT_SANDBOX", "off")
    project = freeze(put(tmp_path / "project", {"src/thing.py": "value = 1\n"}))
    setup = 'python3 -m venv --without-pip env && echo "$PWD/src" >$(echo env/lib/*/site-packages)/thing.pth'
    output(project, setup, action=runs.prepare, confined=False)
    patch = edit(project, "src/thing.py", "value = 1", "value = 2")
    assert output(project, "env/bin/python -c 'import thing; print(thing.value)'", patch=patch, confined=False) == "2"
