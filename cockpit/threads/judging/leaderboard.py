"""Threads by their scores, and agents by their rubrics. Each thread's figures are cached until it changes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from cockpit.agents.roster import Roster
from cockpit.instruments.score import MAXIMUM, grade_of
from cockpit.lab import caches
from cockpit.lab.corpus.catalogue import Catalogue
from cockpit.lab.lab import Lab
from cockpit.threads.directory import Directory
from cockpit.threads.judging.standing import Standing, work_out

_CACHE, _EDITION = "scores", "3"
_FIGURES = TypeAdapter(dict[str, Standing])


@dataclass(frozen=True)
class Leaderboard:
    threads: list[dict[str, Any]]
    # By role, and within it best first.
    agents: list[dict[str, Any]]
    thread_count: int


def leaderboard(lab: Lab, role: str | None = None, limit: int | None = None) -> Leaderboard:
    found = standings(lab)
    order = sorted(found.items(), key=lambda pair: (-pair[1].total, len(pair[1].failed_gates)))
    ranks = _ranks((one.total, len(one.failed_gates)) for _, one in order)
    threads = [
        {"rank": rank, "thread_id": thread, "total": one.total, "max": MAXIMUM, "grade": grade_of(one.total)}
        | {"failed_gates": one.failed_gates}
        for rank, (thread, one) in zip(ranks, order, strict=True)
    ]
    roles = sorted({row[1] for one in found.values() for row in one.agents if role in (None, row[1])})
    agents = [row for each in roles for row in _in_role(lab, found, each)[:limit]]
    return Leaderboard(threads[:limit], agents, len(threads))


def _in_role(lab: Lab, found: dict[str, Standing], role: str) -> list[dict[str, Any]]:
    """By their mean share of the points, to which a thread where they fail a gate adds nothing."""
    specs, results = lab.ledger.fold(Roster).specs, dict[str, list[tuple[float, bool]]]()
    for one in found.values():
        for agent, held, points, maximum, failed in one.agents:
            if held == role:
                results.setdefault(agent, []).append((points / maximum, failed))
    rows: list[dict[str, Any]] = [
        {
            "agent": agent,
            "role": role,
            "scripted": agent in specs and specs[agent].scripted,
            "threads": len(own),
            "percent": round(100 * sum(share for share, failed in own if not failed) / len(own), 1),
            "percent_without_gates": round(100 * sum(share for share, _ in own) / len(own), 1),
            "disqualified": sum(failed for _, failed in own),
        }
        for agent, own in results.items()
    ]
    rows.sort(key=lambda row: (-row["percent"], -row["percent_without_gates"], -row["threads"]))
    ranks = _ranks((row["percent"], row["percent_without_gates"]) for row in rows)
    return [{"rank": rank} | row for rank, row in zip(ranks, rows, strict=True)]


def _ranks(keys: Iterable[object]) -> list[int]:
    """Equals share a rank."""
    first: dict[object, int] = {}
    return [first.setdefault(key, place) for place, key in enumerate(keys, 1)]


def standings(lab: Lab) -> dict[str, Standing]:
    head, threads = lab.ledger.head(), list(lab.ledger.fold(Directory).threads)
    kept = _still_true(lab)
    fresh = work_out(lab, [one for one in threads if one not in kept], head)
    found = {one: kept.get(one) or fresh[one] for one in threads}
    if fresh:
        caches.save(lab, _CACHE, _EDITION, head, _FIGURES.dump_json(found))
    return found


def _still_true(lab: Lab) -> dict[str, Standing]:
    """A change to the corpus, or a redaction, may move any thread's score."""
    ledger, cached = lab.ledger, caches.load(lab, _CACHE, _EDITION)
    if cached is None or max(ledger.fold(Catalogue).seen, ledger.last_redaction()) > cached[0]:
        return {}
    changed = {record.thread for record in ledger.store.read(after=cached[0], thread=None, kinds=None)}
    return {thread: one for thread, one in _FIGURES.validate_json(cached[1]).items() if thread not in changed}
