"""The supervisor's loop. It sleeps until a pane, the mail folder or the ledger changes, or a timer is due."""

import asyncio
import logging
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cockpit.agents import sightings, signals, supervision, worktrees
from cockpit.agents.notify import notify
from cockpit.agents.prompts import Conversation, Prompts
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import Sighting, profile_of
from cockpit.lab.files import LockBusy
from cockpit.lab.hosts import Hosts
from cockpit.lab.lab import Lab
from cockpit.lab.moves import OpenFolder
from cockpit.mail.watch import RESCAN_SECONDS, MailWatch
from cockpit.reflexes.calls import Calls
from cockpit.supervisor import expiry, old_outboxes
from cockpit.supervisor.courier import Courier
from cockpit.supervisor.upkeep import Upkeep
from cockpit.threads import turns, waits
from cockpit.threads.attention import need_of
from cockpit.threads.directory import state_of
from cockpit.threads.intake import Intake
from cockpit.threads.mail import waking
from cockpit.threads.team import leading
from panes.tracker import Tracker
from panes.watch import wait_for, watch

if TYPE_CHECKING:
    from cockpit.supervisor.inquiries import Inquiries
    from cockpit.supervisor.team import Team
    from cockpit.supervisor.tool_socket import ToolSocket

_FILES_A_PASS = 50
_ROLLOUT_SECONDS = 0.2
_SILENCE_SECONDS = 3
_FIND_SECONDS = 0.05
_HEARTBEAT_SECONDS = sightings.PRESENCE_SECONDS / 3
_RELOAD_SECONDS = 5
_LAST_PROMPT_SECONDS = 3


class Supervisor:
    def __init__(self, lab: Lab, folder: OpenFolder | None = None) -> None:
        self._lab, self._folder, self._upkeep = lab, folder or OpenFolder(lab.folder), Upkeep(lab)
        lab.reload_settings()
        self._wake = asyncio.Event()
        self._intake = Intake(lab)
        self._team: Team | None = None
        door = None
        # A lab that has left its team may still hold what other hosts queued.
        if lab.ledger.store.shared or lab.ledger.fold(Hosts).shared_at:
            from cockpit.supervisor import doorkeeper, team

            door = doorkeeper.Doorkeeper(lab)
            self._team = team.Team(lab, door.forgeries, self._begin) if lab.ledger.store.shared else None
        self._courier = Courier(lab, self._mail_arrived, door)
        self._watcher = watch(lab.tmux, lab.settings.panes.watch, self._wake.set)
        self._trackers: dict[str, Tracker] = {}
        self._published: dict[str, Sighting] = {}
        self._needs: dict[str, str] = {}
        self._dialogs: dict[str, str] = {}
        self._errands: set[asyncio.Task[None]] = set()
        self._intake_due = self._heartbeat_due = self._reload_due = self._find_due = self._taken_at = 0.0
        self._expiry_due = time.time() + expiry.FIRST_SECONDS
        self._last_error = ""
        self._tool_socket: ToolSocket | None = None
        self._inquiries: Inquiries | None = None

    async def run(self) -> None:
        """Returns when no agent is alive and no work is open, or when the lab has been moved or deleted."""
        store = self._lab.ledger.store
        supervision.starting_mark(self._lab).unlink(missing_ok=True)
        with self._logged():
            worktrees.repair(self._lab)
            old_outboxes.tell_agents(self._lab)
        mail, unsubscribe = MailWatch(self._lab.mail, self._mail_arrived), store.subscribe(self._wake.set)
        if mail.problem:
            logging.warning("%s", mail.problem)
        watching = asyncio.create_task(self._watcher.run())
        try:
            while not watching.done() and self._is_in_place():
                self._wake.clear()
                due = self._step(mail)
                if self._is_alone() and not self._errands:
                    return
                await wait_for(self._wake, max(0.005, due - time.time()))
            if watching.done():
                watching.result()
            elif self._courier.typing:
                # A prompt that is cut off is left uncertain.
                await asyncio.wait(self._courier.typing.values(), timeout=_LAST_PROMPT_SECONDS)
        finally:
            watching.cancel()
            unsubscribe()
            if self._team:
                self._team.leave(self._published)
            mail.close()
            self._upkeep.close()
            if self._inquiries:
                self._inquiries.close()
            if self._tool_socket:
                self._tool_socket.close()
            await asyncio.wait([watching])

    def _is_in_place(self) -> bool:
        return self._folder.root() == self._lab.root

    def _mail_arrived(self) -> None:
        self._intake_due = min(self._intake_due, self._taken_at + 0.02)
        self._wake.set()

    def _step(self, mail: MailWatch) -> float:
        """Returns when the next step is due. A fault is logged, and the rest keeps running."""
        due = [time.time() + RESCAN_SECONDS]
        if upkeep_due := self._upkeep.is_due(time.time()):
            with self._logged():
                self._upkeep.restore_files()
            with self._logged():
                self._upkeep.mind_server()
            with self._logged():
                old_outboxes.collect(self._lab)
        with self._logged():
            self._open_tool_socket(restore=upkeep_due)
        with self._logged():
            self._take_in(mail)
        with self._logged():
            due += self._tend_inquiries()
        with self._logged():
            due += self._team.follow_ledger(time.time()) if self._team else []
        with self._logged():
            due += self._tend()
        return min(*due, self._intake_due)

    @contextmanager
    def _logged(self) -> Iterator[None]:
        try:
            yield
        except LockBusy:
            self._intake_due = time.time() + 0.1
        except Exception as error:
            if str(error) != self._last_error and self._is_in_place():
                logging.exception("%s", error)
            self._last_error = str(error)

    def _open_tool_socket(self, *, restore: bool) -> None:
        if self._tool_socket and restore:
            self._tool_socket.listener.restore()
        if self._tool_socket is None and self._lab.settings.reflexes.hooked():
            from cockpit.supervisor.tool_socket import ToolSocket

            self._tool_socket = ToolSocket(self._lab)

    def _take_in(self, mail: MailWatch) -> None:
        if (now := time.time()) >= self._intake_due:
            self._taken_at, self._intake_due = now, now + RESCAN_SECONDS
            taken = self._intake.run(renamed=mail.take_renamed(), most=_FILES_A_PASS, lock_seconds=0)
            mail.rest_while(taken.work)
            if taken.again_in is not None:
                self._intake_due = min(self._intake_due, time.time() + taken.again_in)
            if taken.count:
                self._hear_signals()

    def _tend_inquiries(self) -> list[float]:
        if self._inquiries is None and supervision.open_work(self._lab):
            from cockpit.supervisor.inquiries import Inquiries

            self._inquiries = Inquiries(self._lab)
        due = self._inquiries.tend() if self._inquiries else None
        return [] if due is None else [due]

    def _hear_signals(self) -> None:
        for agent in self._lab.ledger.fold(Roster).agents.values():
            if tracker := self._trackers.get(agent.launch):
                signal = signals.latest(self._lab, agent)
                tracker.signal = (signal.kind, signal.time) if signal else None

    def _tend(self) -> list[float]:
        lab, now = self._lab, time.time()
        if now >= self._reload_due:
            self._reload_due = now + _RELOAD_SECONDS
            lab.reload_settings()
            lab.profiles.reload_changed()
            lab.ledger.seal_if_due(now)
        if now >= self._expiry_due:
            self._expiry_due = now + expiry.AGAIN_SECONDS
            if leading.leads(lab, None):
                self._begin(expiry.expire(lab.root))
        agents = [agent for agent in placement.local_agents(lab) if agent.spec.pane]
        if self._tool_socket:
            self._tool_socket.agents = agents
        with self._logged():
            self._upkeep.note_launches({agent.launch for agent in agents if agent.launch and not agent.stopped})
        prompts = {thread: lab.ledger.fold(Prompts, thread) for thread in {agent.thread for agent in agents}}
        conversations = {agent.name: prompts[agent.thread].of(agent.name) for agent in agents}
        self._trackers = {agent.launch: self._track(agent, conversations[agent.name], now) for agent in agents}
        if not self._watcher.ready and not self._watcher.problem:
            return []
        seen = {agent.name: self._sight(agent, now) for agent in agents}
        due: list[float | None] = []
        if self._team:
            due += self._team.show(agents, seen, self._watcher.frames, now)
            self._published = seen
        elif seen != self._published or now >= self._heartbeat_due:
            sightings.publish(lab, seen, wake=seen != self._published)
            self._published, self._heartbeat_due = seen, now + _HEARTBEAT_SECONDS
        for agent in agents:
            tracker, conversation, sighting = self._trackers[agent.launch], conversations[agent.name], seen[agent.name]
            if tracker.frame is None and sighting.state == "starting":
                self._look_for_panes(now)
                due.append(now + _FIND_SECONDS)
            due += [tracker.next_look(now), self._follow_turn(agent, conversation, tracker, now)]
            with self._logged():
                due.append(waits.tend(lab, agent, conversation, sighting, now))
            if not agent.stopped:
                visible = None if self._watcher.problem else tracker
                due.append(self._courier.serve(agent, conversation, visible, sighting, now))
                if agent.name not in self._courier.typing:
                    with self._logged():
                        due.append(waking.tend(lab, agent, conversation, sighting, now))
            self._mind_gate(agent, sighting)
            self._call_operator(agent, conversation, sighting)
        return [moment for moment in due if moment]

    def _look_for_panes(self, now: float) -> None:
        if now >= self._find_due:
            self._find_due = now + _FIND_SECONDS
            self._watcher.poke()

    def _track(self, agent: Agent, conversation: Conversation, now: float) -> Tracker:
        profile = profile_of(self._lab, agent)
        tracker = self._trackers.get(agent.launch) or Tracker(profile, agent.launched_at)
        tracker.profile, frame = profile, self._watcher.frames.get(agent.name)
        tracker.sent = "" if profile.input_box else conversation.lately_typed()
        if frame is None or frame.pane.launch != agent.launch:
            tracker.frame = None
        elif frame is not tracker.frame:
            tracker.see(frame, now)
            if profile.replies.source == "codex-rollout" or profile.replies.compacts_in_transcript:
                self._intake_due = min(self._intake_due, max(now + 0.05, self._taken_at + _ROLLOUT_SECONDS))
        return tracker

    def _sight(self, agent: Agent, now: float) -> Sighting:
        if problem := self._watcher.problem:
            earlier = self._published.get(agent.name)
            return sightings.unseen(agent, problem, earlier.since if earlier and problem in earlier.note else now)
        return sightings.sight(self._lab, agent, self._trackers[agent.launch], now)

    def _follow_turn(self, agent: Agent, conversation: Conversation, tracker: Tracker, now: float) -> float | None:
        """Notice a turn that has ended with no word from the CLI, as after an interrupt."""
        prompt = turns.unanswered(conversation)
        if not prompt or tracker.profile.replies.source == "outbox" or tracker.verdict.state not in ("idle", "dead"):
            return None
        due = max(tracker.since, tracker.changed_at, prompt.attempted_at or 0) + _SILENCE_SECONDS
        if now < due or agent.name in self._courier.typing:
            return max(due, now + 0.1)
        turns.close_unanswered(self._lab, agent)
        return None

    def _mind_gate(self, agent: Agent, sighting: Sighting) -> None:
        dialog = f"{sighting.since} {sighting.dialog}" if sighting.state == "approval" else ""
        if dialog != self._dialogs.get(agent.name, ""):
            self._dialogs[agent.name] = dialog
            gated = dialog and self._lab.settings.reflexes.gate != "off"
            if gated and self._tool_socket and (self._team is None or self._team.lets_gate_answer(agent)):
                self._tool_socket.at_dialog(agent.name)
        if (agent.name, "gate") in self._lab.ledger.fold(Calls, agent.thread).open:
            from cockpit.threads.reflexes.holding import settle

            settle(self._lab, agent)

    def _call_operator(self, agent: Agent, conversation: Conversation, sighting: Sighting) -> None:
        lab = self._lab
        if not (lab.settings.notify.command or lab.settings.notify.desktop):
            return
        calls = lab.ledger.fold(Calls, agent.thread)
        need = need_of(agent, sighting, conversation, state_of(lab, agent.thread).round, calls)
        if need and need.kind != self._needs.get(agent.name):
            self._begin(notify(lab, agent.thread, agent.name, need.reason))
        self._needs[agent.name] = need.kind if need else ""

    def _begin(self, errand: Coroutine[None, None, None]) -> None:
        self._errands.add(task := asyncio.create_task(errand))
        task.add_done_callback(self._errands.discard)
        task.add_done_callback(lambda _: self._wake.set())

    def _is_alone(self) -> bool:
        states = {sighting.state for sighting in self._published.values()}
        panes_gone = all(frame.pane.dead for frame in self._watcher.frames.values())
        return (
            self._watcher.ready
            and not self._watcher.problem
            and panes_gone
            and states <= {"dead"}
            and not self._courier.typing
            and not (self._inquiries and self._inquiries.busy)
            and not supervision.open_work(self._lab)
        )
