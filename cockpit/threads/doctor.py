"""Checks what the cockpit needs. It runs no agent CLI, and changes nothing."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from cockpit.agents import supervision
from cockpit.errors import CockpitError
from cockpit.lab.lab import FOLDER, Lab, is_lab
from cockpit.lab.profiles import Profiles
from cockpit.lab.record import health, joining
from cockpit.lab.record.audit import verify_lab
from cockpit.lab.settings import REFLEXES, load_settings
from cockpit.mail import outbox
from cockpit.reflexes.gate.policy import load_policy, policy_files
from cockpit.sandbox.probing import probe
from cockpit.threads.attention import deafness
from cockpit.threads.directory import Directory
from cockpit.threads.reflexes import reach
from cockpit.threads.review import rule_named
from cockpit.threads.roles import PREFERRED_PROFILE
from cockpit.threads.status import agent_statuses
from panes.errors import PaneError
from panes.tmux import Tmux


@dataclass
class Check:
    name: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    fix: str = ""


def examine(root: Path | None) -> Iterator[Check]:
    yield _attempt("tmux", _tmux)
    problem = probe()
    asks = "Until then, each command of `cockpit ask` waits for your approval."
    yield Check("sandbox", "warn", problem, asks) if problem else Check("sandbox", "ok", "tests run confined")
    yield (settings := _attempt("settings", partial(_settings, root)))
    if settings.status == "ok":
        yield _attempt("reflexes", partial(_reflexes, root))
    profiles = Profiles(root / FOLDER if root else None)
    for name in profiles.names():
        if (loaded := _attempt(f"profile {name}", partial(_profile, profiles, name))).status == "fail":
            yield loaded
        elif command := profiles.get(name).launch.command[:1] if name in PREFERRED_PROFILE.values() else ():
            found, fix = shutil.which(command[0]), f"Install it: {profiles.get(name).launch.install_hint}"
            yield Check(name, "ok", found) if found else Check(name, "warn", f"{command[0]} is not on PATH.", fix)
        if loaded.status == "ok" and profiles.get(name).launch.command:
            yield Check(f"reflexes on {name}", "ok", reach.summary(profiles.get(name)))
    if root is None or not is_lab(root):
        yield Check("lab", "warn", "There is no lab here.", "Run `cockpit init`.")
        return
    checks = list(_store(root))
    yield from checks
    if checks and checks[0].status == "fail":
        return
    yield (ledger := _attempt("ledger", partial(_ledger, root)))
    if ledger.status == "ok":
        yield from _in_lab(Lab(root))


def _attempt(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", check())
    except (CockpitError, PaneError, OSError) as error:
        cause, _, fix = str(error).rpartition(". ")
        return Check(name, "fail", f"{cause}." if cause else fix, fix if cause else "Correct it.")


def _tmux() -> str:
    tmux = Tmux(Path("/nonexistent"))
    tmux.require_version()
    return f"{'.'.join(map(str, tmux.version))} at {tmux.program}"


def _settings(root: Path | None) -> str:
    for rule_id in load_settings(root).lint.severity:
        rule_named(rule_id)
    return "valid"


def _reflexes(root: Path | None) -> str:
    settings = load_settings(root).reflexes
    policy = load_policy(policy_files(root, settings))
    modes = {mode: [name for name in REFLEXES if settings.mode(name) == mode] for mode in ("active", "shadow", "off")}
    return "; ".join(
        [*(f"{mode}: {', '.join(names)}" for mode, names in modes.items() if names), f"policy {policy.version}"]
    )


def _profile(profiles: Profiles, name: str) -> str:
    return profiles.get(name).description


def _store(root: Path) -> Iterator[Check]:
    """Nothing for SQLite, whose faults the ledger's check names."""
    concerns: list[health.Concern] = []

    def reach() -> str:
        if not (lab := Lab(root)).home.url:
            return ""
        concerns.extend((found := health.examine(lab)).concerns)
        return f"PostgreSQL {found.details['server']} at {found.location}, {found.details['round_trip_ms']:g} ms away"

    if (reached := _attempt("store", reach)).detail:
        yield reached
    yield from (Check("store", "fail" if one.fatal else "warn", one.problem, one.fix) for one in concerns)


def _ledger(root: Path) -> str:
    report = verify_lab(Lab(root))
    if report.problems:
        first = report.problems[0]
        raise CockpitError("LEDGER_DAMAGED", f"Event {first.seq}: {first.message.rstrip('.')}. {report.fix}")
    return f"{report.events} events verify, in {root}"


def _key(lab: Lab) -> str:
    if lab.home.url and lab.ledger.own_key() is None:
        if joining.policy(lab) == "open" and not lab.ledger.revoked_here():
            return "this host will enrol its own on its first write"
        raise CockpitError("NO_KEY", "This host has no key in force. Run `cockpit key request`.")
    with lab.ledger.transaction():
        return "this account can sign"


def _in_lab(lab: Lab) -> Iterator[Check]:
    lab.reload_settings()
    yield _attempt("key", partial(_key, lab))
    if dying := supervision.problem(lab):
        cause, _, fix = dying.partition(". ")
        yield Check("supervisor", "fail", f"{cause}.", fix)
    for file in outbox.rejected(lab.mail):
        yield Check("mail", "warn", f"{file} could not be read.", "The note beside it says why; delete it when done.")
    for thread in lab.ledger.fold(Directory).open():
        for agent in agent_statuses(lab, thread):
            if agent.need and agent.need.kind == "unheard":
                yield Check(agent.name, "fail", *deafness(agent.need))
            elif agent.need:
                yield Check(agent.name, "warn", f"{agent.need.reason}.", "Open `cockpit` and press n.")
