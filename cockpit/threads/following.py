"""Follows the agents' transcripts, from which their turns are heard, and keeps its place in each.

A hook only hastens this: it names the transcript, which is otherwise found by the id of a prompt.
"""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cockpit.agents import cli_homes, signals, supervision
from cockpit.agents.cli_sessions import Sessions
from cockpit.agents.prompts import Conversation, Prompts
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent
from cockpit.agents.sightings import observe, profile_of
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from panes.gemini_chats import GeminiChat
from panes.signals import Signal, real_path
from panes.transcript_search import FORMATS, Compactions, Format, Search
from panes.transcripts import Transcript, table

_PLACES = "transcripts.json"
_LOOK_SECONDS = 0.25
_ENDING_SECONDS = 0.05
# For a turn that has long been still, as at an approval.
_LONG_LOOK_SECONDS = 1
# How long an idle screen must outlast a transcript's latest record before the turn counts as over. It must be less
# than the supervisor waits before it gives up on a reply.
_REST_SECONDS = 2
# A CLI's clock is this machine's, but a file's time may be rounded.
_SLACK_SECONDS = 2
_SEARCH_SECONDS = 600
_PROCESS_SECONDS = 1


class Heard(NamedTuple):
    agent: Agent
    signal: Signal
    # Its idempotency key.
    once: str


class Hooked(NamedTuple):
    """A hook's signal that has yet to be entered, and the launch that sent it."""

    agent: str
    launch: str
    signal: Signal


class Follower:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        # By agent, and then by path.
        self._transcripts: dict[str, dict[str, Transcript]] = {}
        self._sessions: dict[str, Sessions] = {}
        self._searches: dict[str, Search] = {}
        # By agent: when its processes were last looked at, and the folders that they named.
        self._folders: dict[str, tuple[float, list[Path]]] = {}
        self._inner: set[tuple[str, float]] = set()
        # Seconds after which an open turn may have ended.
        self.again_in: float | None = None

    def read(self, hooked: Sequence[Hooked]) -> tuple[list[Heard], Callable[[], None] | None]:
        """Return what is new; and, if any place has moved, what saves the places once all of that is recorded."""
        saved, places, heard = _saved(self._lab), {}, []
        self._inner, self.again_in = set(), None
        for agent in placement.local_agents(self._lab):
            if agent.spec.pane and profile_of(self._lab, agent).replies.source != "outbox":
                own_hooks = [one for one in hooked if one.agent == agent.name]
                heard += self._follow(agent, saved.get(agent.name), own_hooks)
                transcripts = [asdict(one) for one in self._transcripts[agent.name].values()]
                places[agent.name] = {"sessions": asdict(self._sessions[agent.name]), "transcripts": transcripts}
        if places == saved:
            return heard, None
        return heard, partial(write_whole, self._lab.cache / _PLACES, json.dumps(places))

    def is_inner(self, agent: Agent, signal: Signal) -> bool:
        """Tell whether a hook's signal, which was passed to `read`, came from a CLI that the agent runs."""
        sessions = self._sessions.get(agent.name, Sessions())
        is_known = signal.session_id in sessions.inner and signal.session_id not in sessions.own
        return is_known or (signal.session_id, signal.time) in self._inner

    def hears(self, agent: Agent, signal: Signal) -> bool:
        """Tell whether the transcript that a hook names is giving the agent's turns."""
        transcript = self._transcripts.get(agent.name, {}).get(signal.transcript)
        return transcript is not None and bool(transcript.active_at)

    def _follow(self, agent: Agent, saved: Any, hooked: Sequence[Hooked]) -> list[Heard]:
        replies = profile_of(self._lab, agent).replies
        layout = FORMATS.get(replies.source)
        reader = layout.reader if layout else Compactions
        conversation = self._lab.ledger.fold(Prompts, agent.thread).of(agent.name)
        sessions, known = _restored(saved, reader)
        self._sessions[agent.name], named = self._admit(agent, conversation, sessions, hooked)
        paths = [path for path, one in known.items() if one.expects_more]
        paths += [*map(real_path, placement.own_transcripts(self._lab, conversation)[-1:]), sessions.transcript, *named]
        paths = [path for path in paths if path.endswith(".jsonl") and (layout or replies.compacts_in_transcript)]
        followed = self._transcripts[agent.name] = {path: known.get(path) or reader(path) for path in paths}
        found = [signal for transcript in followed.values() for signal in transcript.read()]
        reported = {signal.prompts[0] for signal in found if signal.prompts}
        while layout and (path := self._search(agent, conversation, layout, reported)) and path not in followed:
            found += followed.setdefault(path, reader(path)).read()
            reported = {signal.prompts[0] for signal in found if signal.prompts}
        for transcript in followed.values():
            if transcript.expects_more:
                found += self._close_if_resting(agent, transcript, hooked)
        return [
            Heard(agent, one, f"heard:{agent.name}:{one.kind}:{one.turn}:{one.time}:{one.prompts[:1]}") for one in found
        ]

    def _admit(
        self, agent: Agent, conversation: Conversation, sessions: Sessions, hooked: Sequence[Hooked]
    ) -> tuple[Sessions, list[str]]:
        """Sort the hooks' signals into the agent's own and others. Return the transcripts that its own name."""
        awaited, named = {prompt.id for prompt in conversation.unseen}, []
        turn = conversation.turn if conversation.turn_time >= agent.launched_at else None
        in_turn = turn is not None and conversation.turn_open
        for _, launch, signal in hooked:
            if launch != sessions.launch:
                vars(sessions).update(vars(Sessions(launch)))
            if turn and turn.session_id not in ("", *sessions.own) and launch == agent.launch:
                sessions.own.append(turn.session_id)
            if not sessions.admit(signal, awaited, in_turn=in_turn):
                self._inner.add((signal.session_id, signal.time))
                continue
            named.append(signal.transcript)
            awaited.difference_update(signal.prompts[:1])
            in_turn = signal.kind == "submitted" or (in_turn and signal.kind not in ("finished", "failed"))
        return sessions, named

    def _search(self, agent: Agent, conversation: Conversation, layout: Format, reported: set[str]) -> str | None:
        """Return the transcript that holds a prompt which none of the known ones shows, as after `/clear`."""
        now = time.time()
        prompts = {
            prompt.id: prompt.attempted_at - _SLACK_SECONDS
            for prompt in conversation.unseen
            if prompt.attempted_at
            and not (prompt.id in reported or prompt.queued.raw or prompt.set_aside or prompt.status == "failed")
            and (now < prompt.attempted_at + _SEARCH_SECONDS or not (prompt.ended or agent.stopped))
        }
        if not prompts or not profile_of(self._lab, agent).typing.framed:
            self._searches.pop(agent.name, None)
            return None
        waited = now - max(prompts.values()) - _SLACK_SECONDS
        if waited < _REST_SECONDS + _PROCESS_SECONDS:
            self._look_again(_LOOK_SECONDS)
        if agent.name not in self._searches or self._searches[agent.name].prompts != prompts:
            self._searches[agent.name] = Search(layout, prompts)
        looked_at, folders = self._folders.get(agent.name, (0.0, []))
        if waited > _PROCESS_SECONDS and now - looked_at > max(_PROCESS_SECONDS, waited / 10):
            folders = cli_homes.in_use(self._lab, agent, layout) or folders
            self._folders[agent.name] = now, folders
        return self._searches[agent.name].find(dict.fromkeys([*cli_homes.usual(self._lab, agent, layout), *folders]))

    def _close_if_resting(self, agent: Agent, transcript: Transcript, hooked: Sequence[Hooked]) -> Iterator[Signal]:
        """End a turn whose end the transcript does not show, once the agent has come to rest."""
        own = [one.signal for one in hooked if one.signal.transcript == transcript.path]
        stop = own[-1] if own else signals.latest(self._lab, agent)
        if stop and (stop.kind, stop.transcript) != ("finished", transcript.path):
            stop = None
        active_at = min(transcript.active_at, _written_at(transcript.path))
        stop = stop if stop and stop.time >= active_at - _ENDING_SECONDS else None
        if not self._is_resting(agent, transcript, has_stopped=stop is not None):
            if (quiet := time.time() - active_at) < _REST_SECONDS:
                self._look_again(_ENDING_SECONDS if transcript.may_be_over else _LOOK_SECONDS)
            else:
                self._look_again(min(_LONG_LOOK_SECONDS, quiet * _LOOK_SECONDS))
            return
        for signal in transcript.close():
            # The hook has the turn's last message, in case the transcript lags.
            if stop and stop.said and signal.turn == stop.turn:
                whole = "".join(one.text for one in signal.said)
                late = tuple(one for one in stop.said if one.text.strip() not in whole)
                yield replace(stop, said=(*signal.said, *late), time=max(stop.time, signal.time))
            else:
                yield signal

    def _is_resting(self, agent: Agent, transcript: Transcript, *, has_stopped: bool) -> bool:
        written_at = _written_at(transcript.path)
        if agent.stopped or written_at < agent.launched_at - _SLACK_SECONDS:
            return True
        quiet, is_gemini = time.time() - written_at, isinstance(transcript, GeminiChat)
        if not supervision.is_running(self._lab):
            return has_stopped and (is_gemini or quiet >= _REST_SECONDS)
        if quiet < _REST_SECONDS and not (is_gemini and transcript.may_be_over):
            return False
        sighting = observe(self._lab, [agent])[agent.name]
        if sighting.state not in ("idle", "dead"):
            return False
        self._look_again(_LOOK_SECONDS)
        # Only the screen shows that no hook of the user's has sent Gemini back to work.
        if is_gemini and transcript.may_be_over:
            return sighting.since >= transcript.active_at or quiet >= _REST_SECONDS / 4
        return min(quiet, time.time() - sighting.since) >= _REST_SECONDS

    def _look_again(self, seconds: float) -> None:
        self.again_in = min(seconds, self.again_in or seconds)


def has_hooked(lab: Lab, agent: Agent) -> bool:
    """Tell whether any hook of the agent's present launch has been taken in."""
    return table(table(_saved(lab).get(agent.name)).get("sessions")).get("launch") == agent.launch


def _saved(lab: Lab) -> dict[str, Any]:
    try:
        return dict(json.loads((lab.cache / _PLACES).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _restored(saved: Any, reader: type[Transcript]) -> tuple[Sessions, dict[str, Transcript]]:
    """Return an agent's saved places. Without them, its transcripts are read again from their start."""
    try:
        saved = deepcopy(saved)
        return Sessions(**saved["sessions"]), {one["path"]: reader(**one) for one in saved["transcripts"]}
    except (TypeError, KeyError):
        return Sessions(), {}


def _written_at(path: str) -> float:
    try:
        return Path(path).stat().st_mtime
    except OSError:
        return 0
