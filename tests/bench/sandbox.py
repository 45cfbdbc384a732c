"""The sandbox's own time, in a small project and in one of 50,000 tracked files beside 20,000 ignored ones."""

import os
import tempfile
import time
from pathlib import Path

from cockpit.sandbox import runs
from tests.bench import OUTSIDE
from tests.bench.timing import wall_ms
from tests.sandbox.helping import commit, edit, freeze, put

_BODY = "".join(f"value_{number} = {number}\n" for number in range(60))


def run():
    if cause := runs.probe():
        raise RuntimeError(cause)
    with tempfile.TemporaryDirectory() as scratch:
        yield from _measure(Path(scratch, "small"), 100, 40, 150)
        yield from _measure(Path(scratch, "large"), 50_000, 20_000, 1000)


def _once_ms(action, *arguments):
    start = time.perf_counter()
    result = action(*arguments)
    return (time.perf_counter() - start) * 1000, result


def _measure(root, sources, ignored, target):
    files = {f"src/p{number // 50}/m{number}.py": f"# {number}\n{_BODY}" for number in range(sources)}
    commit(root, files | {".gitignore": "node_modules/\n"})
    put(root, {f"node_modules/p{number // 20}/m{number}.js": _BODY for number in range(ignored)})
    size = f"{sources:,} files"
    taken, project = _once_ms(freeze, root, ".", root.name)
    yield f"Freeze a project of {size}", taken, None, "ms"

    def whole_run(**options):
        # With the user's real PATH, since each toolchain on it is one more mount.
        env = {**os.environ, "PATH": OUTSIDE["PATH"]}
        assert not runs.run(project, "true", env=env, grants=runs.Grants(), seconds=60, **options).exit_code

    patch = edit(project, "src/p0/m0.py", "value_7 = 7", "value_7 = 8")
    yield f"Start and end a sandboxed run, {size}", wall_ms(whole_run), target, "ms"
    yield f"The same with a patch, {size}", wall_ms(lambda: whole_run(patch=patch)), target, "ms"
    yield f"Make an agent's copy, {size}", _once_ms(project.copy_of, "Blue")[0], None, "ms"
    project.write("Blue", "src/p0/m0.py", "edited\n")
    yield f"Start and end a run in that copy, {size}", wall_ms(lambda: whole_run(copy="Blue")), target, "ms"
    yield f"Find the agent's changes, {size}", wall_ms(project.changes, "Blue"), None, "ms"
    yield f"Read a patch, {size}", wall_ms(project.read_patch, patch.text), None, "ms"
