"""`make wheels`: checks that no supported machine needs a compiler to install the cockpit. It asks the package index.

An installer picks the newest release that is allowed, wheel or not. So each set is first resolved as an installer would
resolve it, and then those very releases must have wheels.
"""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
MACHINES = {
    "Intel Mac": "x86_64-apple-darwin",
    "Apple silicon": "aarch64-apple-darwin",
    "Linux arm64": "aarch64-manylinux_2_28",
    "Linux x86-64": "x86_64-manylinux_2_28",
}
PYTHONS = ("3.11", "3.14")
SETS = {
    "cockpit[pdf,team]": ("pyproject.toml", "--extra", "pdf", "--extra", "team"),
    "cockpit[semantic]": ("pyproject.toml", "--extra", "semantic"),
    "requirements.lock": ("requirements.lock",),
}
# onnxruntime has no release at all for this.
IMPOSSIBLE = {("Intel Mac", "3.14", "cockpit[semantic]")}


def resolve(machine, python, *arguments, given=""):
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
    command += ["--python-platform", MACHINES[machine], "--python-version", python, *arguments]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0" if machine == "Apple silicon" else "13.0"}
    return subprocess.run(command, input=given, env=env, cwd=REPOSITORY, capture_output=True, text=True)


def problem(machine, python, wanted):
    done = resolve(machine, python, *SETS[wanted])
    if not done.returncode:
        done = resolve(machine, python, "--only-binary", ":all:", "-", given=done.stdout)
    return " ".join(done.stderr.split())[:300] if done.returncode else ""


def main():
    cases = [case for case in product(MACHINES, PYTHONS, SETS) if case not in IMPOSSIBLE]
    failed = 0
    for machine, python, wanted in cases:
        if found := problem(machine, python, wanted):
            failed += 1
            print(f"FAILED  {wanted} on {machine}, Python {python}: {found}")
    print(f"{len(cases) - failed} of {len(cases)} installs need only wheels.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
