"""Follows the transcripts of the CLIs whose hooks don't tell all, and keeps its place in each."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cockpit.agents.prompts import Prompts
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent
from cockpit.agents.sightings import profile_of
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from panes.rollouts import Rollout, RolloutFinder
from panes.signals import Signal


class Heard(NamedTuple):
    agent: Agent
    signal: Signal
    # Its idempotency key.
    once: str


class Follower:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._finder = RolloutFinder()
        self._cursors: dict[str, Rollout] = {}

    def read(self) -> tuple[list[Heard], Callable[[], None] | None]:
        """What is new; and, if any place has moved, what saves the places once all of that is recorded."""
        self._cursors = self._saved()
        before = self._places()
        heard = [*self._rollouts(), *self._compactions()]
        if (now := self._places()) == before:
            return heard, None
        return heard, partial(write_whole, self._lab.cache / "rollouts.json", json.dumps(now, default=str))

    def _places(self) -> dict[str, Any]:
        return {path: asdict(rollout) for path, rollout in self._cursors.items()}

    def _rollouts(self) -> Iterator[Heard]:
        for agent in placement.local_agents(self._lab):
            if agent.stopped or profile_of(self._lab, agent).replies.source != "codex-rollout":
                continue
            for path in self._rollout_paths(agent):
                for signal in self._cursors.setdefault(path, Rollout(Path(path))).read():
                    once = f"rollout:{agent.name}:{signal.session_id}:{signal.turn}:{signal.kind}:{signal.prompts[:1]}"
                    yield Heard(agent, signal, once)

    def _compactions(self) -> Iterator[Heard]:
        """For a CLI whose hooks report its turns, but whose transcript alone shows a compaction."""
        for agent in placement.local_agents(self._lab):
            if agent.stopped or not profile_of(self._lab, agent).replies.compacts_in_transcript:
                continue
            conversation = self._lab.ledger.fold(Prompts, agent.thread).of(agent.name)
            for path in placement.own_transcripts(self._lab, conversation)[-1:]:
                for signal in self._cursors.setdefault(path, Rollout(Path(path))).compactions():
                    once = f"compacted:{agent.name}:{signal.turn}"
                    yield Heard(agent, signal, once)

    def _rollout_paths(self, agent: Agent) -> list[str]:
        """Its known files, and a new one if a prompt has gone where none of them shows it, as after `/new`."""
        conversation = self._lab.ledger.fold(Prompts, agent.thread).of(agent.name)
        paths = dict.fromkeys(placement.own_transcripts(self._lab, conversation))
        unseen = [one for one in conversation.unseen if not (one.queued.raw or one.set_aside or one.status == "failed")]
        if unseen and agent.launched:
            since = min(prompt.attempted_at or 0 for prompt in unseen) - 2
            ids = [prompt.id for prompt in unseen]
            if found := self._finder.find(Path(agent.launched.codex_home), ids, agent.launched_at, since):
                paths[str(found)] = None
        return list(paths)

    def _saved(self) -> dict[str, Rollout]:
        try:
            saved = json.loads((self._lab.cache / "rollouts.json").read_bytes())
            return {path: Rollout(**place | {"path": Path(path)}) for path, place in saved.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}
