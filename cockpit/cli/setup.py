"""The cockpit itself, and `demo`, `init`, `doctor`, `tmux` and `down`."""

import os
import subprocess
import sys
import threading
from dataclasses import asdict
from pathlib import Path

from cockpit.cli.framework import Answer, Call, arg, command, flag, path, table, usage_error, warn


def _need_terminal(call: Call, instead: str) -> None:
    if call.args.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise usage_error(f"The cockpit needs a terminal. In a script, use `{instead}`.")


@command("", "Open the cockpit")
def open_cockpit(call: Call) -> int:
    from cockpit.lab.lab import find_root
    from cockpit.tui import run

    _need_terminal(call, "cockpit session status")
    return run(find_root(call.args.lab) or Path.cwd(), call.args.thread_id)


@command(
    "demo",
    "Watch `ask` cure a real bug with three scripted agents, in a new temporary lab or in --lab",
    flag("--no-ui", "run it to its end, and stop its agents"),
    flag("--manual", "run the rounds and tests yourself; with --no-ui, only start the agents"),
)
def demo(call: Call) -> Answer | int:
    from cockpit.cli.views import status_answer
    from cockpit.demo.run import Demo

    if call.args.no_ui and call.args.manual:
        with Demo(call.args.lab, pace=0, by_hand=True, keep_agents=True) as running:
            answer = status_answer(running.lab, running.thread)
        hint = f"The scripted agents are at work in {running.lab.root}. `cockpit down` there stops them."
        return Answer(answer.data | {"lab": str(running.lab.root)}, f"{answer.text}\n\n{hint}")
    if call.args.no_ui:
        from cockpit.cli.answering import answer_of, follow

        with Demo(call.args.lab, pace=0) as running:
            call.lab = running.lab
            threading.Thread(target=running.approve_own_commands, args=[warn], daemon=True).start()
            follow(call, running.thread)
        found, data = answer_of(call.lab, running.thread), status_answer(call.lab, running.thread).data
        data |= running.ending(call.lab).data | found.data | {"lab": str(call.lab.root)}
        return Answer(data, found.text, found.status)
    from cockpit.tui import run

    _need_terminal(call, "cockpit demo --no-ui")
    with Demo(call.args.lab, pace=1, by_hand=call.args.manual, keep_agents=bool(call.args.lab)) as running:
        guide = running.hints if call.args.manual else running.approve_own_commands
        status = run(running.lab.root, running.thread, guide=guide)
    print(
        f"The demo's lab is {running.lab.root}." + (" `cockpit down` there stops its agents." if call.args.lab else "")
    )
    return status


@command(
    "init",
    "Make a lab in this folder, or join the one that COCKPIT_STORE names",
    arg("folder", "another folder", nargs="?", type=path, metavar="DIR"),
    flag("--require-approval", "in a new lab on PostgreSQL, let hosts join only with a member's approval"),
)
def init(call: Call) -> Answer:
    from cockpit.lab.lab import Lab, is_lab

    root = (call.args.folder or path(call.args.lab or os.environ.get("COCKPIT_LAB") or ".")).resolve()
    existed = is_lab(root)
    lab = Lab.create(root, open_enrolment=not call.args.require_approval)
    text = f"{root} is a lab already." if existed else f"Made a lab in {root}."
    data = {"lab": str(root), "created": not existed, "lab_id": lab.ledger.keyring().lab_id, "store": "sqlite"}
    if lab.home.url:
        from cockpit.lab.record import health, joining

        text, warnings = joining.arrive(lab, want_approval=call.args.require_approval)
        data |= {"store": "postgresql", "location": lab.home.url, "enrolment": joining.policy(lab)}
        if concern := health.agents_locked_out(lab):
            warnings.append(f"{concern.problem} {concern.fix}")
        for warning in warnings:
            warn(warning)
    return Answer(data, f'{text} Next: `cockpit`, or `cockpit ask "…"`.')


@command("doctor", "Check tmux, the agent CLIs and the lab, with a fix for each failure")
def doctor(call: Call) -> Answer:
    from cockpit.lab.lab import find_root
    from cockpit.threads.doctor import examine

    checks = list(examine(find_root(call.args.lab)))
    ok = all(check.status != "fail" for check in checks)
    text = table([check.status, check.name, f"{check.detail} {check.fix}"] for check in checks)
    return Answer(
        {"ok": ok, "checks": [asdict(check) | {"ok": check.status == "ok"} for check in checks]}, text, 0 if ok else 1
    )


@command("tmux", "Run tmux on the lab's server", rest="tmux's arguments")
def tmux(call: Call) -> Answer | int:
    if not call.rest or call.rest == ["--help"]:
        raise usage_error("Give tmux's arguments, as in `cockpit tmux list-windows -a` or `cockpit tmux attach`.")
    argv, env = call.lab.tmux.argv(*call.rest[call.rest[0] == "--" :]), call.lab.tmux.environment()
    if not call.args.json:
        return subprocess.call(argv, env=env)
    done = subprocess.run(argv, env=env, capture_output=True, text=True, errors="replace")
    return Answer({"status": done.returncode, "stdout": done.stdout, "stderr": done.stderr}, "", done.returncode)


@command("down", "Stop the lab's agents, supervisor and tmux server")
def down(call: Call) -> Answer:
    from cockpit.threads.staffing import shut_down

    call.lab.reload_settings()
    stopped = shut_down(call.lab, call.actor)
    text = (
        f"Stopped {', '.join(stopped)}. `cockpit session resume` brings them back."
        if stopped
        else "Nothing was running."
    )
    return Answer({"stopped": stopped}, text)
